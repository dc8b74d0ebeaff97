/* The table of operations. It drives validation, the help, the API's description and the console's form. */
#pragma once

#include "base/chart.h"
#include "base/volume.h"
#include "common/param.h"

enum part { PART_VOLUME, PART_REFERENCE, PART_MASK, PART_COUNT };
enum part_use { PART_UNUSED, PART_OPTIONAL, PART_REQUIRED };

extern const char *const part_names[PART_COUNT];

enum result_domain { DOMAIN_SPACE, DOMAIN_FREQUENCY, DOMAIN_TABLE };

struct channel {
    const char *name;
    enum channel_kind kind;
    bool is_default;
    const char *help;
};

constexpr int MAX_PARAM_TABLES = 16;

struct operation {
    const char *name;
    /* Raised whenever the same input and parameters give another result, beyond rounding, also by a change
     * in shared code or in a default that has no `preset`. Batches then report the older results as stale. */
    int formulas;
    const char *summary; /* one sentence */
    enum result_domain domain;
    enum part_use parts[PART_COUNT];
    /* Every parameter that it takes, its own first. The list ends with nullptr. */
    const struct param *params[MAX_PARAM_TABLES];
    /* The values of `outputs=`, ending with a row without a name. nullptr for tables. */
    const struct channel *channels;
    const struct chart *chart; /* for tables */
    const struct recipe *recipe;
};

/* What /v1/OP serves; ends with nullptr. */
extern const struct operation *const operations[];

/* The head phantom of /v1/sample: a job with no parts. */
extern const struct operation sample_operation;

/* Fails with ERR_NOT_FOUND and lists the operations. */
[[nodiscard]] const struct operation *operation_find(const char *name, struct error *err);
