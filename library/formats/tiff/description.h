/* What a stack's pages mean, in the dialects of the programs that write them. */
#pragma once

#include "formats/tiff/tiff.h"

constexpr int MAX_PAGE_AXES = 8;

/* Starts zeroed, which is a stack of slices of unknown size. */
struct tiff_description {
    /* What the pages count, fastest first: Z for slices, C or S for channels, Q for an axis without a name,
     * or any other letter. */
    char letters[MAX_PAGE_AXES];
    size_t lengths[MAX_PAGE_AXES];
    size_t axis_count;
    /* Not 0 where a page is no XY plane: then this many axes come first that make up a page. */
    size_t within_page_count;
    /* Why the axes cannot be told, so that the caller must give them; or nullptr. */
    const char *doubt;
    bool says_pixels_continue; /* from the first directory, which is the only one of its stack */

    double spacing[3]; /* 0 where not given */
    enum length_unit units[3];
    double unit_multiples[3];     /* the file's unit is this many of `units`; 0 counts as 1 */
    enum length_unit wanted_unit; /* of the geometry, if not that of x */
    bool names_unit;              /* if only "pixel"; it then overrules the ResolutionUnit tag */
    bool omits_spacing_of_1;      /* along z */
    double origin_voxels[3];      /* where the world's origin lies in the stack */
    double frame_step, frame_unit_seconds;
    double slope, intercept; /* of the values; the slope is 0 if there is none */
};

/* Axes of length 1 are left out, and those past MAX_PAGE_AXES merged into the last. */
void description_add_axis(struct tiff_description *description, char letter, size_t length);
size_t description_page_count(const struct tiff_description *description);

void description_set_unit(struct tiff_description *description, int axis, const char *text);

/* Whether the file is laid out as one directory for a whole stack, whose pixels then continue. */
bool tiff_pixels_may_continue(const struct tiff_stack *stack);

/* Each reads a text of its dialect. */
void description_of_imagej(struct tiff_description *description, const char *text,
                           const struct tiff_stack *stack);
void description_of_tifffile(struct tiff_description *description, const char *text,
                             const struct tiff_stack *stack);

/* These also put the stack's pages into the order of the axes, unless they are in doubt. ScanImage's leaves
 * out the pages that are no slices. */
void description_of_scanimage(struct tiff_description *description, const char *text,
                              struct tiff_stack *stack);
[[nodiscard]] bool description_of_ome(struct tiff_description *description, const char *text,
                                      struct tiff_stack *stack, struct error *err);

bool scanimage_recognise(const char *text);
