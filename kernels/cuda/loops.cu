/* One grid-stride kernel for each pass and variant. Sums are taken in a fixed order, so a request always
 * gives the same bytes. */
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tally.cuh"

/* Sweeps that only read do this many sites at a time, to keep enough loads in flight. */
constexpr int BATCH = 8;

template <typename Pass, int Variant>
__global__ void __launch_bounds__(THREADS)
    map_kernel(const __grid_constant__ typename Pass::args args, const walk path, report *report)
{
    await_previous_kernel();

    unsigned patched = 0, overflowed = 0;

    for (site s = path.first(); s.i < path.sites; s = path.after(s)) {
        marks marks = Pass::at(&args, Variant, s);

        patched += marks.patched;
        overflowed |= marks.overflowed;
    }
    add_count(&report->patched, patched);
    add_count(&report->overflowed, overflowed);
}

/* Hands what `at` gives for each of this thread's sites to `collect`. */
template <typename At, typename Collect>
static __device__ __forceinline__ void walk_in_batches(const walk &path, At at, Collect collect)
{
    site s = path.first();

    while (s.i + (BATCH - 1) * path.step.i < path.sites) {
        decltype(at(s)) values[BATCH];

        UNROLL
        for (int i = 0; i < BATCH; i++, s = path.after(s))
            values[i] = at(s);
        UNROLL
        for (int i = 0; i < BATCH; i++)
            collect(values[i]);
    }
    for (; s.i < path.sites; s = path.after(s))
        collect(at(s));
}

/* True in the block that arrives last, which then sees what all the others wrote before. */
static __device__ bool arrives_last(sweep_scratch *scratch)
{
    __threadfence();
    __syncthreads();

    bool last = __syncthreads_or(threadIdx.x == 0 &&
                                 atomicInc(&scratch->blocks_done, gridDim.x - 1) == gridDim.x - 1);

    __threadfence();
    return last;
}

template <typename Pass, int Variant>
__global__ void __launch_bounds__(THREADS)
    tally_kernel(const __grid_constant__ typename Pass::args args, const walk path, sweep_scratch *scratch)
{
    await_previous_kernel();

    tally total = empty_tally();

    walk_in_batches(
        path, [&](site s) { return Pass::at(&args, Variant, s); },
        [&](tally one) { total = merge_tallies(total, one); });
    post_tally(total);
    __syncthreads();
    total = posted_tally();
    if (gridDim.x > 1) {
        if (threadIdx.x == 0)
            scratch->tallies[blockIdx.x] = total;
        if (!arrives_last(scratch))
            return;
        total = tally_of_blocks(scratch->tallies, gridDim.x);
    }
    if (threadIdx.x == 0)
        Pass::finish(&args, total);
}

/* One block, whose last thread finishes while the first write their entries. */
template <typename Pass, int Variant>
__global__ void __launch_bounds__(THREADS)
    table_kernel(const __grid_constant__ typename Pass::args args, int32_t entries)
{
    __shared__ tally all;
    tally total = empty_tally();

    await_previous_kernel();
#pragma unroll 1
    for (int32_t x = threadIdx.x; x < entries; x += THREADS)
        total = merge_tallies(total, Pass::at(&args, Variant, { x, 0, 0, (size_t)x }));
    post_tally(total);
    __syncthreads();
    total = posted_tally();
    if (threadIdx.x == 0)
        all = total;
    __syncthreads();
    if (threadIdx.x == THREADS - 1)
        Pass::finish(&args, all);
#pragma unroll 1
    for (int32_t x = threadIdx.x; x < entries; x += THREADS)
        Pass::entry(&args, all, x);
}

/* Moves the histogram to `cumulative` as running sums. Each thread takes a stretch of bins. */
static __device__ void cumulate(unsigned long long *histogram, unsigned long long *cumulative)
{
    constexpr int STRETCH = HISTOGRAM_BINS / THREADS;
    __shared__ unsigned long long stretches[THREADS];
    unsigned long long counts[STRETCH], sum = 0;

    for (int i = 0; i < STRETCH; i++)
        counts[i] = sum += histogram[threadIdx.x * STRETCH + i];
    stretches[threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    for (unsigned before = 0; before < threadIdx.x; before++)
        sum += stretches[before];
    for (int i = 0; i < STRETCH; i++) {
        cumulative[threadIdx.x * STRETCH + i] = sum + counts[i];
        histogram[threadIdx.x * STRETCH + i] = 0;
    }
    __syncthreads();
}

template <typename Pass, int Variant>
__global__ void __launch_bounds__(THREADS) histogram_kernel(const __grid_constant__ typename Pass::args args,
                                                            const walk path, sweep_scratch *scratch)
{
    __shared__ unsigned counts[HISTOGRAM_BINS];
    __shared__ unsigned long long cumulative[HISTOGRAM_BINS];

    for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += THREADS)
        counts[bin] = 0;
    await_previous_kernel();
    __syncthreads();
    walk_in_batches(
        path, [&](site s) { return Pass::at(&args, Variant, s); },
        [&](int32_t bin) {
            if (bin >= 0)
                atomicAdd(&counts[bin], 1u);
        });
    __syncthreads();
    for (int bin = threadIdx.x; bin < HISTOGRAM_BINS; bin += THREADS)
        add_count(&scratch->histogram[bin], counts[bin]);
    if (!arrives_last(scratch))
        return;

    cumulate(scratch->histogram, cumulative);
    if (threadIdx.x == 0)
        Pass::finish(&args, cumulative);
}

