#include "batch/parts.h"

#include <gnutls/crypto.h>
#include <libgen.h>
#include <stdlib.h>

#include "batch/files.h"
#include "batch/memory.h"
#include "common/size.h"
#include "common/text.h"

static const char *const fields[] = { "{folder}", "{parent}", "{name}", "{stem}", "{subject}" };

bool is_part_pattern(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strstr(text, fields[i]))
            return !path_exists(text);
    return false;
}

const char *part_of_input(const char *text, const char *input)
{
    if (!is_part_pattern(text))
        return text;

    const char *folder = dirname(text_of("%s", input)), *name = strrchr(input, '/') + 1, *path = "";
    const char *stem = text_of("%.*s", (int)(path_ending(name) - name), name);
    const char *values[COUNT_OF(fields)] = { folder, strrchr(folder, '/') + 1, name, stem,
                                             text_of("%.*s", (int)strcspn(stem, "_"), stem) };

    while (*text) {
        size_t i = 0, plain = 1 + strcspn(text + 1, "{");

        while (i < COUNT_OF(fields) && !text_starts_with(text, fields[i]))
            i++;
        path = i < COUNT_OF(fields) ? text_of("%s%s", path, values[i])
                                    : text_of("%s%.*s", path, (int)plain, text);
        text += i < COUNT_OF(fields) ? strlen(fields[i]) : plain;
    }
    return path;
}

const char *digest_of_part(const char *path)
{
    static struct map known;
    struct freqnorm_bytes content = {};
    unsigned char digest[32];

    if (!map_get(&known, path) && read_whole(path, &content) &&
        gnutls_hash_fast(GNUTLS_DIG_SHA256, content.data, content.size, digest) == 0) {
        char *text = keep(malloc(sizeof digest + 1));

        for (size_t i = 0; i < sizeof digest / 2; i++)
            sprintf(text + 2 * i, "%02x", digest[i]);
        map_set(&known, path, text);
    }
    free((void *)content.data);
    return map_get(&known, path);
}
