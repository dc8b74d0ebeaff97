/* Adds the jobs and the errors to service.json, which describes the rest of the API.
 * The members that start with "x-" are what the console needs for its form and its viewer. */
#include "http/api/openapi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "formats/format.h"
#include "formats/picture/palette.h"
#include "http/api/tables.h"

EMBED_FILE(openapi_service, "daemon/http/api/service.json");

#define ERROR_VALUE(name, code, status, title) ERR_##name,
static const enum error_code error_codes[] = { ERROR_CODES(ERROR_VALUE) };

static json_t *reference_to(const char *section, const char *name)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/%s/%s", section, name));
}

static json_t *number_schema(const struct param *param)
{
    double preset = param->preset ? strtod(param->preset, nullptr) : 0;

    if (param->type == PARAM_REAL)
        return json_pack("{ss sf sf so*}", "type", "number", "minimum", param->min, "maximum", param->max,
                         "default", param->preset ? json_real(preset) : nullptr);
    return json_pack("{ss sI sI so*}", "type", "integer", "minimum", (json_int_t)param->min, "maximum",
                     (json_int_t)param->max, "default",
                     param->preset ? json_integer((json_int_t)preset) : nullptr);
}

static json_t *param_schema(const struct param *param)
{
    if (param->type == PARAM_REAL || param->type == PARAM_INTEGER)
        return number_schema(param);

    json_t *choices = param->choices ? json_array() : nullptr;

    for (size_t i = 0; choices && param->choices[i]; i++)
        json_array_append_new(choices, json_string(param->choices[i]));
    return json_pack("{ss so* ss*}", "type", "string", "enum", choices, "default", param->preset);
}

static json_t *parameters_of(const struct operation *operation)
{
    json_t *list = json_array();

    for (const struct param *const *table = operation->params; *table; table++)
        for (const struct param *param = *table; param->name; param++) {
            json_t *description = param->unit ? json_sprintf("%s Unit: %s.", param->help, param->unit)
                                              : json_string(param->help);

            json_array_append_new(list, json_pack("{ss ss so so ss* sb}", "name", param->name, "in", "query",
                                                  "description", description, "schema", param_schema(param),
                                                  "x-default", param->preset_text, "x-common",
                                                  table_is_common(*table)));
        }
    return list;
}

static json_t *body_of(const struct operation *operation)
{
    json_t *parts = json_object(), *required = json_array(), *content = json_object();

    for (int part = 0; part < PART_COUNT; part++) {
        if (operation->parts[part] == PART_UNUSED)
            continue;
        json_t *file = reference_to("schemas", "File");

        json_object_set_new(file, "description", json_string(part_help[part]));
        json_object_set_new(parts, part_names[part], file);
        if (operation->parts[part] == PART_REQUIRED)
            json_array_append_new(required, json_string(part_names[part]));
    }
    if (operation->parts[PART_REFERENCE] != PART_REQUIRED)
        json_object_set_new(content, "application/octet-stream",
                            json_pack("{so}", "schema", reference_to("schemas", "File")));
    json_object_set_new(
        content, "multipart/form-data",
        json_pack("{s{ss so so}}", "schema", "type", "object", "properties", parts, "required", required));
    return json_pack("{ss sb so}", "description", "A form may also hold the parameters, as fields.",
                     "required", operation->parts[PART_VOLUME] == PART_REQUIRED, "content", content);
}

static const struct param *format_param(const struct operation *operation)
{
    const struct param *param = nullptr;

    for (const struct param *const *table = operation->params; !param; table++)
        param = params_find(*table, "format");
    return param;
}

static json_t *result_response(const struct operation *operation)
{
    const char *table = operation->domain == DOMAIN_TABLE ? "Table" : "Frequencies";
    json_t *content = json_object();

    for (const char *const *choice = format_param(operation)->choices; *choice; choice++)
        for (enum format format = 0; format < FORMAT_COUNT; format++)
            if (!strcmp(*choice, format_names[format]))
                json_object_set_new(
                    content, format_media_type(format),
                    json_pack("{so*}", "schema",
                              format == FORMAT_JSON ? reference_to("schemas", table) : nullptr));
    return json_pack("{ss s{so so} so}", "description", "The whole result.", "headers", "Freqnorm-Info",
                     reference_to("headers", "Freqnorm-Info"), "Server-Timing",
                     reference_to("headers", "Server-Timing"), "content", content);
}

