/* What a stack's pages mean, in the dialects of the programs that write them. */
#pragma once

#include "formats/tiff/tiff.h"

constexpr int MAX_PAGE_AXES = 8;

/* Starts zeroed, which is a stack of slices of unknown size. */
struct tiff_description {
    /* What the pages count, fastest first: Z for slices, Q for an axis without a name, or any other letter.
     */
    char letters[MAX_PAGE_AXES];
    size_t lengths[MAX_PAGE_AXES];
    size_t axis_count;
    /* Not 0 where a page is no XY plane: then this many axes come first that make up a page. */
    size_t within_page_count;

    double spacing[3]; /* 0 where not given */
    enum length_unit units[3];
    bool names_unit;         /* if only "pixel"; it then overrules the ResolutionUnit tag */
    double origin_voxels[3]; /* where the world's origin lies in the stack */
    double frame_step, frame_unit_seconds;
};

/* Axes past MAX_PAGE_AXES are merged into the last. */
void description_add_axis(struct tiff_description *description, char letter, size_t length);
size_t description_page_count(const struct tiff_description *description);

/* Each reads an ImageDescription of its dialect. */
void description_of_imagej(struct tiff_description *description, const char *text,
                           const struct tiff_stack *stack);
void description_of_tifffile(struct tiff_description *description, const char *text,
                             const struct tiff_stack *stack);

/* Also puts the pages into the order that the description gives. */
[[nodiscard]] bool description_of_ome(struct tiff_description *description, const char *text,
                                      struct tiff_stack *stack, struct error *err);
