/* What filter shares with the operations that take some of its parameters. */
#pragma once

#include "ops/space.h"

#define ORDER_PARAM(help_text) \
    { .name = "order",         \
      .type = PARAM_REAL,      \
      ARGUMENT(order),         \
      .min = 0.5,              \
      .max = 32,               \
      .preset = "4",           \
      .help = (help_text) }

/* Of lowpass, highpass, order, bfactor and power, where NaN leaves one out. */
struct gain filter_gain_of(const struct arguments *args, const struct space *space);
