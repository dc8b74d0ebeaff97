/* Jobs on a server: what is sent, and what each failure means for the batch. */
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "batch/http.h"
#include "batch/messages.h"
#include "batch/worker.h"
#include "common/clock.h"
#include "common/text.h"

static const struct options *options;
static struct recipe recipe;
static atomic_bool said_waiting;

static struct reply get(CURL **handle, const char *path)
{
    *handle = http_prepare(*handle, path);
    curl_easy_setopt(*handle, CURLOPT_TIMEOUT, 10L);
    return http_perform(*handle, nullptr);
}

static bool is_ready(CURL **handle)
{
    struct reply reply = get(handle, "/readyz");

    return http_succeeded(&reply);
}

/* A bad address or certificate, a wrong token or operation, a redirect: every file would fail alike. */
static bool is_hopeless(const struct reply *reply)
{
    const long status = reply->status;

    return (reply->code != CURLE_OK && reply->code <= CURLE_COULDNT_RESOLVE_HOST) ||
           reply->code == CURLE_PEER_FAILED_VERIFICATION || reply->code == CURLE_SSL_CACERT_BADFILE ||
           (status > 200 && status < 400) || status == 401 || status == 403 || status == 404 ||
           status == 405 || status == 507;
}

static bool may_pass(const struct reply *reply)
{
    return reply->status < 400 || reply->status >= 500 || reply->status == 408 || reply->status == 429;
}

/* Waits until the next try is due. False if there is to be none. */
static bool await_retry(CURL **handle, const struct reply *reply, unsigned *tries)
{
    const char *retry_after = http_header(*handle, "Retry-After");
    const double deadline = clock_seconds() + options->wait_seconds;

    if (is_hopeless(reply))
        stop(reply->cause);
    if (is_stopped() || !may_pass(reply))
        return false;
    if (!is_ready(handle)) {
        if (!is_stopped() && !atomic_exchange(&said_waiting, true))
            say("waiting up to %u s for %s: %s", options->wait_seconds, options->server, reply->cause);
        while (!is_stopped() && !is_ready(handle)) {
            if (clock_seconds() >= deadline)
                stop(text_of("no server is ready at %s: %s", options->server, reply->cause));
            pause_for(0.5);
        }
        if (!reply->sent_body) /* it was not this file's try */
            return !is_stopped();
        retry_after = "0";
    }
    if (++*tries > options->retries)
        return false;
    pause_before_retry(*tries, retry_after);
    return !is_stopped();
}

/* nullptr if the batch is stopped. */
static json_t *ask_for_info(CURL **handle, bool patiently)
{
    struct reply reply;
    unsigned tries = 0;

    do
        reply = get(handle, "/v1/info");
    while (reply.cause && patiently && await_retry(handle, &reply, &tries));
    if (reply.cause && patiently)
        stop(reply.cause);

    json_t *info = reply.cause ? nullptr : json_loads(reply.body, 0, nullptr);
    return reply.cause ? nullptr : keep(info ? info : json_object());
}

static const json_t *start(const struct options *chosen)
{
    CURL *handle = nullptr;

    options = chosen;
    http_start(options);

    const json_t *info = ask_for_info(&handle, !options->dry_run);

    curl_easy_cleanup(handle);
    recipe = recipe_of(options, info);
    return info;
}

/* A server that comes back as another version would have its results recorded as the old one's. */
static void check_same_formulas(CURL **handle)
{
    const json_t *info = ask_for_info(handle, true);
    const struct recipe now = recipe_of(options, info);

    if (info && (strcmp(now.formulas, recipe.formulas) != 0 || strcmp(now.settings, recipe.settings) != 0))
        stop("the server has other formulas or defaults now; run the batch again");
}

