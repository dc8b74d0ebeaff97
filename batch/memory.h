/* Texts, lists and maps that last until the program ends. A batch makes a few of them for each input. */
#pragma once

#include <jansson.h>
#include <stddef.h>

/* Takes over memory from the heap. Ends the program on nullptr. */
void *keep(void *memory);

[[gnu::format(printf, 1, 2)]] char *text_of(const char *format, ...);
char *lower_case(const char *text);

/* Start with one that is zeroed. */
struct list {
    void **items;
    size_t count;
};

void list_add(struct list *list, const void *item);
void list_sort_texts(struct list *list);

#define FOR_EACH(type, item, list)                         \
    for (type * item, **at_##item = (type **)(list).items; \
         at_##item && at_##item < (type **)(list).items + (list).count && (item = *at_##item); at_##item++)

/* From any bytes to a pointer. Start with one that is zeroed. */
struct map {
    json_t *object;
};

void map_set(struct map *map, const char *key, const void *value);
void *map_get(const struct map *map, const char *key);
