#include "batch/formulas.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

const json_t *own_description()
{
    static json_t *description;

    if (!description)
        description = json_loads(keep(freqnorm_describe()), 0, nullptr);
    return description;
}

bool gives_table(const char *operation)
{
    const char *name, *domain;
    json_t *described;
    size_t i;

    json_array_foreach(json_object_get(own_description(), "operations"), i, described)
    {
        if (json_unpack(described, "{ss s{ss}}", "name", &name, "result", "domain", &domain) == 0 &&
            !strcmp(name, operation))
            return !strcmp(domain, "table");
    }
    return false;
}

char *percent_encoded(const char *text)
{
    char *encoded = keep(calloc(strlen(text) + 1, 3)), *end = encoded;

    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, isalnum(*byte) || strchr(".,_-", *byte) ? "%c" : "%%%02X", *byte);
    return encoded;
}

/* So that 4 and 4.0 are one value. */
static const char *setting_of(const char *name, const char *value)
{
    char *end;
    double number = strtod(value, &end);

    return text_of("%s=%s", name, *value && !*end ? text_of("%.15g", number) : percent_encoded(value));
}

static const char *sorted_query(struct list pairs)
{
    const char *query = "";

    list_sort_texts(&pairs);
    FOR_EACH (const char, pair, pairs)
        query = text_of("%s%s%s", query, *query ? "&" : "", pair);
    return query;
}

struct recipe recipe_of(const struct options *options, const json_t *description)
{
    struct list typed = {}, settings = {};
    struct map is_typed = {};
    const char *formulas = "";

    FOR_EACH (const struct parameter, parameter, options->parameters) {
        list_add(&typed, text_of("%s=%s", parameter->name, percent_encoded(parameter->value)));
        list_add(&settings, setting_of(parameter->name, parameter->value));
        map_set(&is_typed, parameter->name, parameter);
    }
    for (size_t i = 0; i < options->steps.count; i++) {
        const char *step = options->steps.items[i], *name;
        json_t *told = json_object_get(json_object_get(description, "formulas"), step), *value;

        formulas =
            text_of("%s%s%lld", formulas, i ? "," : "", json_integer_value(json_object_get(told, "version")));
        json_object_foreach(json_object_get(told, "defaults"), name, value)
        {
            const char *by_name = text_of("%s.%s", step, name), *by_number = text_of("%zu.%s", i + 1, name);

            if (json_is_string(value) && !map_get(&is_typed, name) && !map_get(&is_typed, by_name) &&
                !map_get(&is_typed, by_number))
                list_add(&settings, setting_of(percent_encoded(options->steps.count > 1 ? by_name : name),
                                               json_string_value(value)));
        }
    }
    return (struct recipe){ sorted_query(typed), sorted_query(settings), formulas };
}

struct freqnorm_job *job_of_command(const struct options *options, struct error *err)
{
    struct freqnorm_job *job = freqnorm_job_create(options->operation, err);
    bool ok = job;

    FOR_EACH (const struct parameter, parameter, options->parameters)
        ok = ok && freqnorm_job_set(job, parameter->name, parameter->value, err);
    for (int part = FREQNORM_REFERENCE; ok && part < FREQNORM_PART_COUNT; part++) {
        const char *name = freqnorm_part_name(part);

        if (options->parts[part] && freqnorm_job_needs(job, part) == FREQNORM_UNUSED)
            ok = fail(err, ERR_BAD_REQUEST, "%s takes no %s", options->operation, name);
        if (!options->parts[part] && freqnorm_job_needs(job, part) == FREQNORM_REQUIRED)
            ok = fail(err, ERR_BAD_REQUEST, "%s needs %s=@FILE", options->operation, name);
    }
    if (!ok)
        freqnorm_job_free(job);
    return ok ? job : nullptr;
}
