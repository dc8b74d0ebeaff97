/* Reads a NRRD file's type, sizes and encoding, and finds its voxels. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/gzip/gzip.h"
#include "formats/lines.h"
#include "formats/nrrd/nrrd.h"
#include "formats/numbers.h"
#include "formats/spelling.h"

static const char *const type_spellings[SAMPLE_TYPE_COUNT] = {
    [SAMPLE_I8] = "int8,int8_t,signed char,",
    [SAMPLE_U8] = "uint8,uint8_t,uchar,unsigned char,",
    [SAMPLE_I16] = "int16,int16_t,short,short int,signed short,signed short int,",
    [SAMPLE_U16] = "uint16,uint16_t,ushort,unsigned short,unsigned short int,",
    [SAMPLE_I32] = "int32,int32_t,int,signed int,",
    [SAMPLE_U32] = "uint32,uint32_t,uint,unsigned int,",
    [SAMPLE_I64] = "int64,int64_t,longlong,long long,long long int,signed long long,signed long long int,",
    [SAMPLE_U64] = "uint64,uint64_t,ulonglong,unsigned long long,unsigned long long int,",
    [SAMPLE_F32] = "float,float32,",
    [SAMPLE_F64] = "double,float64,",
};

static const char *const encoding_spellings[] = { [ENCODING_RAW] = "raw,",
                                                  [ENCODING_GZIP] = "gzip,gz,",
                                                  [ENCODING_STREAM] = "bzip2,bz2,",
                                                  [ENCODING_TEXT] = "ascii,text,txt," };

/* An absent field is 0. */
static bool parse_count(const char *text, size_t *count)
{
    char *end;

    *count = strtoull(text, &end, 10);
    return *end == '\0' && *text != '-';
}

[[nodiscard]] static bool parse_storage(const struct nrrd_header *header, struct reading *reading,
                                        struct error *err)
{
    struct volume *volume = &reading->volume;
    const char *endian = header->values[NRRD_ENDIAN];
    int type = spelling_find(header->values[NRRD_TYPE], type_spellings, COUNT_OF(type_spellings));
    int encoding =
        spelling_find(header->values[NRRD_ENCODING], encoding_spellings, COUNT_OF(encoding_spellings));

    if (type < 0)
        return nrrd_refuse(header, NRRD_TYPE, "an integer type such as int16, float or double", err);
    if (encoding < 0 && header->values[NRRD_ENCODING][0])
        return fail(err, ERR_UNKNOWN_FORMAT,
                    "the NRRD file has `encoding: %.40s`; save it as raw, gzip, bzip2 or ascii, as with "
                    "`unu save -f nrrd -e gzip`",
                    header->values[NRRD_ENCODING]);
    if (encoding < 0)
        return nrrd_refuse(header, NRRD_ENCODING, "raw, gzip, bzip2 or ascii", err);
    volume->type = (enum sample_type)type;
    reading->layout.encoding = (enum encoding)encoding;
    if (encoding == ENCODING_GZIP || encoding == ENCODING_STREAM)
        reading->layout.decompressor = encoding == ENCODING_GZIP ? &gzip_decompressor : &bzip2_decompressor;
    if (reading->layout.decompressor && reading->format == FORMAT_NRRD)
        reading->format = FORMAT_GZ_NRRD;

    if (encoding == ENCODING_TEXT) {
        volume->type = numbers_type_for(volume->type);
    } else if (sample_bytes(volume->type) > 1) {
        volume->swapped = strcasecmp(endian, "big") == 0;
        if (!volume->swapped && strcasecmp(endian, "little") != 0)
            return nrrd_refuse(header, NRRD_ENDIAN, "little or big", err);
    }
    return true;
}

[[nodiscard]] static bool parse_sizes(struct nrrd_header *header, struct file_axis *axes, struct error *err)
{
    struct nrrd_items sizes;

    if (!parse_count(header->values[NRRD_DIMENSION], &header->dimension) || header->dimension < 1 ||
        header->dimension > MAX_FILE_AXES)
        return nrrd_refuse(header, NRRD_DIMENSION, "a number from 1 to 16", err);
    if (!nrrd_split(header, NRRD_SIZES, header->dimension, &sizes, err))
        return false;
    for (size_t i = 0; i < header->dimension; i++)
        if (sizes.count == 0 || !parse_count(sizes.text[i], &axes[i].length))
            return nrrd_refuse(header, NRRD_SIZES, "a positive whole number per axis", err);
    return true;
}

/* `byte skip: -1` puts the voxels at the end. */
[[nodiscard]] static bool skip_to_last_bytes(struct reading *reading, struct error *err)
{
    struct layout *layout = &reading->layout;
    size_t size = layout->source.size;

    if (layout->decompressor &&
        !stream_measure((struct stream){ layout->decompressor, layout->source, nullptr },
                        reading->options.max_unwrap_bytes, &size, err))
        return false;
    layout->skip_bytes = size - size_min(size, layout->voxel_bytes);
    return true;
}

/* Lines are skipped in the file; bytes after unpacking. */
[[nodiscard]] static bool find_voxels(const struct nrrd_header *header, struct reading *reading,
                                      struct error *err)
{
    struct layout *layout = &reading->layout;
    struct bytes *source = &layout->source, line;
    const char *byte_skip = header->values[NRRD_BYTE_SKIP];
    size_t lines;

    if (!parse_count(header->values[NRRD_LINE_SKIP], &lines))
        return nrrd_refuse(header, NRRD_LINE_SKIP, "a whole number", err);
    for (; lines > 0; lines--)
        if (!line_next(source, &line))
            return fail(err, ERR_BAD_VOLUME, "the NRRD file is cut short within the lines that it skips");
    if (strcmp(byte_skip, "-1") == 0 && layout->encoding != ENCODING_TEXT)
        return skip_to_last_bytes(reading, err);
    if (!parse_count(byte_skip, &layout->skip_bytes))
        return nrrd_refuse(header, NRRD_BYTE_SKIP, "a whole number, or -1 for binary voxels", err);
    if (layout->encoding == ENCODING_TEXT) {
        size_t skipped = size_min(layout->skip_bytes, source->size);

        *source = (struct bytes){ source->data + skipped, source->size - skipped };
    }
    return true;
}

bool nrrd_parse(struct reading *reading, struct bytes file, struct error *err)
{
    struct nrrd_header header;
    struct file_axis axes[MAX_FILE_AXES];

    reading->layout.source = file;
    return nrrd_header_read(&header, &reading->layout.source, err) && parse_storage(&header, reading, err) &&
           parse_sizes(&header, axes, err) &&
           nrrd_parse_space(&header, reading->options.frame_axis, axes, &reading->volume.geometry, err) &&
           layout_set_axes(reading, axes, header.dimension, err) && find_voxels(&header, reading, err);
}

const struct codec nrrd_codec = {
    .title = "NRRD",
    .recognise = nrrd_recognise,
    .parse = nrrd_parse,
    .write = nrrd_write,
};
