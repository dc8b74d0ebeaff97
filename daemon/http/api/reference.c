/* Writes docs/reference.md. */
#include "http/api/reference.h"

#include "http/api/tables.h"

static const char introduction[] =
    "# Reference\n"
    "\n"
    "Every operation with its parts, parameters and channels. [maths.md](maths.md) has the formulas, and\n"
    "[api.md](api.md) the requests and replies. `make reference` writes this page from the table of "
    "operations\n"
    "in `library/ops/`.\n"
    "\n"
    "| Operation | Gives |\n"
    "|---|---|\n";

/* A bar would end the cell. */
static void write_cell(FILE *out, const char *text)
{
    for (fputc(' ', out); *text; text++) {
        if (*text == '|')
            fputc('\\', out);
        fputc(*text, out);
    }
    fputs(" |", out);
}

static void write_values(FILE *out, const struct param *param)
{
    if (param->type == PARAM_REAL || param->type == PARAM_INTEGER)
        fprintf(out, param->type == PARAM_REAL ? " %g to %g" : " whole, %.0f to %.0f", param->min,
                param->max);
    else if (!param->choices)
        fputs(" text", out);
    for (size_t i = 0; param->choices && param->choices[i]; i++)
        fprintf(out, "%s `%s`", i ? "," : "", param->choices[i]);
    if (param->unit)
        fprintf(out, " (unit: %s)", param->unit);
    fputs(" |", out);
}

static void write_params(FILE *out, const struct param *table, bool with_heading)
{
    if (with_heading)
        fputs("\n| Parameter | Values | Default | Meaning |\n|---|---|---|---|\n", out);
    for (const struct param *param = table; param->name; param++) {
        fprintf(out, "| `%s` |", param->name);
        write_values(out, param);
        write_cell(out, param->preset_text ? param->preset_text : param->preset ? param->preset : "none");
        write_cell(out, param->help);
        fputc('\n', out);
    }
}

static void write_parts(FILE *out, const struct operation *operation)
{
    fputs("\n| Part | Needed | Meaning |\n|---|---|---|\n", out);
    for (int part = 0; part < PART_COUNT; part++)
        if (operation->parts[part] != PART_UNUSED)
            fprintf(out, "| `%s` | %s | %s |\n", part_names[part],
                    operation->parts[part] == PART_REQUIRED ? "yes" : "no", part_help[part]);
}

static void write_channels(FILE *out, const struct channel *channels)
{
    fputs("\n| Channel | Default | Meaning |\n|---|---|---|\n", out);
    for (const struct channel *channel = channels; channel->name; channel++) {
        fprintf(out, "| `%s` | %s |", channel->name, channel->is_default ? "yes" : "no");
        write_cell(out, channel->help);
        fputc('\n', out);
    }
}

static void write_operation(FILE *out, const struct operation *operation)
{
    enum part_use volume = operation->parts[PART_VOLUME];
    const char *separator = "\n[Common parameters](#common-parameters): ";
    bool is_first = true;

    fprintf(out, "\n## %s\n\n`%s /v1/%s`. %s\n", operation->name,
            volume == PART_REQUIRED   ? "POST"
            : volume == PART_OPTIONAL ? "GET` or `POST"
                                      : "GET",
            operation->name, operation->summary);
    if (operation->parts[PART_REFERENCE] != PART_UNUSED || operation->parts[PART_MASK] != PART_UNUSED)
        write_parts(out, operation);
    for (const struct param *const *table = operation->params; *table; table++)
        if (!table_is_common(*table)) {
            write_params(out, *table, is_first);
            is_first = false;
        }
    for (const struct param *const *table = operation->params; *table; table++)
        for (const struct param *param = *table; param->name && table_is_common(*table); param++) {
            fprintf(out, "%s`%s`", separator, param->name);
            separator = ", ";
        }
    fputs(".\n", out);
    if (operation->channels)
        write_channels(out, operation->channels);
}

static bool listed_before(size_t index, const struct param *table)
{
    for (size_t i = 0; i < index; i++)
        if (operation_has_table(operations[i], table))
            return true;
    return false;
}

static void write_common_params(FILE *out)
{
    bool is_first = true;

    fputs("\n## Common parameters\n", out);
    for (size_t i = 0; operations[i]; i++)
        for (const struct param *const *table = operations[i]->params; *table; table++)
            if (table_is_common(*table) && !listed_before(i, *table)) {
                write_params(out, *table, is_first);
                is_first = false;
            }
}

static void write_errors(FILE *out)
{
#define ERROR_LINE(name, code, status, title) "| " #status " | `" code "` | " title " |\n"
    fputs("\n## Errors\n\n| Status | `code` | Title |\n|---|---|---|\n" ERROR_CODES(ERROR_LINE), out);
}

void reference_write(FILE *out)
{
    const struct operation *operation;

    fputs(introduction, out);
    for (size_t i = 0; (operation = described_operation(i)); i++) {
        fprintf(out, "| [%s](#%s) |", operation->name, operation->name);
        write_cell(out, operation->summary);
        fputc('\n', out);
    }
    for (size_t i = 0; (operation = described_operation(i)); i++)
        write_operation(out, operation);
    write_common_params(out);
    write_errors(out);
}
