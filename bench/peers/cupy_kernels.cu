/* The hand-written kernels of the CuPy peer: one fused sweep between any two transforms.
 * with_cupy.py defines BAND_SHARPNESS, CUTOFF, SCALES and THRESHOLD, and for the shape NX, NY, NZ,
 * NYQUIST_SHELL and WIDTH, the bins in a row of the half spectrum. */

#define KERNEL extern "C" __global__ void
#define foreach(i, count) \
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += gridDim.x * blockDim.x)

constexpr unsigned VOXELS = NX * NY * NZ, BINS = WIDTH * NY * NZ, WARP = 32, ALL_LANES = 0xffffffff;
constexpr unsigned MAX_SHELLS = NX + 2; /* a shell is 1 / NX wide or more, and the radius is below 1 */

struct bin {
    float radius2;
    float3 direction; /* 0 on an axis's own Nyquist plane, and at DC */
    float weight;     /* the bins of the full spectrum that it stands for */
};

static __device__ float frequency(unsigned index, unsigned length)
{
    return (2 * index < length ? (float)index : (float)index - length) * (1.f / length);
}

static __device__ bin bin_at(unsigned i)
{
    unsigned x = i % WIDTH, y = i / WIDTH % NY, z = i / (WIDTH * NY);
    float f_x = frequency(x, NX), f_y = frequency(y, NY), f_z = frequency(z, NZ);
    float radius2 = f_x * f_x + f_y * f_y + f_z * f_z, unit = i ? rsqrtf(radius2) : 0;
    float3 direction = { 2 * x == NX ? 0 : f_x * unit, 2 * y == NY ? 0 : f_y * unit,
                         2 * z == NZ ? 0 : f_z * unit };

    return { radius2, direction, x == 0 || 2 * x == NX ? 1.f : 2.f };
}

static __device__ float2 scaled(float2 value, float gain)
{
    return { value.x * gain, value.y * gain };
}

static __device__ void store_odd(float2 value, float3 direction, float2 *x, float2 *y, float2 *z)
{
    float2 turned = { value.y, -value.x };

    *x = scaled(turned, direction.x);
    *y = scaled(turned, direction.y);
    *z = scaled(turned, direction.z);
}

KERNEL grid(float *magnitude, float *ratio_x, float *ratio_y, float *ratio_z)
{
    foreach(i, VOXELS)
    {
        float x = (int)(i % NX) - NX / 2, y = (int)(i / NX % NY) - NY / 2, z = (int)(i / (NX * NY)) - NZ / 2;
        float radius2 = x * x + y * y + z * z, unit = radius2 > 0 ? rsqrtf(radius2) : 0;

        magnitude[i] = radius2 * unit;
        ratio_x[i] = x * unit;
        ratio_y[i] = y * unit;
        ratio_z[i] = z * unit;
    }
}

KERNEL riesz(const float2 *spectrum, float2 *x, float2 *y, float2 *z)
{
    foreach(i, BINS) store_odd(scaled(spectrum[i], 1.f / VOXELS), bin_at(i).direction, x + i, y + i, z + i);
}

KERNEL band(const float2 *spectrum, float wavelength, float2 *even, float2 *x, float2 *y, float2 *z)
{
    foreach(i, BINS)
    {
        bin b = bin_at(i);
        float distance = 0.5f * __logf(b.radius2 * wavelength * wavelength);
        float divisor = VOXELS * (1 + __powf(b.radius2 / (CUTOFF * CUTOFF), 15));
        float2 value = scaled(spectrum[i], i ? __expf(-BAND_SHARPNESS * distance * distance) / divisor : 0);

        even[i] = value;
        store_odd(value, b.direction, x + i, y + i, z + i);
    }
}

KERNEL monogenic(const float *even, const float *x, const float *y, const float *z, float *amplitude,
                 float *phase)
{
    foreach(i, VOXELS)
    {
        float e = even[i], odd2 = x[i] * x[i] + y[i] * y[i] + z[i] * z[i];

        amplitude[i] = sqrtf(e * e + odd2);
        phase[i] = atan2f(sqrtf(odd2), e);
    }
}

static __device__ float length(const float v[4])
{
    return sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
}

/* `signals` points to the four parts of each scale. `moments` are the sums of the volume and its square. */
KERNEL congruency(const float *const *signals, const double *moments, float *result)
{
    float mean = moments[0] * (1.0 / VOXELS), mean_square = moments[1] * (1.0 / VOXELS);
    float eps = 1e-4f * sqrtf(mean_square - mean * mean);

    foreach(i, VOXELS)
    {
        float sums[4] = {}, total = 0, top = 0;

        for (int scale = 0; scale < SCALES; scale++) {
            float signal[4];

            for (int part = 0; part < 4; part++)
                sums[part] += signal[part] = signals[4 * scale + part][i];
            total += length(signal);
            top = fmaxf(top, length(signal));
        }
        float energy = length(sums), spread = (total / (top + eps) - 1) / (SCALES - 1);
        float agreement = fmaxf(1 - 1.5f * acosf(fminf(1, energy / (total + eps))), 0);

        result[i] = agreement * fmaxf(energy - THRESHOLD, 0) / (energy + eps) / (1 + __expf(5 - 10 * spread));
    }
}

/* The sum over this lane and the next `count` - 1. */
static __device__ float sum_of_lanes(float value, unsigned count)
{
    for (unsigned step = 1; step < WARP; step *= 2) {
        float further = __shfl_down_sync(ALL_LANES, value, step);

        value += step < count ? further : 0;
    }
    return value;
}

/* Adds what the threads of a block hold to the total. */
static __device__ void add_up(float own, double *total)
{
    __shared__ float of_block;
    float sum = sum_of_lanes(own, WARP - threadIdx.x % WARP);

    if (threadIdx.x == 0)
        of_block = 0;
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        atomicAdd(&of_block, sum);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(total, (double)of_block);
}

