/* From a part's current frame to its spectrum, with the task's boundary, and from there back to space. */
#pragma once

#include "ops/parts.h"

struct analysis {
    struct spectrum spectrum;    /* of working values */
    struct spectrum smooth_part; /* what the smooth boundary took out, if the task keeps it */
    const struct space *space;
    const struct level *level;
    const uint8_t *gaps; /* see struct samples */
    int32_t margin[3];
};

bool is_padded(const struct arguments *args);
bool uses_cosines(const struct arguments *args);

/* The size of the transform of a volume of size `n`. */
void transform_size(const struct arguments *args, const int32_t n[3], int32_t size[3]);

/* In two steps, so that the spectrum lies below the samples in memory and leaves no hole when they go. The
 * second surveys them. */
struct analysis analysis_begin(struct run *run, const struct task *task, const struct space *space);
void analysis_finish(struct run *run, const struct task *task, struct analysis *analysis,
                     const struct samples *samples);

/* All of that, for the volume or the reference. */
struct analysis analyse(struct run *run, const struct task *task, enum part part, const struct space *space);

/* With no components yet, and for working values. */
struct synthesis synthesis_of(const struct analysis *analysis, struct gain gain);

/* As run_emit(), with NaN in the volume's gaps. */
void emit_volume(struct run *run, const struct analysis *analysis, size_t channel, float *volume);

/* After that synthesis of the spectrum, where the analysis has a smooth part. */
void add_smooth_part(struct run *run, const struct analysis *analysis, struct synthesis synthesis);

/* Computes and emits every output. `power_of` gives each one's Riesz powers; nullptr means none. */
void emit_components(struct run *run, const struct task *task, const struct analysis *analysis,
                     struct synthesis synthesis,
                     void (*power_of)(const struct output *output, int32_t power[3]));
