/* ITK's MetaImage with its voxels attached (.mha): lines of `Key = value`, the last being ElementDataFile. */
#pragma once

#include "formats/codec.h"

void metaimage_write(struct writing *writing, const struct draft *draft);
void metaimage_state_packed_size(struct writing *writing, const struct draft *draft, size_t packed_bytes);
