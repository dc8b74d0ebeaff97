/* Jobs on arrays in a GPU's memory, on the caller's stream. Without a GPU it says that it skipped. */
#include "tests/unit/arrays.h"

#if FREQNORM_CUDA
#include <cuda_runtime_api.h>
#include <unistd.h>

#define CUDA(call) CHECK((call) == cudaSuccess)

static struct freqnorm_context *context;
static float wave[VOXELS], result[3 * VOXELS];
static float *pinned, *input, *output; /* each with room for four volumes */
static cudaStream_t stream;

static struct freqnorm_array device_array(const float *voxels)
{
    struct freqnorm_array array = dense_array(voxels);

    array.on_device = true;
    return array;
}

static struct freqnorm_result device_result(float *memory, cudaStream_t on)
{
    return (struct freqnorm_result){ memory, sizeof result, true, on, nullptr };
}

/* It also wipes the memory, for the next test. */
static bool holds_riesz(float *memory, double amplitude)
{
    CUDA(cudaMemcpy(result, memory, sizeof result, cudaMemcpyDefault));
    CUDA(cudaMemset(memory, 0, sizeof result));
    CUDA(cudaDeviceSynchronize());
    return is_riesz_of_wave(result, VOXELS, amplitude, 1);
}

static void upload(float *to, const float *from, size_t count)
{
    CUDA(cudaMemcpy(to, from, count * sizeof *from, cudaMemcpyDefault));
    CUDA(cudaDeviceSynchronize());
}

/* At addresses that are aligned to a sample and to no more. */
static void either_side_may_be_on_the_device()
{
    upload(input + 1, wave, VOXELS);
    CHECK(!riesz(context, device_array(input + 1), device_result(output + 1, stream)).code &&
          holds_riesz(output + 1, 1));
    CHECK(!riesz(context, dense_array(wave), device_result(output, stream)).code && holds_riesz(output, 1));
    memset(result, 0, sizeof result);
    CHECK(!riesz(context, device_array(input + 1), HOST_RESULT(result)).code &&
          is_riesz_of_wave(result, VOXELS, 1, 1));
}

/* Backwards along every axis, packed and then at every other sample. */
static void strides_are_followed()
{
    for (int step = 1; step <= 2; step++) {
        struct freqnorm_array view = device_array(input + step * (VOXELS - 1));

        for (int i = 0; i < VOXELS; i++)
            pinned[step * (VOXELS - 1 - i)] = wave[i];
        for (int axis = 0; axis < 3; axis++)
            view.strides[axis] *= -step;
        upload(input, pinned, 2 * VOXELS);
        CHECK(!riesz(context, view, device_result(output, stream)).code && holds_riesz(output, 1));
    }
}

static void dawdle(void *unused)
{
    usleep(100000);
}

/* The input is still on its way when the job is called. On any other stream the job would read the old one.
 */
static void the_job_queues_behind_the_callers_work()
{
    const cudaStream_t streams[] = { stream, nullptr, cudaStreamPerThread };

    for (int i = 0; i < 3; i++) {
        fill_with_wave(pinned, 2 + i);
        CUDA(cudaLaunchHostFunc(streams[i], dawdle, nullptr));
        CUDA(cudaMemcpyAsync(input, pinned, sizeof wave, cudaMemcpyDefault, streams[i]));
        CHECK(!riesz(context, device_array(input), device_result(output, streams[i])).code &&
              holds_riesz(output, 2 + i));
    }
}

static void gaps_and_tables_work_there()
{
    struct freqnorm_job *job = JOB_OF("spectrum");
    struct freqnorm_array view = device_array(input);
    struct freqnorm_shape shape;

    fill_with_wave(pinned, 1);
    pinned[100] = NAN;
    upload(input, pinned, VOXELS);
    CHECK(!riesz(context, view, device_result(output, stream)).code);
    CUDA(cudaMemcpy(result, output, sizeof result, cudaMemcpyDefault));
    CHECK(isnan(result[100]) && isfinite(result[101]));
    CUDA(cudaMemcpy(result, input, sizeof wave, cudaMemcpyDefault));
    CHECK(isnan(result[100]) && result[101] == wave[101]); /* the input is only read */

    CHECK(freqnorm_job_prepare(job, &view, 1, &shape, nullptr) &&
          freqnorm_job_compute(job, context, &(struct freqnorm_result){ .stream = stream }, nullptr) &&
          strstr(freqnorm_job_table(job), "\"power\""));
    freqnorm_job_free(job);
}

