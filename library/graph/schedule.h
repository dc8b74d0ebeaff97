/* What the planner makes of a graph, and an engine walks for each frame: actions in their order, and the
 * place of every buffer. */
#pragma once

#include "base/volume.h"
#include "graph/fused_plan.h"
#include "kernels/passes.h"

constexpr size_t BUFFER_ALIGNMENT = 512;

/* What an engine has for the FFTs of one size. */
struct transform {
    int32_t pitch; /* bins from one row of the half spectrum to the next */
    size_t work_bytes;
    const struct fused_plan *fused; /* nullptr for a library's */
    const void *plan;               /* the engine's own */
};

enum home {
    HOME_ENGINE,        /* the job's memory on the engine */
    HOME_STAGING,       /* its memory on the host, where the engine is a GPU */
    HOME_RESULT,        /* the frame's result */
    HOME_REPORT,        /* the lane's struct report */
    HOME_SOURCE,        /* the frame of `source`, as it is stored */
    HOME_SLICE_OFFSETS, /* those of that frame */
};

struct buffer {
    enum home home;
    size_t offset, bytes;
    const struct volume *source;
    size_t first_action, last_action;
    bool is_for_library; /* cuFFT takes reals only at a multiple of 8 bytes, which a result need not be */
    struct buffer *next;
};

/* A riding survey (kernels/fused_fft.h) may fail, and then the frame is done again with surveys of their own.
 */
enum occasion { ALWAYS, IF_SURVEYS_RIDE, IF_SURVEYS_GO_FIRST };

/* A pointer among an action's arguments. On another occasion it is nullptr. */
struct reference {
    size_t field;
    const struct buffer *buffer;
    enum occasion occasion;
    struct reference *next;
};

/* Each with the type of its arguments. */
enum action_kind {
    ACTION_PASS,        /* the pass's */
    ACTION_HOST_PASS,   /* the same, on the host's threads whatever the engine */
    ACTION_FUSED,       /* the fused sweep's */
    ACTION_SHELLS,      /* struct shells_args */
    ACTION_FORWARD,     /* struct fft_args, for the library */
    ACTION_INVERSE,     /* the same; it destroys the bins */
    ACTION_COPY,        /* struct copy_args */
    ACTION_COPY_SLICES, /* struct gather_args, for packed slices of stride[0] bytes a voxel */
};

struct fft_args {
    float *volume;
    cfloat *bins;
    void *work;
};

struct copy_args {
    void *to;
    const void *from;
    size_t bytes;
};

struct action {
    enum action_kind kind;
    enum occasion occasion;
    size_t number;
    void *args;
    struct sweep sweep; /* of a pass, but for `report` */
    enum fused_sweep fused_sweep;
    const struct transform *transform;
    struct reference *references;
    struct action *next;
};

struct schedule {
    bool is_lean;
    struct action *actions;
    struct buffer *buffers;
    size_t action_count;
    size_t engine_bytes, staging_bytes;
    const char *announced[MAX_ANNOUNCED]; /* the names of the report's `found`, as far as they are used */
};
