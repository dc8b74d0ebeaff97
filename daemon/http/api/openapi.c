/* Adds the jobs and the errors to service.json, which describes the rest of the API.
 * The members that start with "x-" are what the console needs for its form and its viewer. */
#include "http/api/openapi.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalogue.h"
#include "common/param.h"
#include "embed.h"
#include "http/job_paths.h"
#include "problem.h"

EMBED_FILE(openapi_service, "daemon/http/api/service.json");

static json_t *reference_to(const char *section, const char *name)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/%s/%s", section, name));
}

static json_t *number_schema(const json_t *param, bool whole)
{
    const char *preset = text_of(param, "preset");
    double min = json_number_value(json_object_get(param, "min")),
           max = json_number_value(json_object_get(param, "max"));

    if (!whole)
        return json_pack("{ss sf sf so*}", "type", "number", "minimum", min, "maximum", max, "default",
                         preset ? json_real(strtod(preset, nullptr)) : nullptr);
    return json_pack("{ss sI sI so*}", "type", "integer", "minimum", (json_int_t)min, "maximum",
                     (json_int_t)max, "default",
                     preset ? json_integer((json_int_t)strtod(preset, nullptr)) : nullptr);
}

static json_t *param_schema(const json_t *param)
{
    if (json_object_get(param, "min"))
        return number_schema(param, strcmp(text_of(param, "type"), "real") != 0);
    return json_pack("{ss so* ss*}", "type", "string", "enum",
                     json_deep_copy(json_object_get(param, "choices")), "default", text_of(param, "preset"));
}

static void add_path_parameters(json_t *list, const json_t *operation, bool may_write)
{
    for (int row = 0; path_params[row].name; row++) {
        const struct param *param = &path_params[row];

        if (row < PATH_PARAM_OUT ? takes_part(operation, row) != nullptr : may_write)
            json_array_append_new(list, json_pack("{ss ss ss s{ss} sb}", "name", param->name, "in", "query",
                                                  "description", param->help, "schema", "type",
                                                  param->type == PARAM_FLAG ? "boolean" : "string",
                                                  "x-on-server", true));
    }
}

static json_t *parameters_of(const json_t *operation, bool may_write)
{
    json_t *list = json_array();

    FOR_EACH_ITEM (param, json_object_get(operation, "parameters")) {
        const char *help = text_of(param, "help"), *unit = text_of(param, "unit");

        json_array_append_new(list,
                              json_pack("{ss ss so so ss* sb}", "name", text_of(param, "name"), "in", "query",
                                        "description",
                                        unit ? json_sprintf("%s Unit: %s.", help, unit) : json_string(help),
                                        "schema", param_schema(param), "x-default",
                                        text_of(param, "preset_text"), "x-common", flag_of(param, "common")));
    }
    add_path_parameters(list, operation, may_write);
    return list;
}

static json_t *body_of(const json_t *operation)
{
    json_t *parts = json_object(), *required = json_array(), *content = json_object();

    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        if (!takes_part(operation, part))
            continue;
        json_t *file = reference_to("schemas", "File");

        json_object_set_new(file, "description", json_string(text_of(takes_part(operation, part), "help")));
        json_object_set_new(parts, freqnorm_part_name(part), file);
        if (requires_part(operation, part))
            json_array_append_new(required, json_string(freqnorm_part_name(part)));
    }
    if (!requires_part(operation, FREQNORM_REFERENCE))
        json_object_set_new(content, "application/octet-stream",
                            json_pack("{so}", "schema", reference_to("schemas", "File")));
    json_object_set_new(
        content, "multipart/form-data",
        json_pack("{s{ss so so}}", "schema", "type", "object", "properties", parts, "required", required));
    return json_pack("{ss so}", "description",
                     "The parts that the query does not name by their paths. A form may also hold the other "
                     "parameters, as fields.",
                     "content", content);
}

static const json_t *formats_of(const json_t *operation)
{
    FOR_EACH_ITEM (param, json_object_get(operation, "parameters"))
        if (!strcmp(text_of(param, "name"), "format"))
            return json_object_get(param, "choices");
    return nullptr;
}

