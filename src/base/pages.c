#include "base/pages.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : SIZE_MAX;
}

size_t pages_limit(void)
{
    return MIN(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA));
}

size_t pages_available(void)
{
    size_t limit = pages_limit();
    FILE *sizes = limit < SIZE_MAX ? fopen("/proc/self/statm", "re") : NULL;
    if (!sizes) return limit;
    char line[128];
    size_t pages = fgets(line, sizeof line, sizes) ? strtoull(line, NULL, 10) : 0;
    fclose(sizes);
    return limit - MIN(limit, pages * (size_t)sysconf(_SC_PAGESIZE));
}

bool pages_have_room(size_t size)
{
    enum { MARGIN = 3 << 20 };
    size_t available = pages_available();
    return available >= MARGIN && size <= available - MARGIN;
}

void *pages_reserve(size_t size, PageUse use)
{
    if (!pages_have_room(size)) return NULL;
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, size, use == PAGES_DENSE ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return pages;
}

void pages_release(void *pages, size_t size)
{
    if (pages) munmap(pages, size);
}
