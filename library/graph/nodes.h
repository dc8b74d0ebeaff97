/* The inside of a graph, for those that record it and for the planner. */
#pragma once

#include "graph/transforms.h"

enum value_kind { VALUE_SCALAR, VALUE_TABLE, VALUE_VOLUME, VALUE_SPECTRUM, VALUE_BANDS };

struct value {
    enum value_kind kind;
    size_t number;
    const struct node *maker;
    size_t bytes;           /* but for spectra and bands */
    struct lattice lattice; /* of a spectrum */
    const char *announced_as;
};

enum access {
    ACCESS_READS,
    ACCESS_WRITES,
    ACCESS_CHANGES,
    ACCESS_LATTICE,        /* the field is the value's lattice */
    ACCESS_REPORT,         /* no value */
    ACCESS_COUNTS_PATCHES, /* no value; the field is a bool */
};

struct binding {
    enum access access;
    size_t field; /* its offset in the node's arguments */
    const struct value *input, *output;
    struct binding *next;
};

/* Each with the type of its arguments. */
enum node_kind {
    NODE_PASS,    /* the pass's */
    NODE_SURVEY,  /* struct survey_args; also a pass */
    NODE_SOURCE,  /* struct source_node */
    NODE_FORWARD, /* struct forward_node */
    NODE_INVERSE, /* struct inverse_node */
    NODE_BANDS,   /* struct bands_node */
    NODE_FEATURE, /* struct feature_node */
    NODE_SHELLS,  /* struct shells_args */
};

struct node {
    enum node_kind kind;
    size_t number;
    struct sweep sweep; /* `args` for every kind, and the rest but `report` for a pass */
    size_t args_bytes;
    struct binding *bindings;
    struct node *previous;
};

struct sink {
    const struct value *value;
    bool is_result;
    size_t offset;
    struct sink *next;
};

struct source_node {
    const struct volume *stored;
    void *samples;
};

struct forward_node {
    struct samples samples; /* working values if it has no level */
    cfloat *bins;
};

struct inverse_node {
    const cfloat *spectrum;
    struct gain gain;
    int32_t power[3];
    struct crop crop;
    const struct restoration *restoration;
    bool keeps_mean;
    const void *bands; /* if it is also a component of those, */
    int component;     /* and which */
    float *volume;
};

struct bands_node {
    const cfloat *spectrum;
    struct crop crop;
    int32_t scales;
    struct gain gains[MAX_SCALES];
    void *bands;
};

struct feature_node {
    const void *bands;
    struct feature feature;
    struct feature_context context;
    float *volume;
};

/* These return the node's copy of the arguments, and the new value. */
void *graph_add_node(struct graph *g, enum node_kind kind, size_t bytes, const void *args);
#define record_node(g, kind, type, ...) \
    ((type *)graph_add_node(g, kind, sizeof(type), &(type){ __VA_ARGS__ }))
struct value *graph_writes(struct graph *g, const void *pointer, enum value_kind kind, size_t bytes);

/* The value that a field of the node's arguments reads, or nullptr. */
#define INPUT(node, field) node_input(node, (const void *)&(field))
const struct value *node_input(const struct node *node, const void *field);

/* The first value that it makes. */
const struct value *node_output(const struct node *node);
