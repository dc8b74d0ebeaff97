#include "batch/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/files.h"
#include "batch/formulas.h"
#include "batch/messages.h"
#include "batch/parts.h"
#include "common/machine.h"
#include "common/size.h"
#include "common/text.h"

static const char help[] =
    "Usage: freqnorm-batch [OPTION]... OPERATION [NAME=VALUE]... INPUT... -o FOLDER\n"
    "\n"
    "Run an operation, or a chain such as filter,monogenic, on every INPUT, a file or\n"
    "a folder. Running it again does only what is missing or has changed.\n"
    "\n"
    "  NAME=VALUE              a parameter of the operation, such as scales=4\n"
    "  mask=@FILE              a mask for every input, or one for each if FILE holds\n"
    "                          {folder}, {parent}, {name}, {stem} or {subject}\n"
    "  reference=@FILE         a reference, likewise\n"
    "  -o, --output FOLDER     where the results go\n"
    "  -l, --local             compute in this process, with no server\n"
    "  -s, --server URL        http://HOST:PORT, https://HOST:PORT or unix:PATH\n"
    "                          (default: $FREQNORM_URL, or http://localhost:8340)\n"
    "  -t, --token-file FILE   holds the server's token (default: $FREQNORM_TOKEN)\n"
    "  --server-paths[=in|out]  let the server read and write the files itself\n"
    "  --include PATTERN       take only the inputs that match; may be repeated\n"
    "  --exclude PATTERN       leave out the inputs that match; may be repeated\n"
    "  --base FOLDER           results keep their input's path below this folder\n"
    "  --replace               replace stale results and those of other parameters\n"
    "  -j, --jobs N            files under way at once (default: 4; with --local,\n"
    "                          one for each CPU, from 4 to 16)\n"
    "  -r, --retries N         further tries after a passing fault (default: 5)\n"
    "  -w, --wait SECONDS      how long to wait for an absent server (default: 120)\n"
    "  -n, --dry-run           list the inputs to do and their results; send nothing\n"
    "  -h, --help              show this help\n"
    "  -V, --version           show the version\n"
    "\n"
    "Exit status: 0 if every result is in place and up to date, 1 if not, 2 if the\n"
    "batch did not start.\n";

enum { SERVER_PATHS = UCHAR_MAX + 1, INCLUDE, EXCLUDE, BASE, REPLACE };

static const struct option long_options[] = {
    { "output", required_argument, nullptr, 'o' },
    { "local", no_argument, nullptr, 'l' },
    { "server", required_argument, nullptr, 's' },
    { "token-file", required_argument, nullptr, 't' },
    { "server-paths", optional_argument, nullptr, SERVER_PATHS },
    { "include", required_argument, nullptr, INCLUDE },
    { "exclude", required_argument, nullptr, EXCLUDE },
    { "base", required_argument, nullptr, BASE },
    { "replace", no_argument, nullptr, REPLACE },
    { "jobs", required_argument, nullptr, 'j' },
    { "retries", required_argument, nullptr, 'r' },
    { "wait", required_argument, nullptr, 'w' },
    { "dry-run", no_argument, nullptr, 'n' },
    { "help", no_argument, nullptr, 'h' },
    { "version", no_argument, nullptr, 'V' },
    {},
};

static const char letters[] = "abcdefghijklmnopqrstuvwxyz";

static unsigned whole_number(const char *name, const char *text, unsigned min, unsigned max)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);

    if (!isdigit((unsigned char)*text) || *end || number < min || number > max)
        die("%s takes a whole number from %u to %u, not '%s'", name, min, max, text);
    return (unsigned)number;
}

/* Editors add line ends and a byte order mark, and PowerShell writes UTF-16. A token is visible ASCII. */
static const char *token_in(const char *text, size_t size)
{
    char *token = keep(calloc(size + 1, 1)), *end = token;

    for (size_t i = 0; i < size; i++)
        if (isgraph((unsigned char)text[i]))
            *end++ = text[i];
    return token;
}

static const char *read_token(const char *path)
{
    char text[1 << 14];
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;

    if (!file || ferror(file))
        die("cannot read the token: %s: %s", path, strerror(errno));
    fclose(file);
    return token_in(text, size);
}

