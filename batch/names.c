#include "batch/names.h"

#include "batch/messages.h"
#include "common/size.h"
#include "common/text.h"

constexpr size_t MAX_STEM_BYTES = 200;
constexpr size_t MAX_NAME_BYTES = 245; /* leaves room for a number in a name of 255 */

/* The input's folder, less the folders that the result's name repeats. */
static const char *base_of(const struct entry *entry)
{
    const char *folder = path_folder(entry->input);

    return text_of("%.*s",
                   (int)(strlen(folder) - size_min(strlen(path_folder(entry->name)), strlen(folder) - 1)),
                   folder);
}

/* The outermost of the earlier bases that holds the path, or nullptr. */
static const char *earlier_base(const struct names *names, const char *path)
{
    FOR_EACH (const char, base, names->bases)
        if (text_starts_with(path, base))
            return base;
    return nullptr;
}

struct names names_start(const struct options *options, const struct inputs *inputs, struct journal *journal,
                         const char *kind)
{
    struct names names = { .options = options, .journal = journal, .root = inputs->root };
    struct map is_base = {};
    const char *first_home = nullptr;
    bool has_company = false;

    FOR_EACH (const struct entry, entry, journal->entries) {
        const char *base = base_of(entry);

        map_set(&names.taken, lower_case(entry->name), entry);
        if (!strcmp(entry->kind, kind) && !map_get(&is_base, base)) {
            map_set(&is_base, base, base);
            list_add(&names.bases, base);
        }
    }
    list_sort_texts(&names.bases);
    FOR_EACH (const char, input, inputs->paths) {
        const char *base = earlier_base(&names, input);

        first_home = first_home ? first_home : base;
        has_company |= base != earlier_base(&names, inputs->paths.items[0]);
    }
    names.widens =
        !options->base && inputs->are_siblings && first_home && has_company && inputs->named_count > 1;
    return names;
}

static const char *folder_for(const struct names *names, const char *input)
{
    const char *base = names->options->base;

    if (!base && !names->widens)
        base = earlier_base(names, input);
    return path_folder(input + strlen(base ? base : names->root));
}

static bool take(struct names *names, const char *name)
{
    if (map_get(&names->taken, lower_case(name)) || path_exists(journal_path_of(names->journal, name)))
        return false;
    map_set(&names->taken, lower_case(name), name);
    return true;
}

const char *names_choose(struct names *names, const char *input)
{
    const char *stem = strrchr(input, '/') + 1, *ending = path_ending(stem), *suffix = "";
    size_t length = size_min((size_t)(ending - stem), MAX_STEM_BYTES);

    FOR_EACH (const char, step, names->options->steps)
        suffix = text_of("%s_%s", suffix, step);
    if (*names->options->format)
        ending = text_of(".%s", names->options->format);
    length = size_min(length, MAX_NAME_BYTES - size_min(strlen(suffix) + strlen(ending), MAX_STEM_BYTES));
    while (length > 0 && (stem[length] & 0xc0) == 0x80) /* not inside a character */
        length--;

    const char *start = text_of("%s%.*s%s", folder_for(names, input), (int)length, stem, suffix);
    const char *name = text_of("%s%s", start, ending);
    unsigned number = 1;

    while (!take(names, name))
        name = text_of("%s-%u%s", start, ++number, ending);
    if (number > 1)
        say("%s: its result is %s, because the usual name is taken", input, name);
    return name;
}

void names_follow_layout(struct names *names, struct entry *entry)
{
    const struct journal *journal = names->journal;
    struct entry moved = *entry;

    if (!names->widens || journal->fd < 0 || is_of_format_1(entry) ||
        !result_is_untouched(journal, entry, false))
        return;
    moved.name =
        text_of("%s%s", folder_for(names, entry->input), entry->name + strlen(path_folder(entry->name)));

    const char *to = journal_path_of(journal, moved.name);

    if (!take(names, moved.name))
        return;
    if (!make_folders_for(to) || !journal_write(journal, &moved) ||
        rename(journal_path_of(journal, entry->name), to) != 0 || !journal_write_moved(journal, entry->name))
        die("cannot move %s to %s", entry->name, to);
    say("%s is now %s, like the results of the other folders", entry->name, moved.name);
    *entry = moved;
}
