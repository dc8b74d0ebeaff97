#include "graph/fused_plan.h"

#include "common/size.h"

constexpr int GROUP_BINS = 1 << 16; /* at least, so that few of a group's tiles are part empty */
/* Up to here a sweep along z sums shells too. Each warp then needs shared memory for them. */
constexpr int SMALL_VOLUME_BINS = 1 << 18;

static_assert((int)FFT_MAX_LENGTH <= (int)RELAY_MAX_GROUPS, "a group may be a single slice");

static int axis_of(enum tile_kind kind)
{
    return kind == TILE_BANDS ? 0 : kind;
}

static bool fits(size_t n, enum tile_kind kind, const struct fused_card *card)
{
    if (n > FFT_MAX_LENGTH)
        return false;

    struct tile_layout layout = tile_layout_of((int32_t)n, kind);

    /* A tile of bands is worth having only with a second beside it, or a multiprocessor would wait for each
     * load. */
    return (kind == TILE_BANDS ? 2 : 1) * fused_shared_bytes(kind, n, layout.width, layout.size) <=
           card->shared_bytes;
}

bool fused_plan_suits(const size_t n[3], const struct fused_card *card)
{
    return fits(n[0], TILE_X, card) && fits(n[1], TILE_Y, card) && fits(n[2], TILE_Z, card);
}

struct fused_plan fused_plan_make(const int32_t n[3], const struct fused_card *card,
                                  struct fft_tables *tables)
{
    struct fused_plan plan = { .has_bands = fits(n[0], TILE_BANDS, card), .card = *card };

    for (int kind = 0; kind < (plan.has_bands ? TILE_KINDS : TILE_BANDS); kind++)
        plan.axes[kind] = axis_plan(n[axis_of(kind)], kind, tables);
    return plan;
}

/* The first sweep is a quarter of the L2 cache ahead: with less the second waits, and with more it misses. A
 * small cache is no reason to leave multiprocessors idle. */
static int32_t lead_of(const struct fused_card *card, size_t tile_bytes)
{
    return (int32_t)size_max(card->cache_bytes / 4 / tile_bytes, card->multiprocessors * 3 / 2);
}

/* A tile along x holds `row_pairs`, and it takes `row_copies` such tiles to cover all the inputs. */
static struct relay relay_of(const struct fused_plan *plan, int32_t inputs, int32_t row_pairs,
                             int32_t row_copies, bool rows_first)
{
    const size_t pitch = fused_pitch(plan->axes[TILE_X].n), ny = plan->axes[TILE_Y].n,
                 nz = plan->axes[TILE_Z].n;
    const size_t slice_bins = pitch * ny * inputs,
                 most_groups = size_div_up(nz, size_div_up(GROUP_BINS, slice_bins));
    /* A group has an even number of rows, so that they pair off alike, and round alike, in every relay. */
    const size_t slices = size_round_up(size_div_up(nz, most_groups), 1 + ny % 2);
    const int32_t rows = (int32_t)size_div_up(slices * ny, 2 * (size_t)row_pairs) * row_copies;
    const int32_t columns = (int32_t)size_div_up(slices * pitch, plan->axes[TILE_Y].width) * inputs;
    const int32_t first = rows_first ? rows : columns, groups = (int32_t)size_div_up(nz, slices);

    return (struct relay){ .slices = (int32_t)slices,
                           .groups = groups,
                           .first = divisor_of(first),
                           .second = divisor_of(rows + columns - first),
                           .both = divisor_of(rows + columns),
                           .lead = lead_of(&plan->card, slices * slice_bins * sizeof(cfloat) / first),
                           .slots = divisor_of(groups) };
}

struct relay fused_forward_relay(const struct fused_plan *plan)
{
    return relay_of(plan, 1, plan->axes[TILE_X].width, 1, true);
}

struct relay fused_inverse_relay(const struct fused_plan *plan, int32_t inputs, bool to_features,
                                 bool in_place)
{
    struct relay relay =
        to_features
            ? relay_of(plan, inputs, plan->axes[TILE_BANDS].width >> fused_log2_inputs(inputs), 1, false)
            : relay_of(plan, inputs, plan->axes[TILE_X].width, inputs, false);
    /* The ring holds the lead, the group that is being read, and some slack for slow readers. */
    const size_t slots = 1 + size_div_up(relay.lead + relay.lead * 3 / 10, relay.first.value);

    if (!in_place)
        relay.slots = divisor_of((int32_t)size_min(slots, relay.groups));
    return relay;
}

int32_t fused_shell_tiles(const struct fused_plan *plan, size_t sum_bytes)
{
    const struct fft_axis *z = &plan->axes[TILE_Z];
    const size_t columns = (size_t)fused_pitch(plan->axes[TILE_X].n) * plan->axes[TILE_Y].n;
    const size_t shared_bytes = z_forward_shared_bytes(z, 1, sum_bytes);

    return columns * z->n <= SMALL_VOLUME_BINS && shared_bytes <= plan->card.shared_bytes
               ? (int32_t)size_div_up(columns, z->width)
               : 0;
}
