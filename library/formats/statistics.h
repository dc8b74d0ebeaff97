/* The statistics of a result that an MRC header states. */
#pragma once

#include "base/volume.h"

struct statistics {
    double min, max, mean, deviation;
};

/* Of a real result, in parallel. */
struct statistics statistics_of(const struct result *result);
