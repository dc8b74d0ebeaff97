/* Replies. Each call sets `connection->replied` unless memory is short; the connection is dropped then. */
#pragma once

#include "common/size.h"
#include "http/connection.h"

/* A list of these ends with one that has no name. One that has no value is left out. */
struct header {
    const char *name, *value;
};

/* The pieces are sent from where they lie, and must stay until the request ends. */
void reply_pieces(struct connection *connection, const char *media_type, const struct freqnorm_bytes *pieces,
                  size_t count, const struct header *headers);

/* Frees the text. */
void reply_text(struct connection *connection, const char *media_type, char *text);

/* Both release the value. */
void reply_json(struct connection *connection, json_t *value);
void reply_json_with(struct connection *connection, json_t *value, const struct header *headers);

/* RFC 9457. It works in the middle of a body too. `headers` may be nullptr. */
void reply_problem(struct connection *connection, const struct error *err, const struct header *headers);

/* Answers every request that has no reply yet, even if its thread is stuck. The process must end next. */
void replies_fail_all(const struct error *err);

/* From now on every reply asks the client to close its connection. */
void replies_end_keep_alive();
