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

/* A thread takes this many neighbours along x, one sector of memory. Those of one shell are added in
 * registers. */
constexpr int RUN = 4;

static extent runs_of(extent sites)
{
    return { (sites.nx + RUN - 1) / RUN, sites.ny, sites.nz };
}

/* By the whole warp, for the lanes that are `ready`. Those with the same shell take turns. */
template <int Fields>
static __device__ __forceinline__ void add_shares(double *sums, const shell_share &share, bool ready)
{
    unsigned rivals = __match_any_sync(WHOLE_WARP, ready ? share.shell : -1);
    int turn = ready ? __popc(rivals & ((1u << threadIdx.x % WARP) - 1)) : -1;
    double *mine = sums + (size_t)share.shell * Fields;

    for (; __any_sync(WHOLE_WARP, turn >= 0); turn--) {
        if (turn == 0) {
            UNROLL
            for (int field = 0; field < Fields; field++)
                mine[field] += share.sum[field];
        }
        __syncwarp();
    }
}

template <int Fields, bool InShared>
__global__ void __launch_bounds__(MAX_WARPS *WARP, 4)
    shells_kernel(const __grid_constant__ shells_args args, const walk path)
{
    const size_t entries = (size_t)args.shells * Fields;
    double *partial = args.partials + blockIdx.x * entries,
           *shared = reinterpret_cast<double *>(dynamic_shared);
    double *sums = InShared ? shared + threadIdx.x / WARP * entries : partial;

    await_previous_kernel();
    for (size_t entry = threadIdx.x % WARP; entry < entries; entry += WARP)
        sums[entry] = 0;
    __syncwarp();
    for (site run = path.first(); run.i - threadIdx.x % WARP < path.sites; run = path.after(run)) {
        const int32_t first = run.i < path.sites ? RUN * run.x : args.lattice.half;
        shell_bins bins[RUN];

        UNROLL
        for (int i = 0; i < RUN; i++)
            bins[i] = shell_bins_at(&args, Fields == SHELL_FIELDS_PAIR, { first + i, run.y, run.z, 0 });

        shell_share held = shell_share_of(&args, &bins[0], { first, run.y, run.z, 0 });

        UNROLL
        for (int i = 1; i < RUN; i++) {
            shell_share next = shell_share_of(&args, &bins[i], { first + i, run.y, run.z, 0 });
            bool goes_on = next.shell == held.shell && first + i < args.lattice.half;

            add_shares<Fields>(sums, held, !goes_on && first + i - 1 < args.lattice.half);
            UNROLL
            for (int field = 0; field < Fields; field++)
                next.sum[field] += goes_on ? held.sum[field] : 0;
            held = next;
        }
        add_shares<Fields>(sums, held, first + RUN - 1 < args.lattice.half);
    }
    __syncthreads();
    for (size_t entry = threadIdx.x; InShared && entry < entries; entry += blockDim.x) {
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
    constexpr size_t MULTIPROCESSOR_SHARED_BYTES = 220 << 10, RESIDENT_WARPS = 4 * MAX_WARPS;
    shells_layout layout(args);
    size_t resident =
        std::min(MULTIPROCESSOR_SHARED_BYTES / (layout.shared_bytes + 1024), RESIDENT_WARPS / layout.warps);

    return std::min({ multiprocessors * resident,
                      divide_up(walk(runs_of(args->extent), 0).sites, layout.warps * WARP),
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
    cudaError_t status = launch(args->other ? for_pair : for_one, args->groups, threads, layout.shared_bytes,
                                queue, *args, walk(runs_of(args->extent), (size_t)args->groups * threads));

    if (status != cudaSuccess)
        return status;
    return launch(merge_shells_kernel, divide_up(layout.entries, MERGE_ENTRIES),
                  MERGE_ENTRIES * MERGE_STRANDS, 0, queue, (const double *)args->partials, args->groups,
                  layout.entries, args->sums);
}
