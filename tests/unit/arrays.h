/* What the tests of the public interface share: a plane wave, whose Riesz transform is known. */
#pragma once

#include <stdlib.h>

#include "freqnorm.h"
#include "tests/unit/check.h"

constexpr int NX = 12;
constexpr int NY = 10;
constexpr int NZ = 7;
constexpr int VOXELS = NX * NY * NZ;

static inline double phase_at(int i)
{
    int x = i % NX, y = i / NX % NY, z = i / (NX * NY);

    return 2 * M_PI * (2.0 * x / NX + 1.0 * y / NY + 3.0 * z / NZ) + 0.3;
}

static inline void fill_with_wave(float *voxels, double amplitude)
{
    for (int i = 0; i < VOXELS; i++)
        voxels[i] = (float)(amplitude * cos(phase_at(i)));
}

static inline void fill_with_noise(float *voxels, unsigned seed)
{
    for (int i = 0; i < VOXELS; i++)
        voxels[i] = (float)(rand_r(&seed) % 1000) / 1000;
}

/* R_j cos(2 pi k.x) = k_j / |k| sin(2 pi k.x), with k in cycles per unit of length. `channel_step` counts
 * floats. */
static inline bool is_riesz_of_wave(const float *result, size_t channel_step, double amplitude, double dz)
{
    const double k[3] = { 2.0 / NX, 1.0 / NY, 3.0 / NZ / dz }, norm = hypot(hypot(k[0], k[1]), k[2]);

    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < VOXELS; i++)
            if (!(fabs(result[axis * channel_step + i] - amplitude * k[axis] / norm * sin(phase_at(i))) <=
                  1e-5 * amplitude))
                return false;
    return true;
}

static inline struct freqnorm_array dense_array(const float *voxels)
{
    return (struct freqnorm_array){
        .data = voxels, .type = FREQNORM_FLOAT32, .n = { NX, NY, NZ }, .strides = { 4, 4 * NX, 4 * NX * NY }
    };
}

/* `parameters` are names and values in turn, then nullptr. */
static inline struct freqnorm_job *job_of(const char *operation, const char *const *parameters)
{
    struct freqnorm_job *job = freqnorm_job_create(operation, nullptr);

    for (; *parameters; parameters += 2)
        CHECK(freqnorm_job_set(job, parameters[0], parameters[1], nullptr));
    return job;
}

#define JOB_OF(operation, ...) job_of(operation, (const char *const[]){ __VA_ARGS__ __VA_OPT__(, ) nullptr })

/* The periodic Riesz transform, from a new job to its end. */
static inline struct freqnorm_error riesz(struct freqnorm_context *context, struct freqnorm_array volume,
                                          struct freqnorm_result result)
{
    struct freqnorm_job *job = JOB_OF("riesz", "boundary", "periodic");
    struct freqnorm_error err = {};
    struct freqnorm_shape shape;
    bool done = freqnorm_job_prepare(job, &volume, 1, &shape, &err) &&
                freqnorm_job_compute(job, context, &result, &err);

    CHECK(done == (err.code == FREQNORM_OK));
    freqnorm_job_free(job);
    return err;
}

static inline bool refused(struct freqnorm_error err, enum freqnorm_code code, const char *words)
{
    if (err.code != (int)code || !strstr(err.detail, words))
        fprintf(stderr, "got code %d: %s\n", err.code, err.detail);
    return err.code == (int)code && strstr(err.detail, words);
}

#define HOST_RESULT(array) ((struct freqnorm_result){ .data = (array), .bytes = sizeof(array) })

/* match takes no notice of flat planes around its reference, here one that is read backwards along z. `place`
 * puts the reference where the job is to find it. */
static inline void padding_is_found_anew(struct freqnorm_context *context,
                                         const float *(*place)(const float *voxels), bool on_device)
{
    struct freqnorm_job *job = JOB_OF("match");
    float volume[VOXELS] = {}, reference[VOXELS] = {}, whole[VOXELS] = {}, padded[VOXELS] = {},
          cropped[VOXELS] = {};
    struct freqnorm_array parts[] = { dense_array(volume), dense_array(nullptr) };
    struct freqnorm_shape shape;
    double change = 0;

    fill_with_noise(volume, 1);
    fill_with_noise(reference, 2);
    parts[1].data = place(reference) + VOXELS - NX * NY;
    parts[0].n[0]--; /* of one size, neither would be taken for padded */
    parts[1].strides[2] *= -1;
    parts[1].on_device = on_device;
    CHECK(freqnorm_job_prepare(job, parts, 2, &shape, nullptr) &&
          freqnorm_job_compute(job, context, &HOST_RESULT(whole), nullptr));
    memset(reference, 0, 2 * NX * NY * sizeof *reference);
    place(reference);
    CHECK(freqnorm_job_compute(job, context, &HOST_RESULT(padded), nullptr));
    parts[1].n[2] -= 2;
    CHECK(freqnorm_job_prepare(job, parts, 2, &shape, nullptr) &&
          freqnorm_job_compute(job, context, &HOST_RESULT(cropped), nullptr));
    for (size_t i = 0; i < shape.bytes / sizeof(float); i++) {
        CHECK_NEAR(padded[i], cropped[i], 1e-5);
        change = fmax(change, fabsf(padded[i] - whole[i]));
    }
    CHECK(change > 1e-3);
    freqnorm_job_free(job);
}
