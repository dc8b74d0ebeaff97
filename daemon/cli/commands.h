/* What the program can be asked to do. `words` are the arguments that are not flags, and end with nullptr. */
#pragma once

#include "settings.h"

[[nodiscard]] bool command_serve(const struct settings *settings, struct error *err);
[[nodiscard]] bool command_check_config(const struct settings *settings, struct error *err);
[[nodiscard]] bool command_run(const struct settings *settings, char **words, struct error *err);
[[nodiscard]] bool command_warm(const struct settings *settings, char **words, struct error *err);

/* For the program, or for the operation that one of the words names. */
void help_print(char **words);
