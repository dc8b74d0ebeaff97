/* Splits a multipart/form-data body (RFC 7578) while it arrives, and copies none of it. */
#pragma once

#include "common/error.h"
#include "common/size.h"

constexpr int MAX_BOUNDARY = 70;
constexpr int MAX_FIELD_NAME = 80;

/* Offsets into the body, which may move between calls. */
struct multipart_field {
    char name[MAX_FIELD_NAME + 1];
    char file_name_end[16]; /* enough for its ending */
    size_t start, size;
    bool is_file; /* it came with a file name */
};

enum multipart_state { MULTIPART_PREAMBLE, MULTIPART_HEAD, MULTIPART_CONTENT, MULTIPART_ENDED };

struct multipart {
    char delimiter[sizeof "\r\n--" + MAX_BOUNDARY];
    size_t delimiter_bytes;
    enum multipart_state state;
    size_t scanned;
    struct multipart_field field; /* in MULTIPART_CONTENT, the one that is arriving */
};

typedef bool multipart_receiver(void *context, const struct multipart_field *field, struct error *err);

bool is_multipart(const char *content_type);

[[nodiscard]] bool multipart_start(struct multipart *multipart, const char *content_type, struct error *err);

/* `body` is all that has come so far. Calls `receive` for each field that has become whole. */
[[nodiscard]] bool multipart_scan(struct multipart *multipart, struct bytes body, multipart_receiver *receive,
                                  void *context, struct error *err);

/* Fails unless the closing delimiter has been seen. */
[[nodiscard]] bool multipart_finish(const struct multipart *multipart, struct error *err);
