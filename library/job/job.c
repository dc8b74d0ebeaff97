/* A job's life: its operation and parameters, and the giving back of what it holds. */
#include "job/job.h"

#include <stdlib.h>

#include "engine/call.h"

struct freqnorm_job *freqnorm_job_create(const char *operation, struct error *err)
{
    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(operation, err))
        return nullptr;

    struct freqnorm_job *job = calloc(1, sizeof *job);

    if (!job)
        error_set(err, ERR_BUSY, "out of memory; try again later");
    else if (task_start(&job->given, operation, err))
        return job;
    free(job);
    return nullptr;
}

const char *freqnorm_job_name(const struct freqnorm_job *job)
{
    return job ? job->given.name : nullptr;
}

const char *freqnorm_job_label(const struct freqnorm_job *job)
{
    return !job ? nullptr : job->given.step_count > 1 ? "chain" : job->given.operation->name;
}

enum freqnorm_need freqnorm_job_needs(const struct freqnorm_job *job, enum freqnorm_part part)
{
    static_assert((unsigned)FREQNORM_OPTIONAL == PART_OPTIONAL &&
                  (unsigned)FREQNORM_REQUIRED == PART_REQUIRED);
    return job && (unsigned)part < PART_COUNT ? (enum freqnorm_need)job->given.parts[part] : FREQNORM_UNUSED;
}

bool job_check_takes(const struct freqnorm_job *job, int part, struct error *err)
{
    return freqnorm_job_needs(job, part) != FREQNORM_UNUSED ||
           fail(err, ERR_BAD_REQUEST, "%s takes no part '%s'", freqnorm_job_name(job), part_names[part]);
}

const char *job_setting(const struct freqnorm_job *job, const char *name)
{
    for (const struct setting *setting = job->settings; setting; setting = setting->next)
        if (!strcmp(setting->name, name))
            return setting->value;
    return nullptr;
}

static struct setting *setting_create(const char *name, const char *value, struct setting *next)
{
    struct setting *setting = malloc(sizeof *setting + strlen(name) + strlen(value) + 2);

    if (setting) {
        char *behind = stpcpy(setting->name, name) + 1;

        stpcpy(behind, value);
        setting->value = behind;
        setting->next = next;
    }
    return setting;
}

bool freqnorm_job_set(struct freqnorm_job *job, const char *name, const char *value, struct error *err)
{
    BEGIN_CALL_WITH(nullptr, err);
    if (!REQUIRE_POINTER(job, err) || !REQUIRE_POINTER(name, err) || !REQUIRE_POINTER(value, err))
        return false;

    struct setting *setting = setting_create(name, job_usual_spelling(name, value), job->settings);
    struct task changed = job->given;

    if (!setting)
        return fail(err, ERR_BUSY, "out of memory; try again later");
    if (!task_set(&changed, name, setting->value, err)) {
        free(setting);
        return false;
    }
    job->given = changed;
    job->settings = setting;
    job->prepared = job->has_arrays = false;
    return true;
}

void job_give_blocks(struct freqnorm_job *job, enum block first, enum block end)
{
    for (struct freqnorm_block *block = job->blocks + first; block < job->blocks + end; block++) {
        if (block->memory)
            job->host->give(job->host->context, block->memory);
        *block = (struct freqnorm_block){};
    }
}

void job_drop_result(struct freqnorm_job *job)
{
    writing_free(&job->file);
    free((void *)job->shown_file.pieces);
    job->shown_file = (struct freqnorm_file){};
    job_give_blocks(job, 0, BLOCK_COUNT);
    job->outcome = (struct outcome){};
    job->knows_padding = false;
    memset(job->seconds, 0, sizeof job->seconds);
}

void job_start_over(struct freqnorm_job *job)
{
    job_drop_result(job);
    job->prepared = job->has_arrays = job->given.fills_gaps = false;
    memset(job->given.padding, 0, sizeof job->given.padding);
    job->callers_result = job->stream = nullptr;
}

void freqnorm_job_free(struct freqnorm_job *job)
{
    if (!job)
        return;
    job_join_planner(job);
    job_drop_result(job);
    for (struct setting *next; job->settings; job->settings = next) {
        next = job->settings->next;
        free(job->settings);
    }
    free(job->info);
    free(job);
}
