/* Where a volume's voxels lie in the world. */
#pragma once

#include <stddef.h>

enum length_unit {
    UNIT_UNKNOWN,
    UNIT_METRE,
    UNIT_MILLIMETRE,
    UNIT_MICROMETRE,
    UNIT_NANOMETRE,
    UNIT_ANGSTROM,
    UNIT_PICOMETRE,
    UNIT_CENTIMETRE,
    UNIT_INCH
};

/* Where the world's axes point, in a patient: Right or Left, Anterior or Posterior, Superior. */
enum world {
    WORLD_PLAIN, /* no patient: the coordinates pass between formats as they are */
    WORLD_RAS,
    WORLD_LAS,
    WORLD_LPS,
    WORLD_UNNAMED /* a NRRD space without a name, which viewers take for LPS */
};

/* What a NIfTI header says beyond the steps and the origin. Its qform may differ from its sform. */
struct nifti_placement {
    int version; /* 0 if the volume came in another format */
    int qform_code, sform_code;
    double pixdim[3], qfac, quaternion[3], qoffset[3];
    double qform_step[3][3]; /* what those come to, if there is a qform */
};

/* The same for MRC. */
struct mrc_placement {
    int axis_map[3];        /* MAPC, MAPR, MAPS; 0 if the volume came in another format */
    int start[3];           /* in stored order */
    bool origin_from_start; /* the ORIGIN field is 0 */
};

constexpr int MAX_FRAME_AXES = 11;

/* What a TIFF file says beyond the steps and the origin. */
struct tiff_placement {
    /* The axes that were merged into frames, fastest first; none if the volume came in another format. */
    struct {
        unsigned length;
        bool counts_channels;
    } frame_axes[MAX_FRAME_AXES];
    int frame_axis_count;
    bool sized_by_tags; /* the pixel size came in pixels per cm or inch, which is all that ITK reads */
};

struct geometry {
    /* step[axis] is the world vector from one voxel to the next along that stored axis. It is finite, and
     * the three are independent. Where spacing_known is false its length is assumed: mostly 1. */
    double step[3][3];
    double origin[3];  /* of the first voxel */
    bool lacks_origin; /* the header has none, so it is 0 */
    bool spacing_known[3];
    enum length_unit unit;
    enum world world;
    double frame_step;         /* 0 if unknown */
    double frame_unit_seconds; /* 0 if unknown */
    bool is_stack;             /* the frames are the images of a stack, which a file holds as slices */
    size_t stack_slices;       /* of a stack: the images in each of the file's own frames */
    struct nifti_placement nifti;
    struct mrc_placement mrc;
    struct tiff_placement tiff;
};

/* Right angles and unknown spacing. */
struct geometry geometry_unknown();

double geometry_spacing(const struct geometry *geometry, int axis);

/* Gives the axis a known spacing; its direction stays. */
void geometry_set_spacing(struct geometry *geometry, int axis, double spacing);

/* Whether a header's number can be a voxel size: positive, and neither absurdly small nor large. */
bool geometry_is_spacing(double spacing);

/* Takes a header's steps. One whose length is no spacing is unknown, and is set at right angles to the
 * others. Changes nothing and returns false if the steps lie in one plane. */
bool geometry_set_steps(struct geometry *geometry, double step[3][3]);

/* Takes a header's origin, with 0 for what is not finite. */
void geometry_set_origin(struct geometry *geometry, const double origin[3]);

/* Of the angle between two axes. */
double geometry_cosine(const struct geometry *geometry, int axis, int other);

/* Where a point of the world lies, in voxels along each axis from the first. */
void geometry_locate(const struct geometry *geometry, const double point[3], double index[3]);

/* Whether the world's axis of that number points against the same axis of RAS. */
bool world_opposes_ras(enum world world, int axis);

/* Converts the lengths, unless their unit is unknown. */
void geometry_convert(struct geometry *geometry, enum length_unit unit);

/* "unknown", "m", "cm", "mm", "um", "nm", "angstrom", "pm" or "inch". */
const char *unit_name(enum length_unit unit);

/* 0 for UNIT_UNKNOWN. */
double unit_metres(enum length_unit unit);
