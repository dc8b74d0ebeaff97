/* TIFF stacks. libtiff reads the directories and decodes; what the pages mean is in their description. */
#pragma once

#include "formats/codec.h"

/* In a description whose lengths are in cm for ITK's sake, the key of the unit that the volume had. */
#define TIFF_OWN_UNIT_KEY "freqnorm_unit"

/* What all pages of a stack have in common. */
struct tiff_shape {
    uint32_t width, height;
    uint16_t samples, bits, sample_format;
    bool separate; /* one plane per sample, where otherwise they are interleaved */
};

struct tiff_page {
    uint64_t directory;
    size_t offset; /* of its pixels if they can be used where they lie, or else 0 */
};

struct tiff_stack {
    struct tiff_shape shape;
    size_t page_bytes; /* decoded */
    struct tiff_page *pages;
    size_t page_count;
    size_t decoder_bytes; /* the most that a thread takes from the heap for a page */
};

void tiff_stack_free(struct tiff_stack *stack);

/* Turns offsets into the pages laid end to end into offsets into the file. */
void tiff_locate_slices(const struct tiff_stack *stack, size_t *offsets, size_t count);

/* Decodes the pages in parallel, end to end. */
[[nodiscard]] bool tiff_decode(struct thread_pool *threads, const struct tiff_stack *stack, struct bytes file,
                               void *voxels, struct error *err);

[[nodiscard]] bool tiff_measure(const struct result *result, struct needs *needs, struct error *err);
void tiff_write(struct writing *writing, const struct draft *draft);
