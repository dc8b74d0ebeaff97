/* Monotonic time. */
#pragma once

#include <time.h>

static inline double clock_seconds()
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The moment `seconds` from now, for pthread_cond_clockwait() on CLOCK_MONOTONIC. */
static inline struct timespec clock_after(double seconds)
{
    double then = clock_seconds() + seconds;
    time_t whole = (time_t)then;

    return (struct timespec){ .tv_sec = whole, .tv_nsec = (long)((then - (double)whole) * 1e9) };
}
