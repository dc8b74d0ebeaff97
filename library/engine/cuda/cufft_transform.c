/* cuFFT through dlopen, with 64-bit sizes and with work areas from the job's own memory. */
#include "engine/cuda/cufft_transform.h"

#include <cufft.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "common/size.h"

#define TEXT_OF(token) #token
#define LIBRARY_FILE(major) "libcufft.so." TEXT_OF(major)

#define CUFFT_CALLS(X) \
    X(Create)          \
    X(Destroy) X(SetAutoAllocation) X(MakePlanMany64) X(SetStream) X(SetWorkArea) X(ExecR2C) X(ExecC2R)
#define DECLARE_CALL(name) typeof(cufft##name) *(name);
#define FIND_CALL(name) &&(cufft->name = dlsym(library, "cufft" #name))

struct cufft {
    pthread_mutex_t lock;
    bool sought, found;
    CUFFT_CALLS(DECLARE_CALL)
};

struct handles {
    const struct cufft *cufft;
    cufftHandle of[2]; /* forward, inverse */
    int count;
};

struct cufft *cufft_create()
{
    struct cufft *cufft = calloc(1, sizeof *cufft);

    if (cufft)
        pthread_mutex_init(&cufft->lock, nullptr);
    return cufft;
}

/* The library stays loaded: its own CUDA runtime has registered to be called at exit. */
void cufft_free(struct cufft *cufft)
{
    free(cufft);
}

static bool open_library(struct cufft *cufft)
{
    pthread_mutex_lock(&cufft->lock);
    if (!cufft->sought) {
        void *library = dlopen(LIBRARY_FILE(CUFFT_VER_MAJOR), RTLD_NOW);

        cufft->found = library CUFFT_CALLS(FIND_CALL);
        cufft->sought = true;
    }
    pthread_mutex_unlock(&cufft->lock);
    return cufft->found;
}

static cufftResult add_handle(struct plan *plan, cufftType type)
{
    struct handles *handles = plan->state;
    long long sizes[3];
    size_t work_bytes = 0;
    int rank = 0;

    for (int axis = 2; axis >= 0; axis--)
        if (plan->n[axis] > 1 || axis == 0)
            sizes[rank++] = plan->n[axis];

    cufftResult status = handles->cufft->Create(&handles->of[handles->count]);

    if (status != CUFFT_SUCCESS)
        return status;

    cufftHandle handle = handles->of[handles->count++];

    status = handles->cufft->SetAutoAllocation(handle, 0);
    if (status == CUFFT_SUCCESS)
        status = handles->cufft->MakePlanMany64(handle, rank, sizes, nullptr, 1, 0, nullptr, 1, 0, type, 1,
                                                &work_bytes);
    plan->work_bytes = size_max(plan->work_bytes, work_bytes);
    return status;
}

bool cufft_transform_plan(struct cufft *cufft, struct plan *plan, struct error *err)
{
    if (!open_library(cufft))
        return fail(
            err, ERR_DEVICE_FULL,
            "this size needs cuFFT on the GPU, and this machine has no " LIBRARY_FILE(CUFFT_VER_MAJOR));
    plan->pitch = plan->n[0] / 2 + 1;

    struct handles *handles = plan->state = calloc(1, sizeof *handles);

    if (handles)
        handles->cufft = cufft;

    cufftResult status = handles ? add_handle(plan, CUFFT_R2C) : CUFFT_ALLOC_FAILED;

    if (status == CUFFT_SUCCESS)
        status = add_handle(plan, CUFFT_C2R);
    if (status == CUFFT_SUCCESS)
        return true;
    cufft_transform_free(plan);
    return fail(err, ERR_DEVICE_FULL, "cuFFT cannot plan %dx%dx%d now (its error %d); try again later",
                plan->n[0], plan->n[1], plan->n[2], (int)status);
}

void cufft_transform_free(struct plan *plan)
{
    struct handles *handles = plan->state;

    while (handles && handles->count > 0)
        handles->cufft->Destroy(handles->of[--handles->count]);
    free(handles);
}

static cudaError_t as_cuda_error(cufftResult result)
{
    return result == CUFFT_SUCCESS        ? cudaSuccess
           : result == CUFFT_ALLOC_FAILED ? cudaErrorMemoryAllocation
                                          : cudaErrorLaunchFailure;
}

static bool aim(const struct handles *handles, int which, cudaStream_t stream, void *work)
{
    return handles->cufft->SetStream(handles->of[which], stream) == CUFFT_SUCCESS &&
           handles->cufft->SetWorkArea(handles->of[which], work) == CUFFT_SUCCESS;
}

cudaError_t cufft_transform_forward(const struct plan *plan, cudaStream_t stream, const float *volume,
                                    cfloat *spectrum, void *work)
{
    const struct handles *handles = plan->state;

    return as_cuda_error(
        aim(handles, 0, stream, work)
            ? handles->cufft->ExecR2C(handles->of[0], (float *)volume, (cufftComplex *)spectrum)
            : CUFFT_INVALID_PLAN);
}

cudaError_t cufft_transform_inverse(const struct plan *plan, cudaStream_t stream, cfloat *spectrum,
                                    float *volume, void *work)
{
    const struct handles *handles = plan->state;

    return as_cuda_error(aim(handles, 1, stream, work)
                             ? handles->cufft->ExecC2R(handles->of[1], (cufftComplex *)spectrum, volume)
                             : CUFFT_INVALID_PLAN);
}
