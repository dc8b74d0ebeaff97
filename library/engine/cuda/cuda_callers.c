/* The memory and the streams that the library's caller owns. */
#include "engine/cuda/cuda_state.h"

static bool pin(struct engine *engine, void *memory, size_t bytes)
{
    engine_watch(engine);

    bool pinned = cudaSetDevice(engine->number) == cudaSuccess &&
                  cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess;

    cudaGetLastError();
    engine_unwatch(engine);
    return pinned;
}

static void unpin(const struct engine *engine, void *memory)
{
    cudaSetDevice(engine->number);
    cudaHostUnregister(memory);
    cudaGetLastError();
}

static int locate(const struct engine *engine, const void *address, bool *managed)
{
    struct cudaPointerAttributes attributes = {};

    if (cudaSetDevice(engine->number) != cudaSuccess ||
        cudaPointerGetAttributes(&attributes, address) != cudaSuccess)
        cudaGetLastError();
    *managed = attributes.type == cudaMemoryTypeManaged;
    return *managed || attributes.type == cudaMemoryTypeDevice ? attributes.device : -1;
}

[[nodiscard]] static bool check_stream(int device, void *stream, struct error *err)
{
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    int streams_device = device;
    cudaError_t status = cudaSetDevice(device);

    if (status == cudaSuccess)
        status = cudaStreamIsCapturing(stream, &capture);
    if (status == cudaSuccess && capture == cudaStreamCaptureStatusNone)
        cudaStreamGetDevice(stream, &streams_device); /* drivers before 570 cannot tell */
    cudaGetLastError();
    if (status != cudaSuccess)
        return fail(err, ERR_BAD_REQUEST, "the stream cannot be used: %s", cudaGetErrorString(status));
    if (capture != cudaStreamCaptureStatusNone)
        return fail(err, ERR_BAD_REQUEST,
                    "the stream is capturing a graph, and a job has to wait for its work");
    return streams_device == device ||
           fail(err, ERR_BAD_REQUEST, "the stream is of GPU %d, and the arrays are on GPU %d", streams_device,
                device);
}

[[nodiscard]] static bool fetch(struct engine *engine, void *stream, void *to, const void *from, size_t bytes,
                                struct error *err)
{
    cudaError_t status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);

    return cuda_explain(engine, status == cudaSuccess ? cudaStreamSynchronize(stream) : status, err);
}

/* A job waits for its work before it leaves the lane, so the lane's scratch is never on two streams. */
static void use_stream(struct lane *lane, void *stream)
{
    stream_of(lane)->queue.stream = stream ? stream : stream_of(lane)->own;
}

const struct gpu_calls cuda_gpu_calls = {
    .pin = pin,
    .unpin = unpin,
    .plans_slowly = cuda_plans_with_cufft,
    .locate = locate,
    .check_stream = check_stream,
    .fetch = fetch,
    .use_stream = use_stream,
};
