/* A recipe's steps into frequency space and back. */
#pragma once

#include "engine/steps.h"

struct spectrum {
    cfloat *bins;
    struct lattice lattice; /* the caller fills in `mix` and `skewed` */
    const struct plan *plan;

    /* Set before the forward transform if one synthesis is all that will read the bins. The fused transform
     * then leaves its last sweep to that synthesis. */
    bool only_for_synthesis;
    bool lacks_z;
    struct riding_survey survey;
};

struct spectrum run_take_spectrum(struct run *run, const int32_t n[3]);

static inline struct extent bins_extent(const struct spectrum *spectrum)
{
    return (struct extent){ spectrum->lattice.half, spectrum->lattice.n[1], spectrum->lattice.n[2] };
}

void run_forward(struct run *run, struct spectrum *spectrum, const float *working);

/* Surveys the samples, and transforms their working values. */
void run_forward_samples(struct run *run, struct spectrum *spectrum, const struct survey_args *survey);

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

/* Where the fused transform can take features straight from its last sweep, a band is synthesised only as far
 * as its rows' spectra, one for each component. */
bool run_fuses_features(const struct spectrum *spectrum, const struct synthesis *synthesis, int scales);
void run_synthesis_of_rows(struct run *run, const struct spectrum *spectrum,
                           const struct synthesis *synthesis, const cfloat *rows[]);
void run_volume_of_rows(struct run *run, const struct spectrum *spectrum, const cfloat *rows, float *working);
void run_features_of_rows(struct run *run, const struct spectrum *spectrum, struct rows_features_args *args);
