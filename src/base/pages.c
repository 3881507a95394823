#include "base/pages.h"

#include <sys/mman.h>

void *pages_reserve(size_t size, PageUse use)
{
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
