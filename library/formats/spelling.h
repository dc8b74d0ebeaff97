/* Words that text headers spell in several ways, units above all. */
#pragma once

#include <stddef.h>

#include "base/geometry.h"

/* The index of the list that has the word, in any letter case, or -1. A list is nullptr, or has a comma after
 * each word. */
int spelling_find(const char *word, const char *const *lists, size_t count);

/* UNIT_UNKNOWN for "pixel" and whatever else is no length. */
enum length_unit unit_of_text(const char *text);

/* Also knows the units that are a multiple of one of ours, such as dm and ft. */
enum length_unit unit_multiple_of_text(const char *text, double *multiple);

/* 0 for a text that is no unit of time. */
double unit_seconds_of_text(const char *text);

/* Gives the geometry the first known unit of its axes, and converts the other axes to that. */
void units_unify(struct geometry *geometry, const enum length_unit units[3]);
