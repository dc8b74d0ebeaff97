/* What this process may use of the machine, its cgroup's limits counted. */
#pragma once

#include <stddef.h>

size_t machine_memory_bytes();
unsigned machine_cpus();
