/* What reading a TIFF file takes from the heap, found before it is taken. */
#include "formats/tiff/heap.h"

#include "formats/tiff/vendors.h"

/* Our list, its copies and the page's place, and libtiff's two maps of the directories that it has seen. */
constexpr size_t PAGE_BYTES = 256;
/* libtiff's records of a tag, which it may not know. */
constexpr size_t ENTRY_BYTES = 256;
/* jansson's or expat's records of a value, an element or an attribute. */
constexpr size_t ITEM_BYTES = 256;
/* A codec's tables. */
constexpr size_t CODEC_BYTES = 256 << 10;

/* libtiff holds a tag's values as read and as converted, and widens the places of strips to 8 bytes. */
static size_t entry_bytes(struct tiff_file file, size_t entry)
{
    size_t number = short_at(file, entry), count = tag_at(file, entry).count;
    size_t width = (size_t)TIFFDataWidth((TIFFDataType)size_min(short_at(file, entry + 2), TIFF_IFD8 + 1));
    bool places_blocks = number == TIFFTAG_STRIPOFFSETS || number == TIFFTAG_STRIPBYTECOUNTS ||
                         number == TIFFTAG_TILEOFFSETS || number == TIFFTAG_TILEBYTECOUNTS;

    if (count * width > file.bytes.size) /* libtiff will not read it */
        return ENTRY_BYTES;
    return ENTRY_BYTES + 2 * count * (places_blocks ? 8 : width);
}

/* For parsing it as JSON or XML, which also copies it. */
static size_t text_bytes(struct tiff_file file, struct tag text)
{
    size_t items = 0;

    if (!holds(file, text.offset, text.count))
        return 0;
    for (size_t i = 0; i < text.count; i++) {
        unsigned char letter = file.bytes.data[text.offset + i];

        items += letter == '{' || letter == '[' || letter == ',' || letter == '<' || letter == '=';
    }
    return 4 * text.count + items * ITEM_BYTES;
}

static size_t description_bytes(struct tiff_file file, struct directory directory)
{
    return text_bytes(file, directory_find(file, directory, TIFFTAG_IMAGEDESCRIPTION)) +
           text_bytes(file, micromanager_summary(file));
}

struct tiff_survey tiff_survey(struct bytes bytes)
{
    struct tiff_file file = { bytes, BYTES_MATCH(bytes, 0, "MM"), false };
    struct tiff_survey survey = {};
    size_t walked_bytes = 0;

    file.bigtiff = short_at(file, 2) == TIFF_VERSION_BIG;
    for (size_t offset = word_at(file, file.bigtiff ? 8 : 4);
         offset != 0 && offset < bytes.size && walked_bytes < bytes.size; survey.directories++) {
        struct directory directory = directory_at(file, offset);
        size_t held_bytes = 0;

        for (size_t entry = directory.first; entry < directory.end; entry += directory.entry_bytes)
            held_bytes += entry_bytes(file, entry);
        if (survey.directories == 0)
            survey.listing_bytes = description_bytes(file, directory);
        survey.directory_bytes = size_max(survey.directory_bytes, held_bytes);
        walked_bytes +=
            size_max(directory.end - offset, 4 * directory.entry_bytes); /* a page has 4 or more */
        offset = word_at(file, directory.end);
    }
    survey.listing_bytes += survey.directory_bytes + survey.directories * PAGE_BYTES;
    return survey;
}

/* The others keep a window, coefficients or a copy of their own, of up to three times the block. */
static bool decodes_in_place(uint16_t compression)
{
    return compression == COMPRESSION_NONE || compression == COMPRESSION_PACKBITS ||
           compression == COMPRESSION_LZW || compression == COMPRESSION_DEFLATE ||
           compression == COMPRESSION_ADOBE_DEFLATE;
}

size_t tiff_decoder_bytes(TIFF *tiff, const struct tiff_shape *shape, struct tiff_blocks blocks)
{
    size_t copies = tiff_needs_buffer(tiff, shape), reversed_bytes = 0;

    if (!decodes_in_place(tiff_short_tag(tiff, TIFFTAG_COMPRESSION)))
        copies += 3;
    if (tiff_short_tag(tiff, TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB) /* the stored block is copied */
        for (uint32_t block = 0; block < blocks.count; block++)
            reversed_bytes = size_max(reversed_bytes, TIFFGetStrileByteCount(tiff, block));
    return CODEC_BYTES + reversed_bytes + blocks.row_bytes * (1 + copies * blocks.height);
}
