/* How a table of shells is drawn. An operation fills this in with the names of its table's members. */
#pragma once

constexpr int MAX_CHART_LINES = 4;
constexpr int MAX_CHART_MISSES = 2;

enum chart_scale {
    CHART_DECADES,  /* logarithmic, over the values */
    CHART_UP_TO_ONE /* linear, from 0 or the least value */
};

struct chart {
    const char *title;
    enum chart_scale scale;

    const char *frequencies; /* the column along x */
    const char *counts;      /* the column of bins, by which the spectrum's corners are left out */
    const char *limit;       /* a frequency at which to end, or nullptr */
    const char
        *inverse; /* what 1 / frequency is called, for crossings and a second row of ticks; or nullptr */

    /* Columns along y, the main one first. A table need not have them all; several get a legend. */
    struct chart_line {
        const char *column, *label;
    } lines[MAX_CHART_LINES];

    /* An object with a member for each threshold, named by its height: 1 / frequency where the main line
     * crosses it, or null. May be nullptr. */
    const char *crossings;
    /* An object that has, under the same names, the status by which `misses` explains a null. */
    const char *statuses;
    struct chart_miss {
        const char *status, *label;
        bool lies_below; /* the line is under the threshold */
    } misses[MAX_CHART_MISSES];
};
