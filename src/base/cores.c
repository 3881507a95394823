#include "base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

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

static int cores_in_group(const char *root, const char *hierarchy, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", root, hierarchy, group);
    long cores = INT_MAX;
    for (;;) {
        long quota = read_number(folder, "cpu.max", 0), period = read_number(folder, "cpu.max", 1);
        if (!period) {
            quota = read_number(folder, "cpu.cfs_quota_us", 0);
            period = read_number(folder, "cpu.cfs_period_us", 0);
        }
        if (quota > 0 && period > 0) cores = MIN(cores, howmany(quota, period));
        char *slash = strrchr(folder + strlen(root), '/');
        if (!slash) return (int)cores;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
    }
    return false;
}

/* A line reads "number:controllers:group", and names no controller in the second version. */
int cores_in_quota(const char *root, const char *listing)
{
    int cores = INT_MAX;
    FILE *groups = fopen(listing, "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !lists_cpu(controllers))) continue;
        int quota = cores_in_group(root, *controllers ? "/cpu" : "", group);
        cores = MIN(cores, quota);
    }
    if (groups) fclose(groups);
    return cores;
}

int cores_available(void)
{
    cpu_set_t mask;
    int cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                              : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = cores_in_quota("/sys/fs/cgroup", "/proc/self/cgroup");
    return MAX(MIN(cores, quota), 1);
}
