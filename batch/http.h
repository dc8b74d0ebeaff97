/* Requests to the server, on libcurl. A handle keeps its connection from one request to the next. */
#pragma once

#include <curl/curl.h>

#include "batch/options.h"

struct reply {
    CURLcode code;
    long status;
    bool sent_body;
    const char *cause; /* of a failure, in the server's own words if it gave any */
    const char *body;  /* unless it went to a file */
};

void http_start(const struct options *options);

/* Makes the handle ready for a new request; a first call gives one for curl_easy_cleanup(). */
CURL *http_prepare(CURL *handle, const char *path);

/* The body of a 200 goes to `file`, if one is given. */
struct reply http_perform(CURL *handle, FILE *file);

bool http_succeeded(const struct reply *reply);

/* Of the last reply; or nullptr. */
const char *http_header(CURL *handle, const char *name);
