/* freqnormd: picks the command and reports its failure. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "http/api/reference.h"

constexpr int EXIT_USAGE = 2;

/* Removes the word from the list if it is there. */
static bool take_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    bool found = *words;
    for (; *words; words++)
        words[0] = words[1];
    return found;
}

[[nodiscard]] static bool dispatch(struct settings *settings, char **words, struct error *err)
{
    bool check_only = take_word(words, "--check-config");

    if (!options_load(settings, words, err))
        return false;
    if (!words[0])
        return (check_only ? command_check_config : command_serve)(settings, err) ||
               options_blame(settings, err);
    if (!check_only && !strcmp(words[0], "run"))
        return command_run(settings, words + 1, err);
    if (!check_only && !strcmp(words[0], "warm"))
        return command_warm(settings, words + 1, err);
    return fail(err, ERR_BAD_PARAMETER, "unexpected '%.80s'; see freqnormd --help", words[0]);
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);
    struct settings settings = {};
    struct error err;
    int status = EXIT_SUCCESS;

    signal(SIGPIPE, SIG_IGN);
    if (take_word(words, "--help") || take_word(words, "-h")) {
        help_print(words);
    } else if (take_word(words, "--version")) {
        puts("freqnormd " FREQNORM_VERSION);
    } else if (take_word(words, "--reference")) {
        reference_write(stdout);
    } else if (!dispatch(&settings, words, &err)) {
        fprintf(stderr, "freqnormd: %s\n", err.detail);
        status = err.code == ERR_BAD_PARAMETER ? EXIT_USAGE : EXIT_FAILURE;
    }
    options_free(&settings);
    return status;
}
