/* Writes docs/reference.md. */
#include "http/api/reference.h"

#include <string.h>

#include "catalogue.h"
#include "http/job_paths.h"
#include "problem.h"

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

static void write_values(FILE *out, const json_t *param)
{
    const json_t *min = json_object_get(param, "min"), *choices = json_object_get(param, "choices");

    if (min)
        fprintf(out, strcmp(text_of(param, "type"), "real") ? " whole, %.0f to %.0f" : " %g to %g",
                json_number_value(min), json_number_value(json_object_get(param, "max")));
    else if (!choices)
        fputs(strcmp(text_of(param, "type"), "flag") ? " text" : " `true`, `false`", out);
    for (size_t i = 0; i < json_array_size(choices); i++)
        fprintf(out, "%s `%s`", i ? "," : "", json_string_value(json_array_get(choices, i)));
    if (text_of(param, "unit"))
        fprintf(out, " (unit: %s)", text_of(param, "unit"));
    fputs(" |", out);
}

static void write_param(FILE *out, const json_t *param, bool with_heading)
{
    if (with_heading)
        fputs("\n| Parameter | Values | Default | Meaning |\n|---|---|---|---|\n", out);
    fprintf(out, "| `%s` |", text_of(param, "name"));
    write_values(out, param);
    write_cell(out, default_of(param) ? default_of(param) : "none");
    write_cell(out, text_of(param, "help"));
    fputc('\n', out);
}

static void write_parts(FILE *out, const json_t *operation)
{
    fputs("\n| Part | Needed | Meaning |\n|---|---|---|\n", out);
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (takes_part(operation, part))
            fprintf(out, "| `%s` | %s | %s |\n", freqnorm_part_name(part),
                    requires_part(operation, part) ? "yes" : "no",
                    text_of(takes_part(operation, part), "help"));
}

static void write_channels(FILE *out, const json_t *operation)
{
    if (json_array_size(channels_of(operation)) > 0)
        fputs("\n| Channel | Default | Meaning |\n|---|---|---|\n", out);
    FOR_EACH_ITEM (channel, channels_of(operation)) {
        fprintf(out, "| `%s` | %s |", text_of(channel, "name"), flag_of(channel, "default") ? "yes" : "no");
        write_cell(out, text_of(channel, "description"));
        fputc('\n', out);
    }
}

static void write_operation(FILE *out, const json_t *operation)
{
    const char *name = text_of(operation, "name"), *separator = "\n[Common parameters](#common-parameters): ";
    int written = 0;

    fprintf(out, "\n## %s\n\n`%s /v1/%s`. %s\n", name,
            requires_part(operation, FREQNORM_VOLUME) ? "POST"
            : takes_part(operation, FREQNORM_VOLUME)  ? "GET` or `POST"
                                                      : "GET",
            name, text_of(operation, "summary"));
    if (takes_part(operation, FREQNORM_REFERENCE) || takes_part(operation, FREQNORM_MASK))
        write_parts(out, operation);
    FOR_EACH_ITEM (param, json_object_get(operation, "parameters"))
        if (!flag_of(param, "common"))
            write_param(out, param, written++ == 0);
    FOR_EACH_ITEM (param, json_object_get(operation, "parameters"))
        if (flag_of(param, "common")) {
            fprintf(out, "%s`%s`", separator, text_of(param, "name"));
            separator = ", ";
        }
    fputs(".\n", out);
    write_channels(out, operation);
}

static void write_common_params(FILE *out)
{
    json_t *written = json_object();

    fputs("\n## Common parameters\n", out);
    FOR_EACH_ITEM (operation, catalogue_operations())
        FOR_EACH_ITEM (param, json_object_get(operation, "parameters"))
            if (flag_of(param, "common") && !flag_of(written, text_of(param, "name"))) {
                write_param(out, param, json_object_size(written) == 0);
                json_object_set_new(written, text_of(param, "name"), json_true());
            }
    json_decref(written);
}

static void write_path_params(FILE *out)
{
    fputs("\n## Files on the server\n\nIn the query, where the daemon has `roots`; see "
          "[api.md](api.md#files-on-the-server).\n",
          out);
    for (const struct param *row = path_params; row->name; row++) {
        json_t *param = param_describe(row);

        write_param(out, param, row == path_params);
        json_decref(param);
    }
}

static void write_errors(FILE *out)
{
    fputs("\n## Errors\n\n| Status | `code` | Title |\n|---|---|---|\n", out);
    for (size_t i = 0; problem_at(i).code != ERR_NONE; i++)
        fprintf(out, "| %u | `%s` | %s |\n", problem_at(i).status, problem_at(i).name, problem_at(i).title);
}

void reference_write(FILE *out)
{
    fputs(introduction, out);
    FOR_EACH_ITEM (operation, catalogue_operations()) {
        fprintf(out, "| [%s](#%s) |", text_of(operation, "name"), text_of(operation, "name"));
        write_cell(out, text_of(operation, "summary"));
        fputc('\n', out);
    }
    FOR_EACH_ITEM (operation, catalogue_operations())
        write_operation(out, operation);
    write_common_params(out);
    write_path_params(out);
    write_errors(out);
}
