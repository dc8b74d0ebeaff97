/* Which of a context's engines a job gets. */
#include "engine/placement.h"

#include "engine/context.h"

const char *const engine_choice_names[] = { "auto", "cuda", "cpu", nullptr };

/* The least loaded GPU that the job has not tried, and after those the CPU. */
static struct engine *next_choice(const struct placement *placement)
{
    struct engine *engines = placement->owner->engines, *best = nullptr;
    size_t gpu_count = placement->owner->gpu_count;

    for (size_t i = 0; placement->choice != ENGINE_CPU && i < gpu_count; i++)
        if (!(placement->tried >> i & 1) && (!best || engines[i].jobs < best->jobs))
            best = &engines[i];
    if (!best && placement->choice != ENGINE_CUDA && placement->owner->engine_count > gpu_count &&
        !(placement->tried >> gpu_count & 1))
        best = &engines[gpu_count];
    return best;
}

bool engines_offer_another(struct placement *placement, const struct error *refusal)
{
    placement->refusal = refusal->code;
    return next_choice(placement) != nullptr;
}

struct engine *engines_pick(struct placement *placement, struct error *err)
{
    struct engine *engine = next_choice(placement);

    if (!engine) {
        error_set(err, ERR_BAD_PARAMETER, "engine=%s is not available here; leave `engine` out",
                  engine_choice_names[placement->choice]);
        return nullptr;
    }
    placement->tried |= 1U << (engine - placement->owner->engines);
    engine->jobs++;
    return engine;
}

bool engines_confine(struct placement *placement, int device, struct error *err)
{
    if (placement->choice == ENGINE_CPU)
        return fail(err, ERR_BAD_PARAMETER, "engine=cpu cannot work on arrays that are on a GPU");
    placement->choice = ENGINE_CUDA;
    for (size_t i = 0; i < placement->owner->gpu_count; i++)
        placement->tried |= (unsigned)(placement->owner->engines[i].number != device) << i;
    return next_choice(placement) ||
           fail(err, ERR_BAD_REQUEST, "the arrays are on GPU %d, which is not among the context's `devices`",
                device);
}
