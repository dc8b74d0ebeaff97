/* The table of formats. */
#include <string.h>
#include <strings.h>

#include "formats/codec.h"
#include "formats/spelling.h"

#define BINARY "application/octet-stream"
#define GZIP "application/gzip"

/* X(NAME, name, media type, codec, packing) */
#define FORMATS(X)                                                         \
    X(NII, "nii", BINARY, &nifti_codec, PACK_NOTHING)                      \
    X(NII_GZ, "nii.gz", GZIP, &nifti_codec, PACK_FILE)                     \
    X(MRC, "mrc", BINARY, &mrc_codec, PACK_NOTHING)                        \
    X(MRC_GZ, "mrc.gz", GZIP, &mrc_codec, PACK_FILE)                       \
    X(NRRD, "nrrd", BINARY, &nrrd_codec, PACK_NOTHING)                     \
    X(TIFF, "tiff", "image/tiff", &tiff_codec, PACK_NOTHING)               \
    X(NPY, "npy", BINARY, &npy_codec, PACK_NOTHING)                        \
    X(RAW, "raw", BINARY, &raw_codec, PACK_NOTHING)                        \
    X(PNG, "png", "image/png", nullptr, PACK_NOTHING)                      \
    X(JSON, "json", "application/json", nullptr, PACK_NOTHING)             \
    X(CSV, "csv", "text/csv", nullptr, PACK_NOTHING)                       \
    X(NRRD_GZ, "nrrd.gz", GZIP, &nrrd_codec, PACK_FILE)                    \
    X(TIFF_GZ, "tiff.gz", GZIP, &tiff_codec, PACK_FILE)                    \
    X(NPY_GZ, "npy.gz", GZIP, &npy_codec, PACK_FILE)                       \
    X(GZ_NRRD, "gz.nrrd", BINARY, &nrrd_codec, PACK_VOXELS)                \
    X(MGH, "mgh", BINARY, &mgh_codec, PACK_NOTHING)                        \
    X(MGZ, "mgz", GZIP, &mgh_codec, PACK_FILE)                             \
    X(MHA, "mha", BINARY, &metaimage_codec, PACK_NOTHING)                  \
    X(MHA_GZ, "mha.gz", GZIP, &metaimage_codec, PACK_FILE)                 \
    X(ZLIB_MHA, "zlib.mha", BINARY, &metaimage_codec, PACK_VOXELS_AS_ZLIB) \
    X(ZIP, "zip", "application/zip", nullptr, PACK_NOTHING)

#define FORMAT_NAME(NAME, name, media_type, codec, packing) [FORMAT_##NAME] = name,
#define FORMAT_ROW(NAME, name, media_type, codec, packing) [FORMAT_##NAME] = { media_type, codec, packing },

const char *const format_names[FORMAT_COUNT + 1] = { FORMATS(FORMAT_NAME) };

static const struct {
    const char *media_type;
    const struct codec *codec;
    enum packing packing;
} formats[FORMAT_COUNT] = { FORMATS(FORMAT_ROW) };

static const char *const other_spellings[FORMAT_COUNT] = {
    [FORMAT_NII] = "nifti,",
    [FORMAT_MRC] = "map,ccp4,mrcs,rec,st,ali,",
    [FORMAT_MRC_GZ] = "map.gz,ccp4.gz,mrcs.gz,rec.gz,st.gz,ali.gz,",
    [FORMAT_TIFF] = "tif,",
    [FORMAT_TIFF_GZ] = "tif.gz,",
    [FORMAT_MGZ] = "mgh.gz,",
};

const char *format_media_type(enum format format)
{
    return formats[format].media_type;
}

const char *format_ending(enum format format, const struct result *result)
{
    if (result->geometry.is_stack && formats[format].codec == &mrc_codec)
        return format == FORMAT_MRC ? "mrcs" : "mrcs.gz";
    if (format == FORMAT_GZ_NRRD || format == FORMAT_ZLIB_MHA)
        return strchr(format_names[format], '.') + 1;
    return format_names[format];
}

const struct codec *format_codec(enum format format)
{
    return formats[format].codec;
}

enum packing format_packing(enum format format)
{
    return formats[format].packing;
}

bool format_of_name(const char *name, enum format *format)
{
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (strcasecmp(name, format_names[i]) == 0 || spelling_find(name, &other_spellings[i], 1) == 0) {
            *format = (enum format)i;
            return true;
        }
    return false;
}

bool format_of_file_name(const char *name, enum format *format)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (format_of_name(dot + 1, format))
            return true;
    return false;
}

bool bytes_match(struct bytes bytes, size_t offset, const char *magic, size_t magic_bytes)
{
    return bytes.size >= offset + magic_bytes && memcmp(bytes.data + offset, magic, magic_bytes) == 0;
}
