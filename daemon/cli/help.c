/* --help, from the tables of settings and operations. */
#include <stdio.h>
#include <string.h>

#include "catalogue.h"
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
    "  curl -fw '%header{freqnorm-error}\\n' --remove-on-error -T t1.nii.gz \\\n"
    "    'localhost:8340/v1/congruency?scales=4' -o edges.nii.gz\n";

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

static void print_param(const char *term, const json_t *param)
{
    const char *preset = default_of(param);
    char choices[512] = "", text[2048];

    FOR_EACH_ITEM (choice, json_object_get(param, "choices"))
        list_append(choices, sizeof choices, json_string_value(choice));
    snprintf(text, sizeof text, "%s%s%s%s%s%s%s", text_of(param, "help"), *choices ? " One of " : "", choices,
             *choices ? "." : "", preset ? " Default: " : "", preset ? preset : "", preset ? "." : "");
    print_entry(term, text);
}

static void print_operation(const json_t *operation)
{
    printf("%s: %s\n\nParameters:\n", text_of(operation, "name"), text_of(operation, "summary"));
    FOR_EACH_ITEM (param, json_object_get(operation, "parameters"))
        print_param(text_of(param, "name"), param);
    if (json_array_size(channels_of(operation)) > 0)
        puts("\nOutputs:");
    FOR_EACH_ITEM (channel, channels_of(operation))
        print_entry(text_of(channel, "name"), text_of(channel, "description"));
}

void help_print(char **words)
{
    for (; *words; words++)
        FOR_EACH_ITEM (operation, catalogue_operations())
            if (!strcmp(*words, text_of(operation, "name"))) {
                print_operation(operation);
                return;
            }
    printf("%s\nOperations:\n", usage);
    FOR_EACH_ITEM (operation, catalogue_operations())
        if (takes_part(operation, FREQNORM_VOLUME))
            print_entry(text_of(operation, "name"), text_of(operation, "summary"));

    puts("\nSettings. A flag overrides FREQNORM_MAX_JOBS and the like, which override \"max_jobs\" in the "
         "file.\n"
         "Sizes take K, M, G or T, which are powers of 1024.");
    for (const struct param *setting = settings_table; setting->name; setting++) {
        json_t *described = param_describe(setting);
        char flag[64];

        snprintf(flag, sizeof flag, "--%s", setting->name);
        for (char *c = flag; (c = strchr(c, '_'));)
            *c = '-';
        print_param(flag, described);
        json_decref(described);
    }
}