static void take_option(struct options *options, int option, const char *value)
{
    switch (option) {
    case 'o':
        options->output = *value ? path_as_folder(path_absolute(value)) : nullptr;
        break;
    case 'l':
        options->local = true;
        break;
    case 's':
        options->server = value;
        break;
    case 't':
        options->token = read_token(value);
        break;
    case SERVER_PATHS:
        options->server_reads = !value || !strcmp(value, "in");
        options->server_writes = !value || !strcmp(value, "out");
        if (!options->server_reads && !options->server_writes)
            die("--server-paths takes in or out, or nothing for both, not '%s'", value);
        break;
    case INCLUDE:
    case EXCLUDE:
        list_add(option == INCLUDE ? &options->includes : &options->excludes, value);
        break;
    case BASE:
        options->base = path_as_folder(path_absolute(value));
        break;
    case REPLACE:
        options->replace = true;
        break;
    case 'j':
        options->lanes = whole_number("--jobs", value, 1, 999);
        break;
    case 'r':
        options->retries = whole_number("--retries", value, 0, INT_MAX);
        break;
    case 'w':
        options->wait_seconds = whole_number("--wait", value, 0, INT_MAX);
        break;
    case 'n':
        options->dry_run = true;
        break;
    case 'h':
    case 'V':
        fputs(option == 'h' ? help : "freqnorm-batch " FREQNORM_VERSION "\n", stdout);
        exit(0);
    default:
        die("see --help; names that start with a dash go after --");
    }
}

static void take_operation(struct options *options, const char *word)
{
    char *rest = text_of("%s", word ? word : ""), *step = nullptr;

    while (rest) {
        step = strsep(&rest, ",");
        if (!*step || step[strspn(step, letters)])
            die("name the operation first, such as riesz; see --help");
        list_add(&options->steps, step);
    }
    options->operation = word;
    options->format = gives_table(step) ? "json" : "";
}

/* False if the word is not NAME=VALUE. */
static bool take_parameter(struct options *options, const char *word)
{
    size_t length = strspn(word, text_of("%s0123456789_.", letters));

    if (length == 0 || word[length] != '=')
        return false;

    const char *name = text_of("%.*s", (int)length, word), *value = word + length + 1;

    for (int part = FREQNORM_REFERENCE; part < FREQNORM_PART_COUNT; part++) {
        if (strcmp(name, freqnorm_part_name(part)) != 0)
            continue;
        options->parts[part] = value += *value == '@';
        if (!is_part_pattern(value) && !digest_of_part(value))
            die("%s: no such readable file", word);
        return true;
    }
    if (strchr(value, '/'))
        return false;
    if (!strcmp(name, "in") || !strcmp(name, "out") || !strcmp(name, "overwrite"))
        die("%s: the batch names the files itself; see --server-paths and --replace", word);
    if (!strcmp(name, "format"))
        options->format = value = lower_case(value);
    options->is_raw |= !strcmp(name, "nx");

    struct parameter *parameter = keep(malloc(sizeof *parameter));
    *parameter = (struct parameter){ name, value };
    list_add(&options->parameters, parameter);
    return true;
}

static void take_operand(struct options *options, const char *word)
{
    struct stat status;
    bool exists = stat(word, &status) == 0;

    if (exists && S_ISREG(status.st_mode))
        list_add(&options->files, word);
    else if (take_parameter(options, word))
        return;
    else if (exists && S_ISDIR(status.st_mode))
        list_add(&options->folders, word);
    else
        die("%s: no such file or folder", word);
}

struct options options_parse(int count, char **words)
{
    const char *url = getenv("FREQNORM_URL"), *token = getenv("FREQNORM_TOKEN");
    struct options options = { .token = token ? token_in(token, strlen(token)) : "",
                               .retries = 5,
                               .wait_seconds = 120 };

    for (int option; (option = getopt_long(count, words, "o:ls:t:j:r:w:nhV", long_options, nullptr)) != -1;)
        take_option(&options, option, optarg);
    take_operation(&options, words[optind]);
    for (int i = optind + 1; i < count; i++)
        take_operand(&options, words[i]);
    if (options.files.count + options.folders.count == 0)
        die("name at least one input file or folder");
    if (!options.output)
        die("name the output folder with -o");
    if (options.local && (options.server || options.server_reads || options.server_writes))
        die("--local uses no server, so it goes with neither --server nor --server-paths");
    if (!options.server)
        options.server = url && *url ? url : "http://localhost:8340";
    if (!options.lanes)
        options.lanes = options.local ? size_min(size_max(machine_cpus(), 4), 16) : 4;
    return options;
}
