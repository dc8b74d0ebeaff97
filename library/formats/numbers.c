/* Parses text in parallel: one sweep counts the numbers in each span, and the next converts them. */
#include "formats/numbers.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

constexpr int MAX_SPANS = 128;
constexpr int MIN_SPAN_BYTES = 64 << 10;
constexpr int MAX_WORD_BYTES = 400;

struct span {
    const unsigned char *start, *end;
    size_t first_index, count;
    struct bytes bad_word;
};

struct parsing {
    enum sample_type type;
    void *values;
    struct span spans[MAX_SPANS];
};

static bool is_separator(unsigned char c)
{
    return c <= ' ' || c == ',';
}

static const unsigned char *word_end(const unsigned char *at, const unsigned char *end)
{
    while (at < end && !is_separator(*at))
        at++;
    return at;
}

static void count_words(void *context, size_t index, unsigned worker)
{
    struct span *span = &((struct parsing *)context)->spans[index];
    const unsigned char *text = span->start;
    size_t size = (size_t)(span->end - text), count = size > 0 && !is_separator(text[0]);

    (void)worker;
    for (size_t i = 1; i < size; i++)
        count += is_separator(text[i - 1]) && !is_separator(text[i]);
    span->count = count;
}

/* Up to 15 digits and their power of ten are both exact in a double, so the quotient is
 * rounded correctly. That is several times as fast as strtod(), which takes everything else. */
static bool convert_short_decimal(struct bytes word, double *value)
{
    static const double powers[] = { 1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15 };
    bool negative = word.data[0] == '-';
    size_t digits = 0, point = SIZE_MAX;
    uint64_t whole = 0;

    for (size_t i = negative; i < word.size; i++) {
        if (word.data[i] == '.' && point == SIZE_MAX)
            point = digits;
        else if (word.data[i] >= '0' && word.data[i] <= '9' && ++digits < COUNT_OF(powers))
            whole = whole * 10 + (word.data[i] - '0');
        else
            return false;
    }
    *value = (negative ? -(double)whole : (double)whole) / powers[digits - size_min(point, digits)];
    return digits > 0;
}

static bool convert(struct bytes word, double *value)
{
    char text[MAX_WORD_BYTES], *end;

    if (convert_short_decimal(word, value))
        return true;
    if (word.size >= sizeof text)
        return false;
    memcpy(text, word.data, word.size);
    text[word.size] = '\0';
    *value = strtod(text, &end);
    return *end == '\0';
}

static void convert_words(void *context, size_t index, unsigned worker)
{
    struct parsing *parsing = context;
    struct span *span = &parsing->spans[index];
    const unsigned char *at = span->start;

    (void)worker;
    for (size_t i = span->first_index; i < span->first_index + span->count; i++) {
        while (is_separator(*at))
            at++;
        struct bytes word = { at, (size_t)(word_end(at, span->end) - at) };
        double value;

        if (!convert(word, &value)) {
            span->bad_word = word;
            return;
        }
        if (parsing->type == SAMPLE_F32)
            ((float *)parsing->values)[i] = (float)value;
        else
            ((double *)parsing->values)[i] = value;
        at += word.size;
    }
}

bool numbers_parse(struct thread_pool *threads, struct bytes text, enum sample_type type, void *values,
                   size_t count, struct error *err)
{
    struct parsing parsing = { .type = type, .values = values };
    size_t span_bytes = size_max(size_div_up(text.size, MAX_SPANS), MIN_SPAN_BYTES), span_count = 0,
           found = 0;
    const unsigned char *end = text.data + text.size;

    for (const unsigned char *at = text.data; at < end; at = parsing.spans[span_count++].end)
        parsing.spans[span_count] =
            (struct span){ .start = at, .end = word_end(at + size_min(span_bytes, (size_t)(end - at)), end) };
    parallel_for(threads, span_count, count_words, &parsing);
    for (size_t i = 0; i < span_count; i++) {
        parsing.spans[i].first_index = found;
        found += parsing.spans[i].count;
    }
    if (found != count)
        return fail(
            err, ERR_BAD_VOLUME, "the header declares %zu numbers, and the text has %zu: %s", count, found,
            found < count ? "it is cut short" : "the sizes are wrong, or commas stand for decimal points");

    parallel_for(threads, span_count, convert_words, &parsing);
    for (size_t i = 0; i < span_count; i++) {
        struct bytes word = parsing.spans[i].bad_word;

        if (word.data)
            return fail(err, ERR_BAD_VOLUME, "the voxels' text holds \"%.*s\", which is not a number",
                        (int)size_min(word.size, 40), word.data);
    }
    return true;
}

enum sample_type numbers_type_for(enum sample_type stated)
{
    return stated == SAMPLE_F32 || sample_bytes(stated) <= 2 ? SAMPLE_F32 : SAMPLE_F64;
}
