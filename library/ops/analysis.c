/* The four boundaries. */
#include "ops/analysis.h"

static bool is_padded(struct edges edges)
{
    return margin_of(edges) != PARAM_UNSET;
}

bool uses_cosines(struct edges edges)
{
    return edges.boundary == BOUNDARY_MIRROR && !is_padded(edges);
}

static bool has_only_small_factors(int32_t n)
{
    for (int32_t factor = 2; factor <= 7; factor++)
        while (n % factor == 0)
            n /= factor;
    return n == 1;
}

void transform_size(struct edges edges, const int32_t n[3], int32_t size[3])
{
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = n[axis];
        if (is_padded(edges) && n[axis] > 1)
            for (size[axis] += 2 * (int32_t)margin_of(edges); !has_only_small_factors(size[axis]);)
                size[axis]++;
    }
}

static struct volume_value padded(struct graph *g, struct volume_value volume, struct edges edges,
                                  const int32_t margin[3])
{
    int32_t size[3];

    transform_size(edges, volume.samples.n, size);

    struct pad_args *pad =
        record_pass(g, pad, 0, extent_of(size), .margin = { margin[0], margin[1], margin[2] },
                    .mirrored = edges.boundary == BOUNDARY_MIRROR);

    reads_samples(g, &pad->samples, volume);
    return writes_volume(g, &pad->working, size);
}

/* What Moisan's smooth component is made of. */
struct jumps {
    struct spectrum_value spectra[3]; /* absent along an axis of length 1 */
    struct table_value turns[3];
    float weights[3];
};

static struct jumps jumps_of(struct graph *g, struct volume_value volume, const struct space *space)
{
    const int32_t *n = space->n;
    struct turns_args *turns = record_pass(g, turns, 0, longest_axis_by_3(n), .n = { n[0], n[1], n[2] });
    struct jumps jumps = {};

    for (int axis = 0; axis < 3; axis++) {
        int32_t face[3] = { n[0], n[1], n[2] };

        jumps.turns[axis] = writes_table(g, (const void *)&turns->turns[axis], sizeof(cfloat) * n[axis]);
        if (n[axis] == 1)
            continue;
        face[axis] = 1;
        jumps.weights[axis] = (float)pow(space->mean_spacing / space->spacing[axis], 2);

        struct face_jump_args *jump =
            record_pass(g, face_jump, 0, extent_of(face), .weight = jumps.weights[axis]);

        jump->last[axis] = n[axis] - 1;
        reads_samples(g, &jump->samples, volume);
        jumps.spectra[axis] = forward(g, writes_volume(g, &jump->jump, face), (struct lattice){});
    }
    return jumps;
}

static struct smooth_args *record_smooth(struct graph *g, enum smooth_variant variant,
                                         const struct jumps *jumps, struct spectrum_value spectrum)
{
    struct smooth_args *smooth = record_pass(g, smooth, variant, bins_extent(&spectrum.lattice));

    for (int axis = 0; axis < 3; axis++) {
        smooth->weight[axis] = jumps->weights[axis];
        reads(g, &smooth->turns[axis], jumps->turns[axis]);
        if (jumps->spectra[axis].value)
            reads_spectrum(g, &smooth->faces[axis], &smooth->jumps[axis], jumps->spectra[axis]);
        else /* its one turn is 0, so any finite row will do */
            reads(g, &smooth->jumps[axis], jumps->turns[0]);
    }
    return smooth;
}

static void split_off_smooth_component(struct graph *g, struct analysis *analysis, struct volume_value volume)
{
    const struct jumps jumps = jumps_of(g, volume, analysis->space);
    struct smooth_args *periodic = record_smooth(g, SMOOTH_TAKEN_OUT, &jumps, analysis->spectrum);
    struct smooth_args *rest = record_smooth(g, SMOOTH_ALONE, &jumps, analysis->spectrum);

    analysis->spectrum = changes_spectrum(g, &periodic->lattice, &periodic->spectrum, analysis->spectrum);
    reads_spectrum(g, &rest->lattice, &rest->like, analysis->spectrum);
    analysis->smooth_rest = writes_spectrum(g, &rest->spectrum, analysis->spectrum);
}

struct analysis analyse(struct graph *g, struct volume_value volume, const struct space *space,
                        struct edges edges)
{
    struct analysis analysis = { .space = space, .level = volume.level };
    struct lattice metric = { .cosines = uses_cosines(edges) };

    space_describe_lattice(space, &metric);
    for (int axis = 0; axis < 3; axis++) {
        analysis.crop.n[axis] = space->n[axis];
        analysis.crop.margin[axis] = is_padded(edges) && space->n[axis] > 1 ? (int32_t)margin_of(edges) : 0;
    }
    analysis.spectrum =
        forward(g, is_padded(edges) ? padded(g, volume, edges, analysis.crop.margin) : volume, metric);
    if (edges.boundary == BOUNDARY_SMOOTH)
        split_off_smooth_component(g, &analysis, volume);
    return analysis;
}

struct volume_value without_mean(struct graph *g, const struct analysis *analysis, struct gain gain,
                                 const int32_t power[3])
{
    struct inversion how = { .gain.gain = gain, .crop = analysis->crop, .restoration = analysis->level };

    if (power)
        memcpy(how.power, power, sizeof how.power);
    return inverse(g, analysis->spectrum, how);
}

/* The smooth component is harmonic, and a radial filter does to such a function what it does to the mean. */
static struct volume_value with_smooth_rest(struct graph *g, const struct analysis *analysis,
                                            struct inversion how)
{
    const struct volume_value filtered = inverse(g, analysis->spectrum, how);
    const int32_t *n = how.crop.n;

    if (!analysis->smooth_rest.value)
        return filtered;

    struct deliver_args *add =
        record_pass(g, deliver, DELIVER_ADDED, extent_of(n), .n = { n[0], n[1], n[2] });

    reads(g, &add->working,
          inverse(g, analysis->smooth_rest,
                  (struct inversion){ .crop = how.crop, .restoration = how.restoration }));
    return changes_volume(g, &add->result, filtered);
}

struct volume_value with_mean(struct graph *g, const struct analysis *analysis, struct gain_value gain)
{
    return with_smooth_rest(
        g, analysis,
        (struct inversion){
            .gain = gain, .crop = analysis->crop, .restoration = analysis->level, .keeps_mean = true });
}

struct volume_value as_working_values(struct graph *g, const struct analysis *analysis,
                                      struct gain_value gain, bool is_1_at_dc)
{
    const struct inversion how = { .gain = gain, .crop = analysis->crop };

    return is_1_at_dc ? with_smooth_rest(g, analysis, how) : inverse(g, analysis->spectrum, how);
}
