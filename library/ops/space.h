/* A volume's voxels as the maths sees them, and from that its frequencies. */
#pragma once

#include "graph/graph.h"
#include "ops/arguments.h"

struct space {
    int32_t n[3];
    int live_axes; /* those longer than 1 */
    double spacing[3];
    double mean_spacing; /* D, the geometric mean over the live axes */
    double voxel_volume;
    double widest_shell; /* for a recipe that needs finer shells; 0 for no limit */
    bool skewed;
    double unskew[3][3]; /* k = unskew (f / spacing); lower triangular, and the identity at right angles */
};

/* Fails on voxels too flat or too unequal for float32. */
[[nodiscard]] bool space_of(struct space *space, const struct volume *volume, enum units units,
                            struct error *err);

/* Fills in a lattice's `mix` and `skewed`. */
void space_describe_lattice(const struct space *space, struct lattice *lattice);

/* The width of the shells of a transform of size `n`, in cycles per unit of length. */
double space_shell_width(const struct space *space, const int32_t n[3]);

/* The geometry of the bins in shifted order. */
struct geometry space_of_bins(const struct space *space, enum length_unit unit);

/* The three shifted frequency vectors. */
struct grid_value {
    struct shifted_grid grid; /* without its pointers */
    struct table_value vectors[3];
};

struct grid_value space_shifted_grid(struct graph *g, const struct space *space);
void reads_grid(struct graph *g, struct shifted_grid *grid, const struct grid_value *value);

static inline struct extent longest_axis_by_3(const int32_t n[3])
{
    return (struct extent){ longest_axis(n), 3, 1 };
}
