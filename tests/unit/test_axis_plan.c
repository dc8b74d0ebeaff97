/* Every length that the fused transform takes has tables that, followed in double, give its DFT. */
#include <complex.h>

#include "graph/axis_plan.h"
#include "tests/unit/check.h"

static double complex tile[UINT16_MAX + 1], roots[FFT_MAX_LENGTH];

static void set_roots(int32_t n)
{
    for (int32_t k = 0; k < n; k++)
        roots[k] = cexp(-2 * PI * I * k / n);
}

static double complex *at(const struct fft_axis *axis, int32_t place)
{
    CHECK(place >= 0 && place + axis->width <= axis->tile_size);
    return &tile[place];
}

static void transform(double complex *legs, int32_t radix)
{
    double complex sums[FFT_MAX_PRIME] = {};

    for (int32_t k = 0; k < radix; k++)
        for (int32_t r = 0; r < radix; r++)
            sums[k] += legs[r] * roots[k * r % radix];
    memcpy(legs, sums, radix * sizeof *legs);
}

static void twiddle(double complex *legs, int32_t radix, const cfloat *row)
{
    for (int32_t r = 0; r < radix; r++)
        legs[r] *= row[r].re + I * row[r].im;
}

static void follow_butterfly(const struct fft_axis *axis, const struct fft_stage *stage,
                             struct fft_butterfly butterfly)
{
    const int32_t radix = stage->radix % FFT_CONVOLVE;
    int32_t row = butterfly.twiddles;
    double complex legs[FFT_MAX_PRIME];

    if (stage->radix == FFT_CLEAR)
        *at(axis, butterfly.place) = 0;
    for (int32_t r = 0; r < radix; r++)
        legs[r] = *at(axis, butterfly.place + r * stage->stride);
    if (stage->radix > FFT_CONVOLVE) {
        double complex *origin = row == 0 ? at(axis, butterfly.place + stage->origin) : &(double complex){};
        const double complex first = *origin;

        CHECK(radix <= FFT_MAX_RADIX);
        transform(legs, radix);
        *origin += legs[0];
        twiddle(legs, radix, stage->twiddles + row);
        legs[0] += first;
        row += twiddle_row(radix);
    }
    transform(legs, radix);
    if (stage->twiddles)
        twiddle(legs, radix, stage->twiddles + row);
    for (int32_t r = 0; r < radix; r++)
        *at(axis, butterfly.place + r * stage->stride) = legs[r];
}

/* x_j = a^j has the transform (1 - a^n) / (1 - a w^k). */
static void stages_give_the_dft(const struct fft_axis *axis)
{
    const int32_t n = axis->n;
    const double complex a = cexp(-1.0 / n + 0.7 * I), top = 1 - cpow(a, n);
    double complex power = 1;
    double error = 0, size = 0;

    for (int32_t place = 0; place < axis->tile_size; place++)
        tile[place] = NAN;
    for (int32_t j = 0; j < n; j++, power *= a)
        *at(axis, axis->inputs[j].up) = power;
    for (const struct fft_stage *stage = axis->stages; stage < axis->stages + axis->stage_count; stage++) {
        set_roots(stage->radix % FFT_CONVOLVE);
        for (int32_t i = 0; i < stage->count; i++)
            follow_butterfly(axis, stage, stage->butterflies[i]);
    }
    set_roots(n);
    for (int32_t k = 0; k < n; k++) {
        const double complex expected = top / (1 - a * roots[k]);

        error = hypot(error, cabs(*at(axis, axis->outputs[k].up) - expected));
        size = hypot(size, cabs(expected));
        CHECK(axis->inputs[k].down == axis->inputs[(n - k) % n].up);
        CHECK(axis->outputs[k].down == axis->outputs[(n - k) % n].up);
    }
    CHECK(error < 1e-7 * size); /* the twiddles are float32 */
}

static void stage_has_these_legs(const struct fft_stage *stage, const struct fft_places *places, int32_t n)
{
    CHECK(stage->radix >= 1 && stage->radix <= FFT_MAX_RADIX && stage->radix * stage->count == n);
    for (int32_t j = 0; j < n; j++)
        CHECK(stage->butterflies[j % stage->count].place + j / stage->count * stage->stride == places[j].up);
}

static void first_and_last_stage_suit_device_memory(const struct fft_axis *axis)
{
    const struct fft_stage *last = &axis->stages[axis->stage_count - 1];

    CHECK(axis->stage_count >= 2 && !last->twiddles);
    stage_has_these_legs(axis->stages, axis->inputs, axis->n);
    stage_has_these_legs(last, axis->outputs, axis->n);
}

int main()
{
    alignas(16) static unsigned char memory[AXIS_TABLE_BYTES];

    for (int32_t n = 1; n <= FFT_MAX_LENGTH; n++) {
        CHECK(fused_pitch(n) > n / 2);
        for (int kind = 0; kind < TILE_KINDS; kind++) {
            struct fft_axis axis =
                axis_plan(n, kind, &(struct fft_tables){ .host = memory, .device = memory });

            stages_give_the_dft(&axis);
            if (!holds_rows(kind))
                first_and_last_stage_suit_device_memory(&axis);
        }
    }
    return check_status();
}
