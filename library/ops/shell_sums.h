/* Sums over the shells of a spectrum, and the tables that are made of them. */
#pragma once

#include "ops/analysis.h"

/* Far more than any but an absurdly skewed volume has. */
constexpr int MAX_SHELLS = 1 << 24;

/* For a transform of size `n`. At least 2; past MAX_SHELLS it only says so. */
int32_t shell_count(const struct space *space, const int32_t n[3]);

struct shells {
    struct table_value sums; /* [shell][field] */
    int32_t count;
    double width;        /* in cycles per unit of length */
    double metric[3][3]; /* see struct shells_args */
};

/* `other` may be nullptr. */
struct shells shells_of(struct graph *g, const struct analysis *analysis, const struct analysis *other);

/* What a table is made of. */
struct emitted_shells {
    struct level levels[2];
    double sums[];
};

void prepare_shell_table(struct step *step, int fields);

/* Sums them, and emits them as that struct. */
struct shells emit_shells(struct graph *g, size_t offset, const struct analysis *analysis,
                          const struct analysis *other);

/* A new table with `frequency`, `count` and the named column, for which `value` gives each shell's entry.
 * nullptr if `value` does. */
json_t *
shell_table(const struct step *step, const struct emitted_shells *emitted, int fields, const char *column,
            json_t *(*value)(const struct step *step, const struct emitted_shells *emitted, int32_t shell));
