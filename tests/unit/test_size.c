/* Arithmetic on sizes saturates and never wraps. */
#include "base/volume.h"
#include "tests/unit/check.h"

static void sums_and_products_saturate()
{
    CHECK(size_add(SIZE_MAX - 3, 2) == SIZE_MAX - 1);
    CHECK(size_add(SIZE_MAX - 3, 5) == SIZE_MAX);
    CHECK(size_mul((size_t)1 << 31, (size_t)1 << 32) == (size_t)1 << 63);
    CHECK(size_mul((size_t)1 << 32, (size_t)1 << 32) == SIZE_MAX);
}

static void rounding_up_does_not_wrap()
{
    CHECK(size_round_up(0, 64) == 0);
    CHECK(size_round_up(64, 64) == 64);
    CHECK(size_round_up(65, 64) == 128);
    CHECK(size_round_up(SIZE_MAX - 1, 64) == SIZE_MAX);
    CHECK(size_div_up(SIZE_MAX, 2) == (size_t)1 << 63);
}

static void results_are_counted_in_full()
{
    struct result result = { .n = { 2048, 2048, 1024 }, .frames = 2, .channels = 3, .type = RESULT_FLOAT16 };

    CHECK(voxel_count(result.n) == (size_t)1 << 32);
    CHECK(result_bytes(&result) == (size_t)12 << 32);
    result.type = RESULT_COMPLEX64;
    CHECK(result_bytes(&result) == (size_t)48 << 32);
    result.n[0] = result.n[1] = result.n[2] = MAX_AXIS_LENGTH;
    CHECK(result_bytes(&result) == SIZE_MAX);
}

int main()
{
    sums_and_products_saturate();
    rounding_up_does_not_wrap();
    results_are_counted_in_full();
    return check_status();
}
