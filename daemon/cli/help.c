/* --help, from the tables of settings and operations. */
#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

constexpr int WIDTH = 100;
constexpr int MARGIN = 30;

static const char usage[] =
    "freqnormd serves Riesz transforms, phase congruency, whitening and spectra of 3D volumes over HTTP.\n"
    "\n"
    "Usage:\n"
    "  freqnormd [--config FILE] [--SETTING VALUE]...   serve\n"
    "  freqnormd --check-config                         check the settings and print them, resolved\n"
    "  freqnormd run OP IN OUT [name=value]...          one job with no server; OUT's name gives the format\n"
    "  freqnormd warm SHAPE...                          fill the GPU's kernel cache, as for 512x512x100-400\n"
    "  freqnormd --help [OP]                            this text, or an operation's parameters\n"
    "  freqnormd --reference                            every operation and parameter, as Markdown\n"
    "  freqnormd --version\n"
    "\n"
    "With run, reference=FILE and mask=FILE name the other inputs. IN is - for standard input, and for\n"
    "grid and sample, which need none.\n"
    "\n"
    "Example:\n"
    "  curl -fT t1.nii.gz 'localhost:8340/v1/congruency?scales=4' -o edges.nii.gz\n";

/* The term at the left, and the text beside it, broken between words. */
static void print_entry(const char *term, const char *text)
{
    int column = printf("  %s", term);

    while (*text) {
        int length = (int)strcspn(text, " ");

        if (column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < MARGIN ? MARGIN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_param(const char *term, const struct param *param)
{
    const char *preset = param->preset_text ? param->preset_text : param->preset;
    char choices[512] = "", text[2048];

    for (size_t i = 0; param->choices && param->choices[i]; i++)
        list_append(choices, sizeof choices, param->choices[i]);
    snprintf(text, sizeof text, "%s%s%s%s%s%s%s", param->help, *choices ? " One of " : "", choices,
             *choices ? "." : "", preset ? " Default: " : "", preset ? preset : "", preset ? "." : "");
    print_entry(term, text);
}

static void print_operation(const struct operation *operation)
{
    printf("%s: %s\n\nParameters:\n", operation->name, operation->summary);
    for (const struct param *const *table = operation->params; *table; table++)
        for (const struct param *param = *table; param->name; param++)
            print_param(param->name, param);
    if (!operation->channels)
        return;
    puts("\nOutputs:");
    for (const struct channel *channel = operation->channels; channel->name; channel++)
        print_entry(channel->name, channel->help);
}

void help_print(char **words)
{
    for (; *words; words++) {
        const struct operation *operation = operation_find(*words, &(struct error){});

        if (operation) {
            print_operation(operation);
            return;
        }
    }
    printf("%s\nOperations:\n", usage);
    for (const struct operation *const *operation = operations; *operation; operation++)
        print_entry((*operation)->name, (*operation)->summary);

    puts("\nSettings. A flag overrides FREQNORM_MAX_JOBS and the like, which override \"max_jobs\" in the "
         "file.\n"
         "Sizes take K, M, G or T, which are powers of 1024.");
    for (const struct param *setting = settings_table; setting->name; setting++) {
        char flag[64];

        snprintf(flag, sizeof flag, "--%s", setting->name);
        for (char *c = flag; (c = strchr(c, '_'));)
            *c = '-';
        print_param(flag, setting);
    }
}
