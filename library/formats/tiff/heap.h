/* Upper bounds on what libtiff and the readers of descriptions take from the heap. */
#pragma once

#include "formats/tiff/source.h"

struct tiff_survey {
    size_t directories;
    size_t directory_bytes; /* the most that libtiff holds for one of them */
    size_t listing_bytes;   /* for listing, describing and sorting the pages */
};

/* Allocates nothing. A chain of directories that loops or overlaps is followed for the length of the file. */
struct tiff_survey tiff_survey(struct bytes bytes);

/* For one thread to decode the current page, beside its directory. */
size_t tiff_decoder_bytes(TIFF *tiff, const struct tiff_shape *shape, struct tiff_blocks blocks);
