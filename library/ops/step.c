/* The parameters that the steps of several operations have. */
#include "ops/step.h"

const struct param physical_params[] = { UNITS_PARAM("physical"), END_OF_TABLE };

const struct param outputs_params[] = {
    { .name = "outputs",
      .type = PARAM_TEXT,
      OF_STEP(output_names),
      .preset_text = "the default channels",
      .help = "The channels to give, in this order, with commas between. Only what they need is computed." },
    END_OF_TABLE,
};

const struct param periodic_params[] = { BOUNDARY_PARAM("periodic", nullptr), END_OF_TABLE };
const struct param mirror_params[] = { BOUNDARY_PARAM("mirror", nullptr), END_OF_TABLE };

const struct param pad_params[] = {
    { .name = "pad",
      .type = PARAM_INTEGER,
      OF_STEP(edges.pad),
      .min = 0,
      .max = 512,
      .preset_text = "endless for mirror, 32 for zero",
      .unit = "voxels",
      .help = "The margin on each side for the mirror and zero boundaries." },
    END_OF_TABLE,
};

int64_t margin_of(struct edges edges)
{
    if (edges.boundary == BOUNDARY_ZERO)
        return edges.pad == PARAM_UNSET ? 32 : edges.pad;
    return edges.boundary == BOUNDARY_MIRROR ? edges.pad : PARAM_UNSET;
}
