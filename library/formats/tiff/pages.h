/* The walk through a TIFF file's directories. */
#pragma once

#include "formats/tiff/source.h"

/* Lists the pages from the current directory on, leaving out thumbnails, and checks that the file holds all
 * their pixels. The stack's shape and page size must be set. */
[[nodiscard]] bool tiff_list_pages(struct tiff_source *source, struct tiff_stack *stack, size_t directories,
                                   struct error *err);
