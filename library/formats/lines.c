/* Cuts a text header into lines, which may end in LF or CRLF. */
#include "formats/lines.h"

#include <ctype.h>
#include <string.h>

struct bytes line_trimmed(const unsigned char *start, const unsigned char *end)
{
    while (start < end && isspace(*start))
        start++;
    while (start < end && isspace(end[-1]))
        end--;
    return (struct bytes){ start, (size_t)(end - start) };
}

bool line_next(struct bytes *rest, struct bytes *line)
{
    const unsigned char *line_end = memchr(rest->data, '\n', rest->size);
    size_t used = line_end ? (size_t)(line_end + 1 - rest->data) : rest->size;

    *line = line_trimmed(rest->data, rest->data + used);
    *rest = (struct bytes){ rest->data + used, rest->size - used };
    return line_end != nullptr;
}
