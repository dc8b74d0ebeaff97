/* A result is drafted in its own folder, and gets its name in one step once it is whole. Every call is
 * relative to that open folder and follows no link. */
#include "storage/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "storage/roots.h"

struct draft {
    int folder, fd;
    char name[sizeof ".freqnorm-0123456789abcdef"];
    bool is_named;
};

[[nodiscard]] static bool refuse(int cause, struct error *err)
{
    switch (cause) {
    case ECANCELED:
        return fail(err, ERR_ABANDONED, "the client has left");
    case EEXIST:
        return fail(err, ERR_EXISTS, "out: the file exists; choose another name, or add overwrite=true");
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return fail(err, ERR_NO_SPACE, "out: there is no room for the result: %s", strerror(cause));
    case EIO:
    case ESTALE:
        return fail(err, ERR_STORAGE_FAILED, "out: cannot write the result: %s", strerror(cause));
    default:
        errno = cause;
        return roots_refuse("out", err);
    }
}

/* 0 if the name is free or may be taken, and else an errno. */
static int check_name(const struct destination *destination, struct stat *old)
{
    if (fstatat(destination->folder, destination->name, old, AT_SYMLINK_NOFOLLOW) != 0) {
        *old = (struct stat){};
        return errno == ENOENT ? 0 : errno;
    }
    return !S_ISREG(old->st_mode) ? EPERM : destination->overwrites ? 0 : EEXIST;
}

bool destination_open(struct destination *destination, const char *path, bool overwrites, struct stat *old,
                      struct error *err)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];

    *destination = (struct destination){ .folder = -1, .overwrites = overwrites };
    if (!slash || !slash[1] || slash - path >= PATH_MAX - 1)
        return refuse(EINVAL, err);
    snprintf(folder, sizeof folder, "%.*s", (int)(slash + 1 - path), path);
    destination->name = slash + 1;
    destination->folder = roots_open_beneath(folder, O_PATH | O_DIRECTORY);
    if (destination->folder < 0 || faccessat(destination->folder, ".", W_OK, 0) != 0)
        return roots_refuse("out", err);

    int cause = check_name(destination, old);

    return cause == 0 || refuse(cause, err);
}

/* A draft with no name is gone even if the process is killed. NFS and FUSE have no such files. */
static bool draft_create(struct draft *draft, mode_t mode)
{
    uint64_t number;

    if (getrandom(&number, sizeof number, 0) < 0)
        return false;
    snprintf(draft->name, sizeof draft->name, ".freqnorm-%016llx", (unsigned long long)number);
    draft->fd = openat(draft->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (draft->fd < 0 && errno == EOPNOTSUPP) {
        draft->fd = openat(draft->folder, draft->name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        draft->is_named = draft->fd >= 0;
    }
    return draft->fd >= 0;
}

/* A private result stays private, so the group's rights are kept only with the group. */
static void keep_permissions(int fd, const struct stat *old)
{
    struct stat new;
    bool same_group =
        (fstat(fd, &new) == 0 && new.st_gid == old->st_gid) || fchown(fd, (uid_t)-1, old->st_gid) == 0;

    fchmod(fd, old->st_mode & (S_IRWXU | (same_group ? S_IRWXG : 0) | S_IRWXO));
}

/* Fails with EEXIST where the name is taken. */
static bool draft_link(const struct draft *draft, const char *name)
{
    char own_path[32];

    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", draft->fd);
    return linkat(AT_FDCWD, own_path, draft->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool draft_publish(struct draft *draft, const struct destination *destination)
{
    if (destination->overwrites) {
        draft->is_named = draft->is_named || draft_link(draft, draft->name);
        return draft->is_named && renameat(draft->folder, draft->name, draft->folder, destination->name) == 0;
    }
    if (!draft->is_named)
        return draft_link(draft, destination->name);
    /* Some file systems have no links, and NFS cannot rename on a condition. */
    return renameat2(draft->folder, draft->name, draft->folder, destination->name, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && draft_link(draft, destination->name));
}

/* 0 or an errno. Syncing shows the errors that write() puts off, and keeps the name from reaching the disk
 * before the data. */
static int draft_complete(struct draft *draft, const struct destination *destination,
                          const struct freqnorm_file *file, struct transfer transfer)
{
    transfer.fd = draft->fd;

    int cause = transfer_write(transfer, file);

    if (cause != 0)
        return cause;
    if (fdatasync(draft->fd) != 0)
        return errno;
    if (transfer.abandoned(transfer.context))
        return ECANCELED;
    return draft_publish(draft, destination) ? 0 : errno;
}

bool destination_write(const struct destination *destination, const struct freqnorm_file *file,
                       struct transfer transfer, struct error *err)
{
    struct draft draft = { .folder = destination->folder };
    struct stat old;
    int cause = check_name(destination, &old);

    if (cause != 0)
        return refuse(cause, err);
    if (!draft_create(&draft, old.st_mode ? S_IRUSR | S_IWUSR : DEFFILEMODE))
        return refuse(errno, err);
    if (old.st_mode)
        keep_permissions(draft.fd, &old);
    cause = draft_complete(&draft, destination, file, transfer);
    close(draft.fd);
    if (draft.is_named)
        unlinkat(draft.folder, draft.name, 0);
    return cause == 0 || refuse(cause, err);
}
