#include "batch/memory.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "batch/messages.h"

struct kept {
    void *memory;
    struct kept *next;
};

static struct kept *_Atomic all_kept;

void *keep(void *memory)
{
    struct kept *kept = malloc(sizeof *kept);

    if (!memory || !kept)
        die("out of memory");
    kept->memory = memory;
    kept->next = atomic_exchange(&all_kept, kept);
    return memory;
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return keep(length < 0 ? nullptr : text);
}

char *lower_case(const char *text)
{
    char *lower = text_of("%s", text);

    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return lower;
}

void list_add(struct list *list, const void *item)
{
    bool is_full = (list->count & (list->count - 1)) == 0; /* its room is a power of two */

    if (is_full) {
        void **items = keep(calloc(2 * list->count + 1, sizeof *items));

        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void list_sort_texts(struct list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_texts);
}

void map_set(struct map *map, const char *key, const void *value)
{
    if (!map->object)
        map->object = keep(json_object());
    if (json_object_set_new_nocheck(map->object, key, json_integer((intptr_t)value)) != 0)
        die("out of memory");
}

void *map_get(const struct map *map, const char *key)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(intptr_t)json_integer_value(json_object_get(map->object, key));
}
