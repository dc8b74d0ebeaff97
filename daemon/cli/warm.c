/* `freqnormd warm SHAPE...`: plans the transforms of those shapes, which fills the kernel cache. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "common/clock.h"

/* Each axis goes from `first` to `last`, both included. */
struct shapes {
    size_t first[3], last[3];
};

static bool parse_length(const char **text, size_t *length)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    *length = strtoull(*text, &end, 10);
    *text = end;
    return *length >= 1 && *length <= FREQNORM_MAX_AXIS_LENGTH;
}

[[nodiscard]] static bool parse_shapes(const char *word, struct shapes *shapes, struct error *err)
{
    const char *text = word;
    bool ok = true;

    for (int axis = 0; ok && axis < 3; axis++) {
        ok = parse_length(&text, &shapes->first[axis]);
        shapes->last[axis] = shapes->first[axis];
        if (ok && *text == '-') {
            text++;
            ok = parse_length(&text, &shapes->last[axis]) && shapes->last[axis] >= shapes->first[axis];
        }
        ok = ok && *text++ == (axis < 2 ? 'x' : '\0');
    }
    return ok || fail(err, ERR_BAD_PARAMETER, "'%.80s' is not a shape such as 256x256x192 or 512x512x100-400",
                      word);
}

[[nodiscard]] static bool warm(struct freqnorm_context *context, const struct shapes *shapes,
                               struct error *err)
{
    size_t n[3];

    for (n[0] = shapes->first[0]; n[0] <= shapes->last[0]; n[0]++)
        for (n[1] = shapes->first[1]; n[1] <= shapes->last[1]; n[1]++)
            for (n[2] = shapes->first[2]; n[2] <= shapes->last[2]; n[2]++) {
                double start = clock_seconds();

                if (!freqnorm_warm(context, n, err))
                    return false;
                printf("%zux%zux%zu %.1f ms\n", n[0], n[1], n[2], 1e3 * (clock_seconds() - start));
                fflush(stdout);
            }
    return true;
}

bool command_warm(const struct settings *settings, char **words, struct error *err)
{
    struct shapes shapes = {};
    bool ok = true;

    if (!words[0])
        return fail(err, ERR_BAD_PARAMETER, "usage: freqnormd warm SHAPE..., such as 512x512x100-400");
    for (char **word = words; *word; word++)
        if (!parse_shapes(*word, &shapes, err))
            return false;

    struct freqnorm_context *context = freqnorm_open(&settings->engine, err);

    if (!context)
        return false;
    puts(freqnorm_state_of(context).summary);
    for (char **word = words; ok && *word; word++)
        ok = parse_shapes(*word, &shapes, err) && warm(context, &shapes, err);
    freqnorm_close(context);
    return ok;
}