/* All that the server takes from an upload's name is whether it marks a stack, so it is told no more. */
static const char *stack_name(const char *path)
{
    return fnmatch("*.mrcs?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ? "stack.mrcs" : nullptr;
}

/* The server takes the format from the name that it writes to, so a result with an odd one is downloaded. */
static bool server_writes(const char *draft)
{
    struct freqnorm_job *job =
        options->server_writes ? job_of_command(options, &(struct freqnorm_error){}) : nullptr;
    bool is_known = job && freqnorm_job_name_result(job, draft, nullptr);

    freqnorm_job_free(job);
    return is_known;
}

static const char *url_path_of(const struct job *job, const char *draft)
{
    const char *stack = stack_name(job->entry.input), *query = recipe.query;

    for (int part = 0; options->server_reads && part < FREQNORM_PART_COUNT; part++)
        if (job->parts[part])
            query = text_of("%s&%s=%s", query, part == FREQNORM_VOLUME ? "in" : freqnorm_part_name(part),
                            percent_encoded(path_absolute(job->parts[part])));
    if (server_writes(draft))
        query = text_of("%s&overwrite=true&out=%s", query, percent_encoded(draft));
    return text_of("/v1/%s%s%s%s%s", options->operation, stack ? "/" : "", stack ? stack : "",
                   *query ? "?" : "", query + (*query == '&'));
}

static struct reply post_form(CURL *handle, const struct job *job, FILE *result)
{
    curl_mime *form = curl_mime_init(handle);

    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        if (!job->parts[part])
            continue;

        curl_mimepart *field = curl_mime_addpart(form);
        const char *name = freqnorm_part_name(part), *stack = stack_name(job->parts[part]);

        curl_mime_name(field, name);
        curl_mime_filedata(field, job->parts[part]);
        curl_mime_filename(field, stack ? stack : name);
    }
    curl_easy_setopt(handle, CURLOPT_MIMEPOST, form);

    struct reply reply = http_perform(handle, result);

    curl_mime_free(form);
    return reply;
}

static struct reply put_file(CURL *handle, const char *path, curl_off_t size, FILE *result)
{
    FILE *input = fopen(path, "re");

    if (!input)
        return (struct reply){ .code = CURLE_READ_ERROR };
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_READDATA, input);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, size);

    struct reply reply = http_perform(handle, result);

    fclose(input);
    return reply;
}

static curl_off_t input_bytes(const struct job *job)
{
    return strtoll(job->entry.of_input.stamp, nullptr, 10);
}

static struct reply send_job(CURL **handle, const struct job *job, const char *draft)
{
    const bool downloads = !server_writes(draft);
    FILE *result = downloads ? fopen(draft, "we") : nullptr;
    struct reply reply;

    if (downloads && !result)
        return (struct reply){ .code = CURLE_WRITE_ERROR };
    *handle = http_prepare(*handle, url_path_of(job, draft));
    if (options->server_reads) {
        curl_easy_setopt(*handle, CURLOPT_POSTFIELDS, "");
        reply = http_perform(*handle, result);
    } else if (job->parts[FREQNORM_REFERENCE] || job->parts[FREQNORM_MASK]) {
        reply = post_form(*handle, job, result);
    } else {
        reply = put_file(*handle, job->entry.input, input_bytes(job), result);
    }
    if (result && fclose(result) != 0)
        reply.code = CURLE_WRITE_ERROR;
    return reply;
}

static bool library_takes_command()
{
    struct freqnorm_job *job = job_of_command(options, &(struct freqnorm_error){});
    const bool takes = job;

    freqnorm_job_free(job);
    return takes;
}

/* Whether a 400 is about the command: none of the file was sent yet, or the library here refuses it too. */
static bool blames_the_batch(const struct reply *reply, const struct job *job)
{
    const bool is_unseen = !options->server_reads && !reply->sent_body && input_bytes(job) > 0;

    return reply->status == 400 && (is_unseen || !library_takes_command());
}

static const char *work(void **lane, struct job *job, const char *draft)
{
    struct reply reply;
    unsigned tries = 0;

    if (!(job->entry.of_input.checksum = checksum_of_file(job->entry.input)))
        return "cannot be read";
    for (;;) {
        reply = send_job(lane, job, draft);
        if (reply.code == CURLE_WRITE_ERROR)
            return cannot_write(draft);
        if (reply.code == CURLE_READ_ERROR)
            return "cannot be read";
        if (!reply.cause)
            break;
        if (blames_the_batch(&reply, job))
            stop(reply.cause);
        if (!await_retry(lane, &reply, &tries))
            return reply.cause;
        check_same_formulas(lane);
        if (is_stopped())
            return reply.cause;
    }
    said_waiting = false;
    job->entry.resolved = resolved_parameters(*reply.body ? reply.body : http_header(*lane, "Freqnorm-Info"));
    if (!(job->entry.of_result.checksum = checksum_of_file(draft)))
        stop(text_of("cannot read %s, which the server wrote; try --server-paths=in", draft));
    return job->entry.of_result.checksum ? nullptr : "its result cannot be read";
}

const struct worker remote_worker = { start, work, curl_easy_cleanup, curl_global_cleanup };
