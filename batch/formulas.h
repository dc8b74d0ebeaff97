/* What a result depends on besides its files, as texts that are equal if it is. */
#pragma once

#include "batch/options.h"

struct recipe {
    const char *query;    /* the parameters that were typed, sorted, as in a URL */
    const char *settings; /* the same, with the defaults of the others */
    const char *formulas; /* the version of each step's; 0 is release 0.1.1, which tells none */
};

/* From the member "formulas" of a server's /v1/info or of the library's description. */
struct recipe recipe_of(const struct options *options, const json_t *description);

/* Of the library in this program. */
const json_t *own_description();
bool gives_table(const char *operation);
struct freqnorm_job *job_of_command(const struct options *options, struct freqnorm_error *err);

char *percent_encoded(const char *text);
