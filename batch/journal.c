#include "batch/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "batch/messages.h"
#include "common/size.h"
#include "common/text.h"

static const char format_line[] = "format 2", plain[] = "\\\t\n\r", escaped[] = "\\tnr";

#define FIELD(member) offsetof(struct entry, member)
static const size_t columns[] = { FIELD(name),
                                  FIELD(input),
                                  FIELD(kind),
                                  FIELD(request),
                                  FIELD(settings),
                                  FIELD(formulas),
                                  FIELD(of_input.stamp),
                                  FIELD(of_input.checksum),
                                  FIELD(of_result.stamp),
                                  FIELD(of_result.checksum),
                                  FIELD(resolved) };

static const char **field_of(struct entry *entry, size_t column)
{
    return (const char **)((char *)entry + columns[column]);
}

static char *unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from; from++) {
        const char *escape = *from == '\\' && from[1] ? strchr(escaped, from[1]) : nullptr;

        *to++ = escape ? plain[escape - escaped] : *from;
        from += escape != nullptr;
    }
    *to = '\0';
    return text;
}

/* An unfinished line has a stamp that no input has, so its job is done again. */
static struct entry migrate(char *const fields[5])
{
    char *request = fields[4];
    const char *stamp = strsep(&request, " ");

    return (struct entry){ .name = fields[0],
                           .input = fields[2],
                           .kind = lower_case(fields[3]),
                           .request = request ? request : "",
                           .settings = request ? request : "",
                           .formulas = "0",
                           .of_input = { text_of("%s:", stamp), "" },
                           .of_result = { text_of("%s@", fields[1]), "" },
                           .resolved = "" };
}

/* A journal in a shared folder must not lead a batch to files elsewhere. */
static bool stays_inside(const char *name)
{
    return *name && *name != '/' && !strstr(text_of("/%s/", name), "/../");
}

static void read_line(struct journal *journal, char *line, struct list *all)
{
    char *fields[COUNT_OF(columns) + 1];
    size_t count = 0;

    while (line && count < COUNT_OF(fields))
        fields[count++] = unescape(strsep(&line, "\t"));
    if (count == 1 && text_starts_with(fields[0], "format "))
        journal->is_newer |= strtol(fields[0] + strlen("format "), nullptr, 10) > 2;
    if (count == 2 && !strcmp(fields[1], "moved"))
        map_set(&journal->by_name, fields[0], nullptr);

    bool is_format_1 = count == 5 && *fields[1] != '/'; /* else a line of format 2 that was cut short */
    if (!(is_format_1 || count == COUNT_OF(columns)) || !stays_inside(fields[0]))
        return;

    struct entry *entry = keep(calloc(1, sizeof *entry));

    if (is_format_1)
        *entry = migrate(fields);
    else
        for (size_t i = 0; i < count; i++)
            *field_of(entry, i) = fields[i];
    entry->earlier = map_get(&journal->by_name, entry->name);
    map_set(&journal->by_name, entry->name, entry);
    list_add(all, entry);
}

/* A line is written before its result is renamed into place, so after a kill an earlier one may be true. */
static struct entry *true_entry(const struct journal *journal, struct entry *last)
{
    if (last->earlier && !result_is_untouched(journal, last, false))
        for (struct entry *entry = last->earlier; entry; entry = entry->earlier)
            if (text_starts_with(stamp_of_result(journal_path_of(journal, entry->name)),
                                 entry->of_result.stamp) &&
                !is_of_format_1(entry))
                return entry;
    return last;
}

static struct journal *read_journal(const char *folder, const char **text)
{
    struct journal *journal = keep(malloc(sizeof *journal));
    struct freqnorm_bytes content = {};
    struct list all = {};

    *journal = (struct journal){ .folder = folder, .fd = -1 };
    bool was_read = read_whole(journal_path_of(journal, STATE_FOLDER "journal"), &content);
    char *lines = keep(calloc(content.size + 1, 1));

