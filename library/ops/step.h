/* One operation of a job, as its recipe sees it. It knows nothing of files or engines. */
#pragma once

#include "graph/transforms.h"
#include "ops/arguments.h"
#include "ops/padding.h"
#include "ops/space.h"

struct output {
    char name[16];
    enum channel_kind kind;
    int index; /* in the operation's channels; -1 for one that only its recipe knows by name */
};

/* What lies beyond the faces. `pad` may be PARAM_UNSET. */
struct edges {
    enum boundary boundary;
    int64_t pad;
};

constexpr int MAX_OWN_BYTES = 128;

struct step {
    const struct operation *operation;
    char prefix[24]; /* of its parameters in a chain, with the point; else empty */
    uint64_t given;  /* a bit for each of its parameters */

    struct edges edges;
    enum units units;
    const char *output_names;
    alignas(max_align_t) unsigned char own[MAX_OWN_BYTES]; /* the operation's own struct of arguments */
    size_t output_count;
    struct output outputs[MAX_CHANNELS];

    /* Known before `prepare`. */
    bool has[PART_COUNT];
    bool wants_table;
    enum length_unit unit; /* of the lengths in its parameters and its table */
    struct space space, reference_space;

    /* For `prepare` to say. */
    bool in_input_units;            /* the result is as large or small as the voxels */
    bool minds_padding[PART_COUNT]; /* then `padding` is known by the time of `record` */
    size_t table_bytes,
        table_rows; /* of a frame: what `record` emits, and the most that `tabulate` makes of it */

    struct padding padding[PART_COUNT];
};

/* The rest of a `struct param` for a field of the step, or of the operation's own arguments. */
#define OF_STEP(field) .of_step = true, .offset = offsetof(struct step, field)
#define OWN(type, field)                                                            \
    .of_step = true, .offset = offsetof(struct step, own) + offsetof(type, field) + \
                               0 * sizeof(char[sizeof(type) <= MAX_OWN_BYTES ? 1 : -1])

static inline const void *own_arguments(const struct step *step)
{
    return step->own;
}

/* The parts that the step has, clipped, filled and surveyed. In a chain, `volume` is from the step before. */
struct inputs {
    struct volume_value volume, reference, mask;
};

struct outputs {
    struct volume_value channels[MAX_CHANNELS]; /* one for each of the step's outputs */
    size_t table_offset;                        /* a table emits its values from here on instead */
};

struct recipe {
    /* The input gives only its geometry, or may be left out for nx, ny and nz. */
    bool ignores_voxels;
    bool gives_complex;
    /* Optional: tells a channel that is not in the operation's list. */
    bool (*knows_channel)(const char *name, enum channel_kind *kind);
    /* Optional: gives a volume that was left out its geometry. */
    void (*place)(struct volume *volume);
    /* Optional: checks what no single parameter shows, and resolves the defaults that depend on the volume.
     */
    bool (*prepare)(struct step *step, struct error *err);
    void (*record)(struct graph *g, const struct step *step, const struct inputs *in, struct outputs *out);
    /* Tables: one frame's, from what was emitted, with every member even if that is all zeros. nullptr if a
     * number is not finite. */
    json_t *(*tabulate)(const struct step *step, const void *emitted);
};

/* The job's info has this double among its parameters, if it is computed. */
void step_announce(struct graph *g, const struct step *step, struct scalar_value number, const char *name);

/* In voxels on each side, or PARAM_UNSET for a boundary that has no margin. */
int64_t margin_of(struct edges edges);

#define UNITS_PARAM(preset_value)                                                                  \
    { .name = "units",                                                                             \
      CHOICES("physical", "index"),                                                                \
      OF_STEP(units),                                                                              \
      .preset = (preset_value),                                                                    \
      .help = "physical: k in cycles per unit of length. index: k in cycles per side of the box, " \
              "whatever the spacing." }

#define BOUNDARY_PARAM(preset_value, preset_words)                                                        \
    { .name = "boundary",                                                                                 \
      CHOICES("periodic", "smooth", "mirror", "zero"),                                                    \
      OF_STEP(edges.boundary),                                                                            \
      .preset = (preset_value),                                                                           \
      .preset_text = (preset_words),                                                                      \
      .help = "What lies beyond the faces: the volume again, the same with its jumps smoothed away, its " \
              "mirror image, or zeros." }

extern const struct param physical_params[], outputs_params[], periodic_params[], mirror_params[],
    pad_params[];

#define IN_SPACE_PARAMS                                                                              \
    pad_params, outputs_params, volume_format_params, dtype_params, spacing_params, physical_params, \
        voxel_params, input_params, engine_params
#define TABLE_PARAMS \
    table_format_params, spacing_params, physical_params, voxel_params, input_params, engine_params
