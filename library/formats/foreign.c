/* Files that are not read here: what each is, and how to convert it. */
#include <ctype.h>
#include <string.h>

#include "formats/codec.h"

#define MAGIC(offset, literal) offset, literal, sizeof(literal) - 1

#define PAIR_ADVICE                                                                              \
    "the .hdr half of a NIfTI or Analyze .hdr/.img pair, without the voxels; join the two with " \
    "`nib-convert scan.img scan.nii.gz` (nibabel)"
#define REPACK_ADVICE "; unpack it, and send it plain or gzipped"
#define PICTURE_ADVICE " picture; stack the slices and save them as TIFF, for example with Fiji"

static const struct {
    size_t offset;
    const char *magic;
    size_t magic_bytes;
    const char *description;
} signatures[] = {
    { MAGIC(128, "DICM"), "DICOM; convert the series to NIfTI with `dcm2niix -z y FOLDER`" },
    { MAGIC(0, "\x89HDF\r\n\x1a\n"),
      "HDF5; save the dataset as npy: `numpy.save('volume.npy', h5py.File(name)[dataset])`" },
    { MAGIC(0, "MATLAB 7.3"), "a MATLAB file (HDF5); save the array with `niftiwrite`" },
    { MAGIC(0, "MATLAB "), "a MATLAB file; save the array with `niftiwrite`" },
    { MAGIC(344, "ni1\0"), PAIR_ADVICE },
    { MAGIC(4, "ni2\0"), PAIR_ADVICE },
    { MAGIC(0, "\x5c\x01\0\0"), PAIR_ADVICE },
    { MAGIC(0, "\0\0\x01\x5c"), PAIR_ADVICE },
    { MAGIC(257, "ustar"), "a tar archive; unpack it and send one volume" },
    { MAGIC(0, "\x1f\x8b"), "gzipped twice; unpack it once" },
    { MAGIC(0, "BZh"), "compressed with bzip2" REPACK_ADVICE },
    { MAGIC(0, "\xfd\x37zXZ"), "compressed with xz" REPACK_ADVICE },
    { MAGIC(0, "\x28\xb5\x2f\xfd"), "compressed with zstd" REPACK_ADVICE },
    { MAGIC(1, "\x2a\x4d\x18"), "compressed with zstd or lz4" REPACK_ADVICE }, /* a skippable frame */
    { MAGIC(0, "\x04\x22\x4d\x18"), "compressed with lz4" REPACK_ADVICE },
    { MAGIC(0, "\x02\x21\x4c\x18"), "compressed with lz4" REPACK_ADVICE },
    { MAGIC(0, "\x5d\0\0"), "compressed with lzma" REPACK_ADVICE },
    { MAGIC(0, "LZIP"), "compressed with lzip" REPACK_ADVICE },
    { MAGIC(0, "\x89LZO"), "compressed with lzop" REPACK_ADVICE },
    { MAGIC(0, "BZ3v1"), "compressed with bzip3" REPACK_ADVICE },
    { MAGIC(0, "\x1f\x9d"), "compressed with compress (.Z)" REPACK_ADVICE },
    { MAGIC(4, "sNaPpY"), "compressed with snappy" REPACK_ADVICE },
    { MAGIC(2, "b2frame"), "compressed with Blosc2" REPACK_ADVICE },
    { MAGIC(0, "\x78\x01"), "compressed with zlib" REPACK_ADVICE },
    { MAGIC(0, "\x78\x9c"), "compressed with zlib" REPACK_ADVICE },
    { MAGIC(0, "\x78\xda"), "compressed with zlib" REPACK_ADVICE },
    { MAGIC(0, "7z\xbc\xaf\x27\x1c"), "a 7z archive" REPACK_ADVICE },
    { MAGIC(0, "Rar!\x1a\x07"), "a RAR archive" REPACK_ADVICE },
    { MAGIC(0, "\x89PNG"), "a PNG" PICTURE_ADVICE },
    { MAGIC(0, "\xff\xd8\xff"), "a JPEG" PICTURE_ADVICE },
    { MAGIC(0, "CDF\x01"), "MINC or netCDF; convert it with `mnc2nii`" },
    { MAGIC(0, "ZISRAWFILE"), "Zeiss CZI; convert it with `bfconvert scan.czi scan.ome.tif` (Bio-Formats)" },
    { MAGIC(0, "\xda\xce\xbe\x0a"),
      "Nikon ND2; convert it with `bfconvert scan.nd2 scan.ome.tif` (Bio-Formats)" },
    { MAGIC(0, "version https://git-lfs"), "a Git LFS pointer; fetch the file itself with `git lfs pull`" },
};