static const float *uploaded(const float *voxels)
{
    upload(input, voxels, VOXELS);
    return input;
}

static void wrong_places_are_refused()
{
    struct freqnorm_context *cpu =
        freqnorm_open(&(struct freqnorm_settings){ .engine = FREQNORM_ENGINE_CPU }, nullptr);
    struct freqnorm_array far = device_array(input), odd = device_array(input);
    struct freqnorm_result out = device_result(output, stream);
    cudaGraph_t graph;

    far.strides[2] = -((ptrdiff_t)1 << 41);
    far.n[2] = 2;
    odd.data = (char *)input + 2;
    CHECK(refused(riesz(context, far, HOST_RESULT(result)), FREQNORM_BAD_REQUEST, "the volume"));
    CHECK(refused(riesz(context, odd, out), FREQNORM_BAD_REQUEST, "multiples of 4"));
    CHECK(refused(riesz(context, dense_array(input), out), FREQNORM_BAD_REQUEST, "set `on_device`"));
    CHECK(refused(riesz(context, device_array(pinned), out), FREQNORM_BAD_REQUEST, "not all in a GPU"));
    CHECK(!cpu || refused(riesz(cpu, device_array(input), out), FREQNORM_BAD_REQUEST, "has none"));
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(refused(riesz(context, device_array(input), out), FREQNORM_BAD_REQUEST, "capturing"));
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphDestroy(graph));
    freqnorm_close(cpu);
}

/* GPU 1 is current throughout, and the arrays are on GPU 0. */
static void other_gpus_are_told_apart()
{
    struct freqnorm_context *both = freqnorm_open(&(struct freqnorm_settings){ .devices = "1,0" }, nullptr);
    cudaStream_t elsewhere;
    float *far;
    int current;

    upload(input, wave, VOXELS);
    CUDA(cudaSetDevice(1));
    CUDA(cudaMalloc((void **)&far, sizeof result));
    CUDA(cudaStreamCreate(&elsewhere));
    CHECK(!riesz(both, device_array(input), device_result(output, stream)).code);
    CHECK(refused(riesz(both, device_array(input), device_result(far, stream)), FREQNORM_BAD_REQUEST,
                  "another array"));
    CHECK(refused(riesz(both, device_array(input), device_result(output, elsewhere)), FREQNORM_BAD_REQUEST,
                  "stream"));
    CHECK(refused(riesz(context, device_array(far), HOST_RESULT(result)), FREQNORM_BAD_REQUEST, "not among"));
    freqnorm_trim(context);
    freqnorm_close(both);
    CHECK(cudaGetDevice(&current) == cudaSuccess && current == 1);
    CUDA(cudaSetDevice(0));
    CHECK(holds_riesz(output, 1));
}

static void test_on(int gpus)
{
    CUDA(cudaMallocHost((void **)&pinned, 4 * sizeof wave));
    CUDA(cudaMalloc((void **)&input, 4 * sizeof wave));
    CUDA(cudaMalloc((void **)&output, 4 * sizeof wave));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    fill_with_wave(wave, 1);
    for (enum freqnorm_fft fft = FREQNORM_FFT_AUTO; fft <= FREQNORM_FFT_CUFFT; fft++) {
        context = freqnorm_open(&(struct freqnorm_settings){ .devices = "0", .fft = fft }, nullptr);
        wrong_places_are_refused();
        either_side_may_be_on_the_device();
        strides_are_followed();
        the_job_queues_behind_the_callers_work();
        gaps_and_tables_work_there();
        padding_is_found_anew(context, uploaded, true);
        if (gpus > 1)
            other_gpus_are_told_apart();
        freqnorm_close(context);
    }
    if (gpus == 1)
        puts("skipped the checks that need two GPUs");
}
#endif

int main()
{
#if FREQNORM_CUDA
    int gpus;

    if (cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0) {
        test_on(gpus);
        return check_status();
    }
#endif
    puts("skipped: needs a GPU");
    return 0;
}
