/* The record, in the output folder, of which input and parameters gave which result.
 *
 * It only grows, and the last line for a name counts. Fields are separated by tabs; \\, \t, \n and \r are
 * escaped. In format 2, which the line "format 2" announces, a line is the fields of struct entry in their
 * order, or a name and "moved". In format 1, of release 0.1.1, it is the name, the size, the input, the kind,
 * and "STAMP REQUEST" or "unfinished". Such lines stay as they are, and are migrated as they are read. */
#pragma once

#include "batch/files.h"
#include "batch/memory.h"

#define STATE_FOLDER ".freqnorm-batch/"

struct entry {
    const char *name; /* of the result, below the output folder */
    const char *input;
    const char *kind;     /* OPERATION.FORMAT */
    const char *request;  /* "?QUERY mask=DIGEST reference=DIGEST", as typed */
    const char *settings; /* the same with the defaults */
    const char *formulas;
    struct fingerprint of_input, of_result; /* from format 1: the start of each stamp, and no checksums */
    const char *resolved;                   /* the parameters as the job resolved them, as JSON */

    struct entry *earlier; /* that had the name before */
};

struct journal {
    const char *folder;
    int fd;              /* -1 if it is only read */
    struct list entries; /* one for each name */
    struct map by_name;
    bool is_newer; /* it has a format that this program does not know */
};

/* That of a folder with none is empty. */
struct journal *journal_read(const char *folder);

/* Also keeps other batches out. Ends the program if it cannot. */
struct journal *journal_open(const char *folder);

/* Any thread may call these. They change only the file. */
[[nodiscard]] bool journal_write(const struct journal *journal, const struct entry *entry);
[[nodiscard]] bool journal_write_moved(const struct journal *journal, const char *name);

char *journal_path_of(const struct journal *journal, const char *name);

/* Format 1 knew a result by its size alone, so the user may have edited it unseen. */
bool is_of_format_1(const struct entry *entry);

/* Whether the file is as the batch wrote it. `by_content` trusts no stamp, for a file that is to be replaced.
 */
bool result_is_untouched(const struct journal *journal, const struct entry *entry, bool by_content);
bool input_is_unchanged(const struct entry *entry);
