/* The table of operations as JSON, from which front ends make their help, forms and bindings. */
#include "formats/format.h"
#include "formats/picture/palette.h"
#include "ops/operation.h"

const char *freqnorm_part_name(enum freqnorm_part part)
{
    return (unsigned)part < FREQNORM_PART_COUNT ? part_names[part] : nullptr;
}

static bool has_table(const struct operation *operation, const struct param *table)
{
    for (const struct param *const *own = operation->params; *own; own++)
        if (*own == table)
            return true;
    return false;
}

/* Most operations take these parameters, so they are shown apart from an operation's own. */
static bool is_common(const struct param *table)
{
    size_t count = 0, takers = 0;

    for (; operations[count]; count++)
        takers += has_table(operations[count], table);
    return 2 * takers > count;
}

static json_t *describe_params(const struct operation *operation)
{
    json_t *list = json_array();

    for (const struct param *const *table = operation->params; *table; table++)
        for (const struct param *param = *table; param->name; param++) {
            json_t *described = param_describe(param);

            json_object_set_new(described, "common", json_boolean(is_common(*table)));
            json_array_append_new(list, described);
        }
    return list;
}

static json_t *describe_parts(const struct operation *operation)
{
    static const char *const help[PART_COUNT] = {
        [PART_VOLUME] = "The volume to process.",
        [PART_REFERENCE] = "The volume to compare it with.",
        [PART_MASK] = "On the volume's grid: 0 outside the region of interest, and labels or weights inside.",
    };
    json_t *parts = json_object();

    for (int part = 0; part < PART_COUNT; part++)
        if (operation->parts[part] != PART_UNUSED)
            json_object_set_new(parts, part_names[part],
                                json_pack("{sb ss}", "required", operation->parts[part] == PART_REQUIRED,
                                          "help", help[part]));
    return parts;
}

static json_t *describe_palette(const struct palette *palette)
{
    json_t *colours = json_array();

    for (int i = 0; i < PALETTE_STOPS; i++)
        json_array_append_new(colours, json_sprintf("#%06x", (unsigned)palette->stops[i]));
    return json_pack("{ss sf so}", "window", window_rule_names[palette->window], "clipped", palette->clipped,
                     "colours", colours);
}

static json_t *describe_operation(const struct operation *operation)
{
    static const char *const domains[] = { [DOMAIN_SPACE] = "space",
                                           [DOMAIN_FREQUENCY] = "frequency",
                                           [DOMAIN_TABLE] = "table" };
    json_t *channels = json_array();

    for (const struct channel *channel = operation->channels; channel && channel->name; channel++)
        json_array_append_new(channels, json_pack("{ss ss sb so}", "name", channel->name, "description",
                                                  channel->help, "default", channel->is_default, "palette",
                                                  describe_palette(palette_of(channel->kind))));
    return json_pack("{ss ss so so s{ss so}}", "name", operation->name, "summary", operation->summary,
                     "parts", describe_parts(operation), "parameters", describe_params(operation), "result",
                     "domain", domains[operation->domain], "channels", channels);
}

/* All that a result depends on besides the request. */
static json_t *describe_formulas()
{
    json_t *all = json_object();

    for (const struct operation *const *operation = operations; *operation; operation++) {
        json_t *defaults = json_object();

        for (const struct param *const *table = (*operation)->params; *table; table++)
            for (const struct param *param = *table; param->name; param++)
                if (param->preset)
                    json_object_set_new(defaults, param->name, json_string(param->preset));
        json_object_set_new(all, (*operation)->name,
                            json_pack("{si so}", "version", (*operation)->formulas, "defaults", defaults));
    }
    return all;
}

char *freqnorm_describe()
{
    json_t *list = json_array(), *media_types = json_object();

    for (const struct operation *const *operation = operations; *operation; operation++)
        json_array_append_new(list, describe_operation(*operation));
    json_array_append_new(list, describe_operation(&sample_operation));
    for (enum format format = 0; format < FORMAT_COUNT; format++)
        json_object_set_new(media_types, format_names[format], json_string(format_media_type(format)));

    json_t *all = json_pack("{ss so so so}", "version", FREQNORM_VERSION, "operations", list, "media_types",
                            media_types, "formulas", describe_formulas());
    char *text = json_dumps(all, JSON_COMPACT);

    json_decref(all);
    return text;
}
