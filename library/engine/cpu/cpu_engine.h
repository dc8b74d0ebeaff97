/* The engine that runs on the host's threads. */
#pragma once

#include "engine/backend.h"

void cpu_engine_start(struct engine *engine);
