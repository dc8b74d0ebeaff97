/* Host memory for the jobs of --local: one budget for all lanes, and blocks that a lane uses again. */
#pragma once

#include "freqnorm.h"

void rooms_start(size_t memory_bytes, unsigned lanes);

/* That of one lane. */
struct room;

struct room *room_create(struct freqnorm_context *context);

/* Frees the blocks that it has kept. */
void room_empty(struct room *room);

/* Counts memory that the job gets elsewhere, waiting for its turn. */
[[nodiscard]] bool room_reserve(struct room *room, size_t bytes, struct freqnorm_error *err);

struct freqnorm_host room_host(struct room *room);

/* Once the job has given all back. */
void room_end_job(struct room *room);