/* With out=, JSON is the job's info. */
static void add_info_reply(json_t *content)
{
    json_t *table = json_object_get(json_object_get(content, "application/json"), "schema");
    json_t *info = reference_to("schemas", "JobInfo");

    json_object_set_new(
        content, "application/json",
        json_pack("{so}", "schema", table ? json_pack("{s[Oo]}", "anyOf", table, info) : info));
}

static json_t *result_response(const json_t *operation, bool may_write)
{
    const char *domain = text_of(json_object_get(operation, "result"), "domain");
    const char *table = strcmp(domain, "table") ? "Frequencies" : "Table";
    json_t *content = json_object();

    FOR_EACH_ITEM (choice, formats_of(operation)) {
        const char *format = json_string_value(choice);

        json_object_set_new(
            content, text_of(json_object_get(catalogue(), "media_types"), format),
            json_pack("{so*}", "schema", strcmp(format, "json") ? nullptr : reference_to("schemas", table)));
    }
    if (may_write)
        add_info_reply(content);
    return json_pack("{ss s{so so} so}", "description",
                     may_write ? "The whole result; or with out, the job's info." : "The whole result.",
                     "headers", "Freqnorm-Info", reference_to("headers", "Freqnorm-Info"), "Server-Timing",
                     reference_to("headers", "Server-Timing"), "content", content);
}

/* Adds one response for each status, and returns references to those that a job may get. */
static json_t *add_problems(json_t *responses)
{
    json_t *references = json_object();

    for (size_t i = 0; problem_at(i).code != ERR_NONE; i++) {
        unsigned status = problem_at(i).status;
        char key[16], codes[256] = "";

        if (problem_at(i).code == ERR_ABANDONED || problem_at(i).code == ERR_BAD_METHOD)
            continue;
        for (size_t j = 0; problem_at(j).code != ERR_NONE; j++)
            if (problem_at(j).status == status)
                list_append(codes, sizeof codes, problem_at(j).name);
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

/* The first method has the operation's name for its id. */
static void add_method(json_t *path, const char *method, const json_t *operation, json_t *problems)
{
    bool has_body = strcmp(method, "get") != 0;
    json_t *responses = json_pack("{so}", "200", result_response(operation, has_body));
    json_t *id = json_object_size(path) ? json_sprintf("%s_%s", text_of(operation, "name"), method)
                                        : json_string(text_of(operation, "name"));

    json_object_update(responses, problems);
    json_object_set_new(
        path, method,
        json_pack("{so ss so so* so so*}", "operationId", id, "summary", text_of(operation, "summary"),
                  "parameters", parameters_of(operation, has_body), "requestBody",
                  has_body ? body_of(operation) : nullptr, "responses", responses, "x-result",
                  strcmp(method, "post") ? nullptr : json_deep_copy(json_object_get(operation, "result"))));
}

static void add_job(json_t *paths, const json_t *operation, json_t *problems)
{
    json_t *path = json_object();
    char name[64];

    if (takes_part(operation, FREQNORM_VOLUME)) {
        add_method(path, "post", operation, problems);
        add_method(path, "put", operation, problems);
    }
    if (!requires_part(operation, FREQNORM_VOLUME))
        add_method(path, "get", operation, problems);
    snprintf(name, sizeof name, "/v1/%s", text_of(operation, "name"));
    json_object_set_new(paths, name, path);
}

json_t *openapi_document()
{
    json_t *document = json_loadb((const char *)openapi_service,
                                  (uintptr_t)openapi_service_end - (uintptr_t)openapi_service, 0, nullptr);
    json_t *problems = add_problems(json_object_get(json_object_get(document, "components"), "responses"));

    json_object_set_new(json_object_get(document, "info"), "version", json_string(FREQNORM_VERSION));
    FOR_EACH_ITEM (operation, catalogue_operations())
        add_job(json_object_get(document, "paths"), operation, problems);
    json_decref(problems);
    return document;
}
