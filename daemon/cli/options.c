/* Reads each source of settings, and says where a bad one stands. */
#include "cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"

constexpr int MAX_NAME = 96;
constexpr int MAX_PLACE = 320;

/* Puts the place of the fault before the message. */
[[nodiscard]] static bool fail_at(const char *place, struct error *err)
{
    struct error inner = *err;

    return fail(err, inner.code, "%s: %s", place, inner.detail);
}

[[nodiscard]] static bool set(struct settings *settings, const char *name, const char *value,
                              const char *place, struct error *err)
{
    const struct param *setting = settings_find(name, err);

    if (!setting)
        return fail_at(place, err);
    if (!*value)
        return fail(err, ERR_BAD_PARAMETER, "%s: %s is empty; give it a value or leave it out", place, name);
    json_t *copy = json_string_nocheck(value);
    if (json_object_set_new(settings->given, name, json_pack("[oo]", copy, json_string_nocheck(place))) != 0)
        return fail(err, ERR_INTERNAL, "out of memory");
    return param_parse(setting, json_string_value(copy), settings, err) || fail_at(place, err);
}

/* Turns MAX_JOBS and max-jobs into max_jobs, up to an equals sign. */
static void spell_as_key(const char *word, char name[MAX_NAME])
{
    snprintf(name, MAX_NAME, "%.*s", (int)strcspn(word, "="), word);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
}

/* jansson keeps no positions, so this finds the first "key" that a colon follows. */
static int line_of_key(const char *text, const char *key)
{
    size_t length = strlen(key);
    int line = 1;

    for (const char *c = text; *c; line += *c++ == '\n') {
        if (*c != '"' || !text_starts_with(c + 1, key) || c[length + 1] != '"')
            continue;
        const char *after = c + length + 2;
        if (after[strspn(after, " \t\r\n")] == ':')
            break;
    }
    return line;
}

/* The value as a flag would spell it, for free(): a list becomes its items between commas. */
static char *spell_as_flag(const json_t *value)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1, size;
    char *text = nullptr;
    FILE *stream = open_memstream(&text, &size);

    if (!stream)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;

        fputs(i ? "," : "", stream);
        if (json_is_string(item))
            fputs(json_string_value(item), stream);
        else
            json_dumpf(item, stream, JSON_ONE_LINE | JSON_ENCODE_ANY);
    }
    fclose(stream);
    return text;
}

[[nodiscard]] static bool set_from_json(struct settings *settings, const char *key, const json_t *value,
                                        const char *place, struct error *err)
{
    if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0))
        return settings_find(key, err) || fail_at(place, err);
    if (json_is_object(value))
        return fail(err, ERR_BAD_PARAMETER, "%s: %.80s cannot be an object", place, key);

    char *text = spell_as_flag(value);
    bool ok = text ? set(settings, key, text, place, err) : fail(err, ERR_INTERNAL, "out of memory");
    free(text);
    return ok;
}

[[nodiscard]] static bool load_file(struct settings *settings, const char *path, struct error *err)
{
    char *text = text_file_read("config", path, err), place[MAX_PLACE];
    json_error_t syntax;

    if (!text)
        return false;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
    bool ok = json_is_object(root);
    if (!root)
        error_set(err, ERR_BAD_PARAMETER, "%s, line %d: not valid JSON: %s", path, syntax.line, syntax.text);
    else if (!ok)
        error_set(err, ERR_BAD_PARAMETER, "%s, line 1: the settings must be one JSON object", path);
    for (void *item = json_object_iter(root); ok && item; item = json_object_iter_next(root, item)) {
        const char *key = json_object_iter_key(item);

        snprintf(place, sizeof place, "%.280s, line %d", path, line_of_key(text, key));
        ok = set_from_json(settings, key, json_object_iter_value(item), place, err);
    }
    json_decref(root);
    free(text);
    return ok;
}

[[nodiscard]] static bool load_credentials(struct settings *settings, struct error *err)
{
    static const char *const credentials[][2] = {
        { "freqnorm.token", "token_file" },
        { "freqnorm.tls_cert", "tls_cert_file" },
        { "freqnorm.tls_key", "tls_key_file" },
    };
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    char path[PATH_MAX];

    for (size_t i = 0; folder && i < COUNT_OF(credentials); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, credentials[i][0]);
        if (access(path, F_OK) == 0 && !set(settings, credentials[i][1], path, path, err))
            return false;
    }
    return true;
}

/* Clients' variables such as FREQNORM_URL share the prefix, so only a name near a setting's is checked. */
[[nodiscard]] static bool load_environment(struct settings *settings, struct error *err)
{
    static const char prefix[] = "FREQNORM_";
    char name[MAX_NAME], place[MAX_PLACE];

    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');

        if (!text_starts_with(*entry, prefix) || !equals)
            continue;
        spell_as_key(*entry + strlen(prefix), name);
        snprintf(place, sizeof place, "%.*s", (int)(equals - *entry), *entry);
        if (settings_nearest(name) && !set(settings, name, equals + 1, place, err))
            return false;
    }
    return true;
}

struct flag {
    const char *word, *value;
    char name[MAX_NAME];
};

/* Reads `--name value`, `--name=value` or a bare `--name` that means true, and moves past it. */
static struct flag next_flag(char ***cursor)
{
    struct flag flag = { .word = *(*cursor)++, .value = "" };
    const char *equals = strchr(flag.word, '='), *next = **cursor;

    spell_as_key(flag.word + 2, flag.name);
    const struct param *setting = params_find(settings_table, flag.name);
    if (equals)
        flag.value = equals + 1;
    else if (next && !text_starts_with(next, "--"))
        flag.value = *(*cursor)++;
    else if (setting && setting->type == PARAM_FLAG)
        flag.value = "true";
    return flag;
}

static const char *config_path(char **arguments)
{
    const char *path = getenv("FREQNORM_CONFIG");

    while (*arguments) {
        if (!text_starts_with(*arguments, "--")) {
            arguments++;
            continue;
        }
        struct flag flag = next_flag(&arguments);
        if (!strcmp(flag.name, "config"))
            path = flag.value;
    }
    return path;
}

[[nodiscard]] static bool load_flags(struct settings *settings, char **arguments, struct error *err)
{
    char **kept = arguments;

    while (*arguments) {
        if (!text_starts_with(*arguments, "--")) {
            *kept++ = *arguments++;
            continue;
        }
        struct flag flag = next_flag(&arguments);
        if (strcmp(flag.name, "config") != 0 && !set(settings, flag.name, flag.value, flag.word, err))
            return false;
    }
    *kept = nullptr;
    return true;
}

bool options_load(struct settings *settings, char **arguments, struct error *err)
{
    const char *path = config_path(arguments);

    params_preset(settings_table, settings);
    settings->given = json_object();
    if ((path && !load_file(settings, path, err)) || !load_credentials(settings, err) ||
        !load_environment(settings, err) || !load_flags(settings, arguments, err))
        return false;
    settings_resolve(settings);
    return true;
}

bool options_blame(const struct settings *settings, struct error *err)
{
    const json_t *given = json_object_getn(settings->given, err->detail, strcspn(err->detail, ": "));

    return given && fail_at(json_string_value(json_array_get(given, 1)), err);
}

void options_free(struct settings *settings)
{
    json_decref(settings->given);
}
