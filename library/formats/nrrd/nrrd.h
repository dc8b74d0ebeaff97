/* NRRD with an attached header: lines of `field: value`, an empty line, and the voxels. */
#pragma once

#include "formats/codec.h"

/* X(NAME, as the specification spells it). Other fields are passed over. */
#define NRRD_FIELDS(X)                      \
    X(TYPE, "type")                         \
    X(DIMENSION, "dimension")               \
    X(SIZES, "sizes")                       \
    X(ENCODING, "encoding")                 \
    X(ENDIAN, "endian")                     \
    X(LINE_SKIP, "line skip")               \
    X(BYTE_SKIP, "byte skip")               \
    X(DATA_FILE, "data file")               \
    X(KINDS, "kinds")                       \
    X(SPACINGS, "spacings")                 \
    X(AXIS_MINS, "axis mins")               \
    X(AXIS_MAXS, "axis maxs")               \
    X(CENTERS, "centers")                   \
    X(CENTERINGS, "centerings")             \
    X(UNITS, "units")                       \
    X(SPACE, "space")                       \
    X(SPACE_DIRECTIONS, "space directions") \
    X(SPACE_ORIGIN, "space origin")         \
    X(SPACE_UNITS, "space units")

#define NRRD_ENUMERATOR(name, text) NRRD_##name,
enum nrrd_field { NRRD_FIELDS(NRRD_ENUMERATOR) NRRD_FIELD_COUNT };

struct nrrd_header {
    char values[NRRD_FIELD_COUNT][1024]; /* trimmed; "" where absent */
    size_t dimension;
};

/* A value cut into its words, quoted strings or vectors in brackets, without the quotes and brackets. */
struct nrrd_items {
    char text[MAX_FILE_AXES][256];
    size_t count;
};

/* The values of `space` for the worlds that have a name, by enum world. */
extern const char *const nrrd_space_names[WORLD_UNNAMED + 1];

bool nrrd_recognise(struct bytes start);

/* Moves `rest` past the header. */
[[nodiscard]] bool nrrd_header_read(struct nrrd_header *header, struct bytes *rest, struct error *err);

/* An absent field has no items. Otherwise there must be `count`, unless that is 0. */
[[nodiscard]] bool nrrd_split(const struct nrrd_header *header, enum nrrd_field field, size_t count,
                              struct nrrd_items *items, struct error *err);

/* Fails with a message that quotes the field and says what it should be. */
[[nodiscard]] bool nrrd_refuse(const struct nrrd_header *header, enum nrrd_field field, const char *expected,
                               struct error *err);

/* Given the axes' lengths, finds their roles and the geometry. */
[[nodiscard]] bool nrrd_parse_space(const struct nrrd_header *header, enum frame_axis frame_axis,
                                    struct file_axis *axes, struct geometry *geometry, struct error *err);

[[nodiscard]] bool nrrd_parse(struct reading *reading, struct bytes file, struct error *err);
void nrrd_write(struct writing *writing, const struct draft *draft);
