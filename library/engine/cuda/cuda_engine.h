/* The engine that runs on one NVIDIA GPU. */
#pragma once

#include "engine/context.h"

/* 0 where the machine has none. Fails where it has one that does not work. */
[[nodiscard]] bool cuda_count_devices(int *count, struct error *err);

/* Once devices have been counted. */
struct device_switch cuda_device_switch();

[[nodiscard]] bool cuda_engine_start(struct engine *engine, int number,
                                     const struct freqnorm_settings *settings, struct error *err);
