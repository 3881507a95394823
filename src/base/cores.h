/* How many cores, and how much memory, this process may use. */
#ifndef ASR_BASE_CORES_H
#define ASR_BASE_CORES_H

#include <stddef.h>

/* The smaller of its affinity mask and its control groups' CPU quota; at least 1. */
int cores_available(void);

/* The tightest quota on the groups that the file `listing` names and their ancestors, in cores
 * rounded up, or INT_MAX. Reads both versions of the control group files under `root`. */
int cores_in_quota(const char *root, const char *listing);

/* The same for bytes of memory. */
size_t memory_in_quota(const char *root, const char *listing);

/* The least of that, the machine's memory, and what is left of a limit on addresses. */
size_t memory_available(void);

#endif
