/* The command line. */
#pragma once

#include "batch/memory.h"
#include "freqnorm.h"

struct parameter {
    const char *name, *value;
};

struct options {
    const char *operation;                  /* one, or a chain */
    struct list steps;                      /* the names in `operation` */
    struct list parameters;                 /* struct parameter, as typed */
    const char *format;                     /* in lower case; empty for that of each input */
    const char *parts[FREQNORM_PART_COUNT]; /* the reference and the mask: each a file or a pattern */
    struct list files, folders;             /* as typed */
    struct list includes, excludes;
    const char *output, *base; /* absolute folders; `base` may be nullptr */
    const char *server, *token;
    unsigned lanes, retries, wait_seconds;
    bool is_raw, local, replace, dry_run, server_reads, server_writes;
};

/* Ends the program on a wrong command, --help and --version. */
struct options options_parse(int count, char **words);
