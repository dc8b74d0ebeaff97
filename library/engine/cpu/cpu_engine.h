/* The engine that runs on the host's threads, with FFTW. */
#pragma once

#include "engine/backend.h"

void cpu_engine_start(struct engine *engine);
