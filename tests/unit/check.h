/* Checks for unit tests. A failed one prints its place and the test goes on; main returns check_status(). */
#pragma once

#include <math.h>
#include <stdio.h>
#include <string.h>

static int check_failures;

static inline void check_at(bool holds, const char *claim, const char *file, int line)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, claim);
        check_failures++;
    }
}

static inline int check_status()
{
    return check_failures > 0;
}

#define CHECK(claim) check_at((claim), #claim, __FILE__, __LINE__)
#define CHECK_NEAR(value, expected, tolerance) CHECK(fabs((double)(value) - (expected)) <= (tolerance))
#define CHECK_TEXT(text, expected) CHECK(strcmp((text), (expected)) == 0)
