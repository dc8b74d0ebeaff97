/* What the API's description and the reference page both read from the table of operations. */
#pragma once

#include "ops/operation.h"

extern const char *const part_help[PART_COUNT];

/* The operations, then the sample, then nullptr. */
const struct operation *described_operation(size_t index);

bool operation_has_table(const struct operation *operation, const struct param *table);

/* Most operations take these parameters, so they are listed apart from an operation's own. */
bool table_is_common(const struct param *table);
