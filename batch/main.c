/* freqnorm-batch: one operation on many volumes, picking up where an earlier run left off. */
#include "batch/messages.h"
#include "batch/worker.h"
#include "common/clock.h"

static void list_jobs(const struct plan *plan, const struct journal *journal)
{
    FOR_EACH (const struct job, job, plan->jobs) {
        if (job->fault)
            say("failed: %s: %s", job->entry.input, job->fault);
        else
            print_line(stdout,
                       text_of("%s -> %s", job->entry.input, journal_path_of(journal, job->entry.name)));
    }
}

/* True if every result is in place. */
static bool summarize(const struct plan *plan, struct tally tally, double seconds)
{
    const size_t left = plan->jobs.count - tally.done - tally.failed;

    printf("%zu done, %zu up to date, %zu failed%s%s in %s\n", tally.done, plan->up_to_date, tally.failed,
           plan->stale ? text_of(", %zu stale", plan->stale) : "",
           left ? text_of(", %zu not done", left) : "", duration_text(seconds));
    return tally.failed + plan->stale + left == 0;
}

int main(int count, char **words)
{
    static struct options options;
    const double started = clock_seconds();

    setvbuf(stderr, nullptr, _IOLBF, 0);
    options = options_parse(count, words);

    const struct worker *worker = options.local ? &local_worker : &remote_worker;
    struct inputs inputs = inputs_find(&options);
    struct journal *journal = options.dry_run ? journal_read(options.output) : journal_open(options.output);

    if (journal->is_newer)
        die("the journal in %s is from a newer freqnorm-batch; use that, or another output folder",
            options.output);
    inputs_keep_sources(&inputs, &options, journal);

    const json_t *description = worker->start(&options);
    const struct plan plan = plan_make(&options, &inputs, journal,
                                       recipe_of(&options, description ? description : own_description()));
    bool ok = !is_stopped();

    if (options.dry_run) {
        list_jobs(&plan, journal);
    } else {
        stop_on_signals();

        const struct tally tally = run_jobs(&options, worker, journal, &plan.jobs);

        ok &= summarize(&plan, tally, clock_seconds() - started);
    }
    worker->end();
    return !ok;
}
