/* Shell sums on the GPU: one kernel makes partial sums, and another adds them up. */
#include "kernels/cuda/warp_shells.cuh"

constexpr int MAX_WARPS = 4, RESIDENT_BLOCKS = 6;
constexpr size_t MAX_PARTIAL_BYTES = 64 << 20;

struct shells_layout {
    int fields, warps;
    size_t entries, shared_bytes;

    /* Sums too large for shared memory are kept in the partials themselves, by blocks of one warp. */
    explicit shells_layout(const shells_args *args)
        : fields(shell_fields(args)), entries((size_t)args->shells * fields)
    {
        int fitting = std::min<size_t>(DEFAULT_SHARED_BYTES / (entries * sizeof(double)), MAX_WARPS);

        warps = std::max(fitting, 1);
        shared_bytes = fitting * entries * sizeof(double);
    }
};

static extent spans_of(extent sites)
{
    return { (sites.nx + SPAN - 1) / SPAN, sites.ny, sites.nz };
}

/* Those of a span, whose first x is past the row's end if there is no such span. */
template <int Fields>
static __device__ __forceinline__ void load_products(const shells_args &args, site span,
                                                     shell_products (&products)[SPAN])
{
    const lattice &lattice = args.lattice;

    if (args.source == SHELLS_OF_BINS) {
        UNROLL
        for (int i = 0; i < SPAN; i++)
            products[i] =
                shell_products_at(&args, Fields == SHELL_FIELDS_PAIR, { span.x + i, span.y, span.z, 0 });
        return;
    }
    UNROLL
    for (int product = 0; product < Fields - SHELL_POWER; product++) {
        const float *plane = args.folded + product * folded_product_size(&lattice);
        auto row = [&](int y, bool counts) {
            return counts && span.x < lattice.half
                       ? *reinterpret_cast<const float4 *>(plane + bin_index(&lattice, span.x, y, span.z))
                       : float4{};
        };
        const float4 up = row(span.y, true),
                     down = row(lattice.n[1] - span.y, stands_for_opposite(&lattice, 1, span.y));

        products[0].of[product] = up.x + down.x;
        products[1].of[product] = up.y + down.y;
        products[2].of[product] = up.z + down.z;
        products[3].of[product] = up.w + down.w;
    }
}

template <int Fields, bool InShared>
__global__ void __launch_bounds__(MAX_WARPS *WARP, RESIDENT_BLOCKS)
    shells_kernel(const __grid_constant__ shells_args args, const walk path)
{
    double *of_block = InShared ? reinterpret_cast<double *>(dynamic_shared)
                                : args.partials + (size_t)blockIdx.x * args.shells * Fields;
    const warp_shells<Fields> sums(args, of_block);
    site span = path.first();

    if constexpr (InShared)
        sums.clear();
    await_previous_kernel();
    if constexpr (!InShared)
        sums.clear();
    for (; span.i - threadIdx.x % WARP < path.sites; span = path.after(span)) {
        const int32_t first = span.i < path.sites ? SPAN * span.x : args.lattice.half;
        shell_products products[SPAN] = {};

        load_products<Fields>(args, { first, span.y, span.z, 0 }, products);
        sums.add_span(shell_row_at(&args, span.y, span.z), first, products);
    }
    if constexpr (InShared)
        sums.template write_partial<MAX_WARPS>(of_block);
}

constexpr int MERGE_ENTRIES = 8, MERGE_STRANDS = 64, MERGE_BATCH = 16;

__global__ void __launch_bounds__(MERGE_ENTRIES *MERGE_STRANDS)
    merge_shells_kernel(const double *partials, int32_t groups, size_t entries, double *sums)
{
    constexpr int WARPS = MERGE_ENTRIES * MERGE_STRANDS / WARP;
    __shared__ double strands[WARPS][MERGE_ENTRIES];
    int column = threadIdx.x % MERGE_ENTRIES, strand = threadIdx.x / MERGE_ENTRIES;
    size_t entry = (size_t)blockIdx.x * MERGE_ENTRIES + column;
    double sum = 0;

    await_previous_kernel();
    for (int32_t first = strand; entry < entries && first < groups; first += MERGE_BATCH * MERGE_STRANDS) {
        double terms[MERGE_BATCH];

        UNROLL
        for (int i = 0, group = first; i < MERGE_BATCH; i++, group += MERGE_STRANDS)
            terms[i] = group < groups ? partials[group * entries + entry] : 0;
        UNROLL
        for (int i = 0; i < MERGE_BATCH; i++)
            sum += terms[i];
    }
    for (int distance = WARP / 2; distance >= MERGE_ENTRIES; distance /= 2)
        sum += __shfl_down_sync(WHOLE_WARP, sum, distance);
    if (threadIdx.x % WARP < MERGE_ENTRIES)
        strands[threadIdx.x / WARP][column] = sum;
    __syncthreads();
    if (strand == 0 && entry < entries) {
        for (int other = 1; other < WARPS; other++)
            sum += strands[other][column];
        sums[entry] = sum;
    }
}

int32_t cuda_shell_groups(const shells_args *args, int multiprocessors)
{
    constexpr size_t MULTIPROCESSOR_SHARED_BYTES = 220 << 10, RESIDENT_WARPS = RESIDENT_BLOCKS * MAX_WARPS;
    shells_layout layout(args);
    size_t resident =
        std::min(MULTIPROCESSOR_SHARED_BYTES / (layout.shared_bytes + 1024), RESIDENT_WARPS / layout.warps);

    return std::min({ multiprocessors * resident,
                      divide_up(walk(spans_of(args->extent), 0).sites, layout.warps * WARP),
                      divide_up(MAX_PARTIAL_BYTES, layout.entries * sizeof(double)) });
}

cudaError_t cuda_shells(const cuda_queue *queue, const shells_args *args)
{
    shells_layout layout(args);
    int threads = layout.warps * WARP;
    auto for_pair = layout.shared_bytes ? shells_kernel<SHELL_FIELDS_PAIR, true>
                                        : shells_kernel<SHELL_FIELDS_PAIR, false>;
    auto for_one = layout.shared_bytes ? shells_kernel<SHELL_FIELDS_SINGLE, true>
                                       : shells_kernel<SHELL_FIELDS_SINGLE, false>;
    cudaError_t status = cudaSuccess;

    if (args->source != SHELLS_OF_PARTIALS)
        status = launch(args->other ? for_pair : for_one, args->groups, threads, layout.shared_bytes, queue,
                        *args, walk(spans_of(args->extent), (size_t)args->groups * threads));

    if (status != cudaSuccess)
        return status;
    return launch(merge_shells_kernel, divide_up(layout.entries, MERGE_ENTRIES),
                  MERGE_ENTRIES * MERGE_STRANDS, 0, queue, (const double *)args->partials, args->groups,
                  layout.entries, args->sums);
}
