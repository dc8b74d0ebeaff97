/* Joins a connection, a place in the queue, an upload, the server's files and a job. */
#include "http/job_request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http/job_paths.h"
#include "http/ledger.h"
#include "http/reply.h"
#include "http/status.h"
#include "http/upload.h"
#include "text.h"

struct job_request {
    struct connection *connection;
    struct freqnorm_job *job;
    struct freqnorm_host host;
    struct ticket ticket;
    struct upload upload;
    struct job_paths paths;
    struct job_record record;
    size_t bytes_read; /* from the server's files */
    bool has_ticket, answered;
    double upload_wait_seconds;
    struct error err;
};

[[nodiscard]] static bool keep_waiting(void *context, struct error *err)
{
    const struct job_request *request = context;

    return freqnorm_healthy(status_context(), err) &&
           (!connection_client_left(request->connection) || fail(err, ERR_ABANDONED, "the client has left"));
}

[[nodiscard]] static bool host_take(void *context, struct freqnorm_block *blocks, size_t count, bool last,
                                    struct error *err)
{
    struct job_request *request = context;

    if (last)
        admission_weigh(&request->ticket, freqnorm_job_is_light(request->job));
    return admission_take(&request->ticket, blocks, count, last, err);
}

[[nodiscard]] static bool host_may_wait(void *context, double seconds, struct error *err)
{
    return admission_may_wait(&((struct job_request *)context)->ticket, seconds, err);
}

static void host_give(void *context, void *memory)
{
    admission_give(&((struct job_request *)context)->ticket, memory);
}

static bool host_abandoned(void *context)
{
    return connection_client_left(((struct job_request *)context)->connection);
}

static void host_entered(void *context, enum freqnorm_stage stage)
{
    ledger_enter(&((struct job_request *)context)->record, (int)stage);
}

struct job_request *job_request_create(struct connection *connection, struct freqnorm_job *job, size_t length)
{
    struct job_request *request = calloc(1, sizeof *request);

    if (!request) {
        freqnorm_job_free(job);
        return nullptr;
    }
    request->connection = connection;
    request->job = job;
    request->host = (struct freqnorm_host){ .context = request,
                                            .take = host_take,
                                            .give = host_give,
                                            .abandoned = host_abandoned,
                                            .may_wait = host_may_wait,
                                            .entered = host_entered,
                                            .max_bytes = admission_job_bytes() };
    request->ticket = (struct ticket){ .keep_waiting = keep_waiting, .context = request };
    request->upload = (struct upload){ .job = job,
                                       .ticket = &request->ticket,
                                       .length = length,
                                       .max_bytes = (size_t)status_settings()->max_body_bytes };
    request->paths =
        job_paths_start(job, &request->ticket,
                        (struct transfer){ .threads = (unsigned)status_settings()->engine.threads,
                                           .abandoned = host_abandoned,
                                           .context = request });
    ledger_open(&request->record, job, connection->client);
    return request;
}

/* The job times its own stages. The upload's time is ours, and its waits for memory count as queueing. */
static void time_stages(struct job_request *request, double seconds[RECORD_STAGES])
{
    ledger_enter(&request->record, STAGE_SEND);
    for (int stage = 0; stage < FREQNORM_STAGE_COUNT; stage++)
        seconds[stage] = freqnorm_job_seconds(request->job, (enum freqnorm_stage)stage);
    seconds[FREQNORM_STAGE_RECEIVE] = request->record.seconds[FREQNORM_STAGE_RECEIVE];
    seconds[FREQNORM_STAGE_QUEUE] += request->upload_wait_seconds;
    seconds[STAGE_SEND] = request->record.seconds[STAGE_SEND];
}

/* The job takes nothing more, and keeps only its result. */
static void end_work(struct job_request *request)
{
    upload_release(&request->upload);
    job_paths_release_inputs(&request->paths);
    if (request->has_ticket)
        admission_computed(&request->ticket);
}

