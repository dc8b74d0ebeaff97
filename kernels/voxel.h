/* The vocabulary of per-voxel maths, in the C that gcc and nvcc both accept.
 * Write selects, not branches, and min_f/max_f, not fminf/fmaxf: the CPU's loops then stay vectorised. */
#pragma once

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define VOXEL_FN static __device__ __forceinline__
#define CONSTANT_FN static constexpr __host__ __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define assume(fact) __builtin_assume(fact)
#define PAIR_ALIGNED __align__(8)
#else
#define VOXEL_FN static inline __attribute__((always_inline))
#define CONSTANT_FN static inline
#define UNROLL _Pragma("GCC unroll 16")
/* gcc's way to say it is a branch, which stops the vectoriser. */
#define assume(fact) ((void)0)
#define PAIR_ALIGNED
#endif

constexpr double PI = 3.14159265358979323846;

typedef struct PAIR_ALIGNED cfloat {
    float re, im;
} cfloat;

/* The box that a pass sweeps, and one place in it. `i` counts places, x fastest. */
struct extent {
    int32_t nx, ny, nz;
};

struct site {
    int32_t x, y, z;
    size_t i;
};

/* What a map pass says of one site. The loop adds these up in the run's report. */
struct marks {
    unsigned patched, overflowed;
};

/* What a tally pass says of one site, and the loop of all: sums, and the extremes of `low` and `high`. */
struct tally {
    double sum[3];
    double low, high;
};

constexpr int HISTOGRAM_BINS = 2048;

constexpr int MAX_ANNOUNCED = 8;

/* What the passes tell the host. A lane's counts only ever grow, so that no frame starts by clearing them. */
struct report {
    unsigned long long patched, overflowed, underflowed, nonfinite, empty_masks, negative_masks;
    unsigned long long needs_survey_first; /* see struct riding_survey */
    double found[MAX_ANNOUNCED];           /* the numbers that recipes announce, of the last frame */
};

VOXEL_FN float min_f(float a, float b)
{
    return a < b ? a : b;
}

VOXEL_FN float max_f(float a, float b)
{
    return a > b ? a : b;
}

VOXEL_FN double min_d(double a, double b)
{
    return a < b ? a : b;
}

VOXEL_FN double max_d(double a, double b)
{
    return a > b ? a : b;
}

/* On the GPU each is one instruction, good to 2 ulp, that takes subnormal numbers for 0. */
#ifdef __CUDA_ARCH__
#define APPROXIMATION(name, instruction, exact)               \
    VOXEL_FN float name(float x)                              \
    {                                                         \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x)); \
        return x;                                             \
    }
#else
#define APPROXIMATION(name, instruction, exact) \
    VOXEL_FN float name(float x)                \
    {                                           \
        return (exact);                         \
    }
#endif

APPROXIMATION(log2_f, "lg2", log2f(x))
APPROXIMATION(exp2_f, "ex2", exp2f(x))
APPROXIMATION(rsqrt_f, "rsqrt", 1.0f / sqrtf(x))
APPROXIMATION(sqrt_f, "sqrt", sqrtf(x))
APPROXIMATION(reciprocal_f, "rcp", 1.0f / x)

/* The kernels are compiled to fuse only here, so a formula rounds alike in every pass that has it. */
VOXEL_FN float mul_add(float a, float b, float c)
{
#ifdef __CUDACC__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

VOXEL_FN float exp_f(float x)
{
    return exp2_f(x * (float)M_LOG2E);
}

VOXEL_FN bool is_finite_f(float value)
{
    return fabsf(value) <= FLT_MAX;
}

/* For the reciprocal of a length or of its square, which is Inf only where that is 0. It must come before any
 * product: 0 * Inf is NaN, which no later search for Inf would find. */
VOXEL_FN float patch_inf(float reciprocal)
{
    return reciprocal == INFINITY ? 0.0f : reciprocal;
}

/* exp(x), flushed to 0 below 1e-26: subnormal numbers slow a CPU's FFT many times over. */
VOXEL_FN float decay(float x)
{
    float value = exp_f(max_f(x, -60.0f));

    return x > -60.0f ? value : 0.0f;
}

VOXEL_FN uint32_t bits_of_float(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VOXEL_FN float float_of_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For an exponent from -126 to 127. */
VOXEL_FN float power_of_2(int32_t exponent)
{
    return float_of_bits((uint32_t)(exponent + 127) << 23);
}

VOXEL_FN cfloat complex_of(float re, float im)
{
    cfloat z = { re, im };

    return z;
}

VOXEL_FN cfloat scaled(cfloat z, float factor)
{
    return complex_of(z.re * factor, z.im * factor);
}

VOXEL_FN cfloat plus(cfloat a, cfloat b)
{
    return complex_of(a.re + b.re, a.im + b.im);
}

VOXEL_FN cfloat plus_scaled(cfloat a, cfloat b, float factor)
{
    return complex_of(mul_add(b.re, factor, a.re), mul_add(b.im, factor, a.im));
}

VOXEL_FN cfloat minus(cfloat a, cfloat b)
{
    return complex_of(a.re - b.re, a.im - b.im);
}

VOXEL_FN cfloat times(cfloat a, cfloat b)
{
    return complex_of(mul_add(a.re, b.re, -a.im * b.im), mul_add(a.re, b.im, a.im * b.re));
}

VOXEL_FN cfloat conjugate(cfloat z)
{
    return complex_of(z.re, -z.im);
}

VOXEL_FN cfloat either(bool takes_first, cfloat first, cfloat second)
{
    return complex_of(takes_first ? first.re : second.re, takes_first ? first.im : second.im);
}

/* Re(a conj b) */
VOXEL_FN float dot(cfloat a, cfloat b)
{
    return mul_add(a.re, b.re, a.im * b.im);
}

VOXEL_FN float norm2(cfloat z)
{
    return dot(z, z);
}

/* Field by field on the CPU, where a copy of the whole struct is not vectorised. */
VOXEL_FN cfloat load_complex(const cfloat *from)
{
#ifdef __CUDACC__
    return *from;
#else
    return complex_of(from->re, from->im);
#endif
}

VOXEL_FN void store_complex(cfloat *to, cfloat z)
{
#ifdef __CUDACC__
    *to = z;
#else
    to->re = z.re;
    to->im = z.im;
#endif
}

VOXEL_FN struct marks marks_of(bool patched, bool overflowed)
{
    struct marks marks = { patched, overflowed };

    return marks;
}

VOXEL_FN struct marks no_marks()
{
    return marks_of(false, false);
}

VOXEL_FN struct tally empty_tally()
{
    struct tally tally = { { 0, 0, 0 }, INFINITY, -INFINITY };

    return tally;
}

VOXEL_FN struct tally merge_tallies(struct tally a, struct tally b)
{
    struct tally both = { { a.sum[0] + b.sum[0], a.sum[1] + b.sum[1], a.sum[2] + b.sum[2] },
                          min_d(a.low, b.low),
                          max_d(a.high, b.high) };

    return both;
}
