/* Tables that declare named values once, for parsing, range checks, help and the API's description. */
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "common/error.h"

/* Each type, with the field that it fills and what that holds when there is no value and no preset. */
enum param_type {
    PARAM_REAL,    /* double; NAN */
    PARAM_INTEGER, /* int64_t; PARAM_UNSET */
    PARAM_BYTES,   /* int64_t, given as a count with an optional K, M, G or T (powers of 1024); PARAM_UNSET */
    PARAM_CHOICE,  /* int or enum, the index in `choices`; PARAM_UNSET */
    PARAM_FLAG,    /* bool, given as true or false; false */
    PARAM_TEXT,    /* const char *, pointing at the caller's text; nullptr */
};

constexpr int PARAM_UNSET = -1;

/* A table is an array of these that ends with a row without a name. */
struct param {
    const char *name;
    enum param_type type;
    size_t offset;   /* of the field, in the struct that the table fills */
    bool of_step;    /* for an operation's: that struct is a step of the job, not the job's arguments */
    double min, max; /* numbers: the range, ends included */
    const char *const *choices; /* ends with nullptr */
    const char *preset;         /* the default, as a user would type it */
    const char *preset_text;    /* the default in words, where it depends on something else */
    const char *unit;
    const char *help;
};

void params_preset(const struct param *table, void *values);
const struct param *params_find(const struct param *table, const char *name);

/* Fails with ERR_BAD_PARAMETER and a message that names the parameter and what it takes. */
[[nodiscard]] bool param_parse(const struct param *param, const char *text, void *values, struct error *err);

/* Adds every value that is set to the JSON object. */
void params_to_json(const struct param *table, const void *values, json_t *object);

/* A new object with the row's members, for whoever explains it. */
json_t *param_describe(const struct param *param);

/* Appends `item` to the comma-separated `list`, as far as `size` allows. */
void list_append(char *list, size_t size, const char *item);
