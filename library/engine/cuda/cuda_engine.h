/* The engine that runs on one NVIDIA GPU. */
#pragma once

#include "engine/backend.h"

/* 0 where the machine has none. Fails where it has one that does not work. */
[[nodiscard]] bool cuda_count_devices(int *count, struct error *err);

[[nodiscard]] bool cuda_engine_start(struct engine *engine, int number,
                                     const struct engine_settings *settings, struct error *err);
bool cuda_plans_with_cufft(const struct engine *engine, const size_t n[3]);

/* Pinned for every device. */
bool cuda_pin(struct engine *engine, void *memory, size_t bytes);
void cuda_unpin(const struct engine *engine, void *memory);
