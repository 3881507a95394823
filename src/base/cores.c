#include "base/cores.h"

#include <limits.h>
#include <sched.h>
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

int cores_in_quota(const char *root, const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", root, group);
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

int cores_available(void)
{
    cpu_set_t mask;
    int cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                              : (int)sysconf(_SC_NPROCESSORS_ONLN);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    for (char line[PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        int quota = INT_MAX;
        if (strncmp(line, "0::", 3) == 0) {
            quota = cores_in_quota("/sys/fs/cgroup", line + 3);
        } else if (strstr(line, ":cpu:") || strstr(line, ":cpu,")) {
            quota = cores_in_quota("/sys/fs/cgroup/cpu", strrchr(line, ':') + 1);
        }
        cores = MIN(cores, quota);
    }
    if (groups) fclose(groups);
    return MAX(cores, 1);
}
