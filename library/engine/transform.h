/* A recipe's steps into frequency space and back. */
#pragma once

#include "engine/steps.h"

struct spectrum {
    cfloat *bins;
    struct lattice lattice; /* the caller fills in `mix` and `skewed` */
    const struct plan *plan;

    /* The fused transform leaves its last sweep to whatever takes the spectrum next. */
    bool lacks_z;
    const struct level *level_to_apply; /* see struct z_source */
};

struct spectrum run_take_spectrum(struct run *run, const int32_t n[3]);

/* Makes it one for the cosine transform, which is the spectrum of the endlessly mirrored volume. */
void run_use_cosines(struct run *run, struct spectrum *spectrum);

static inline struct extent bins_extent(const struct spectrum *spectrum)
{
    return (struct extent){ spectrum->lattice.half, spectrum->lattice.n[1], spectrum->lattice.n[2] };
}

/* Not for cosines. */
void run_forward(struct run *run, struct spectrum *spectrum, const float *working);

/* Surveys the samples, and transforms their working values. */
void run_forward_samples(struct run *run, struct spectrum *spectrum, const struct survey_args *survey);

/* Before a pass reads or changes the bins. Syntheses and shell sums need no more than a forward transform. */
void run_complete(struct run *run, struct spectrum *spectrum);

/* Fills in the rest of `args`, and takes `sums`. `other` may be nullptr. Cosines must be complete, and
 * single. */
void run_shells(struct run *run, const struct spectrum *spectrum, const struct spectrum *other,
                struct shells_args *args);

/* Volumes in space: the inverse transforms of spectrum * gain * Riesz monomial, each cropped. */
struct synthesis {
    struct gain gain;
    int32_t n[3], margin[3];
    const struct restoration *restoration; /* nullptr leaves working values */
    bool keeps_mean;
    bool adds; /* to what the volumes hold */
    int count;
    struct component {
        int32_t power[3];
        float *volume;
    } components[FUSED_MAX_OUTPUTS];
};

void run_synthesis(struct run *run, const struct spectrum *spectrum, const struct synthesis *synthesis);

/* Where the fused transform can take features straight from its last sweep, the bands, of BAND_PARTS
 * components each, are synthesised along z alone. The features are taken from there. */
bool run_fuses_features(const struct spectrum *spectrum, const struct synthesis *band, int scales);
struct plane_parts run_along_z(struct run *run, const struct spectrum *spectrum,
                               const struct synthesis bands[], int count);
void run_features_of_parts(struct run *run, const struct spectrum *spectrum, const struct plane_parts *parts,
                           const struct feature_list *features);
