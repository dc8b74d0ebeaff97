/* Whether the server takes jobs, and the pages that tell of its state. */
#pragma once

#include "http/connection.h"

/* The settings must outlive the server. */
void status_start(const struct settings *chosen);
const struct settings *status_settings();

/* Before the server starts. */
void status_use_context(struct freqnorm_context *opened);
struct freqnorm_context *status_context();

/* From now on status_ready() fails. */
void status_stop_taking_jobs();

/* Fails with ERR_STOPPING or ERR_DEVICE_FAILED. */
[[nodiscard]] bool status_ready(struct error *err);

void reply_health(struct connection *connection);
void reply_readiness(struct connection *connection);
void reply_info(struct connection *connection);
void reply_jobs(struct connection *connection);
void reply_metrics(struct connection *connection);
