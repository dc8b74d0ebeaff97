/* Carries out a schedule for one frame. It decides nothing. */
#pragma once

#include "engine/backend.h"
#include "graph/schedule.h"

struct walk {
    struct lane *lane;
    unsigned char *engine_memory, *staging;
    unsigned char *result; /* of this frame */
    size_t frame;
    enum occasion occasion; /* how the surveys are done */
    /* Asked before each action. May be nullptr. */
    bool (*goes_on)(void *context);
    void *context;
};

/* On a GPU it only queues the actions. It writes the buffers' addresses into the schedule's arguments. */
void walk_schedule(const struct schedule *schedule, const struct walk *walk);
