/* Turns a graph into a schedule: drops what no result needs, skips transforms that cancel, fuses, orders, and
 * places every buffer. It touches no device, so any machine can plan for any other. */
#pragma once

#include "graph/graph.h"
#include "graph/schedule.h"

/* An engine, as the planner sees it. */
struct target {
    bool is_host;          /* it reads and writes the host's memory, and gains nothing by the fast order */
    bool holds_the_result; /* the result lies in its memory */
    size_t memory_bytes;
    void *context;
    bool (*transform_for)(void *context, const int32_t n[3], struct transform *transform, struct error *err);
    int32_t (*shell_groups)(void *context, const struct shells_args *args);
};

/* The fast order holds several channels at once to save sweeps, and is taken if it fits the target's memory.
 * The lean one holds as little as it can, which may still be too much. Both give the same bytes. The schedule
 * lies in the graph's region. */
[[nodiscard]] const struct schedule *plan_graph(const struct graph *graph, const struct target *target,
                                                struct error *err);
