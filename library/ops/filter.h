/* What filter shares with the operations that take some of its parameters. */
#pragma once

#include "ops/step.h"

/* NaN leaves one out. */
struct filter {
    double lowpass, highpass, order, bfactor, power;
};

#define ORDER_PARAM(arguments, help_text) \
    { .name = "order",                    \
      .type = PARAM_REAL,                 \
      OWN(arguments, order),              \
      .min = 0.5,                         \
      .max = 32,                          \
      .preset = "4",                      \
      .help = (help_text) }

struct gain filter_gain_of(const struct filter *args, const struct space *space);
