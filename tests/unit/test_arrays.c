/* Jobs on arrays in host memory, through the public header alone: on the GPU if there is one. */
#include <jansson.h>
#include <sys/mman.h>

#include "tests/unit/arrays.h"

static struct freqnorm_context *context;
static float wave[VOXELS], result[2 * 3 * VOXELS];

/* Every order and direction of the axes, packed and with room between the samples, at an odd address. */
static void any_strides_give_the_same()
{
    static const int orders[6][3] = { { 0, 1, 2 }, { 0, 2, 1 }, { 1, 0, 2 },
                                      { 1, 2, 0 }, { 2, 0, 1 }, { 2, 1, 0 } };
    static unsigned char store[1 + 7 * VOXELS];

    for (int layout = 0; layout < 6 * 8 * 2; layout++) {
        struct freqnorm_array view = dense_array(nullptr);
        ptrdiff_t step = layout / 48 ? 7 : 4;
        unsigned char *origin = store + 1;

        for (int i = 0; i < 3; i++) {
            int axis = orders[layout % 6][i];
            bool flipped = (layout / 6) >> axis & 1;

            view.strides[axis] = flipped ? -step : step;
            origin += flipped ? step * (view.n[axis] - 1) : 0;
            step *= (ptrdiff_t)view.n[axis];
        }
        for (int i = 0; i < VOXELS; i++)
            memcpy(origin + (i % NX * view.strides[0] + i / NX % NY * view.strides[1] +
                             i / (NX * NY) * view.strides[2]),
                   &wave[i], sizeof *wave);
        view.data = origin;
        memset(result, 0, sizeof result);
        CHECK(riesz(context, view, HOST_RESULT(result)).code == FREQNORM_OK &&
              is_riesz_of_wave(result, VOXELS, 1, 1));
    }
}

/* One row, repeated by strides of 0, of a wave of four voxels about 3: its transform is 2 sin(pi x / 2). */
static void every_type_is_read()
{
#define ROW(type) (const type[]){ 5, 3, 1, 3 }
    const void *rows[] = { ROW(uint8_t),  ROW(int8_t),   ROW(uint16_t),
                           ROW(int16_t),  ROW(uint32_t), ROW(int32_t),
                           ROW(uint64_t), ROW(int64_t),  (const uint16_t[]){ 0x4500, 0x4200, 0x3c00, 0x4200 },
                           ROW(float),    ROW(double) };
    static const ptrdiff_t bytes[] = { 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8 };

    for (enum freqnorm_type type = 0; type < FREQNORM_COMPLEX64; type++) {
        struct freqnorm_array view = {
            .data = rows[type], .type = type, .n = { 4, 3, 2 }, .strides = { bytes[type] }
        };

        memset(result, 0, sizeof result);
        CHECK(riesz(context, view, HOST_RESULT(result)).code == FREQNORM_OK);
        for (int i = 0; i < 3 * 24; i++)
            CHECK_NEAR(result[i], i < 24 ? 2 * sin(M_PI / 2 * i) : 0, 1e-5);
    }
}

static void frames_and_spacing_count()
{
    static float frames[2][VOXELS];
    struct freqnorm_array view = dense_array(frames[1]);

    fill_with_wave(frames[0], 5);
    fill_with_wave(frames[1], 2);
    view.frames = 2;
    view.frame_stride = -(ptrdiff_t)sizeof frames[0];
    memcpy(view.spacing, (double[]){ 1, 1, 2.5 }, sizeof view.spacing);
    CHECK(riesz(context, view, HOST_RESULT(result)).code == FREQNORM_OK);
    CHECK(is_riesz_of_wave(result, 2 * VOXELS, 2, 2.5) &&
          is_riesz_of_wave(result + VOXELS, 2 * VOXELS, 5, 2.5));
}

static void the_shape_is_told_first()
{
    struct freqnorm_job *job = JOB_OF("riesz", "outputs", "z,x", "dtype", "float16");
    struct freqnorm_array view = dense_array(wave);
    struct freqnorm_shape shape;

    CHECK(freqnorm_job_prepare(job, &view, 1, &shape, nullptr));
    CHECK(shape.type == FREQNORM_FLOAT16 && shape.n[0] == NX && shape.n[2] == NZ && shape.frames == 1);
    CHECK(shape.channels == 2 && shape.bytes == 2 * 2 * VOXELS);
    CHECK_TEXT(shape.channel_names[0], "z");
    CHECK(!freqnorm_job_table(job));
    freqnorm_job_free(job);

    job = JOB_OF("grid", "nx", "4", "ny", "3", "nz", "2");
    CHECK(freqnorm_job_prepare(job, nullptr, 0, &shape, nullptr) && shape.n[1] == 3);
    CHECK(freqnorm_job_compute(job, context, &HOST_RESULT(result), nullptr));
    freqnorm_job_free(job);
}