/* Adds one response for each status, and returns references to those that a job may get. */
static json_t *add_problems(json_t *responses)
{
    json_t *references = json_object();

    for (size_t i = 0; i < COUNT_OF(error_codes); i++) {
        unsigned status = error_http_status(error_codes[i]);
        char key[16], codes[256] = "";

        if (error_codes[i] == ERR_ABANDONED || error_codes[i] == ERR_BAD_METHOD)
            continue;
        for (size_t j = 0; j < COUNT_OF(error_codes); j++)
            if (error_http_status(error_codes[j]) == status)
                list_append(codes, sizeof codes, error_code_name(error_codes[j]));
        snprintf(key, sizeof key, "%u", status);
        json_object_set_new(
            responses, key,
            json_pack("{so s{so} s{s{so}}}", "description", json_sprintf("A problem: %s.", codes), "headers",
                      "Freqnorm-Error", reference_to("headers", "Freqnorm-Error"), "content",
                      "application/problem+json", "schema", reference_to("schemas", "Problem")));
        json_object_set_new(references, key, reference_to("responses", key));
    }
    return references;
}

static json_t *palette_json(const struct palette *palette)
{
    json_t *colours = json_array();

    for (int i = 0; i < PALETTE_STOPS; i++)
        json_array_append_new(colours, json_sprintf("#%06x", (unsigned)palette->stops[i]));
    return json_pack("{ss sf so}", "window", window_rule_names[palette->window], "clipped", palette->clipped,
                     "colours", colours);
}

static json_t *result_kind(const struct operation *operation)
{
    static const char *const domains[] = { [DOMAIN_SPACE] = "space",
                                           [DOMAIN_FREQUENCY] = "frequency",
                                           [DOMAIN_TABLE] = "table" };
    json_t *channels = json_array();

    for (const struct channel *channel = operation->channels; channel && channel->name; channel++)
        json_array_append_new(channels, json_pack("{ss ss sb so}", "name", channel->name, "description",
                                                  channel->help, "default", channel->is_default, "palette",
                                                  palette_json(palette_of(channel->kind))));
    return json_pack("{ss so}", "domain", domains[operation->domain], "channels", channels);
}

/* The first method has the operation's name for its id. */
static void add_method(json_t *path, const char *method, const struct operation *operation, json_t *problems)
{
    json_t *responses = json_pack("{so}", "200", result_response(operation));
    json_t *id = json_object_size(path) ? json_sprintf("%s_%s", operation->name, method)
                                        : json_string(operation->name);

    json_object_update(responses, problems);
    json_object_set_new(path, method,
                        json_pack("{so ss so so* so so*}", "operationId", id, "summary", operation->summary,
                                  "parameters", parameters_of(operation), "requestBody",
                                  strcmp(method, "get") ? body_of(operation) : nullptr, "responses",
                                  responses, "x-result",
                                  strcmp(method, "post") ? nullptr : result_kind(operation)));
}

static void add_job(json_t *paths, const struct operation *operation, json_t *problems)
{
    json_t *path = json_object();
    char name[64];

    if (operation->parts[PART_VOLUME] != PART_UNUSED) {
        add_method(path, "post", operation, problems);
        add_method(path, "put", operation, problems);
    }
    if (operation->parts[PART_VOLUME] != PART_REQUIRED)
        add_method(path, "get", operation, problems);
    snprintf(name, sizeof name, "/v1/%s", operation->name);
    json_object_set_new(paths, name, path);
}

json_t *openapi_document()
{
    json_t *document = json_loadb((const char *)openapi_service,
                                  (uintptr_t)openapi_service_end - (uintptr_t)openapi_service, 0, nullptr);
    json_t *problems = add_problems(json_object_get(json_object_get(document, "components"), "responses"));

    json_object_set_new(json_object_get(document, "info"), "version", json_string(FREQNORM_VERSION));
    for (size_t i = 0; described_operation(i); i++)
        add_job(json_object_get(document, "paths"), described_operation(i), problems);
    json_decref(problems);
    return document;
}
