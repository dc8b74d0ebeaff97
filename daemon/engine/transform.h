/* A recipe's steps into frequency space and back. */
#pragma once

#include "engine/steps.h"

struct spectrum {
    cfloat *bins;
    struct lattice lattice; /* the caller fills in `mix` and `skewed` */
    const struct plan *plan;
};

struct spectrum run_take_spectrum(struct run *run, const int32_t n[3]);

static inline struct extent bins_extent(const struct spectrum *spectrum)
{
    return (struct extent){ spectrum->lattice.half, spectrum->lattice.n[1], spectrum->lattice.n[2] };
}

/* Of working values, or of samples that have been surveyed. */
void run_forward(struct run *run, const struct spectrum *spectrum, const float *working);
void run_forward_samples(struct run *run, const struct spectrum *spectrum, const struct samples *samples);

/* Volumes in space: the inverse transforms of spectrum * gain * Riesz monomial, each cropped. */
struct synthesis {
    struct gain gain;
    int32_t n[3], margin[3];
    const struct restoration *restoration; /* NULL leaves working values */
    bool keeps_mean;
    int count;
    struct component {
        int32_t power[3];
        float *volume;
    } components[FUSED_MAX_OUTPUTS];
};

void run_synthesis(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis);
