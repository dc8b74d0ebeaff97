/* Sums over the shells of a spectrum, and the tables that are made of them. */
#pragma once

#include "ops/analysis.h"

/* Far more than any but an absurdly skewed volume has. */
constexpr int MAX_SHELLS = 1 << 24;

/* For a transform of size `n`. At least 2; past MAX_SHELLS it only says so. */
int32_t shell_count(const struct space *space, const int32_t n[3]);

/* `other` may be nullptr. The sums are in the result's `sums`. */
struct shells_args sum_shells(struct run *run, struct analysis *analysis, const struct analysis *other);

/* What a table is made of, as fetched. */
struct fetched_shells {
    struct level levels[2];
    double sums[];
};

[[nodiscard]] bool prepare_shell_table(struct task *task, int fields, struct error *err);

/* Sums them, and fetches them to that offset. */
struct shells_args fetch_shells(struct run *run, size_t offset, struct analysis *analysis,
                                const struct analysis *other);

/* A new table with `frequency`, `count` and the named column, for which `value` gives each shell's entry.
 * nullptr if `value` does. */
json_t *
shell_table(const struct task *task, const struct fetched_shells *fetched, int fields, const char *column,
            json_t *(*value)(const struct task *task, const struct fetched_shells *fetched, int32_t shell));