/* Also after a gap, for which it starts over, and after a parameter that was refused, whose error stays. */
static void a_job_serves_again()
{
    struct freqnorm_job *job = JOB_OF("riesz", "boundary", "periodic");
    float voxels[VOXELS];
    struct freqnorm_array view = dense_array(voxels);
    struct freqnorm_shape shape;
    struct freqnorm_error err;

    CHECK(!freqnorm_job_set(job, "outputs", "y,nothing", &err) && err.code == FREQNORM_BAD_PARAMETER);
    CHECK(freqnorm_job_prepare(job, &view, 1, &shape, nullptr) && shape.channels == 3);
    for (int amplitude = 1; amplitude <= 3; amplitude++) {
        fill_with_wave(voxels, amplitude);
        voxels[100] = amplitude == 2 ? NAN : voxels[100];
        CHECK(freqnorm_job_compute(job, context, &HOST_RESULT(result), &err) &&
              err.code == FREQNORM_BAD_PARAMETER);
        CHECK(amplitude == 2 ? isnan(result[100]) && isfinite(result[101])
                             : is_riesz_of_wave(result, VOXELS, amplitude, 1));
        CHECK(strstr(freqnorm_job_info(job), amplitude == 2 ? "\"nonfinite\":1," : "\"nonfinite\":0,"));
    }
    CHECK(freqnorm_job_set(job, "outputs", "x", nullptr));
    CHECK(!freqnorm_job_compute(job, context, &HOST_RESULT(result), &err) &&
          refused(err, FREQNORM_BAD_REQUEST, "prepare"));
    freqnorm_job_free(job);
}

/* A volume agrees with itself in every shell. */
static void a_table_is_json()
{
    struct freqnorm_job *job = JOB_OF("fsc");
    float noise[VOXELS];
    struct freqnorm_array halves[] = { dense_array(noise), dense_array(noise) };
    struct freqnorm_shape shape;
    struct freqnorm_error err;

    fill_with_noise(noise, 1);
    CHECK(!freqnorm_job_prepare(job, halves, 1, &shape, &err) &&
          refused(err, FREQNORM_BAD_REQUEST, "'reference'"));
    CHECK(freqnorm_job_prepare(job, halves, 2, &shape, nullptr) && shape.channels == 0 && shape.bytes == 0);
    for (int round = 0; round < 2; round++) {
        CHECK(freqnorm_job_compute(job, context, nullptr, nullptr));

        json_t *table = json_loads(freqnorm_job_table(job), 0, nullptr);

        CHECK_NEAR(json_number_value(json_array_get(json_object_get(table, "correlation"), 2)), 1, 1e-5);
        json_decref(table);
    }
    freqnorm_job_free(job);
}

static const float *as_it_lies(const float *voxels)
{
    return voxels;
}

