/* Which of a context's engines a job gets. */
#pragma once

#include "common/error.h"

enum engine_choice : int {
    ENGINE_AUTO = FREQNORM_ENGINE_AUTO,
    ENGINE_CUDA = FREQNORM_ENGINE_CUDA,
    ENGINE_CPU = FREQNORM_ENGINE_CPU
};

/* The names of those values, then nullptr. */
extern const char *const engine_choice_names[];

/* Where a job may run, and where it has been refused. Start with `owner` and `choice` alone. */
struct placement {
    struct freqnorm_context *owner;
    enum engine_choice choice;
    unsigned tried;
    int refusal; /* an error's code */
};

/* The least loaded GPU, or the CPU. The caller takes one off its `jobs` when done. */
[[nodiscard]] struct engine *engines_pick(struct placement *placement, struct error *err);

/* Notes why an engine refused the job, and says whether one is left that it has not tried. */
[[nodiscard]] bool engines_offer_another(struct placement *placement, const struct error *refusal);

/* Leaves the job only the GPU of that number, which holds its arrays. */
[[nodiscard]] bool engines_confine(struct placement *placement, int device, struct error *err);
