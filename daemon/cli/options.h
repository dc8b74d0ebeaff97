/* Where the settings come from: a file, then systemd's credentials, then the environment, then flags. */
#pragma once

#include "settings.h"

/* Takes `--config FILE` and each `--SETTING VALUE` out of `arguments`, which ends with nullptr, and leaves
 * the other words in it. Call options_free() whatever it returns. */
[[nodiscard]] bool options_load(struct settings *settings, char **arguments, struct error *err);

/* If the message begins with the name of a setting, adds where that was given. Returns false. */
[[nodiscard]] bool options_blame(const struct settings *settings, struct error *err);

void options_free(struct settings *settings);
