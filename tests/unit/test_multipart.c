/* The multipart parser gives the same fields however the body is cut into pieces, and survives damage. */
#include <stdlib.h>

#include "check.h"
#include "http/multipart.h"

static const char form[] =
    "--xyz\r\nContent-Disposition: form-data; name=\"order\"\r\n\r\n2\r\n"
    "--xyz\r\nContent-Disposition: form-data; filename=\"a; name=b\"; name=\"volume\"\r\n"
    "Content-Type: application/octet-stream\r\n\r\n\r\n--xy\r\n-xyz--xyz\r\r\n"
    "--xyz\r\nContent-Disposition: form-data; name=empty\r\n\r\n\r\n"
    "--xyz--";

struct transcript {
    struct bytes body;
    char text[1024];
};

[[nodiscard]] static bool transcribe(void *context, const struct multipart_field *field, struct error *err)
{
    struct transcript *transcript = context;
    size_t used = strlen(transcript->text);

    (void)err;
    CHECK(field->start + field->size <= transcript->body.size);
    snprintf(transcript->text + used, sizeof transcript->text - used, "%s%s=%.*s|", field->is_file ? "@" : "",
             field->name, (int)field->size, transcript->body.data + field->start);
    return true;
}

/* Each scan gets a block of just the bytes so far, so that a sanitizer sees any read beyond them. */
static bool parse(const char *text, size_t size, size_t step, struct transcript *transcript)
{
    struct multipart multipart;
    struct error err;
    bool ok = multipart_start(&multipart, "multipart/form-data; boundary=xyz", &err);

    transcript->text[0] = '\0';
    for (size_t arrived = 0; ok && arrived < size;) {
        arrived = size_min(arrived + step, size);
        unsigned char *copy = malloc(arrived);

        memcpy(copy, text, arrived);
        transcript->body = (struct bytes){ copy, arrived };
        ok = multipart_scan(&multipart, transcript->body, transcribe, transcript, &err);
        free(copy);
    }
    return ok && multipart_finish(&multipart, &err);
}

static void damage_gives_the_same_whole_or_in_pieces()
{
    static const char replacements[] = "\0\r\n-\";= x";
    struct transcript whole, pieces;
    char damaged[sizeof form];

    for (size_t at = 0; at < strlen(form); at++)
        for (size_t i = 0; i < sizeof replacements; i++) {
            memcpy(damaged, form, sizeof form);
            damaged[at] = replacements[i];
            CHECK(parse(damaged, strlen(form), sizeof form, &whole) ==
                  parse(damaged, strlen(form), 1, &pieces));
            CHECK_TEXT(whole.text, pieces.text);
        }
}

int main()
{
    struct transcript transcript;

    for (size_t size = 1; size <= strlen(form); size++) {
        CHECK(parse(form, strlen(form), size, &transcript));
        CHECK_TEXT(transcript.text, "order=2|@volume=\r\n--xy\r\n-xyz--xyz\r|empty=|");
        CHECK(parse(form, size, size, &transcript) == (size == strlen(form)));
    }
    damage_gives_the_same_whole_or_in_pieces();
    return check_status();
}
