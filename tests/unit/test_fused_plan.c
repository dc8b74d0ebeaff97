/* Every length that the fused transform takes has a plan whose tables and tiles are within bounds. */
#include "engine/fused_plan.h"
#include "tests/unit/check.h"

static void stages_factor_the_length_and_stay_in_the_tile(const struct fft_axis *axis)
{
    int32_t product = 1;

    CHECK(axis->stage_count <= FUSED_MAX_STAGES);
    for (const struct fft_stage *stage = axis->stages; stage < axis->stages + axis->stage_count; stage++) {
        product *= stage->radix;
        CHECK(stage->count * stage->radix == axis->n);
        for (int32_t i = 0; i < stage->count; i++)
            CHECK(stage->butterflies[i].place + (stage->radix - 1) * stage->stride + axis->width <=
                  axis->tile_size);
    }
    CHECK(product == axis->n);
}

static void each_frequency_has_a_place_of_its_own(const struct fft_axis *axis)
{
    bool taken[UINT16_MAX + 1] = { false };

    for (int32_t k = 0; k < axis->n; k++) {
        struct fft_places places = axis->places[k];

        CHECK(!taken[places.up] && places.up + axis->width <= axis->tile_size);
        CHECK(places.down == axis->places[(axis->n - k) % axis->n].up);
        taken[places.up] = true;
    }
}

int main(void)
{
    static _Alignas(16) unsigned char memory[FUSED_TABLE_BYTES];

    for (int32_t n = 1; n <= FUSED_MAX_LENGTH; n++) {
        struct fused_tables tables = { .host = memory, .device = memory };
        struct fft_axis axes[FUSED_LAYOUTS];

        fused_plan_axes(axes, (int32_t[]){ n, n, n }, &tables);
        CHECK(tables.bytes <= sizeof memory);
        CHECK(fused_plan_pitch(n) > n / 2);
        for (int which = 0; which < 3; which++) {
            stages_factor_the_length_and_stay_in_the_tile(&axes[which]);
            each_frequency_has_a_place_of_its_own(&axes[which]);
        }
    }
    return check_status();
}
