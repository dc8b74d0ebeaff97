#include "batch/inputs.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>

#include "batch/messages.h"
#include "batch/parts.h"
#include "common/text.h"

static const char volume_endings[] = "nii|mrc|mrcs|map|ccp4|rec|nrrd|tif|tiff|mgh|mgz|mha|npy";
static const char raw_endings[] = "raw|bin|dat";

static size_t depth_of(const char *path)
{
    size_t depth = 0;

    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* The folder whose layout a word's results follow. A subject's folder in BIDS is part of that layout even
 * while it is the only one, unless the output folder is named after it. */
static const char *home_of(const char *word, const char *folder, const struct options *options)
{
    const char *slashed = text_of("/%s", folder), *subject = strstr(slashed, "/sub-");

    if (subject && !strstr(options->output, text_of("/%.*s/", (int)strcspn(subject + 1, "/"), subject + 1))) {
        const char *above = path_as_folder(path_absolute(text_of("%.*s.", (int)(subject - slashed), folder)));

        if (text_starts_with(word, above))
            return above;
    }
    return path_folder(word);
}

static void find_root(struct inputs *inputs, const struct list *homes)
{
    char *root = text_of("%s", (const char *)homes->items[0]);

    inputs->are_siblings = true;
    inputs->named_count = homes->count;
    FOR_EACH (const char, home, *homes) {
        inputs->are_siblings &= depth_of(home) == depth_of(homes->items[0]);
        while (!text_starts_with(home, root)) {
            root[strlen(root) - 1] = '\0';
            root = path_folder(root);
        }
    }
    inputs->root = root;
}

/* A link to a folder above the one that is searched leads back to it, by way of all its neighbours. */
static bool leads_above(const FTSENT *found, const char *folder)
{
    return text_starts_with(folder, path_as_folder(path_absolute(found->fts_path)));
}

static void search(const char *folder, const char *pattern, struct list *paths)
{
    FTS *walk = fts_open((char *[]){ (char *)folder, nullptr }, FTS_LOGICAL, nullptr);

    if (!walk)
        die("cannot search %s: %s", folder, strerror(errno));
    for (FTSENT *found; (found = fts_read(walk));) {
        const int kind = found->fts_info;

        if (found->fts_level > 0 &&
            (*found->fts_name == '.' || (kind == FTS_D && leads_above(found, folder))))
            fts_set(walk, found, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || (kind == FTS_NS && found->fts_errno == EACCES))
            die("cannot search %s: %s", found->fts_path, strerror(found->fts_errno));
        else if (kind != FTS_D && kind != FTS_DP && kind != FTS_DC &&
                 fnmatch(pattern, found->fts_name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            list_add(paths, text_of("%s", found->fts_path));
    }
    fts_close(walk);
}

/* Whether a pattern matches one name in the path, or several in a row. */
static bool matches(const struct list *patterns, const char *path)
{
    FOR_EACH (const char, typed, *patterns) {
        const char *pattern = *typed && typed[strlen(typed) - 1] == '/' ? text_of("%s*", typed) : typed;

        for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
            if (fnmatch(pattern, slash + 1, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
                return true;
    }
    return false;
}

struct inputs inputs_find(const struct options *options)
{
    const char *endings = options->is_raw ? raw_endings : volume_endings, *last = "";
    struct inputs inputs = {};
    struct list homes = {}, found = {};

    FOR_EACH (const char, file, options->files) {
        const char *folder = path_folder(file);
        const char *path =
            text_of("%s%s", path_as_folder(path_absolute(text_of("%s.", folder))), file + strlen(folder));

        list_add(&homes, home_of(path, folder, options));
        list_add(&found, path);
    }
    FOR_EACH (const char, typed, options->folders) {
        const char *folder = path_as_folder(path_absolute(typed));

        list_add(&homes, home_of(folder, typed, options));
        list_add(&inputs.folders, folder);
        search(folder, text_of("*.@(%s)?(.gz)", endings), &found);
    }
    if (!found.count)
        die("the input folders hold no volumes (names that end in %s)", endings);
    find_root(&inputs, &homes);
    list_sort_texts(&found);
    FOR_EACH (const char, path, found) {
        const char *below = path + strlen(inputs.root) - 1;

        if (options->base && !text_starts_with(path, options->base))
            die("%s is not below --base %s", path, options->base);
        if (strcmp(path, last) != 0 && (!options->includes.count || matches(&options->includes, below)) &&
            !matches(&options->excludes, below))
            list_add(&inputs.paths, path);
        last = path;
    }
    if (!inputs.paths.count)
        die("--include and --exclude leave none of the %zu inputs", found.count);
    return inputs;
}

struct sieve {
    const struct inputs *inputs;
    const struct journal *own;
    struct map journals; /* by folder */
    struct map is_input;
    size_t foreign_count;
};

/* Another batch's results are inputs only where the user points at them, and not also at what they came from.
 */
static bool is_met_by_chance(const struct sieve *sieve, const struct journal *journal,
                             const struct entry *entry)
{
    bool is_below = false;

    if (map_get(&sieve->is_input, entry->input))
        return true;
    FOR_EACH (const char, folder, sieve->inputs->folders) {
        if (text_starts_with(folder, journal->folder))
            return text_starts_with(entry->input, folder);
        is_below |= text_starts_with(journal->folder, folder);
    }
    return is_below;
}

static bool is_result(struct sieve *sieve, const char *path)
{
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        const char *folder = text_of("%.*s", (int)(slash + 1 - path), path);

        if (!map_get(&sieve->journals, folder))
            map_set(&sieve->journals, folder, journal_read(folder));

        const struct journal *journal = map_get(&sieve->journals, folder);
        const struct entry *entry = map_get(&journal->by_name, slash + 1);

        if (entry && (journal == sieve->own || is_met_by_chance(sieve, journal, entry)) &&
            result_is_untouched(journal, entry, false)) {
            sieve->foreign_count += journal != sieve->own;
            return true;
        }
    }
    return false;
}

void inputs_keep_sources(struct inputs *inputs, const struct options *options, struct journal *journal)
{
    struct sieve sieve = { .inputs = inputs, .own = journal };
    struct map is_part = {};
    struct list sources = {};

    map_set(&sieve.journals, journal->folder, journal);
    FOR_EACH (const char, path, inputs->paths) {
        map_set(&sieve.is_input, path, path);
        for (int part = 0; part < FREQNORM_PART_COUNT; part++)
            if (options->parts[part] && is_part_pattern(options->parts[part]))
                map_set(&is_part, path_absolute(part_of_input(options->parts[part], path)), path);
    }
    FOR_EACH (const char, path, inputs->paths) {
        const char *real = path_absolute(path);

        if (!map_get(&is_part, real) && !is_result(&sieve, real))
            list_add(&sources, path);
    }
    if (sieve.foreign_count)
        say("results of other batches left out: %zu; to process them, name them alone", sieve.foreign_count);
    if (!sources.count)
        die("all the inputs are masks, references or results; to process results, name their folder as the "
            "input and another as the output");
    inputs->paths = sources;
}