#define REFUSES_ARRAY(change, code, words)                                 \
    do {                                                                   \
        struct freqnorm_array view = dense_array(wave);                    \
        struct freqnorm_result out = HOST_RESULT(result);                  \
        change;                                                            \
        CHECK(refused(riesz(context, view, out), FREQNORM_##code, words)); \
    } while (0)

static void bad_arrays_are_refused()
{
    char *pages = mmap(nullptr, 3 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REFUSES_ARRAY(view.data = nullptr, BAD_REQUEST, "no data");
    REFUSES_ARRAY(view.n[1] = 0, BAD_VOLUME, "along y");
    REFUSES_ARRAY(view.n[2] = SIZE_MAX, TOO_LARGE, "along z");
    REFUSES_ARRAY(view.frames = SIZE_MAX, TOO_LARGE, "frames");
    REFUSES_ARRAY(view.type = FREQNORM_COMPLEX64, BAD_VOLUME, "type");
    REFUSES_ARRAY(view.spacing[0] = NAN, BAD_VOLUME, "spacing");
    REFUSES_ARRAY(view.spacing[0] = -1, BAD_VOLUME, "spacing");
    REFUSES_ARRAY(view.strides[0] = PTRDIFF_MIN, BAD_REQUEST, "strides");
    REFUSES_ARRAY(view.strides[2] = PTRDIFF_MAX, BAD_REQUEST, "strides");
    REFUSES_ARRAY((view.n[0] = view.n[1] = view.n[2] = 1 << 24, memset(view.strides, 0, sizeof view.strides)),
                  TOO_LARGE, "");
    REFUSES_ARRAY(view.on_device = true, BAD_REQUEST, "GPU");
    REFUSES_ARRAY((view.on_device = true, view.strides[1]++), BAD_REQUEST, "multiples of 4");
    REFUSES_ARRAY(out.on_device = true, BAD_REQUEST, "GPU");
    REFUSES_ARRAY(out.data = nullptr, BAD_REQUEST, "needs 10080 bytes");
    REFUSES_ARRAY(out.bytes = 10079, BAD_REQUEST, "needs 10080 bytes");
    REFUSES_ARRAY(out.data = (char *)result + 2, BAD_REQUEST, "multiple of 4");
    REFUSES_ARRAY(view.data = result + 3 * VOXELS - 1, BAD_REQUEST, "overlaps");
    munmap(pages + (1 << 16), 1 << 16);
    REFUSES_ARRAY((view.data = pages, view.strides[2] = 24 << 10), BAD_REQUEST, "not mapped");
    REFUSES_ARRAY(out.data = pages + (1 << 16) - 4, BAD_REQUEST, "not mapped");
    munmap(pages, 1 << 16);
    munmap(pages + (2 << 16), 1 << 16);
}

static void bad_calls_are_refused()
{
    struct freqnorm_job *job = JOB_OF("riesz", "frames", "slices");
    struct freqnorm_array views[4] = { dense_array(wave), dense_array(wave) };
    struct freqnorm_shape shape;
    struct freqnorm_error err;

    CHECK(!freqnorm_job_create("rieszz", &err) && refused(err, FREQNORM_NOT_FOUND, "riesz, "));
    CHECK(!freqnorm_job_prepare(job, views, 1, &shape, &err) &&
          refused(err, FREQNORM_BAD_PARAMETER, "a file"));
    CHECK(!freqnorm_job_prepare(job, views, 2, &shape, &err) &&
          refused(err, FREQNORM_BAD_REQUEST, "no part"));
    CHECK(!freqnorm_job_prepare(job, views, 4, &shape, &err) &&
          refused(err, FREQNORM_BAD_REQUEST, "at most"));
    CHECK(!freqnorm_open(&(struct freqnorm_settings){ .threads = -1 }, &err) &&
          refused(err, FREQNORM_BAD_PARAMETER, "threads"));
    CHECK(!freqnorm_warm(context, (size_t[]){ 4, 0, 4 }, &err) &&
          refused(err, FREQNORM_BAD_REQUEST, "no voxels"));
    CHECK(refused(riesz(nullptr, views[0], HOST_RESULT(result)), FREQNORM_BAD_REQUEST, "`context`"));

    CHECK(!freqnorm_job_create(nullptr, nullptr) && !freqnorm_job_set(job, nullptr, nullptr, nullptr));
    CHECK(!freqnorm_job_prepare(job, nullptr, 1, &shape, nullptr) &&
          !freqnorm_job_prepare(job, views, 1, nullptr, nullptr));
    CHECK(!freqnorm_job_prepare(nullptr, views, 1, &shape, nullptr) &&
          !freqnorm_job_compute(nullptr, context, nullptr, nullptr));
    CHECK(!freqnorm_job_convert(job, context, nullptr, nullptr, nullptr) &&
          !freqnorm_warm(context, nullptr, nullptr));
    CHECK(!freqnorm_job_info(nullptr) && !freqnorm_job_table(nullptr) && !freqnorm_job_name(nullptr));
    CHECK(!freqnorm_pin(nullptr, wave, sizeof wave) && freqnorm_state_of(nullptr).threads == 0);
    freqnorm_trim(nullptr);
    freqnorm_close(nullptr);
    freqnorm_job_free(nullptr);
    freqnorm_job_free(job);
}

int main()
{
    context = freqnorm_open(nullptr, nullptr);
    fill_with_wave(wave, 1);
    bad_arrays_are_refused();
    bad_calls_are_refused();
    any_strides_give_the_same();
    every_type_is_read();
    frames_and_spacing_count();
    the_shape_is_told_first();
    a_job_serves_again();
    a_table_is_json();
    padding_is_found_anew(context, as_it_lies, false);
    freqnorm_close(context);
    return check_status();
}
