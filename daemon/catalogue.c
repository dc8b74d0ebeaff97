/* Questions to the library's description of itself. */
#include "catalogue.h"

#include <pthread.h>
#include <stdlib.h>

static json_t *description;

static void read_description()
{
    char *text = freqnorm_describe();

    description = json_loads(text, 0, nullptr);
    free(text);
}

const json_t *catalogue()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_description);
    return description;
}

const json_t *catalogue_operations()
{
    return json_object_get(catalogue(), "operations");
}

const json_t *item_after(const json_t *array, const json_t *item)
{
    size_t index = 0;

    while (json_array_get(array, index) != item)
        index++;
    return json_array_get(array, index + 1);
}

const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool flag_of(const json_t *object, const char *name)
{
    return json_is_true(json_object_get(object, name));
}

const json_t *takes_part(const json_t *operation, enum freqnorm_part part)
{
    return json_object_get(json_object_get(operation, "parts"), freqnorm_part_name(part));
}

bool requires_part(const json_t *operation, enum freqnorm_part part)
{
    return flag_of(takes_part(operation, part), "required");
}

const json_t *channels_of(const json_t *operation)
{
    return json_object_get(json_object_get(operation, "result"), "channels");
}

const char *default_of(const json_t *param)
{
    return text_of(param, json_object_get(param, "preset_text") ? "preset_text" : "preset");
}
