/* Where a volume's voxels lie in the world. */
#pragma once

#include <stdbool.h>

enum length_unit {
    UNIT_UNKNOWN,
    UNIT_METRE,
    UNIT_MILLIMETRE,
    UNIT_MICROMETRE,
    UNIT_NANOMETRE,
    UNIT_ANGSTROM
};

struct geometry {
    /* step[axis] is the world vector from one voxel to the next along that stored axis. It is finite, and
     * the three are independent. Where spacing_known is false its length is 1. */
    double step[3][3];
    double origin[3]; /* of the first voxel */
    bool spacing_known[3];
    enum length_unit unit;
};

/* Right angles and unknown spacing. */
struct geometry geometry_unknown(void);

double geometry_spacing(const struct geometry *geometry, int axis);

/* Gives the axis a known spacing; its direction stays. */
void geometry_set_spacing(struct geometry *geometry, int axis, double spacing);

/* "unknown", "m", "mm", "um", "nm" or "angstrom". */
const char *unit_name(enum length_unit unit);

/* 0 for UNIT_UNKNOWN. */
double unit_metres(enum length_unit unit);
