/* Forward DFTs of a few values in registers, unrolled at compile time. */
#pragma once

#include <utility>

#include "kernels/voxel.h"

template <int Value> struct constant {
    static constexpr int value = Value;

    constexpr __host__ __device__ operator int() const
    {
        return Value;
    }
};

/* Calls step(i) for i below Count, with i usable as a constant. */
template <typename Step, int... I>
static __device__ __forceinline__ void repeat(Step step, std::integer_sequence<int, I...>)
{
    (step(constant<I>()), ...);
}

template <int Count, typename Step> static __device__ __forceinline__ void repeat(Step step)
{
    repeat(step, std::make_integer_sequence<int, Count>());
}

/* cos (first_power 0) or sin (1) of 2 pi k / n, by its series. */
static constexpr __host__ __device__ float circle(int first_power, int k, int n)
{
    double angle = 2 * PI * (k % n) / n, term = first_power ? angle : 1, sum = 0;

    for (int power = first_power; power < 60; power += 2) {
        sum += term;
        term *= -angle * angle / ((power + 1) * (power + 2));
    }
    return (float)sum;
}

/* z exp(-2 pi i K / N) */
template <int K, int N> static __device__ __forceinline__ cfloat rotated(cfloat z)
{
    constexpr float cosine = circle(0, K, N), sine = circle(1, K, N);

    if constexpr (K == 0)
        return z;
    else if constexpr (4 * K == N)
        return { z.im, -z.re };
    else if constexpr (2 * K == N)
        return { -z.re, -z.im };
    else
        return times(z, { cosine, -sine });
}

/* For an odd length, with s_j = v_j + v_-j and d_j = v_j - v_-j, V_k and V_-k are
 * (v_0 + sum s_j cos) -+ i sum d_j sin. */
template <int J, int K, int N>
static __device__ __forceinline__ void add_pair(cfloat &cosines, cfloat &sines, cfloat sum, cfloat difference)
{
    constexpr float cosine = circle(0, J * K, N), sine = circle(1, J * K, N);

    cosines = plus_scaled(cosines, sum, cosine);
    sines = J == 1 ? scaled(difference, sine) : plus_scaled(sines, difference, sine);
}

struct opposite_outputs {
    cfloat up, down;

    __device__ opposite_outputs(cfloat cosines, cfloat sines)
        : up{ cosines.re + sines.im, cosines.im - sines.re },
          down{ cosines.re - sines.im, cosines.im + sines.re }
    {
    }
};

template <int N> static __device__ __forceinline__ void odd_prime_dft(cfloat (&v)[N])
{
    constexpr int PAIRS = N / 2;
    const cfloat first = v[0];
    cfloat sums[PAIRS], differences[PAIRS];

    UNROLL
    for (int j = 0; j < PAIRS; j++) {
        sums[j] = plus(v[j + 1], v[N - 1 - j]);
        differences[j] = minus(v[j + 1], v[N - 1 - j]);
        v[0] = plus(v[0], sums[j]);
    }
    repeat<PAIRS>([&](auto k) {
        constexpr int K = decltype(k)::value + 1;
        cfloat cosines = first, sines = {};

        repeat<PAIRS>(
            [&](auto j) { add_pair<decltype(j)::value + 1, K, N>(cosines, sines, sums[j], differences[j]); });

        const opposite_outputs outputs(cosines, sines);

        v[K] = outputs.up;
        v[N - K] = outputs.down;
    });
}

template <int N> static __device__ __forceinline__ void dft(cfloat (&v)[N])
{
    constexpr int A = N % 4 == 0 && N > 4 ? 4 : N % 2 == 0 ? 2 : N % 3 == 0 ? 3 : N, B = N / A;

    if constexpr (N == 1) {
        return;
    } else if constexpr (N == 2) {
        cfloat sum = plus(v[0], v[1]);

        v[1] = minus(v[0], v[1]);
        v[0] = sum;
    } else if constexpr (B == 1) {
        odd_prime_dft(v);
    } else { /* Cooley and Tukey: B transforms of length A, then A of length B */
        cfloat middle[A][B];

        repeat<B>([&](auto b) {
            constexpr int COLUMN = decltype(b)::value;
            cfloat column[A];

            UNROLL
            for (int a = 0; a < A; a++)
                column[a] = v[a * B + COLUMN];
            dft(column);
            repeat<A>([&](auto a) {
                constexpr int ROW = decltype(a)::value;

                middle[ROW][COLUMN] = rotated<ROW * COLUMN, N>(column[ROW]);
            });
        });
        UNROLL
        for (int a = 0; a < A; a++) {
            dft(middle[a]);
            UNROLL
            for (int b = 0; b < B; b++)
                v[a + A * b] = middle[a][b];
        }
    }
}
