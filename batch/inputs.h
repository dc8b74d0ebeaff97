/* Which files a batch takes. Both functions end the program if there are none. */
#pragma once

#include "batch/journal.h"
#include "batch/options.h"

struct inputs {
    struct list paths;   /* absolute and sorted; a linked file keeps its own name */
    struct list folders; /* that were named, absolute */
    const char *root;    /* the deepest folder that holds all that was named */
    size_t named_count;
    bool are_siblings; /* all that was named is equally deep, as from one pattern of the shell */
};

struct inputs inputs_find(const struct options *options);

/* Leaves out the results of batches, and the masks and references that belong to other inputs. */
void inputs_keep_sources(struct inputs *inputs, const struct options *options, struct journal *journal);
