/* Questions to the table of operations. */
#include "http/api/tables.h"

const char *const part_help[PART_COUNT] = {
    [PART_VOLUME] = "The volume to process.",
    [PART_REFERENCE] = "The volume to compare it with.",
    [PART_MASK] = "On the volume's grid: 0 outside the region of interest, and labels or weights inside.",
};

static size_t operation_count()
{
    size_t count = 0;

    while (operations[count])
        count++;
    return count;
}

const struct operation *described_operation(size_t index)
{
    size_t count = operation_count();

    return index < count ? operations[index] : index == count ? &sample_operation : nullptr;
}

bool operation_has_table(const struct operation *operation, const struct param *table)
{
    for (const struct param *const *own = operation->params; *own; own++)
        if (*own == table)
            return true;
    return false;
}

bool table_is_common(const struct param *table)
{
    size_t takers = 0;

    for (const struct operation *const *operation = operations; *operation; operation++)
        takers += operation_has_table(*operation, table);
    return 2 * takers > operation_count();
}
