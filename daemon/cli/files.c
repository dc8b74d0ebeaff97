/* Maps inputs, and renames outputs into place. */
#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file being written, for the signal handler to remove. */
static char temporary[PATH_MAX];

static bool read_to_end(struct input_file *input, int fd)
{
    size_t capacity = 0;

    for (;;) {
        unsigned char *data = (unsigned char *)input->content.data;

        if (input->content.size == capacity) {
            capacity = size_max(2 * capacity, (size_t)1 << 20);
            data = realloc((void *)input->content.data, capacity);
            if (!data)
                return false;
            input->content.data = data;
        }
        ssize_t got = read(fd, data + input->content.size, capacity - input->content.size);
        if (got <= 0)
            return got == 0;
        input->content.size += (size_t)got;
    }
}

static bool map_whole(struct input_file *input, int fd)
{
    size_t size = (size_t)input->identity.st_size;
    void *data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);

    input->mapped = data != MAP_FAILED;
    if (input->mapped)
        input->content = (struct freqnorm_bytes){ data, size };
    return input->mapped;
}

bool input_open(struct input_file *input, const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && fstat(fd, &input->identity) == 0 &&
              (S_ISREG(input->identity.st_mode) && input->identity.st_size > 0 ? map_whole(input, fd)
                                                                               : read_to_end(input, fd));

    if (!ok)
        error_set(err, ERR_BAD_REQUEST, "cannot read %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool input_is_at(const struct input_file *input, const char *path)
{
    struct stat other;

    return stat(path, &other) == 0 && other.st_dev == input->identity.st_dev &&
           other.st_ino == input->identity.st_ino;
}

void input_close(struct input_file *input)
{
    if (input->mapped)
        munmap((void *)input->content.data, input->content.size);
    else
        free((void *)input->content.data);
}

/* Follows a link at the path, so that the file behind it is replaced and the link stays. */
static void resolve(const char *path, char target[PATH_MAX], char folder[PATH_MAX])
{
    char copy[PATH_MAX];

    if (!realpath(path, target))
        snprintf(target, PATH_MAX, "%s", path);
    memcpy(copy, target, PATH_MAX);
    snprintf(folder, PATH_MAX, "%s", dirname(copy));
}

[[nodiscard]] static bool cannot_write(const char *path, struct error *err)
{
    return fail(err, ERR_BAD_REQUEST, "cannot write %s: %s", path, strerror(errno));
}

/* A pipe or a device such as /dev/null is written to as it is; a rename would replace it. */
static bool is_special(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool output_check(const char *path, struct error *err)
{
    char target[PATH_MAX], folder[PATH_MAX];

    if (!strcmp(path, "-"))
        return fail(err, ERR_BAD_PARAMETER, "OUT must name a file: standard output is for the job's summary");
    resolve(path, target, folder);
    return access(is_special(path) ? path : folder, W_OK) == 0 || cannot_write(path, err);
}

static bool write_and_close(int fd, const struct freqnorm_file *file)
{
    FILE *stream = fd < 0 ? nullptr : fdopen(fd, "w");
    bool ok = stream;

    for (size_t i = 0; ok && i < file->piece_count; i++)
        ok = fwrite(file->pieces[i].data, 1, file->pieces[i].size, stream) == file->pieces[i].size;
    return stream && fclose(stream) == 0 && ok;
}

static void remove_temporary_and_die(int number)
{
    unlink(temporary);
    signal(number, SIG_DFL);
    raise(number);
}

/* A file that is replaced keeps its permissions, so a private result stays private. */
static mode_t permissions_for(const char *path)
{
    struct stat old;
    mode_t mask = umask(0);

    umask(mask);
    return stat(path, &old) == 0 ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask;
}

bool output_write(const char *path, const struct freqnorm_file *file, struct error *err)
{
    static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGXFSZ };
    char target[PATH_MAX], folder[PATH_MAX];

    if (is_special(path))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), file) || cannot_write(path, err);
    resolve(path, target, folder);
    snprintf(temporary, sizeof temporary, "%.*s/.freqnorm-XXXXXX", PATH_MAX - 32, folder);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        if (signal(fatal_signals[i], remove_temporary_and_die) == SIG_IGN)
            signal(fatal_signals[i], SIG_IGN);

    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return cannot_write(path, err);
    fchmod(fd, permissions_for(target));
    if (write_and_close(fd, file) && rename(temporary, target) == 0)
        return true;
    (void)cannot_write(path, err);
    unlink(temporary);
    return false;
}