static bool mentions(struct bytes file, const char *text)
{
    return memmem(file.data, size_min(file.size, HEADER_BYTES), text, strlen(text)) != nullptr;
}

/* A zip archive names its first member right after that member's 30-byte header. */
static bool is_npz(struct bytes zip)
{
    size_t name_bytes = zip.size >= 30 ? zip.data[26] | (size_t)zip.data[27] << 8 : 0;

    return name_bytes >= 4 && BYTES_MATCH(zip, 30 + name_bytes - 4, ".npy");
}

static const char *describe(struct bytes file)
{
    static const char *const zarr_marks[] = { "\"zarr_format\"", ".zarray", ".zgroup", ".zattrs",
                                              "zarr.json" };
    bool is_zip = BYTES_MATCH(file, 0, "PK\x03\x04") || BYTES_MATCH(file, 0, "PK\x05\x06");

    if (is_zip && is_npz(file))
        return "a NumPy .npz archive; save one array of it: `numpy.save('volume.npy', "
               "numpy.load(name)[key])`";
    for (size_t i = 0; i < COUNT_OF(zarr_marks); i++)
        if (mentions(file, zarr_marks[i]))
            return "Zarr, or a piece of a Zarr store; save the array as npy: "
                   "`numpy.save('volume.npy', zarr.open(path)[:])`";
    if (is_zip)
        return "a zip archive; unzip it and send one volume (for DICOM slices, use `dcm2niix` first)";
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_match(file, signatures[i].offset, signatures[i].magic, signatures[i].magic_bytes))
            return signatures[i].description;
    return nullptr;
}

/* What curl sends when the @ before a file's name is forgotten, or when parameters are given with -d. */
static bool is_short_text(struct bytes file)
{
    size_t printable = 0;

    while (printable < size_min(file.size, 255) && isprint(file.data[printable]))
        printable++;
    return printable == file.size;
}

bool foreign_refuse(struct bytes file, struct error *err)
{
    if (file.size == 0)
        return fail(err, ERR_BAD_VOLUME, "the file is empty; send a volume, as in `curl -T scan.nii.gz`");

    const char *description = describe(file);
    if (description)
        return fail(err, ERR_UNKNOWN_FORMAT, "the file is %s", description);
    if (is_short_text(file) && (mentions(file, "=") || mentions(file, "{")))
        return fail(
            err, ERR_UNKNOWN_FORMAT,
            "the body is only the text '%.*s'; parameters go in the query, as in /v1/OP?name=value, and "
            "curl sends a file with `-T FILE`",
            (int)file.size, file.data);
    if (is_short_text(file))
        return fail(
            err, ERR_UNKNOWN_FORMAT,
            "the body is only the text '%.*s'; curl sends a file with `-T FILE` or `-F volume=@FILE`, "
            "not with `-d`",
            (int)file.size, file.data);
    return fail(err, ERR_UNKNOWN_FORMAT,
                "the file is not NIfTI, MRC, NRRD, TIFF, MGH, MetaImage or npy, plain or gzipped. For raw "
                "voxels give nx, ny, nz "
                "and input_dtype. If it is the .img half of a .hdr/.img pair, join the two with "
                "`nib-convert scan.img scan.nii.gz` (nibabel)");
}