/* Replies with the file, or with the info if that was written; without one, with `request->err`. */
static void answer(struct job_request *request, const struct freqnorm_file *file)
{
    json_t *info =
        json_pack("{ss ss ss}", "job", request->record.id, "operation", freqnorm_job_name(request->job),
                  "engine", freqnorm_state_of(status_context()).engine);
    char timing[256] = "", item[64], *disposition = nullptr;
    double seconds[RECORD_STAGES];
    bool written = file && request->paths.output;

    json_object_update_new(info, json_loads(freqnorm_job_info(request->job), 0, nullptr));
    time_stages(request, seconds);
    ledger_reply(&request->record, seconds, info, request->upload.size + request->bytes_read,
                 file ? file->size : 0);
    for (int stage = 0; stage < (written ? RECORD_STAGES : FREQNORM_STAGE_COUNT); stage++) {
        snprintf(item, sizeof item, "%s;dur=%.3f", record_stage_name(stage), 1e3 * seconds[stage]);
        list_append(timing, sizeof timing, item);
    }
    if (file && !written &&
        asprintf(&disposition, "inline; filename=\"%s.%s\"", freqnorm_job_name(request->job), file->ending) <
            0)
        disposition = nullptr;

    char *info_text = json_dumps(info, JSON_ONE_LINE);
    struct header headers[] = { { "Server-Timing", timing },
                                { "Freqnorm-Info", info_text },
                                { "Content-Disposition", disposition },
                                { 0 } };

    end_work(request);
    request->answered = true;
    if (file)
        request->err.code = ERR_NONE;
    if (written)
        reply_json_with(request->connection, json_incref(info), headers);
    else if (file)
        reply_pieces(request->connection, file->media_type, file->pieces, file->piece_count, headers);
    else
        reply_problem(request->connection, &request->err, headers);
    free(disposition);
    free(info_text);
    json_decref(info);
}

static bool refuse(struct job_request *request)
{
    answer(request, nullptr);
    return false;
}

static enum MHD_Result set_query_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                           size_t name_size, const char *value, size_t value_size)
{
    struct job_request *request = context;
    struct bytes text = { (const unsigned char *)(value ? value : ""), value_size };
    const struct param *of_paths = params_find(path_params, name);

    (void)kind;
    if (strlen(name) != name_size)
        error_set(&request->err, ERR_BAD_PARAMETER, "the name of a parameter holds a zero byte");
    else if (of_paths)
        (void)job_paths_set(&request->paths, of_paths, text, &request->err);
    else if (name_size > 0 || value_size > 0) /* a stray & makes an empty one */
        (void)parameter_set(request->job, name, text, &request->err);
    return request->err.code == ERR_NONE ? MHD_YES : MHD_NO;
}

static void end_upload_wait(struct job_request *request)
{
    ledger_enter(&request->record, FREQNORM_STAGE_RECEIVE);
    request->upload_wait_seconds = request->record.seconds[FREQNORM_STAGE_QUEUE];
}

/* Before the body, so that a bad path costs no upload. A form may yet name the format. */
[[nodiscard]] static bool open_paths(struct job_request *request, const char *method, struct error *err)
{
    if (request->paths.output && strcmp(method, "POST") != 0 && strcmp(method, "PUT") != 0)
        return fail(err, ERR_BAD_PARAMETER, "out writes a file, so it goes only with POST or PUT");
    return job_paths_open(&request->paths, err) &&
           (is_multipart(connection_header(request->connection, "Content-Type")) ||
            job_paths_choose_format(&request->paths, err));
}

bool job_request_admit(struct job_request *request, const char *method)
{
    struct connection *connection = request->connection;

    MHD_get_connection_values_n(connection->handle, MHD_GET_ARGUMENT_KIND, set_query_parameter, request);
    request->has_ticket = request->err.code == ERR_NONE && status_ready(&request->err) &&
                          admission_open(&request->ticket, &request->err);
    bool admitted =
        request->has_ticket && open_paths(request, method, &request->err) &&
        upload_begin(&request->upload, connection_header(connection, "Content-Type"), &request->err);
    end_upload_wait(request);
    return admitted || refuse(request);
}

