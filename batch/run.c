/* The lanes: threads that each take the next job, have it done, and put its result in place. */
#include <errno.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/messages.h"
#include "batch/worker.h"
#include "common/clock.h"
#include "common/size.h"
#include "common/text.h"

struct run {
    const struct worker *worker;
    const struct journal *journal;
    const struct list *jobs;
    const char *drafts;
    atomic_size_t next;

    pthread_mutex_t lock;
    struct tally tally;
    double started, weight, weight_done;
};

const char *resolved_parameters(const char *info)
{
    json_t *parsed = info ? json_loads(info, 0, nullptr) : nullptr;
    char *text = json_dumps(json_object_get(parsed, "parameters"), JSON_ONE_LINE);

    json_decref(parsed);
    return text ? keep(text) : "{}";
}

const char *cannot_write(const char *draft)
{
    const char *why = strerror(errno), *cause = text_of("cannot write to %s: %s", path_folder(draft), why);

    stop(cause);
    return cause;
}

const char *duration_text(double seconds)
{
    long whole = (long)seconds;

    return text_of("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

[[nodiscard]] static bool set_aside(const struct journal *journal, const char *name)
{
    const char *aside = text_of("%s" STATE_FOLDER "replaced/%s", journal->folder, name), *path = aside;

    for (unsigned number = 2; path_exists(path); number++)
        path = text_of("%s.%u", aside, number);
    if (!make_folders_for(path) || rename(journal_path_of(journal, name), path) != 0)
        return false;
    say("%s: the earlier result is kept as %s", name, path);
    return true;
}

/* The plan may be hours old, so what is at the name is looked at again. */
static const char *put_in_place(const struct journal *journal, struct job *job, const char *draft)
{
    const char *target = journal_path_of(journal, job->entry.name);
    bool exists = path_exists(target);
    struct stat old;

    if (exists && !(job->replaces && result_is_untouched(journal, job->replaces, true)))
        return text_of("%s was changed while the batch ran, so it stays; run the batch again", target);
    if (exists && stat(target, &old) == 0)
        chmod(draft, old.st_mode & ACCESSPERMS); /* a private result stays private */
    job->entry.of_result.stamp = stamp_of_result(draft);
    if ((exists && is_of_format_1(job->replaces) && !set_aside(journal, job->entry.name)) ||
        !make_folders_for(target) || !journal_write(journal, &job->entry) || rename(draft, target) != 0)
        return text_of("cannot write %s: %s", target, strerror(errno));
    return nullptr;
}

static void report_progress(const struct run *run)
{
    const double seconds = clock_seconds() - run->started;
    const char *line = text_of("%zu of %zu files, %zu failed", run->tally.done + run->tally.failed,
                               run->jobs->count, run->tally.failed);

    if (seconds >= 1 && run->weight_done > 0)
        line = text_of("%s, %s left", line, duration_text(seconds * (run->weight / run->weight_done - 1)));
    show_progress(line);
}

static void do_job(struct run *run, void **lane, size_t index)
{
    struct job *job = run->jobs->items[index];
    const char *fault = job->fault;

    if (!fault) {
        const char *ending = path_ending(job->entry.name);
        const char *draft = text_of("%s%d-%zu%s", run->drafts, getpid(), index, ending);

        job->entry.of_input.stamp = stamp_of_input(job->entry.input);
        fault = run->worker->work(lane, job, draft);
        if (!fault && strcmp(job->entry.of_input.stamp, stamp_of_input(job->entry.input)) != 0)
            job->entry.of_input =
                (struct fingerprint){ "changed", "changed" }; /* the next run does it again */
        fault = fault ? fault : put_in_place(run->journal, job, draft);
        if (fault)
            unlink(draft);
    }
    if (fault && is_stopped())
        return;
    pthread_mutex_lock(&run->lock);
    ++*(fault ? &run->tally.failed : &run->tally.done);
    run->weight_done += job->weight;
    if (fault)
        say("failed: %s: %s", job->entry.input, fault);
    report_progress(run);
    pthread_mutex_unlock(&run->lock);
}

static void *run_lane(void *context)
{
    struct run *run = context;
    void *lane = nullptr;

    for (size_t index; !is_stopped() && (index = run->next++) < run->jobs->count;)
        do_job(run, &lane, index);
    run->worker->end_lane(lane);
    return nullptr;
}

static int remove_found(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    remove(path);
    return 0;
}

struct tally run_jobs(const struct options *options, const struct worker *worker,
                      const struct journal *journal, const struct list *jobs)
{
    const char *drafts = journal_path_of(journal, STATE_FOLDER "partial");
    struct run run = { .worker = worker,
                       .journal = journal,
                       .jobs = jobs,
                       .drafts = path_as_folder(drafts),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .started = clock_seconds() };
    pthread_t *threads = keep(calloc(options->lanes, sizeof *threads));
    size_t count = 0;

    FOR_EACH (const struct job, job, *jobs)
        run.weight += job->weight;
    if (!make_folders_for(text_of("%s/draft", drafts)))
        cannot_write(run.drafts);
    report_progress(&run);
    while (count + 1 < size_min(options->lanes, jobs->count) &&
           pthread_create(&threads[count], nullptr, run_lane, &run) == 0)
        count++;
    run_lane(&run);
    while (count > 0)
        pthread_join(threads[--count], nullptr);
    nftw(drafts, remove_found, 1, FTW_DEPTH | FTW_PHYS);
    show_progress(nullptr);
    return run.tally;
}

void pause_before_retry(unsigned tries, const char *retry_after)
{
    const size_t digits = retry_after ? strspn(retry_after, "0123456789") : 0;

    if (digits >= 1 && digits <= 2 && !retry_after[digits])
        pause_for(strtod(retry_after, nullptr));
    else
        pause_for(tries > 5 ? 30 : 1U << (tries - 1));
}