/* H100, grid at 512^3: 674 us, against 724 for as few blocks as the card holds at once. */
constexpr int MAP_SITES_PER_THREAD = 4;

template <typename Args>
static cudaError_t launch_map(void (*kernel)(Args, walk, report *), const cuda_queue *queue,
                              const sweep *sweep)
{
    size_t blocks = std::min<size_t>(divide_up(walk(sweep->extent, 0).sites, THREADS * MAP_SITES_PER_THREAD),
                                     INT32_MAX / THREADS);

    return launch(kernel, blocks, THREADS, 0, queue, *static_cast<const Args *>(sweep->args),
                  walk(sweep->extent, blocks * THREADS), sweep->report);
}

/* With no more blocks than the card holds at once: each has a result to hand in. */
template <typename Args>
static cudaError_t launch_reduction(void (*kernel)(Args, walk, sweep_scratch *), const cuda_queue *queue,
                                    const sweep *sweep)
{
    size_t blocks = divide_up(walk(sweep->extent, 0).sites, THREADS * BATCH);
    int resident = 1;

    if (blocks > (size_t)queue->multiprocessors)
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, THREADS, 0);
    blocks = std::min<size_t>({ blocks, (size_t)queue->multiprocessors * resident, MAX_TALLY_BLOCKS });
    return launch(kernel, blocks, THREADS, 0, queue, *static_cast<const Args *>(sweep->args),
                  walk(sweep->extent, blocks * THREADS), queue->scratch);
}

template <typename Args>
static cudaError_t launch_table(void (*kernel)(Args, int32_t), const cuda_queue *queue, const sweep *sweep)
{
    return launch(kernel, 1, THREADS, 0, queue, *static_cast<const Args *>(sweep->args), sweep->extent.nx);
}

#define map_LAUNCHER launch_map
#define tally_LAUNCHER launch_reduction
#define table_LAUNCHER launch_table
#define histogram_LAUNCHER launch_reduction

#define map_FINISH(name)
#define tally_FINISH(name)                                                              \
    template <typename Total> static __device__ void finish(const args *a, Total total) \
    {                                                                                   \
        name##_finish(a, total);                                                        \
    }
#define table_FINISH(name)                                                                 \
    tally_FINISH(name) static __device__ void entry(const args *a, tally total, int32_t x) \
    {                                                                                      \
        name##_entry(a, total, x);                                                         \
    }
#define histogram_FINISH tally_FINISH

#define DEFINE_PASS(kind, name, variants)                                              \
    struct name##_pass {                                                               \
        using args = name##_args;                                                      \
        static __device__ __forceinline__ auto at(const args *a, int variant, site s)  \
        {                                                                              \
            return name##_at(a, variant, s);                                           \
        }                                                                              \
        kind##_FINISH(name) template <int Variant = 0>                                 \
        static cudaError_t run(const cuda_queue *queue, const sweep *sweep)            \
        {                                                                              \
            if constexpr (Variant + 1 < (variants))                                    \
                if (sweep->variant != Variant)                                         \
                    return run<Variant + 1>(queue, sweep);                             \
            return kind##_LAUNCHER(kind##_kernel<name##_pass, Variant>, queue, sweep); \
        }                                                                              \
    };

PASSES(DEFINE_PASS)

#define PASS_RUNNER(kind, name, variants) name##_pass::run<>,

cudaError_t cuda_sweep(const cuda_queue *queue, const sweep *sweep)
{
    static constexpr decltype(&cuda_sweep) runners[] = { PASSES(PASS_RUNNER) };

    return runners[sweep->pass](queue, sweep);
}

bool cuda_kernels_await()
{
    cudaFuncAttributes code;

    return cudaFuncGetAttributes(&code, map_kernel<narrow_pass, 0>) == cudaSuccess && code.ptxVersion >= 90;
}