bool job_request_receive(struct job_request *request, struct bytes piece)
{
    bool grows = request->upload.size + piece.size > request->upload.capacity;

    connection_received(request->connection, piece.size);
    if (grows) { /* the wait for memory is not the client's doing, so its clock stops */
        connection_enter(request->connection, CONNECTION_WORKING, 0);
        ledger_enter(&request->record, FREQNORM_STAGE_QUEUE);
    }
    bool ok = freqnorm_healthy(status_context(), &request->err) &&
              upload_append(&request->upload, piece, &request->err);
    if (grows) {
        end_upload_wait(request);
        connection_enter(request->connection, CONNECTION_RECEIVING, 0);
    }
    return ok || refuse(request);
}

/* Reading counts as receiving. */
[[nodiscard]] static bool read_paths(struct job_request *request,
                                     struct freqnorm_bytes parts[FREQNORM_PART_COUNT])
{
    ledger_enter(&request->record, FREQNORM_STAGE_QUEUE);
    bool ok = job_paths_take_memory(&request->paths, parts, &request->err);
    end_upload_wait(request);
    ok = ok && job_paths_read(&request->paths, &request->err);
    for (int part = 0; ok && part < FREQNORM_PART_COUNT; part++)
        request->bytes_read += request->paths.inputs[part] ? parts[part].size : 0;
    ledger_enter(&request->record, FREQNORM_STAGE_DECODE);
    return ok;
}

/* Writing counts as sending: like a download, it holds the result's memory and nothing else. */
[[nodiscard]] static bool write_result(struct job_request *request, const struct freqnorm_file *file)
{
    end_work(request);
    ledger_enter(&request->record, STAGE_SEND);
    return destination_write(&request->paths.destination, file, request->paths.transfer, &request->err);
}

void job_request_serve(struct job_request *request)
{
    struct freqnorm_bytes parts[FREQNORM_PART_COUNT];

    ledger_enter(&request->record, FREQNORM_STAGE_DECODE);
    const struct freqnorm_file *file =
        upload_finish(&request->upload, parts, &request->err) &&
                job_paths_choose_format(&request->paths, &request->err) && read_paths(request, parts)
            ? freqnorm_job_convert(request->job, status_context(), parts, &request->host, &request->err)
            : nullptr;
    if (!file)
        upload_blame_missing_file(&request->upload, &request->err);
    else if (request->paths.output && !write_result(request, file))
        file = nullptr;
    answer(request, file);
}

/* The body stopped coming. The client is told why if it may still be listening. */
static void end_in_body(struct job_request *request, enum MHD_RequestTerminationCode how)
{
    const struct settings *settings = status_settings();

    if (connection_was_cut(request->connection)) {
        error_set(
            &request->err, ERR_STALLED,
            "the upload was silent for %lld s, or fell that far behind the minimum of %lld bytes a second",
            (long long)settings->stall_seconds, (long long)settings->min_bytes_per_second);
        refuse(request);
    } else if (how == MHD_REQUEST_TERMINATED_CLIENT_ABORT) {
        error_set(&request->err, ERR_BAD_REQUEST, "the body was cut short after %zu bytes; send it again",
                  request->upload.size);
        refuse(request);
    } else {
        request->err.code = connection_client_left(request->connection) ? ERR_ABANDONED : ERR_BAD_REQUEST;
    }
}

void job_request_end(struct job_request *request, enum MHD_RequestTerminationCode how)
{
    if (!request->answered)
        end_in_body(request, how);
    else if (request->err.code == ERR_NONE && how != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        request->err.code = connection_was_cut(request->connection) ? ERR_STALLED : ERR_ABANDONED;

    freqnorm_job_free(request->job);
    upload_release(&request->upload);
    job_paths_close(&request->paths);
    ledger_close(&request->record, request->err.code);
    if (request->has_ticket)
        admission_close(&request->ticket);
    free(request);
}
