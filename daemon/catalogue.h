/* The library's description of its operations, for the help, the API's description and the reference page. */
#pragma once

#include <jansson.h>

#include "freqnorm.h"

/* What freqnorm_describe() says, read once. */
const json_t *catalogue();
const json_t *catalogue_operations();

#define FOR_EACH_ITEM(item, array)                                                                \
    for (const json_t *list_of_##item = (array), *item = json_array_get(list_of_##item, 0); item; \
         item = item_after(list_of_##item, item))

const json_t *item_after(const json_t *array, const json_t *item);

/* An object's members: nullptr or false where it has none of that name. */
const char *text_of(const json_t *object, const char *name);
bool flag_of(const json_t *object, const char *name);

/* Its description, or nullptr. */
const json_t *takes_part(const json_t *operation, enum freqnorm_part part);
bool requires_part(const json_t *operation, enum freqnorm_part part);

const json_t *channels_of(const json_t *operation);

/* A parameter's default in words or as a value, or nullptr. */
const char *default_of(const json_t *param);
