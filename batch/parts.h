/* The mask and the reference of each input. */
#pragma once

bool is_part_pattern(const char *text);

/* The file that a pattern gives for this input. Any other text is itself. */
const char *part_of_input(const char *text, const char *input);

/* The start of its SHA-256, or nullptr if it cannot be read. Each path is read once. */
const char *digest_of_part(const char *path);
