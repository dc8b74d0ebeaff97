/* The list of operations. Each is defined in a file of its own. */
#include "ops/operation.h"

#include <string.h>

extern const struct operation grid_operation, normalize_operation, riesz_operation, monogenic_operation,
    congruency_operation, whiten_operation, match_operation, filter_operation, spectrum_operation,
    fsc_operation;

const struct operation *const operations[] = {
    &grid_operation,       &normalize_operation, &riesz_operation, &monogenic_operation,
    &congruency_operation, &whiten_operation,    &match_operation, &filter_operation,
    &spectrum_operation,   &fsc_operation,       nullptr,
};

const char *const part_names[PART_COUNT] = { "volume", "reference", "mask" };

const struct operation *operation_find(const char *name, struct error *err)
{
    char list[256] = "";

    for (const struct operation *const *operation = operations; *operation; operation++) {
        if (!strcmp(name, (*operation)->name))
            return *operation;
        list_append(list, sizeof list, (*operation)->name);
    }
    error_set(err, ERR_NOT_FOUND, "there is no operation '%.80s'; the operations are %s", name, list);
    return nullptr;
}
