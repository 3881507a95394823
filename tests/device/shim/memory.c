/* The GPU's memory: one range that the host cannot read or write. It starts as NaN, and under
 * AddressSanitizer all that lies between allocations is poisoned. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tests/device/shim/shim.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(data, size) ((void)0)
#endif

enum { ALIGNMENT = 256, GAP = 4096, MOST_ALLOCATIONS = 1 << 14 };
#define HUGE_PAGE ((size_t)2 << 20)
#define RANGE_SIZE ((size_t)64 << 30)

typedef struct {
    char *data;
    size_t size;
} Allocation;

static char *range;
static size_t in_use, highest;
static Allocation allocations[MOST_ALLOCATIONS]; /* in order */
static int allocation_count;

void shim_open_memory(bool open)
{
    if (highest) mprotect(range, highest, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static bool in_range(const void *data)
{
    return range && (uintptr_t)data - (uintptr_t)range < RANGE_SIZE;
}

static bool holds(Allocation allocation, const void *data, size_t size)
{
    size_t offset = (uintptr_t)data - (uintptr_t)allocation.data;
    return offset < allocation.size && size <= allocation.size - offset;
}

bool shim_on_gpu(const void *data, size_t size)
{
    for (int i = 0; i < allocation_count; i++) {
        if (holds(allocations[i], data, size)) return true;
    }
    return false;
}

/* Here a kernel could follow a pointer to the host's memory, so any word that looks like one is
 * refused. That needs a compiler that clears the arguments' padding. */
void shim_check_arguments(const ShimKernel *kernel, const void *arguments)
{
    bool padding_is_clear = __GNUC__ >= 11;
    for (size_t at = 0; padding_is_clear && at < kernel->size; at += sizeof(char *)) {
        char *word = NULL;
        memcpy(&word, (const char *)arguments + at, MIN(sizeof word, kernel->size - at));
        uintptr_t address = (uintptr_t)word;
        if (address >> 44 >= 5 && address >> 48 == 0 && !in_range(word) &&
            msync(word - address % getpagesize(), 1, MS_ASYNC) == 0)
            shim_abort("%s: byte %zu of its call points to the host's memory", kernel->name, at);
    }
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *total = (size_t)shim_setting("SHIM_MEGABYTES", 256) << 20;
    *available = *total - MIN(in_use, *total);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **data, size_t size)
{
    size_t available = 0, total = 0;
    cudaMemGetInfo(&available, &total);
    if (size > available) return cudaErrorMemoryAllocation;
    if (!range)
        range =
            mmap(NULL, RANGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (range == MAP_FAILED || allocation_count == MOST_ALLOCATIONS) shim_abort("out of room");
    int index = 0;
    char *place = range + GAP;
    for (; index < allocation_count && place + size + GAP > allocations[index].data; index++)
        place = allocations[index].data + roundup(allocations[index].size, ALIGNMENT) + GAP;
    memmove(allocations + index + 1, allocations + index,
            (allocation_count++ - index) * sizeof *allocations);
    allocations[index] = (Allocation){place, size};
    in_use += size;
    /* Protecting huge pages is far quicker. */
    highest = MAX(highest, roundup((size_t)(place + size - range), HUGE_PAGE));
    madvise(range, highest, MADV_HUGEPAGE);
    ASAN_POISON_MEMORY_REGION(place - GAP, size + 2 * GAP);
    ASAN_UNPOISON_MEMORY_REGION(place, size);
    shim_open_memory(true);
    *data = memset(place, 0xff, size);
    shim_open_memory(false);
    return cudaSuccess;
}

cudaError_t cudaFree(void *data)
{
    if (!data) return cudaSuccess;
    int index = 0;
    while (index < allocation_count && allocations[index].data != data) index++;
    if (index == allocation_count) shim_abort("cudaFree of what cudaMalloc did not give");
    ASAN_POISON_MEMORY_REGION(data, allocations[index].size);
    in_use -= allocations[index].size;
    memmove(allocations + index, allocations + index + 1,
            (--allocation_count - index) * sizeof *allocations);
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **data, size_t size)
{
    *data = malloc(size);
    return *data ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeHost(void *data)
{
    free(data);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *facts, const void *data)
{
    facts->type = in_range(data) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
    return cudaSuccess;
}
