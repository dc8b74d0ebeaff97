/* Where in the output folder a result goes. */
#pragma once

#include "batch/inputs.h"

struct names {
    const struct options *options;
    struct journal *journal;
    const char *root;
    struct list bases; /* the folders whose layout the earlier results of this kind follow */
    bool widens;       /* the first subject has got company, so its results need a folder too */
    struct map taken;  /* in lower case */
};

struct names names_start(const struct options *options, const struct inputs *inputs, struct journal *journal,
                         const char *kind);

/* A name that no file has and no other input was given, in any letter case. */
const char *names_choose(struct names *names, const char *input);

/* If the layout widens, moves an untouched result to where a first run would put it. */
void names_follow_layout(struct names *names, struct entry *entry);
