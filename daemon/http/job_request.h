/* A request that is a job, from its headers to the last byte of its reply. */
#pragma once

#include "http/connection.h"

struct job_request;

/* Takes over the job. nullptr if memory is short. `length` is the body's, or LENGTH_UNKNOWN. */
struct job_request *job_request_create(struct connection *connection, struct freqnorm_job *job,
                                       size_t length);

/* The steps, in order. One that returns false has replied with the problem, and only the end may follow. */
bool job_request_admit(struct job_request *request, const char *method);
bool job_request_receive(struct job_request *request, struct bytes piece);
void job_request_serve(struct job_request *request);

/* Releases all that the request owns, however it ended. */
void job_request_end(struct job_request *request, enum MHD_RequestTerminationCode how);
