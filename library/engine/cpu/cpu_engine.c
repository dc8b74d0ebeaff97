/* The CPU's backend. Every step is done when it returns, and none can fail. */
#include "engine/cpu/cpu_engine.h"

#include <stdio.h>
#include <unistd.h>

#include "base/parallel.h"
#include "engine/cpu/cpu_transform.h"
#include "kernels/cpu/loops.h"

static void holds_nothing(struct engine *engine)
{
}

static void download(struct lane *lane, void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

[[nodiscard]] static bool finish(struct lane *lane, struct error *err)
{
    lane->reported = *lane->report;
    return true;
}

static void sweep(struct lane *lane, const struct sweep *sweep)
{
    cpu_sweep(sweep, parallel_for, lane->engine->threads);
}

static int32_t shell_groups(const struct engine *engine, const struct shells_args *args)
{
    return cpu_shell_groups(args);
}

static void shells(struct lane *lane, const struct shells_args *args)
{
    cpu_shells(args, parallel_for, lane->engine->threads);
}

static const struct backend backend = {
    .name = "cpu",
    .library = "tiled",
    .shares_host_memory = true,
    .stop = holds_nothing,
    .trim = holds_nothing,
    .plan_make = cpu_transform_plan,
    .plan_fill = cpu_transform_fill,
    .plan_free = cpu_transform_free,
    .download = download,

    .finish = finish,
    .sweep = sweep,
    .shell_groups = shell_groups,
    .shells = shells,
    .forward = cpu_transform_forward,
    .inverse = cpu_transform_inverse,
};

void cpu_engine_start(struct engine *engine)
{
    for (int i = 0; i < MAX_LANES; i++)
        engine->lanes[i].report = &engine->lanes[i].host_report;
    engine->backend = &backend;
    engine->number = -1;
    snprintf(engine->name, sizeof engine->name, "this machine's memory");
    engine->total_bytes = engine->limit_bytes =
        (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}