    for (size_t i = 0; i < content.size; i++)
        lines[i] =
            content.data[i] ? (char)content.data[i] : '\n'; /* a crash of the machine can leave zeros */
    free((void *)content.data);
    *text = was_read ? text_of("\n%s", lines) : nullptr;
    while (lines)
        read_line(journal, strsep(&lines, "\n"), &all);
    FOR_EACH (struct entry, entry, all) {
        if (map_get(&journal->by_name, entry->name) != entry)
            continue;
        list_add(&journal->entries, true_entry(journal, entry));
        map_set(&journal->by_name, entry->name, journal->entries.items[journal->entries.count - 1]);
    }
    return journal;
}

struct journal *journal_read(const char *folder)
{
    return read_journal(folder, &(const char *){});
}

/* One write, so that the lines of several threads do not mix. */
[[nodiscard]] static bool append(const struct journal *journal, const char *const *fields, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += 2 * strlen(fields[i]) + 1;

    char *line = keep(malloc(size)), *end = line;

    for (size_t i = 0; i < count; i++) {
        for (const char *from = fields[i]; *from; from++) {
            const char *special = strchr(plain, *from);

            if (special)
                *end++ = '\\';
            *end++ = special ? escaped[special - plain] : *from;
        }
        *end++ = i + 1 < count ? '\t' : '\n';
    }
    return write(journal->fd, line, (size_t)(end - line)) == end - line;
}

/* A file system without locks gives another error, and the batch goes on. */
static bool is_locked_by_another(int fd)
{
    for (int tries = 0; tries < 20; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return false;
        pause_for(0.1);
    }
    return true;
}

struct journal *journal_open(const char *folder)
{
    const char *path = text_of("%s" STATE_FOLDER "journal", folder), *text;
    int fd = make_folders_for(path) ? open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;

    if (fd < 0)
        die("cannot write to %s: %s", folder, strerror(errno));
    if (is_locked_by_another(fd))
        die("another batch is writing to %s", folder);

    struct journal *journal = read_journal(folder, &text);

    journal->fd = fd;
    if (!text)
        die("cannot read %s", path);
    if (journal->is_newer)
        return journal;

    bool ends_in_mid_line = text[strlen(text) - 1] != '\n',
         has_format = strstr(text, text_of("\n%s\n", format_line));
    if ((ends_in_mid_line && !append(journal, (const char *[]){ "" }, 1)) ||
        (!has_format && !append(journal, (const char *[]){ format_line }, 1)))
        die("cannot write to %s: %s", folder, strerror(errno));
    return journal;
}

bool journal_write(const struct journal *journal, const struct entry *entry)
{
    const char *fields[COUNT_OF(columns)];

    for (size_t i = 0; i < COUNT_OF(columns); i++)
        fields[i] = *field_of((struct entry *)entry, i);
    return append(journal, fields, COUNT_OF(fields));
}

bool journal_write_moved(const struct journal *journal, const char *name)
{
    return append(journal, (const char *[]){ name, "moved" }, 2);
}

char *journal_path_of(const struct journal *journal, const char *name)
{
    return text_of("%s%s", journal->folder, name);
}

bool is_of_format_1(const struct entry *entry)
{
    return !*entry->of_result.checksum;
}

static bool has_fingerprint(const char *path, const char *stamp, struct fingerprint known, bool by_content)
{
    if (!*known.checksum)
        return text_starts_with(stamp, known.stamp);
    if (!by_content && !strcmp(stamp, known.stamp))
        return true;

    bool has_size = strtoll(stamp, nullptr, 10) == strtoll(known.stamp, nullptr, 10);
    const char *checksum = has_size ? checksum_of_file(path) : nullptr;

    return checksum && !strcmp(checksum, known.checksum);
}

bool result_is_untouched(const struct journal *journal, const struct entry *entry, bool by_content)
{
    const char *path = journal_path_of(journal, entry->name);

    return has_fingerprint(path, stamp_of_result(path), entry->of_result, by_content);
}

bool input_is_unchanged(const struct entry *entry)
{
    return has_fingerprint(entry->input, stamp_of_input(entry->input), entry->of_input, false);
}
