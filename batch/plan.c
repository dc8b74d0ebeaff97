#include "batch/plan.h"

#include <stdlib.h>
#include <string.h>

#include "batch/messages.h"
#include "batch/names.h"
#include "batch/parts.h"

constexpr double FIXED_COST_BYTES = 1e5; /* of any job, as the size of an input that takes as long */
constexpr size_t MAX_STALE_NAMED = 10;

struct planning {
    const struct options *options;
    struct journal *journal;
    struct recipe recipe;
    const char *kind;
    struct names names;
    struct map results_of; /* an input's entries of this kind, as a list */
    struct map is_part;
    struct plan plan;
};

static struct job *job_for(struct planning *p, const char *input)
{
    struct job *job = keep(calloc(1, sizeof *job));
    const char *digests = "";

    job->parts[FREQNORM_VOLUME] = input;
    for (int part = FREQNORM_MASK; part >= FREQNORM_REFERENCE; part--) {
        if (!p->options->parts[part])
            continue;

        const char *path = job->parts[part] = part_of_input(p->options->parts[part], input);
        const char *digest = digest_of_part(path);

        map_set(&p->is_part, path_absolute(path), path);
        if (digest)
            digests = text_of("%s %s=%s", digests, freqnorm_part_name(part), digest);
        else
            job->fault = text_of("its %s %s cannot be read", freqnorm_part_name(part), path);
    }
    job->entry = (struct entry){ .input = input,
                                 .kind = p->kind,
                                 .request = text_of("?%s%s", p->recipe.query, digests),
                                 .settings = text_of("?%s%s", p->recipe.settings, digests),
                                 .formulas = p->recipe.formulas };
    job->weight = strtod(stamp_of_input(input), nullptr) + FIXED_COST_BYTES;
    return job;
}

static bool is_same_request(const struct entry *made, const struct entry *wanted)
{
    bool is_unfinished = !*made->request;

    return is_unfinished || !strcmp(made->request, wanted->request) ||
           !strcmp(made->settings, wanted->settings);
}

static bool is_stale(const struct entry *made, const struct entry *wanted)
{
    return strcmp(made->formulas, wanted->formulas) != 0 ||
           (!is_of_format_1(made) && strcmp(made->settings, wanted->settings) != 0);
}

/* Files that were copied or touched are read once, and then known by their new stamps. */
static void renew_stamps(const struct planning *p, struct entry entry, const char *input_stamp)
{
    const char *result_stamp = stamp_of_result(journal_path_of(p->journal, entry.name));

    if (p->journal->fd < 0 || is_of_format_1(&entry) ||
        (!strcmp(input_stamp, entry.of_input.stamp) && !strcmp(result_stamp, entry.of_result.stamp)))
        return;
    entry.of_input.stamp = input_stamp;
    entry.of_result.stamp = result_stamp;
    if (!journal_write(p->journal, &entry))
        die("cannot write to %s", p->journal->folder);
}

/* True if the input has a result that stays, up to date or stale. */
static bool is_settled(struct planning *p, const struct job *job, const struct list *results)
{
    const char *input_stamp = stamp_of_input(job->entry.input);
    const struct entry *stale = nullptr;

    FOR_EACH (const struct entry, made, *results) {
        if (!is_same_request(made, &job->entry) || !result_is_untouched(p->journal, made, false) ||
            !input_is_unchanged(made))
            continue;
        if (!is_stale(made, &job->entry)) {
            renew_stamps(p, *made, input_stamp);
            p->plan.up_to_date++;
            return true;
        }
        stale = made;
    }
    if (!stale || p->options->replace)
        return false;
    if (p->plan.stale++ < MAX_STALE_NAMED)
        say("stale: %s%s: made with other %s", p->journal->folder, stale->name,
            strcmp(stale->formulas, job->entry.formulas) != 0 ? "formulas" : "defaults");
    return true;
}

/* Takes the name of an earlier result if that is gone or may be replaced. */
static bool reuse_name(struct planning *p, struct job *job, const struct list *results, bool of_same_request)
{
    FOR_EACH (const struct entry, made, *results) {
        const char *path = journal_path_of(p->journal, made->name);
        bool is_gone = !path_exists(path), may_replace = of_same_request || p->options->replace;

        if (is_same_request(made, &job->entry) != of_same_request)
            continue;
        if (is_gone ||
            (may_replace && !map_get(&p->is_part, path) && result_is_untouched(p->journal, made, true))) {
            job->entry.name = made->name;
            job->replaces = is_gone ? nullptr : made;
            return true;
        }
        if (may_replace && !map_get(&p->is_part, path))
            say("%s was edited, so it stays", path);
    }
    return false;
}

static void plan_job(struct planning *p, struct job *job)
{
    const struct list none = {}, *results = map_get(&p->results_of, job->entry.input);

    results = results ? results : &none;
    FOR_EACH (struct entry, made, *results)
        if (!map_get(&p->is_part, journal_path_of(p->journal, made->name)))
            names_follow_layout(&p->names, made);
    if (!job->fault && is_settled(p, job, results))
        return;
    if (!job->fault && !reuse_name(p, job, results, true) && !reuse_name(p, job, results, false))
        job->entry.name = names_choose(&p->names, job->entry.input);
    list_add(&p->plan.jobs, job);
}

struct plan plan_make(const struct options *options, const struct inputs *inputs, struct journal *journal,
                      struct recipe recipe)
{
    struct planning p = { .options = options,
                          .journal = journal,
                          .recipe = recipe,
                          .kind = text_of("%s.%s", options->operation, options->format) };
    struct list jobs = {};

    p.names = names_start(options, inputs, journal, p.kind);
    FOR_EACH (const struct entry, entry, journal->entries) {
        if (strcmp(entry->kind, p.kind) != 0)
            continue;
        if (!map_get(&p.results_of, entry->input))
            map_set(&p.results_of, entry->input, keep(calloc(1, sizeof(struct list))));
        list_add(map_get(&p.results_of, entry->input), entry);
    }
    FOR_EACH (const char, input, inputs->paths)
        list_add(&jobs, job_for(&p, input));
    FOR_EACH (struct job, job, jobs)
        plan_job(&p, job);
    if (p.plan.stale)
        say("stale results left as they are: %zu; --replace makes them again", p.plan.stale);
    return p.plan;
}
