/* Chooses the dialect of a stack's description. */
#include "formats/tiff/meaning.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "formats/tiff/vendors.h"

/* Returns whether a microscope's own program wrote the file. */
static bool describe_acquisition(struct tiff_description *description, struct tiff_file file,
                                 const char *text, const char *software, struct tiff_stack *stack)
{
    if (scanimage_recognise(software))
        description_of_scanimage(description, software, stack);
    else if (scanimage_recognise(text))
        description_of_scanimage(description, text, stack);
    else
        return description_of_vendor(description, file, stack);
    return true;
}

/* tifffile calls the third axis of an array channels unless it is told otherwise, so a stack of slices looks
 * like one image with many. A z spacing gives that away, and so do more channels than ImageJ can blend. */
static void doubt_tifffiles_channels(struct tiff_description *description, const char *text)
{
    const char *channel = strstr(text, "<Channel ");
    bool meant = strstr(text, "\nmode=composite") || (channel && strstr(channel, " Name="));

    if (!meant && description->axis_count == 1 && description->letters[0] == 'C' &&
        (description->spacing[2] != 0 || description->lengths[0] > 7))
        description->doubt =
            "tifffile calls them channels, as it does when it is not told, but they look like slices";
}

/* A program that names the axes may have copied the tags of the one before it, so it comes first. */
[[nodiscard]] static bool describe(const struct tiff_source *source, struct tiff_stack *stack,
                                   struct tiff_description *description, struct error *err)
{
    TIFF *tiff = source->tiff;
    struct tiff_file file = { source->file, TIFFIsBigEndian(tiff), TIFFIsBigTIFF(tiff) };
    const char *text = "", *software = "";
    bool names_axes = true;

    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    TIFFGetField(tiff, TIFFTAG_SOFTWARE, &software);
    bool is_json = text_starts_with(text, "{");
    if (text_starts_with(text, "ImageJ=") || text_starts_with(text, "SCIFIO=")) {
        description_of_imagej(description, text, stack);
        /* ImageJ's one exception to its unit overruling the tag's. */
        if (strstr(text, "\nunit=um\n") &&
            tiff_short_tag(tiff, TIFFTAG_RESOLUTIONUNIT) == RESUNIT_CENTIMETER &&
            text_starts_with(text, "ImageJ=")) {
            description->names_unit = false;
            description->wanted_unit = UNIT_MICROMETRE;
        }
    } else if (text_starts_with(text, "<") && (strstr(text, "<OME") || strstr(text, ":OME"))) {
        if (!description_of_ome(description, text, stack, err))
            return false;
    } else if (is_json && strstr(text, "\"axes\"")) {
        description_of_tifffile(description, text, stack);
    } else if (!describe_acquisition(description, file, text, software, stack)) {
        names_axes = false;
        if (is_json)
            description_of_tifffile(description, text, stack);
    }
    if (text_starts_with(software, "tifffile") && !is_json && !description->doubt)
        doubt_tifffiles_channels(description, text);
    if (text_starts_with(software, "InsightToolkit") && !description->names_unit)
        description->wanted_unit = UNIT_MILLIMETRE; /* which it writes as dots per inch */
    if ((description->doubt || !names_axes) && description->within_page_count == 0 &&
        micromanager_recognise(file, stack))
        return description_of_micromanager(description, file, stack, err);
    return true;
}

bool tiff_describe(const struct tiff_source *source, struct tiff_stack *stack, bool keeps_pages,
                   struct tiff_description *description, struct error *err)
{
    if (!keeps_pages)
        return describe(source, stack, description, err);

    struct tiff_stack copy = *stack;
    copy.pages = calloc(stack->page_count, sizeof *copy.pages);
    if (!copy.pages)
        return fail(err, ERR_INTERNAL, "out of memory");
    memcpy(copy.pages, stack->pages, stack->page_count * sizeof *copy.pages);

    bool ok = describe(source, &copy, description, err);
    free(copy.pages);
    return ok;
}
