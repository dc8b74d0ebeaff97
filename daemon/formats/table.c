/* JSON and CSV. A table's columns are its arrays; CSV leaves out its other members. */
#include "formats/table.h"

#include <stdio.h>
#include <stdlib.h>

/* The most that prints 0.1 as 0.1. */
constexpr int DIGITS = 15;

static void print_cell(FILE *out, const json_t *value)
{
    if (json_is_number(value))
        fprintf(out, "%.*g", DIGITS, json_number_value(value));
}

/* Prints the columns' names if `row` is nullptr. Returns the length of the longest column. */
static size_t print_line(FILE *out, json_t *table, const size_t *row)
{
    const char *name, *separator = "";
    json_t *column;
    size_t rows = 0;

    json_object_foreach(table, name, column)
    {
        if (!json_is_array(column))
            continue;
        fputs(separator, out);
        separator = ",";
        if (row)
            print_cell(out, json_array_get(column, *row));
        else
            fputs(name, out);
        rows = size_max(rows, json_array_size(column));
    }
    fputc('\n', out);
    return rows;
}

static void print_csv(FILE *out, json_t *table)
{
    json_t *frames = json_object_get(table, "frames");
    bool has_frames = json_is_array(frames);

    if (has_frames)
        fputs("frame,", out);
    size_t rows = print_line(out, has_frames ? json_array_get(frames, 0) : table, nullptr);
    for (size_t frame = 0; frame < (has_frames ? json_array_size(frames) : 1); frame++)
        for (size_t row = 0; row < rows; row++) {
            if (has_frames)
                fprintf(out, "%zu,", frame);
            rows = print_line(out, has_frames ? json_array_get(frames, frame) : table, &row);
        }
}

bool table_to_text(const json_t *table, enum format format, struct bytes *text, struct error *err)
{
    char *data = nullptr;
    FILE *out = open_memstream(&data, &text->size);
    bool ok = true;

    if (!out)
        return fail(err, ERR_INTERNAL, "out of memory");
    if (format == FORMAT_CSV)
        print_csv(out, (json_t *)table); /* jansson's iterators take no const */
    else
        ok = json_dumpf(table, out, JSON_REAL_PRECISION(DIGITS)) == 0 && fputc('\n', out) != EOF;
    ok = !ferror(out) && ok;
    if (fclose(out) != 0 || !ok) {
        free(data);
        return fail(err, ERR_INTERNAL, "out of memory");
    }
    text->data = (unsigned char *)data;
    return true;
}
