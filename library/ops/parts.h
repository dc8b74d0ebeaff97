/* A part's current frame as samples in engine memory. */
#pragma once

#include "ops/task.h"

/* Clipped and with its gaps filled, as the task says, unless it is the mask. It is not yet surveyed. The
 * caller gives back `data`. */
struct samples part_samples(struct run *run, const struct task *task, enum part part);

struct survey_args survey_of_samples(struct run *run, const struct task *task, const struct samples *samples);

/* Both of those. A mask is then ready for mask_at(), and for nothing else. */
struct samples surveyed_part(struct run *run, const struct task *task, enum part part);
