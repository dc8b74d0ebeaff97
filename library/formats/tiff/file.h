/* A TIFF file's numbers and directories, read without libtiff. */
#pragma once

#include <math.h>

#include "formats/field.h"

struct tiff_file {
    struct bytes bytes;
    bool big_endian, bigtiff;
};

static inline bool holds(struct tiff_file file, size_t offset, size_t bytes)
{
    return size_add(offset, bytes) <= file.bytes.size;
}

/* 0 past the end of the file. */
static inline double number_at(struct tiff_file file, size_t offset, enum sample_type type)
{
    if (!holds(file, offset, sample_bytes(type)))
        return 0;
    return field_get((struct header){ file.bytes.data + offset, file.big_endian }, (struct field){ 0, type },
                     0);
}

static inline size_t long_at(struct tiff_file file, size_t offset)
{
    return (uint32_t)(int32_t)number_at(file, offset, SAMPLE_I32);
}

static inline size_t short_at(struct tiff_file file, size_t offset)
{
    return (uint16_t)(int16_t)number_at(file, offset, SAMPLE_I16);
}

/* A count or an offset, which in a BigTIFF has 8 bytes. */
static inline size_t word_at(struct tiff_file file, size_t offset)
{
    return file.bigtiff ? (size_t)fabs(number_at(file, offset, SAMPLE_I64)) : long_at(file, offset);
}

/* Where its entries lie. At `end` is the offset of the next directory. */
struct directory {
    size_t first, end, entry_bytes;
};

static inline struct directory directory_at(struct tiff_file file, size_t offset)
{
    size_t entries = file.bigtiff ? size_min(word_at(file, offset), UINT16_MAX) : short_at(file, offset);
    size_t first = offset + (file.bigtiff ? 8 : 2), entry_bytes = file.bigtiff ? 20 : 12;

    return (struct directory){ first, first + entries * entry_bytes, entry_bytes };
}

/* A tag whose values lie outside its directory. Both are 0 if there is none. */
struct tag {
    size_t count, offset;
};

static inline struct tag tag_at(struct tiff_file file, size_t entry)
{
    return (struct tag){ size_min(word_at(file, entry + 4), file.bytes.size),
                         word_at(file, entry + (file.bigtiff ? 12 : 8)) };
}

static inline struct tag directory_find(struct tiff_file file, struct directory directory, size_t number)
{
    for (size_t entry = directory.first; entry < directory.end; entry += directory.entry_bytes)
        if (short_at(file, entry) == number)
            return tag_at(file, entry);
    return (struct tag){};
}
