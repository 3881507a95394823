#include "base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/pages.h"

/* The `index`th word of a file as a number; 0 if it is missing or is "max". */
static long read_number(const char *folder, const char *name, int index)
{
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && index) word = strchr(word, ' ');
    return word ? strtol(word, NULL, 10) : 0;
}

/* What one control group's folder allows, or LONG_MAX. */
typedef long GroupLimit(const char *folder);

static long cores_of_group(const char *folder)
{
    long quota = read_number(folder, "cpu.max", 0), period = read_number(folder, "cpu.max", 1);
    if (!period) {
        quota = read_number(folder, "cpu.cfs_quota_us", 0);
        period = read_number(folder, "cpu.cfs_period_us", 0);
    }
    return quota > 0 && period > 0 ? howmany(quota, period) : LONG_MAX;
}

static long memory_of_group(const char *folder)
{
    long bytes = read_number(folder, "memory.max", 0);
    if (!bytes) bytes = read_number(folder, "memory.limit_in_bytes", 0);
    return bytes > 0 ? bytes : LONG_MAX;
}

static bool lists(char *controllers, const char *wanted)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), wanted) == 0) return true;
    }
    return false;
}

/* A line reads "number:controllers:group", and names no controller in the second version. */
static long tightest_limit(const char *root, const char *listing, const char *controller,
                           GroupLimit *limit_of)
{
    long tightest = LONG_MAX;
    FILE *groups = fopen(listing, "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line, folder[PATH_MAX];
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !lists(controllers, controller))) continue;
        snprintf(folder, sizeof folder, "%s%s%s%s", root, *controllers ? "/" : "",
                 *controllers ? controller : "", group);
        for (char *end = folder + strlen(folder); end; end = strrchr(folder + strlen(root), '/')) {
            *end = '\0';
            long limit = limit_of(folder);
            tightest = MIN(tightest, limit);
        }
    }
    if (groups) fclose(groups);
    return tightest;
}

int cores_in_quota(const char *root, const char *listing)
{
    long cores = tightest_limit(root, listing, "cpu", cores_of_group);
    return (int)MIN(cores, INT_MAX);
}

size_t memory_in_quota(const char *root, const char *listing)
{
    return (size_t)tightest_limit(root, listing, "memory", memory_of_group);
}

size_t memory_available(void)
{
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t quota = memory_in_quota("/sys/fs/cgroup", "/proc/self/cgroup"),
           addresses = pages_available();
    return MIN(MIN(installed, quota), addresses);
}

int cores_available(void)
{
    cpu_set_t mask;
    int cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                              : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = cores_in_quota("/sys/fs/cgroup", "/proc/self/cgroup");
    return MAX(MIN(cores, quota), 1);
}
