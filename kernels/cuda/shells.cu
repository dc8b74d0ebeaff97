/* Shell sums on the GPU. Floating-point atomics would add in an order that changes from run to run, so each
 * warp keeps sums of its own, and these are then added in a fixed order. */
#include "kernels/cuda/launch.cuh"

constexpr int MAX_WARPS = 4;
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

/* Neighbours along x often share a shell. Each such run is summed into its first lane, which adds it. */
template <int Fields> static __device__ __forceinline__ void add_shares(double *sums, shell_share share)
{
    int lane = threadIdx.x % WARP;
    bool leads = __shfl_up_sync(WHOLE_WARP, share.shell, 1) != share.shell || lane == 0;
    unsigned leaders = __ballot_sync(WHOLE_WARP, leads), later_leaders = leaders >> 1 >> lane;
    int run_left = later_leaders ? __ffs(later_leaders) : WARP - lane;

    for (int distance = 1; __any_sync(WHOLE_WARP, distance < run_left); distance *= 2) {
        UNROLL
        for (int field = 0; field < Fields; field++) {
            double above = __shfl_down_sync(WHOLE_WARP, share.sum[field], distance);

            share.sum[field] += distance < run_left ? above : 0;
        }
    }

    /* Where a warp spans rows, two runs may be of one shell. They take turns. */
    int turn = __popc(__match_any_sync(WHOLE_WARP, share.shell) & leaders & ((1u << lane) - 1));

    for (leads &= share.shell >= 0; __any_sync(WHOLE_WARP, leads); leads &= turn-- > 0) {
        if (leads && turn == 0) {
            UNROLL
            for (int field = 0; field < Fields; field++)
                sums[(size_t)share.shell * Fields + field] += share.sum[field];
        }
        __syncwarp();
    }
}

template <int Fields>
__global__ void __launch_bounds__(MAX_WARPS *WARP)
    shells_kernel(const __grid_constant__ shells_args args, const walk path, bool in_shared)
{
    constexpr int BATCH = Fields == SHELL_FIELDS_PAIR ? 2 : 3; /* sites whose loads are in flight together */
    const size_t entries = (size_t)args.shells * Fields;
    double *partial = args.partials + blockIdx.x * entries,
           *shared = reinterpret_cast<double *>(dynamic_shared);
    double *sums = in_shared ? shared + threadIdx.x / WARP * entries : partial;

    await_previous_kernel();
    for (size_t entry = threadIdx.x % WARP; entry < entries; entry += WARP)
        sums[entry] = 0;
    __syncwarp();
    for (site s = path.first(); s.i - threadIdx.x % WARP < path.sites;) {
        shell_bins bins[BATCH];
        site sites[BATCH];

        UNROLL
        for (int i = 0; i < BATCH; i++, s = path.after(s)) {
            sites[i] = s.i < path.sites ? s : site{ 0, 0, 0, s.i };
            bins[i] = shell_bins_at(&args, Fields == SHELL_FIELDS_PAIR, sites[i]);
        }
        UNROLL
        for (int i = 0; i < BATCH; i++) {
            shell_share share = shell_share_of(&args, &bins[i], sites[i]);

            share.shell = sites[i].i < path.sites ? share.shell : -1;
            add_shares<Fields>(sums, share);
        }
    }
    __syncthreads();
    for (size_t entry = threadIdx.x; in_shared && entry < entries; entry += blockDim.x) {
        double sum = 0;

        for (unsigned warp = 0; warp < blockDim.x / WARP; warp++)
            sum += shared[warp * entries + entry];
        partial[entry] = sum;
    }
}

constexpr int MERGE_ENTRIES = 8, MERGE_STRANDS = 64;

__global__ void __launch_bounds__(MERGE_ENTRIES *MERGE_STRANDS)
    merge_shells_kernel(const double *partials, int32_t groups, size_t entries, double *sums)
{
    __shared__ double strands[MERGE_STRANDS][MERGE_ENTRIES];
    int column = threadIdx.x % MERGE_ENTRIES, strand = threadIdx.x / MERGE_ENTRIES;
    size_t entry = (size_t)blockIdx.x * MERGE_ENTRIES + column;
    double sum = 0;

    await_previous_kernel();
    for (int32_t group = strand; entry < entries && group < groups; group += MERGE_STRANDS)
        sum += partials[group * entries + entry];
    strands[strand][column] = sum;
    __syncthreads();
    if (strand == 0 && entry < entries) {
        for (int other = 1; other < MERGE_STRANDS; other++)
            sum += strands[other][column];
        sums[entry] = sum;
    }
}

int32_t cuda_shell_groups(const shells_args *args, int multiprocessors)
{
    constexpr size_t MULTIPROCESSOR_SHARED_BYTES = 220 << 10, RESIDENT_WARPS = 20;
    shells_layout layout(args);
    size_t resident =
        std::min(MULTIPROCESSOR_SHARED_BYTES / (layout.shared_bytes + 1024), RESIDENT_WARPS / layout.warps);

    return std::min({ multiprocessors * resident,
                      divide_up(walk(args->extent, 0).sites, 2 * layout.warps * WARP),
                      divide_up(MAX_PARTIAL_BYTES, layout.entries * sizeof(double)) });
}

cudaError_t cuda_shells(const cuda_queue *queue, const shells_args *args)
{
    shells_layout layout(args);
    int threads = layout.warps * WARP;
    cudaError_t status =
        launch(args->other ? shells_kernel<SHELL_FIELDS_PAIR> : shells_kernel<SHELL_FIELDS_SINGLE>,
               args->groups, threads, layout.shared_bytes, queue, *args,
               walk(args->extent, (size_t)args->groups * threads), layout.shared_bytes > 0);

    if (status != cudaSuccess)
        return status;
    return launch(merge_shells_kernel, divide_up(layout.entries, MERGE_ENTRIES),
                  MERGE_ENTRIES * MERGE_STRANDS, 0, queue, (const double *)args->partials, args->groups,
                  layout.entries, args->sums);
}
