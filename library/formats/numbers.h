/* Voxels written as text. */
#pragma once

#include "base/volume.h"
#include "common/error.h"

/* SAMPLE_F32 if that holds every value of the type, or else SAMPLE_F64. */
enum sample_type numbers_type_for(enum sample_type stated);

/* Reads exactly `count` numbers, separated by white space or commas, as SAMPLE_F32 or SAMPLE_F64. */
[[nodiscard]] bool numbers_parse(struct thread_pool *threads, struct bytes text, enum sample_type type,
                                 void *values, size_t count, struct error *err);
