/* Opens a job's files when its headers are in, and reads the inputs into admitted memory, as if uploaded. */
#include "http/job_paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "storage/roots.h"

#define PATH_PARAM(key, field) .name = (key), .type = PARAM_TEXT, .offset = offsetof(struct job_paths, field)

const struct param path_params[] = {
    [FREQNORM_VOLUME] = { PATH_PARAM("in", inputs[FREQNORM_VOLUME]),
                          .help = "The volume's absolute path on the server, in place of a body." },
    [FREQNORM_REFERENCE] = { PATH_PARAM("reference", inputs[FREQNORM_REFERENCE]),
                             .help = "The reference's absolute path on the server, in place of that part." },
    [FREQNORM_MASK] = { PATH_PARAM("mask", inputs[FREQNORM_MASK]),
                        .help = "The mask's absolute path on the server, in place of that part." },
    [PATH_PARAM_OUT] = { PATH_PARAM("out", output),
                         .help = "The absolute path on the server that the result is written to. Its ending "
                                 "gives the format, and the reply is the job's info as JSON." },
    { .name = "overwrite",
      .type = PARAM_FLAG,
      .offset = offsetof(struct job_paths, overwrite),
      .preset_text = "false",
      .help = "With true, the result replaces a file that is at out." },
    { 0 },
};

struct job_paths job_paths_start(struct freqnorm_job *job, struct ticket *ticket, struct transfer transfer)
{
    struct job_paths paths = { .job = job, .ticket = ticket, .transfer = transfer, .destination.folder = -1 };

    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        paths.input_fds[part] = -1;
    return paths;
}

bool job_paths_set(struct job_paths *paths, const struct param *param, struct bytes value, struct error *err)
{
    const char *text = (const char *)value.data;
    unsigned bit = 1U << (param - path_params);

    if (paths->given & bit)
        return fail(err, ERR_BAD_PARAMETER, "%s is given twice", param->name);
    if (strlen(text) != value.size)
        return fail(err, ERR_BAD_PARAMETER, "the value of %s holds a zero byte", param->name);
    paths->given |= bit;
    return param_parse(param, text, paths, err);
}

/* -1 unless it is a regular file. */
static int open_regular(const char *path, int flags, struct stat *state)
{
    int fd = roots_open_beneath(path, flags);

    if (fd < 0 || (fstat(fd, state) == 0 && S_ISREG(state->st_mode)))
        return fd;
    close(fd);
    errno = EPERM;
    return -1;
}

/* Opening a device or a FIFO has effects of its own, so the first look is one that opens nothing. */
[[nodiscard]] static bool open_input(struct job_paths *paths, int part, struct error *err)
{
    int look = open_regular(paths->inputs[part], O_PATH, &paths->input_states[part]);

    if (look >= 0) {
        close(look);
        paths->input_fds[part] =
            open_regular(paths->inputs[part], O_RDONLY | O_NONBLOCK | O_NOCTTY, &paths->input_states[part]);
    }
    freqnorm_job_name_part(paths->job, part, paths->inputs[part]);
    return paths->input_fds[part] >= 0 || roots_refuse(path_params[part].name, err);
}

bool job_paths_open(struct job_paths *paths, struct error *err)
{
    struct stat old = {};

    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (paths->inputs[part] && !open_input(paths, part, err))
            return false;
    if (paths->output && !destination_open(&paths->destination, paths->output, paths->overwrite, &old, err))
        return false;
    for (int part = 0; old.st_mode && part < FREQNORM_PART_COUNT; part++)
        if (paths->inputs[part] && paths->input_states[part].st_dev == old.st_dev &&
            paths->input_states[part].st_ino == old.st_ino)
            return fail(err, ERR_BAD_PARAMETER, "out is the %s itself; choose another name for the result",
                        freqnorm_part_name(part));
    return true;
}

bool job_paths_choose_format(const struct job_paths *paths, struct error *err)
{
    return !paths->output || freqnorm_job_name_result(paths->job, paths->destination.name, err);
}

bool job_paths_take_memory(struct job_paths *paths, struct freqnorm_bytes parts[FREQNORM_PART_COUNT],
                           struct error *err)
{
    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        if (!paths->inputs[part])
            continue;
        if (parts[part].data)
            return fail(err, ERR_BAD_REQUEST,
                        "the %s is given twice: in the body, and as the path %s=", freqnorm_part_name(part),
                        path_params[part].name);
        parts[part].size = (size_t)paths->input_states[part].st_size;
        /* An empty file needs a block too, or it would pass for a part that is not given. */
        paths->blocks[part] =
            (struct freqnorm_block){ .bytes = size_max(parts[part].size, 1), .for_device = true };
    }
    if (!admission_take(paths->ticket, paths->blocks, FREQNORM_PART_COUNT, false, err))
        return false;
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (paths->inputs[part])
            parts[part].data = paths->blocks[part].memory;
    return true;
}

static bool is_unchanged(int fd, const struct stat *before)
{
    struct stat now;

    return fstat(fd, &now) == 0 && now.st_size == before->st_size &&
           now.st_mtim.tv_sec == before->st_mtim.tv_sec && now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

[[nodiscard]] static bool read_input(const struct job_paths *paths, int part, struct error *err)
{
    const struct stat *state = &paths->input_states[part];
    const char *name = path_params[part].name;
    struct transfer transfer = paths->transfer;

    transfer.fd = paths->input_fds[part];

    int cause = transfer_read(transfer, paths->blocks[part].memory, (size_t)state->st_size);

    if (cause == ECANCELED)
        return fail(err, ERR_ABANDONED, "the client has left");
    if (cause != 0 && cause != ENODATA)
        return fail(err, ERR_STORAGE_FAILED, "%s: cannot read the file: %s", name, strerror(cause));
    return (cause == 0 && is_unchanged(transfer.fd, state)) ||
           fail(err, ERR_CHANGED,
                "%s: the file was cut short or changed during the job; send it again once "
                "the file is whole",
                name);
}

bool job_paths_read(const struct job_paths *paths, struct error *err)
{
    for (int part = 0; part < FREQNORM_PART_COUNT; part++)
        if (paths->inputs[part] && !read_input(paths, part, err))
            return false;
    return true;
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void job_paths_release_inputs(struct job_paths *paths)
{
    for (int part = 0; part < FREQNORM_PART_COUNT; part++) {
        admission_give(paths->ticket, paths->blocks[part].memory);
        paths->blocks[part].memory = nullptr;
        close_once(&paths->input_fds[part]);
    }
}

void job_paths_close(struct job_paths *paths)
{
    job_paths_release_inputs(paths);
    close_once(&paths->destination.folder);
}
