/* A path's text only chooses the root. The kernel walks the rest, so no link or rename can lead it out. */
#include "storage/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr int MAX_ROOTS = 64;
/* The kernel gives up on a path with .. whenever anything on the machine is renamed meanwhile. */
constexpr int OPEN_ATTEMPTS = 32;

static struct root {
    char *listed, *real; /* clients may use either, where the listed path holds a link */
    int fd;
} roots[MAX_ROOTS];
static int root_count;

static int open_beneath(int folder, const char *path, int flags)
{
    struct open_how how = { .flags = (unsigned)(flags | O_CLOEXEC),
                            .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
    int fd, attempts = 0;

    do
        fd = (int)syscall(SYS_openat2, folder, *path ? path : ".", &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && ++attempts < OPEN_ATTEMPTS);
    return fd;
}

[[nodiscard]] static bool add_root(const char *text, size_t length, struct error *err)
{
    if (root_count == MAX_ROOTS)
        return fail(err, ERR_BAD_PARAMETER, "roots: at most %d folders may be listed", MAX_ROOTS);
    if (*text != '/')
        return fail(err, ERR_BAD_PARAMETER,
                    "roots: '%.*s' is not an absolute path; commas separate the folders", (int)length, text);

    struct root *root = &roots[root_count++];

    *root = (struct root){ .listed = strndup(text, length), .fd = -1 };
    if (!root->listed)
        return fail(err, ERR_INTERNAL, "out of memory");
    root->real = realpath(root->listed, nullptr);
    root->fd = root->real ? open(root->real, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

    int trial = root->fd < 0 ? -1 : open_beneath(root->fd, "", O_PATH);

    if (trial >= 0) {
        close(trial);
        return true;
    }
    if (errno == ENOSYS || errno == EPERM)
        return fail(err, ERR_BAD_PARAMETER,
                    "roots: the system call openat2 is not available. It needs Linux 5.6, and under systemd "
                    "DynamicUser=no and RestrictSUIDSGID=no");
    return fail(err, ERR_BAD_PARAMETER, "roots: cannot open the folder %.*s: %s", (int)length, text,
                strerror(errno));
}

bool roots_open(const char *list, struct error *err)
{
    for (const char *item = list; item && *(item += strspn(item, ", ")); item += strcspn(item, ","))
        if (!add_root(item, strcspn(item, ","), err))
            return false;
    return true;
}

void roots_close()
{
    while (root_count > 0) {
        struct root *root = &roots[--root_count];

        if (root->fd >= 0)
            close(root->fd);
        free(root->listed);
        free(root->real);
    }
}

json_t *roots_json()
{
    json_t *list = json_array();

    for (int i = 0; i < root_count; i++)
        json_array_append_new(list, json_string(roots[i].listed));
    return list;
}

/* Past slashes, and dots that stand for the same folder. */
static const char *next_name(const char *path)
{
    while (*path == '/' || (path[0] == '.' && (path[1] == '/' || !path[1])))
        path++;
    return path;
}

/* What follows the folder's names in the path, or nullptr if it does not start with them. */
static const char *rest_after(const char *folder, const char *path)
{
    for (;;) {
        folder = next_name(folder);
        path = next_name(path);

        size_t length = strcspn(folder, "/");

        if (length == 0)
            return path;
        if (strcspn(path, "/") != length || strncmp(folder, path, length) != 0)
            return nullptr;
        folder += length;
        path += length;
    }
}

int roots_open_beneath(const char *path, int flags)
{
    int fd = -1;

    errno = EXDEV;
    /* Roots may lie within each other, and a path that leaves the inner one may stay in the outer. */
    for (const struct root *root = roots; *path == '/' && fd < 0 && root < roots + root_count; root++) {
        const char *rest = rest_after(root->listed, path);

        rest = rest ? rest : rest_after(root->real, path);
        if (rest)
            fd = open_beneath(root->fd, rest, flags);
    }
    return fd;
}

bool roots_refuse(const char *parameter, struct error *err)
{
    static const char rule[] =
        "must be an absolute path beneath one of the server's roots (/v1/info lists them)";

    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EAGAIN)
        return fail(err, ERR_BUSY, "%s: the server cannot open a file just now; try again", parameter);
    if (!strcmp(parameter, "out"))
        return fail(
            err, ERR_FORBIDDEN_PATH,
            "out %s, of a new or a regular file in a folder that exists and that the server may write to",
            rule);
    return fail(
        err, ERR_FORBIDDEN_PATH,
        "%s %s, of a regular file that exists and that the server may read; to send a file of your own, "
        "use curl -F %s=@FILE",
        parameter, rule, strcmp(parameter, "in") ? parameter : freqnorm_part_name(FREQNORM_VOLUME));
}
