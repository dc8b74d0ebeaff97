/* Reads the limits of the process's cgroup and of every cgroup above it, version 1 or 2. */
#include "common/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The number that is word `index` of the file. Infinite for "max", for -1 and where there is no file. */
static double read_limit(const char *folder, const char *name, int index)
{
    char path[PATH_MAX], words[2][32] = { "", "" };
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : nullptr;
    double value = 0;

    if (file) {
        if (fscanf(file, "%31s %31s", words[0], words[1]) > index)
            value = strtod(words[index], nullptr);
        fclose(file);
    }
    return value > 0 ? value : INFINITY;
}

static double memory_limit(const char *folder)
{
    return fmin(fmin(read_limit(folder, "memory.max", 0), read_limit(folder, "memory.high", 0)),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

/* Files that are absent give Inf / Inf, which is NaN, and fmin() passes over a NaN. */
static double cpu_limit(const char *folder)
{
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) / read_limit(folder, "cpu.cfs_period_us", 0));
}

static double tightest(double (*limit_of)(const char *folder), double limit)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX], folder[PATH_MAX + 32];

    if (!groups)
        return limit;
    /* Each line is "id:controllers:path", with no controllers in version 2. */
    while (fgets(line, sizeof line, groups)) {
        char *rest = line;

        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path)
            continue;
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controllers, path);
        for (; strlen(folder) >= strlen("/sys/fs/cgroup"); *strrchr(folder, '/') = '\0')
            limit = fmin(limit, limit_of(folder));
    }
    fclose(groups);
    return limit;
}

size_t machine_memory_bytes()
{
    return (size_t)tightest(memory_limit, (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

unsigned machine_cpus()
{
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

    return (unsigned)ceil(tightest(cpu_limit, cpus));
}
