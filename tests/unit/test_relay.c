/* A relay takes every tile once, and no block waits for one that starts after it. */
#include "graph/fused_plan.h"
#include "tests/unit/check.h"

static void blocks_wait_only_for_earlier_ones(struct relay relay, const int32_t n[3])
{
    struct relay_progress started[RELAY_MAX_GROUPS] = {};

    CHECK(relay.groups <= RELAY_MAX_GROUPS);
    CHECK((relay.groups - 1) * relay.slices < n[2] && n[2] <= relay.groups * relay.slices);
    CHECK(relay.slices * n[1] % 2 == 0);
    for (int32_t block = 0; block < relay_blocks(&relay); block++) {
        const struct relay_turn turn = relay_turn_of(&relay, block);
        struct relay_progress *group = &started[turn.group];

        CHECK(turn.group < relay.groups);
        CHECK(turn.tile == (int32_t)(turn.is_second ? group->read++ : group->written++));
        if (turn.is_second)
            CHECK((int32_t)group->written == relay.first.value);
        else if (turn.group >= relay.slots.value)
            CHECK((int32_t)group[-relay.slots.value].read == relay.second.value);
    }
    CHECK((int32_t)started[relay.groups - 1].read == relay.second.value);
    CHECK(relay_turn_of(&relay, relay_blocks(&relay)).group == relay.groups); /* the survey's block */
}

static void relays_of_this_size_are_sound(const int32_t n[3], size_t cache_bytes)
{
    alignas(16) static unsigned char memory[FUSED_TABLE_BYTES];
    const struct fused_plan plan =
        fused_plan_make(n, &(struct fused_card){ 226 << 10, cache_bytes, cache_bytes >> 19 },
                        &(struct fft_tables){ .host = memory, .device = memory });

    blocks_wait_only_for_earlier_ones(fused_forward_relay(&plan), n);
    blocks_wait_only_for_earlier_ones(fused_inverse_relay(&plan, 1, false, true), n);
    for (int32_t count = 1; count <= FUSED_MAX_OUTPUTS; count++) {
        blocks_wait_only_for_earlier_ones(fused_inverse_relay(&plan, count, false, false), n);
        if (plan.has_bands)
            blocks_wait_only_for_earlier_ones(
                fused_inverse_relay(&plan, count * BAND_COMPONENTS, true, false), n);
    }
}

static void divisors_divide()
{
    for (int32_t value = 1; value < 1 << 20; value += 1 + value / 50) {
        const int32_t last_multiple = INT32_MAX / value * value;
        const int32_t numbers[] = {
            0, value - 1, value, 7 * value - 1, last_multiple - 1, last_multiple, INT32_MAX
        };

        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
            CHECK(quotient(numbers[i], divisor_of(value)) == numbers[i] / value);
    }
}

int main()
{
    static const int32_t sizes[][3] = { { 1, 1, 1 },      { 1, 1, 1024 },    { 1024, 1, 3 },
                                        { 64, 64, 64 },   { 197, 233, 189 }, { 240, 240, 155 },
                                        { 512, 512, 37 }, { 1019, 1021, 5 }, { 1024, 1024, 1024 } };

    divisors_divide();
    for (size_t n = 1; n <= FFT_MAX_LENGTH; n++) /* on an A100 or better */
        CHECK(fused_plan_suits((size_t[]){ n, n, n }, &(struct fused_card){ .shared_bytes = 162 << 10 }));
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
        for (size_t cache_bytes = 0; cache_bytes < 128 << 20; cache_bytes = 7 * cache_bytes + (1 << 20))
            relays_of_this_size_are_sound(sizes[size], cache_bytes);
    return check_status();
}
