/* Time stamps and small files. */
#include "text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_FILE_BYTES = 1 << 20;

struct utc_text utc_text(time_t moment)
{
    struct utc_text stamp = { "" };
    struct tm fields;

    strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&moment, &fields));
    return stamp;
}

char *text_file_read(const char *purpose, const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    FILE *file = fopen(path, "re");
    char *text = file ? calloc(1, MAX_FILE_BYTES + 1) : nullptr;
    size_t size = text ? fread(text, 1, MAX_FILE_BYTES, file) : 0;
    const char *fault = nullptr;

    if (!text || ferror(file))
        fault = strerror(errno);
    else if (size == MAX_FILE_BYTES || strlen(text) != size)
        fault = "it is not UTF-8 text of under 1 MiB";
    if (file)
        fclose(file);
    if (!text || fault) {
        error_set(err, ERR_BAD_PARAMETER, "%s: cannot read %s: %s", purpose, path, fault);
        free(text);
        return nullptr;
    }
    if (text_starts_with(text, byte_order_mark))
        memmove(text, text + strlen(byte_order_mark), size + 1 - strlen(byte_order_mark));
    return text;
}
