/* Text to values and values to JSON, by a parameter table. */
#include "common/param.h"

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void list_append(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);

    snprintf(list + used, size - used, "%s%s", used ? ", " : "", item);
}

/* The factor of a suffix such as "G" or "GiB", or 0 if it is none. */
static double byte_factor(const char *suffix)
{
    static const char *const suffixes[][2] = {
        { "", "B" }, { "K", "KiB" }, { "M", "MiB" }, { "G", "GiB" }, { "T", "TiB" }
    };

    suffix += *suffix == ' ';
    for (int i = 0; i < 5; i++)
        if (!strcasecmp(suffix, suffixes[i][0]) || !strcasecmp(suffix, suffixes[i][1]))
            return ldexp(1, 10 * i);
    return 0;
}

[[nodiscard]] static bool parse_number(const struct param *param, const char *text, void *field,
                                       struct error *err)
{
    static const char *const wanted[] = {
        [PARAM_REAL] = "a number",
        [PARAM_INTEGER] = "a whole number",
        [PARAM_BYTES] = "a count of bytes (K, M, G or T may follow)",
    };
    char *end;
    double value = strtod(text, &end);
    double factor = param->type == PARAM_BYTES ? byte_factor(end) : *end == '\0';

    value *= factor;
    if (end == text || factor == 0 || !(value >= param->min && value <= param->max) ||
        (param->type == PARAM_INTEGER && value != floor(value)))
        return fail(err, ERR_BAD_PARAMETER, "%s must be %s from %.15g to %.15g, not '%.80s'", param->name,
                    wanted[param->type], param->min, param->max, text);
    if (param->type == PARAM_REAL)
        *(double *)field = value;
    else
        *(int64_t *)field = (int64_t)value;
    return true;
}

[[nodiscard]] static bool parse_choice(const char *name, const char *const *choices, const char *text,
                                       int *index, struct error *err)
{
    char list[512] = "";

    for (int i = 0; choices[i]; i++) {
        if (!strcmp(text, choices[i])) {
            *index = i;
            return true;
        }
        list_append(list, sizeof list, choices[i]);
    }
    return fail(err, ERR_BAD_PARAMETER, "%s must be one of %s, not '%.80s'", name, list, text);
}

bool param_parse(const struct param *param, const char *text, void *values, struct error *err)
{
    static const char *const flags[] = { "false", "true", nullptr };
    void *field = (char *)values + param->offset;
    int flag;

    switch (param->type) {
    case PARAM_CHOICE:
        return parse_choice(param->name, param->choices, text, field, err);
    case PARAM_FLAG:
        if (!parse_choice(param->name, flags, text, &flag, err))
            return false;
        *(bool *)field = flag;
        return true;
    case PARAM_TEXT:
        *(const char **)field = text;
        return true;
    default:
        return parse_number(param, text, field, err);
    }
}

static void unset(const struct param *param, void *field)
{
    switch (param->type) {
    case PARAM_REAL:
        *(double *)field = NAN;
        break;
    case PARAM_INTEGER:
    case PARAM_BYTES:
        *(int64_t *)field = PARAM_UNSET;
        break;
    case PARAM_CHOICE:
        *(int *)field = PARAM_UNSET;
        break;
    case PARAM_FLAG:
        *(bool *)field = false;
        break;
    case PARAM_TEXT:
        *(const char **)field = nullptr;
        break;
    }
}

void params_preset(const struct param *table, void *values)
{
    for (const struct param *param = table; param->name; param++) {
        struct error err;

        unset(param, (char *)values + param->offset);
        if (param->preset && !param_parse(param, param->preset, values, &err))
            assert(!"a preset is outside its own range");
    }
}

const struct param *params_find(const struct param *table, const char *name)
{
    for (const struct param *param = table; param->name; param++)
        if (!strcmp(param->name, name))
            return param;
    return nullptr;
}

/* nullptr where the value is unset. */
static json_t *value_to_json(const struct param *param, const void *field)
{
    switch (param->type) {
    case PARAM_REAL:
        return json_real(*(const double *)field);
    case PARAM_INTEGER:
    case PARAM_BYTES:
        return *(const int64_t *)field == PARAM_UNSET ? nullptr : json_integer(*(const int64_t *)field);
    case PARAM_CHOICE:
        return *(const int *)field == PARAM_UNSET ? nullptr
                                                  : json_string(param->choices[*(const int *)field]);
    case PARAM_FLAG:
        return json_boolean(*(const bool *)field);
    default:
        return json_string(*(const char *const *)field);
    }
}

void params_to_json(const struct param *table, const void *values, json_t *object)
{
    for (const struct param *param = table; param->name; param++) {
        json_t *value = value_to_json(param, (const char *)values + param->offset);

        if (value)
            json_object_set_new(object, param->name, value);
    }
}

json_t *param_describe(const struct param *param)
{
    static const char *const types[] = { [PARAM_REAL] = "real",   [PARAM_INTEGER] = "integer",
                                         [PARAM_BYTES] = "bytes", [PARAM_CHOICE] = "choice",
                                         [PARAM_FLAG] = "flag",   [PARAM_TEXT] = "text" };
    bool is_number = param->type == PARAM_REAL || param->type == PARAM_INTEGER || param->type == PARAM_BYTES;
    json_t *choices = param->choices ? json_array() : nullptr;

    for (size_t i = 0; choices && param->choices[i]; i++)
        json_array_append_new(choices, json_string(param->choices[i]));
    return json_pack("{ss ss so* so* so* ss* ss* ss* ss}", "name", param->name, "type", types[param->type],
                     "min", is_number ? json_real(param->min) : nullptr, "max",
                     is_number ? json_real(param->max) : nullptr, "choices", choices, "preset", param->preset,
                     "preset_text", param->preset_text, "unit", param->unit, "help", param->help);
}
