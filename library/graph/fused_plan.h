/* Chooses the tiles and relays of a fused transform. It needs no GPU. */
#pragma once

#include "graph/axis_plan.h"
#include "kernels/fused_fft.h"

constexpr int FUSED_TABLE_BYTES = TILE_KINDS * AXIS_TABLE_BYTES;

struct fused_card {
    size_t shared_bytes; /* the most that a block may have */
    size_t cache_bytes;  /* of the L2 cache */
    size_t multiprocessors;
};

struct fused_plan {
    struct fft_axis axes[TILE_KINDS];
    bool has_bands; /* whether there is an axis of TILE_BANDS */
    struct fused_card card;
};

/* Whether the fused transform takes this size on that card. */
bool fused_plan_suits(const size_t n[3], const struct fused_card *card);

struct fused_plan fused_plan_make(const int32_t n[3], const struct fused_card *card,
                                  struct fft_tables *tables);

struct relay fused_forward_relay(const struct fused_plan *plan);

/* A relay in place has a slot for each group. */
struct relay fused_inverse_relay(const struct fused_plan *plan, int32_t inputs, bool to_features,
                                 bool in_place);

/* The tiles along z if each is to sum its own shells, which saves a small volume a launch; else 0. */
int32_t fused_shell_tiles(const struct fused_plan *plan, size_t sum_bytes);
