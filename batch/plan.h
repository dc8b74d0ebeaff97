/* What there is to do. The only files that a batch replaces are its own untouched results for the same input.
 */
#pragma once

#include "batch/formulas.h"
#include "batch/inputs.h"

struct job {
    struct entry entry;           /* the fingerprints and `resolved` are filled in as the job is done */
    const struct entry *replaces; /* or nullptr, for a name that is free */
    const char *parts[FREQNORM_PART_COUNT];
    const char *fault; /* if it cannot be done */
    double weight;     /* for the time that is left */
};

struct plan {
    struct list jobs;
    size_t up_to_date, stale;
};

struct plan plan_make(const struct options *options, const struct inputs *inputs, struct journal *journal,
                      struct recipe recipe);
