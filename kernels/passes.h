/* The list of passes. A pass is one sweep: `struct NAME_args`, and `NAME_at(args, variant, site)`, the maths
 * of one site. Each engine wraps it in a loop of its own, once for each variant, which is then a constant.
 *
 *   map        NAME_at writes its results and returns marks.
 *   tally      NAME_at returns a tally; NAME_finish(args, total) runs once, in the engine.
 *   table      a tally over one short row; NAME_entry(args, total, x) then writes each entry of a table.
 *   histogram  NAME_at returns a bin, or -1; NAME_finish(args, cumulative counts) runs once, in the engine.
 */
#pragma once

#include "kernels/passes/boundary.h"
#include "kernels/passes/features.h"
#include "kernels/passes/gaps.h"
#include "kernels/passes/grid.h"
#include "kernels/passes/input.h"
#include "kernels/passes/mask.h"
#include "kernels/passes/mirror.h"
#include "kernels/passes/noise.h"
#include "kernels/passes/normalize.h"
#include "kernels/passes/output.h"
#include "kernels/passes/phantom.h"
#include "kernels/passes/profile.h"
#include "kernels/passes/random_phases.h"
#include "kernels/passes/region.h"
#include "kernels/passes/transfer.h"

/* X(kind, name, variants) */
#define PASSES(X)                               \
    X(map, gather, GATHER_WIDTHS)               \
    X(tally, survey, SAMPLE_TYPE_COUNT)         \
    X(map, pass_level_on, 1)                    \
    X(map, condition, SAMPLE_TYPE_COUNT)        \
    X(tally, survey_mask, SAMPLE_TYPE_COUNT)    \
    X(tally, mask_share, 1)                     \
    X(map, weigh, WEIGH_SOURCES)                \
    X(tally, first_weak_shell, 1)               \
    X(map, randomize, 1)                        \
    X(map, find_gaps, FLOAT_TYPE_COUNT)         \
    X(map, coarsen, 1)                          \
    X(map, refine, 1)                           \
    X(map, relax, 1)                            \
    X(map, fill_gaps, FLOAT_TYPE_COUNT)         \
    X(map, blank, 1)                            \
    X(map, fold, SAMPLE_TYPE_COUNT)             \
    X(map, quarter_turns, 1)                    \
    X(map, to_cosines, 1)                       \
    X(map, from_cosines, 1)                     \
    X(map, multiply_cosines, GAIN_KINDS)        \
    X(map, pad, 1)                              \
    X(map, face_jump, 1)                        \
    X(map, turns, 1)                            \
    X(map, smooth, SMOOTH_VARIANTS)             \
    X(map, multiply, GAIN_KINDS)                \
    X(map, deliver, DELIVER_VARIANTS)           \
    X(map, narrow, 1)                           \
    X(map, frequencies, 1)                      \
    X(map, grid, 1)                             \
    X(map, grid_channel, 1)                     \
    X(tally, peak, 1)                           \
    X(map, normalize, 1)                        \
    X(map, band_add, BAND_ADD_VARIANTS)         \
    X(map, feature, FEATURE_KINDS)              \
    X(map, features, 1)                         \
    X(map, noise_strips, SAMPLE_TYPE_COUNT)     \
    X(map, noise_blocks, 1)                     \
    X(histogram, quiet_bound, 1)                \
    X(tally, quiet_means, QUIET_MEANS_VARIANTS) \
    X(tally, noise_gain, 1)                     \
    X(map, given_threshold, 1)                  \
    X(table, profile, 1)                        \
    X(map, band_ratio, 1)                       \
    X(map, transfer, 1)                         \
    X(map, region_weights, 1)                   \
    X(map, soften, 3)                           \
    X(map, excerpt, 2)                          \
    X(tally, moments, WEIGHING_KINDS)           \
    X(map, rescale, 1)                          \
    X(map, phantom, 1)

#define PASS_ENUMERATOR(kind, name, variants) PASS_##name,
enum pass { PASSES(PASS_ENUMERATOR) PASS_COUNT };

struct sweep {
    enum pass pass;
    int variant;
    struct extent extent;
    const void *args;
    struct report *report;
};
