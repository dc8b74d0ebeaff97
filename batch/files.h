/* Paths, and how the batch knows a file again. Texts that are returned are kept. */
#pragma once

#include "freqnorm.h"

/* With links resolved, as far as the path exists. */
char *path_absolute(const char *path);

/* Up to and with the last slash; empty if there is none. A folder's path always ends so. */
char *path_folder(const char *path);
char *path_as_folder(const char *path);

/* The end of the path from its ending on, such as ".nii.gz"; empty if it has none. */
const char *path_ending(const char *path);

/* A broken link exists too. */
bool path_exists(const char *path);

/* Makes the folders that are missing on the way to the path. */
[[nodiscard]] bool make_folders_for(const char *path);

/* The content is for free(). Reading, unlike mapping, survives a file that is cut short meanwhile. */
[[nodiscard]] bool read_whole(const char *path, struct freqnorm_bytes *content);

/* The same stamp means the same content, without reading it. With another stamp, the checksum decides. */
struct fingerprint {
    const char *stamp, *checksum;
};

/* "SIZE@MODIFIED:INODE", or "" if the file is absent. It survives a rename. */
char *stamp_of_result(const char *path);

/* The same and ":CHANGED", which also shows a file that was rewritten and given its old time. */
char *stamp_of_input(const char *path);

/* CRC-64. That of a file is nullptr if the file cannot be read. */
char *checksum_of_pieces(const struct freqnorm_bytes *pieces, size_t count);
char *checksum_of_file(const char *path);