KERNEL moments(const float *volume, double *sums)
{
    float own[2] = {};

#pragma unroll 4
    foreach(i, VOXELS)
    {
        own[0] += volume[i];
        own[1] += volume[i] * volume[i];
    }
    for (int power = 0; power < 2; power++)
        add_up(own[power], &sums[power]);
}

/* Adds each shell's Re(one conj two) to sums[0][shell] and, if COUNT is 3, |one|^2 and |two|^2 to the next
 * two rows. Neighbours in a warp mostly share a shell, so each run of them adds once to the block's table. */
template <int COUNT>
static __device__ void sum_shells(const float2 *one, const float2 *two, const short *shell_of, double *sums)
{
    __shared__ float table[COUNT * MAX_SHELLS];
    unsigned lane = threadIdx.x % WARP;

    for (unsigned slot = threadIdx.x; slot < COUNT * MAX_SHELLS; slot += blockDim.x)
        table[slot] = 0;
    __syncthreads();
    foreach(padded, (BINS + WARP - 1) / WARP * WARP)
    {
        unsigned i = padded < BINS ? padded : 0;
        int shell = shell_of[i];
        float weight = padded < BINS ? bin_at(i).weight : 0;
        float2 a = one[i], b = two[i];
        float products[] = { a.x * b.x + a.y * b.y, a.x * a.x + a.y * a.y, b.x * b.x + b.y * b.y };
        bool starts_run = __shfl_up_sync(ALL_LANES, shell, 1) != shell || lane == 0;
        unsigned later_starts = __ballot_sync(ALL_LANES, starts_run) >> lane >> 1;
        unsigned rest_of_run = later_starts ? __ffs(later_starts) : WARP - lane;

        for (int row = 0; row < COUNT; row++) {
            float sum = sum_of_lanes(weight * products[row], rest_of_run);

            if (starts_run)
                atomicAdd(&table[row * MAX_SHELLS + shell], sum);
        }
    }
    __syncthreads();
    for (unsigned slot = threadIdx.x; slot < COUNT * MAX_SHELLS; slot += blockDim.x)
        if (table[slot] != 0)
            atomicAdd(&sums[slot], (double)table[slot]);
}

KERNEL power_sums(const float2 *spectrum, const short *shell_of, double *sums)
{
    sum_shells<1>(spectrum, spectrum, shell_of, sums);
}

KERNEL correlation_sums(const float2 *one, const float2 *two, const short *shell_of, double *sums)
{
    sum_shells<3>(one, two, shell_of, sums);
}

KERNEL correlation(const double *sums, int shells, double *result)
{
    foreach(shell, (unsigned)shells) result[shell] =
        sums[shell] / sqrt(sums[MAX_SHELLS + shell] * sums[2 * MAX_SHELLS + shell]);
}

/* The logarithm of each shell's whitening gain, with the limits of docs/maths.md. Runs as one block. */
KERNEL log_gains(const double *sums, const float *count, const float *corner_share, const float *fall,
                 int shells, float *result)
{
    __shared__ float power[MAX_SHELLS], of_mean[MAX_SHELLS], of_corners[MAX_SHELLS];
    float top = 0, mean = 0, corners = 0;

    foreach(shell, (unsigned)shells)
    {
        float sum = sums[shell] * (1.0 / VOXELS);

        power[shell] = sum / count[shell];
        of_mean[shell] = sum * (1.f / VOXELS);
        of_corners[shell] = power[shell] * corner_share[shell];
    }
    __syncthreads();
#pragma unroll 8
    for (int shell = 1; shell < shells; shell++) {
        top = fmaxf(top, power[shell]);
        mean += of_mean[shell];
        corners += of_corners[shell];
    }
    float emptiness = __saturatef(0.5f * log2f(2e-3f * mean / corners));
    float least = fmaxf(1e-9f * top, 30 * corners * emptiness);

    foreach(shell, (unsigned)shells)
    {
        float floored = fmaxf(fmaxf(power[shell], least), shell > NYQUIST_SHELL ? power[NYQUIST_SHELL] : 0);

        result[shell] = -0.5f * (logf(floored) + emptiness * fall[shell]);
    }
}

static __device__ float whitening_gain(unsigned i, const short *shell_of, const float *frequencies,
                                       const float *log_gain, int shells)
{
    float radius = sqrtf(bin_at(i).radius2);
    int shell = shell_of[i], below = min(max(shell - (radius < frequencies[shell]), 1), shells - 2);
    float low = frequencies[below], fraction = __saturatef((radius - low) / (frequencies[below + 1] - low));

    return i ? __expf(log_gain[below] + fraction * (log_gain[below + 1] - log_gain[below])) : 0;
}

/* The variance that the gains would leave, in one read of the spectrum, into the second row of `sums`. */
KERNEL whitened_variance(const float2 *spectrum, const short *shell_of, const float *frequencies,
                         const float *log_gain, int shells, double *sums)
{
    float own = 0;

#pragma unroll 4
    foreach(i, BINS)
    {
        float2 value = scaled(spectrum[i], whitening_gain(i, shell_of, frequencies, log_gain, shells));

        own += bin_at(i).weight * (value.x * value.x + value.y * value.y);
    }
    add_up(own, &sums[MAX_SHELLS]);
}

KERNEL whiten(float2 *spectrum, const short *shell_of, const float *frequencies, const float *log_gain,
              int shells, const double *sums)
{
    float scale = rsqrtf((float)sums[MAX_SHELLS]);

    foreach(i, BINS) spectrum[i] =
        scaled(spectrum[i], scale * whitening_gain(i, shell_of, frequencies, log_gain, shells));
}
