/* Words that text headers spell in several ways, units above all. */
#pragma once

#include <stddef.h>

#include "base/geometry.h"

/* The index of the list that has the word, in any letter case, or -1. A list is nullptr, or has a comma after
 * each word. */
int spelling_find(const char *word, const char *const *lists, size_t count);

/* UNIT_UNKNOWN for "pixel" and whatever else is no length. */
enum length_unit unit_of_text(const char *text);

/* 1, 1e-3 or 1e-6; 0 for any other text. */
double unit_seconds_of_text(const char *text);

/* Gives the geometry the first known unit of its axes, and converts the other axes to that. */
void units_unify(struct geometry *geometry, const enum length_unit units[3]);
