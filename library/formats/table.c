/* JSON and CSV. A table's columns are its arrays; CSV leaves out its other members. */
#include "formats/table.h"

#include <stdio.h>
#include <string.h>

#include "formats/codec.h"
#include "formats/picture/picture.h"

/* The most that prints 0.1 as 0.1. */
constexpr int DIGITS = 15;

/* As text: "-1.23456789012345e-308, ". As a value: its allocation, and its place in an array that doubles. */
constexpr size_t CELL_TEXT_BYTES = 24;
constexpr size_t CELL_HEAP_BYTES = 64;
/* Any other value, which may be a sentence that only some frames have. */
constexpr size_t MEMBER_BYTES = 128;
constexpr size_t SPARE_BYTES = 4096;

struct contents {
    size_t arrays, other_bytes;
};

static void count_contents(const json_t *value, struct contents *contents)
{
    const char *name;
    json_t *member;

    contents->arrays += json_is_array(value);
    contents->other_bytes +=
        json_is_array(value) ? CELL_TEXT_BYTES : MEMBER_BYTES + json_string_length(value);
    json_object_foreach((json_t *)value, name, member) /* jansson's iterators take no const */
    {
        contents->other_bytes += strlen(name);
        count_contents(member, contents);
    }
}

struct table_needs table_measure(const json_t *outline, size_t rows, size_t frames)
{
    struct contents contents = {};

    count_contents(outline, &contents);

    size_t frame_bytes =
        rows * (contents.arrays * CELL_TEXT_BYTES + sizeof "1048576,") + contents.other_bytes;

    return (struct table_needs){ .text_bytes = SPARE_BYTES + frames * frame_bytes,
                                 .heap_bytes = SPARE_BYTES + rows * contents.arrays * CELL_HEAP_BYTES };
}

static void print_cell(FILE *out, const json_t *value)
{
    if (json_is_number(value))
        fprintf(out, "%.*g", DIGITS, json_number_value(value));
}

static size_t row_count(json_t *table)
{
    const char *name;
    json_t *column;
    size_t rows = 0;

    json_object_foreach(table, name, column) rows = size_max(rows, json_array_size(column));
    return rows;
}

/* Prints the columns' names if `row` is nullptr. */
static void print_line(FILE *out, json_t *table, const size_t *row)
{
    const char *name, *separator = "";
    json_t *column;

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
    }
    fputc('\n', out);
}

static void print_csv(FILE *out, json_t *table, size_t frame, size_t frames)
{
    if (frame == 0) {
        fputs(frames > 1 ? "frame," : "", out);
        print_line(out, table, nullptr);
    }
    for (size_t row = 0, rows = row_count(table); row < rows; row++) {
        if (frames > 1)
            fprintf(out, "%zu,", frame);
        print_line(out, table, &row);
    }
}

static void print_json(FILE *out, json_t *table, size_t frame, size_t frames)
{
    if (frames > 1)
        fputs(frame == 0 ? "{\"frames\": [" : ", ", out);
    json_dumpf(table, out, JSON_REAL_PRECISION(DIGITS));
    if (frame + 1 == frames)
        fputs(frames > 1 ? "]}\n" : "\n", out);
}

/* A plot shows the first frame, and only counts the others. */
[[nodiscard]] static bool encode_plot(struct writing *writing, const struct table *table, struct error *err)
{
    json_t *first = table->frame(table->context, 0, err);
    struct bytes png;
    bool drawn = first && picture_of_table(table->chart, first, table->frames, &png, err);

    json_decref(first);
    return drawn && writing_adopt(writing, png, err);
}

[[nodiscard]] static bool print_frames(FILE *out, enum format format, const struct table *table,
                                       struct error *err)
{
    for (size_t frame = 0; frame < table->frames; frame++) {
        json_t *values = table->frame(table->context, frame, err);

        if (!values)
            return false;
        (format == FORMAT_CSV ? print_csv : print_json)(out, values, frame, table->frames);
        json_decref(values);
    }
    return (fflush(out) == 0 && !ferror(out)) ||
           fail(err, ERR_INTERNAL, "the table is larger than was measured");
}

/* The memory holds the list of one piece, and then its text. */
bool table_encode(struct writing *writing, enum format format, const struct table *table, void *memory,
                  size_t bytes, struct error *err)
{
    if (format == FORMAT_PNG)
        return encode_plot(writing, table, err);

    struct bytes *piece = memory;
    FILE *out = fmemopen(piece + 1, bytes - sizeof *piece, "w");

    if (!out)
        return fail(err, ERR_INTERNAL, "out of memory");

    bool printed = print_frames(out, format, table, err);

    *piece = (struct bytes){ (unsigned char *)(piece + 1), printed ? (size_t)ftell(out) : 0 };
    *writing = (struct writing){ .pieces = piece, .piece_count = 1, .size = piece->size };
    fclose(out);
    return printed;
}
