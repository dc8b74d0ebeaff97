/* A job's body: the memory that it arrives in, and the parts and parameters that it holds. */
#pragma once

#include "admission/admission.h"
#include "http/multipart.h"

constexpr size_t LENGTH_UNKNOWN = SIZE_MAX;

/* The caller sets the first four fields and zeroes the rest. */
struct upload {
    struct freqnorm_job *job;
    struct ticket *ticket;
    size_t length; /* announced, or LENGTH_UNKNOWN for a chunked body */
    size_t max_bytes;

    unsigned char *data;
    size_t size, capacity;
    bool is_multipart, looked_ahead;
    struct multipart multipart;
    struct multipart_field parts[FREQNORM_PART_COUNT]; /* with no name unless sent */
};

/* Waits for the memory of a body whose length is known. */
[[nodiscard]] bool upload_begin(struct upload *upload, const char *content_type, struct error *err);

/* A chunked body waits here, whenever it outgrows its memory. */
[[nodiscard]] bool upload_append(struct upload *upload, struct bytes piece, struct error *err);

[[nodiscard]] bool upload_finish(struct upload *upload, struct freqnorm_bytes parts[FREQNORM_PART_COUNT],
                                 struct error *err);

/* Rewords the refusal of an unreadable part that is a file's name, as curl -F sends when the @ is forgotten.
 */
void upload_blame_missing_file(const struct upload *upload, struct error *err);

/* Safe at any step, and twice. */
void upload_release(struct upload *upload);

/* freqnorm_job_set() for a value that has a length, from the query or from a field. */
[[nodiscard]] bool parameter_set(struct freqnorm_job *job, const char *name, struct bytes value,
                                 struct error *err);
