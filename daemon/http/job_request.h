/* A request that is a job, from its headers to the last byte of its reply. */
#pragma once

#include "http/connection.h"

struct job_request;

/* nullptr if memory is short. `length` is the body's, or LENGTH_UNKNOWN. */
struct job_request *job_request_create(struct connection *connection, const struct operation *operation,
                                       size_t length);

/* The last name in the path is the volume's. */
void job_request_name_volume(struct job_request *request, const char *path);

/* The steps, in order. One that returns false has replied with the problem, and only the end may follow. */
bool job_request_admit(struct job_request *request);
bool job_request_receive(struct job_request *request, struct bytes piece);
void job_request_run(struct job_request *request);

/* Releases all that the request owns, however it ended. */
void job_request_end(struct job_request *request, enum MHD_RequestTerminationCode how);
