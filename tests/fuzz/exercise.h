/* What every fuzz target does with a file. */
#pragma once

#include "common/size.h"

/* Reads the file as a job would. If it is accepted, holds the volume to all that `struct volume` promises,
 * and its geometry to a round trip through one of the writers. Aborts on a broken promise. */
void exercise(struct bytes file);

/* What libFuzzer calls. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
