/* The nodes that lead into frequency space and back. */
#pragma once

#include "graph/graph.h"

/* Of a surveyed volume's working values, or of a volume that holds working values. `metric` gives the
 * lattice's `mix`, `skewed` and `cosines`. */
struct spectrum_value forward(struct graph *g, struct volume_value volume, struct lattice metric);

/* A gain of kernels/multiplier.h, with the table that it points to. */
struct gain_value {
    struct gain gain;
    struct table_value knots;
};

/* The voxels of an inverse transform that are wanted. */
struct crop {
    int32_t n[3], margin[3];
};

struct inversion {
    struct gain_value gain;
    int32_t power[3]; /* of the Riesz monomial */
    struct crop crop;
    struct scalar_value restoration; /* a struct restoration or a level; without, it gives working values */
    bool keeps_mean;
};

/* The inverse transform of spectrum * gain * monomial. */
struct volume_value inverse(struct graph *g, struct spectrum_value spectrum, struct inversion how);

/* The monogenic signals of a spectrum in several bands. */
struct bands_value {
    struct value *value;
    struct spectrum_value spectrum;
    struct scalar_value level;
};

struct bands_value bands_of(struct graph *g, struct spectrum_value spectrum, struct scalar_value level,
                            struct crop crop, const struct gain gains[], int32_t scales);

/* `threshold` is a float in working units, for the kinds that have a use for one. */
struct volume_value feature_of_bands(struct graph *g, struct bands_value bands, struct feature feature,
                                     struct scalar_value threshold);

/* The sums of kernels/shells.h, as [shell][field]. `other` may be absent, and must be for cosines. */
struct table_value shell_sums(struct graph *g, struct spectrum_value spectrum, struct spectrum_value other,
                              double metric[3][3], int32_t shells);
