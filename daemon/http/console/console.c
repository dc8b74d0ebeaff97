/* Embeds the files of page/ and finds them by path. */
#include "http/console/console.h"

#include <string.h>

#include "embed.h"

#define SCRIPT "text/javascript; charset=utf-8"

/* X(symbol, path, file, media type) */
#define ASSETS(X)                                                          \
    X(index, "/", "index.html", "text/html; charset=utf-8")                \
    X(style, "/console/style.css", "style.css", "text/css; charset=utf-8") \
    X(icon, "/console/icon.svg", "icon.svg", "image/svg+xml")              \
    X(api, "/console/api.js", "api.js", SCRIPT)                            \
    X(command, "/console/command.js", "command.js", SCRIPT)                \
    X(dom, "/console/dom.js", "dom.js", SCRIPT)                            \
    X(fields, "/console/fields.js", "fields.js", SCRIPT)                   \
    X(form, "/console/form.js", "form.js", SCRIPT)                         \
    X(main, "/console/main.js", "main.js", SCRIPT)                         \
    X(status, "/console/status.js", "status.js", SCRIPT)                   \
    X(viewer, "/console/viewer.js", "viewer.js", SCRIPT)                   \
    X(volume, "/console/volume.js", "volume.js", SCRIPT)

#define ASSET_EMBED(symbol, path, file, type) EMBED_FILE(console_##symbol, "daemon/http/console/page/" file);
ASSETS(ASSET_EMBED)

#define ASSET_ROW(symbol, path, file, type) { path, type, console_##symbol, console_##symbol##_end },
static const struct {
    const char *path, *media_type;
    const unsigned char *start, *end;
} assets[] = { ASSETS(ASSET_ROW) };

bool console_asset(const char *path, struct bytes *content, const char **media_type)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        if (strcmp(path, assets[i].path) != 0)
            continue;
        *content = (struct bytes){ assets[i].start, (size_t)(assets[i].end - assets[i].start) };
        *media_type = assets[i].media_type;
        return true;
    }
    return false;
}
