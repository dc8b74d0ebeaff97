/* Records the transforms. How they are carried out is in the planner's files. */
#include "graph/nodes.h"

struct spectrum_value forward(struct graph *g, struct volume_value volume, struct lattice metric)
{
    struct forward_node *node = record_node(g, NODE_FORWARD, struct forward_node, .samples = volume.samples);

    metric.half = volume.samples.n[0] / 2 + 1;
    for (int axis = 0; axis < 3; axis++) {
        metric.n[axis] = volume.samples.n[axis];
        metric.per_n[axis] = 1.0f / (float)metric.n[axis];
    }
    reads(g, &node->samples.data, volume);
    reads(g, &node->samples.level, volume.level);
    return writes_spectrum(g, &node->bins, (struct spectrum_value){ .lattice = metric });
}

static struct inverse_node *record_inverse(struct graph *g, struct spectrum_value spectrum,
                                           struct inversion how)
{
    struct inverse_node *node = record_node(g, NODE_INVERSE, struct inverse_node, .gain = how.gain.gain,
                                            .power = { how.power[0], how.power[1], how.power[2] },
                                            .crop = how.crop, .keeps_mean = how.keeps_mean);

    reads(g, &node->spectrum, spectrum);
    reads(g, &node->gain.profile.knots, how.gain.knots);
    reads(g, &node->restoration, how.restoration);
    return node;
}

struct volume_value inverse(struct graph *g, struct spectrum_value spectrum, struct inversion how)
{
    return writes_volume(g, &record_inverse(g, spectrum, how)->volume, how.crop.n);
}

struct bands_value bands_of(struct graph *g, struct spectrum_value spectrum, struct scalar_value level,
                            struct crop crop, const struct gain gains[], int32_t scales)
{
    struct bands_node *node = record_node(g, NODE_BANDS, struct bands_node, .crop = crop, .scales = scales);

    memcpy(node->gains, gains, sizeof *gains * scales);
    reads(g, &node->spectrum, spectrum);
    return (struct bands_value){ graph_writes(g, (const void *)&node->bands, VALUE_BANDS, 0), spectrum,
                                 level };
}

/* A component of a single band is an inverse transform like any other, unless features are taken too. */
static struct volume_value component_of_band(struct graph *g, struct bands_value bands, int component)
{
    const struct bands_node *band = bands.value->maker->sweep.args;
    struct inverse_node *node =
        record_inverse(g, bands.spectrum,
                       (struct inversion){ .gain.gain = band->gains[0],
                                           .power = { component == 1, component == 2, component == 3 },
                                           .crop = band->crop,
                                           .restoration = bands.level });

    node->component = component;
    reads(g, &node->bands, bands);
    return writes_volume(g, &node->volume, band->crop.n);
}

struct volume_value feature_of_bands(struct graph *g, struct bands_value bands, struct feature feature,
                                     struct scalar_value threshold)
{
    const struct bands_node *all = bands.value->maker->sweep.args;

    if (feature.kind == FEATURE_COMPONENT && all->scales == 1)
        return component_of_band(g, bands, feature.component);

    struct feature_node *node =
        record_node(g, NODE_FEATURE, struct feature_node, .feature = feature, .context.scales = all->scales);

    if (feature.kind >= FEATURE_CONGRUENCY)
        reads(g, &node->context.threshold, threshold);
    reads(g, &node->bands, bands);
    reads(g, &node->context.level, bands.level);
    return writes_volume(g, &node->volume, all->crop.n);
}

struct table_value shell_sums(struct graph *g, struct spectrum_value spectrum, struct spectrum_value other,
                              double metric[3][3], int32_t shells)
{
    struct shells_args *node = record_node(g, NODE_SHELLS, struct shells_args, .shells = shells);

    memcpy(node->metric, metric, sizeof node->metric);
    reads(g, &node->spectrum, spectrum);
    reads(g, &node->other, other);
    return writes_table(g, (const void *)&node->sums,
                        sizeof(double) * shells * (other.value ? SHELL_FIELDS_PAIR : SHELL_FIELDS_SINGLE));
}
