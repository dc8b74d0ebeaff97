#include "batch/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batch/memory.h"
#include "batch/messages.h"
#include "common/text.h"

char *path_absolute(const char *path)
{
    char *real = realpath(path, nullptr);

    if (real)
        return keep(real);

    const char *parent = dirname(text_of("%s", path)), *name = basename(text_of("%s", path));
    if (!strcmp(parent, path))
        die("%s: %s", path, strerror(errno));

    char *folder = path_absolute(parent);
    if (!strcmp(name, ".."))
        return dirname(folder);
    return strcmp(name, ".") != 0 ? text_of("%s%s", path_as_folder(folder), name) : folder;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');

    return text_of("%.*s", slash ? (int)(slash + 1 - path) : 0, path);
}

char *path_as_folder(const char *path)
{
    return text_of("%s%s", path, strcmp(path, "/") != 0 ? "/" : "");
}

/* The point before the 1 to 5 letters or digits that end at `end`, unless it starts the name; else `end`. */
static const char *ending_before(const char *name, const char *end)
{
    const char *point = memrchr(name, '.', (size_t)(end - name));

    if (!point || point == name || end - point < 2 || end - point > 6)
        return end;
    return point + 1 + strspn(lower_case(point + 1), "abcdefghijklmnopqrstuvwxyz0123456789") == end ? point
                                                                                                    : end;
}

const char *path_ending(const char *path)
{
    const char *name = path + strlen(path_folder(path)), *ending = ending_before(name, strchr(name, '\0'));

    return !strcasecmp(ending, ".gz") ? ending_before(name, ending) : ending;
}

bool path_exists(const char *path)
{
    return lstat(path, &(struct stat){}) == 0;
}

bool make_folders_for(const char *path)
{
    const char *folder = dirname(text_of("%s", path));

    return path_exists(folder) ||
           (make_folders_for(folder) && (mkdir(folder, ACCESSPERMS) == 0 || errno == EEXIST));
}

/* -1 for a pipe or a device, which might never end. */
static int open_regular(const char *path, struct stat *status)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
        return fd;
    close(fd);
    return -1;
}

bool read_whole(const char *path, struct freqnorm_bytes *content)
{
    struct stat status;
    int fd = open_regular(path, &status);

    if (fd < 0)
        return false;

    size_t size = 0, whole = (size_t)status.st_size;
    unsigned char *data = malloc(whole + 1);
    ssize_t got = data ? 0 : -1;

    while (data && size < whole && (got = read(fd, data + size, whole - size)) > 0)
        size += (size_t)got;
    close(fd);
    *content = (struct freqnorm_bytes){ data, size };
    return got >= 0;
}

static char *stamp_of(const char *path, bool with_change)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return "";

    char *stamp = text_of("%jd@%jd.%09ld:%ju", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                          status.st_mtim.tv_nsec, (uintmax_t)status.st_ino);
    return with_change
               ? text_of("%s:%jd.%09ld", stamp, (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec)
               : stamp;
}

char *stamp_of_result(const char *path)
{
    return stamp_of(path, false);
}

char *stamp_of_input(const char *path)
{
    return stamp_of(path, true);
}

static char *checksum_text(uint64_t crc)
{
    return text_of("%016" PRIx64, crc);
}

char *checksum_of_pieces(const struct freqnorm_bytes *pieces, size_t count)
{
    uint64_t crc = 0;

    for (size_t i = 0; i < count; i++)
        crc = crc64_jones_refl(crc, pieces[i].data, pieces[i].size);
    return checksum_text(crc);
}

char *checksum_of_file(const char *path)
{
    unsigned char buffer[1 << 17];
    int fd = open_regular(path, &(struct stat){});
    uint64_t crc = 0;
    ssize_t got;

    if (fd < 0)
        return nullptr;
    while ((got = read(fd, buffer, sizeof buffer)) > 0)
        crc = crc64_jones_refl(crc, buffer, (uint64_t)got);
    close(fd);
    return got == 0 ? checksum_text(crc) : nullptr;
}
