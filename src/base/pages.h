/* Memory straight from the system: zeroed, page-aligned, and costing nothing until it is touched.
 */
#ifndef ASR_BASE_PAGES_H
#define ASR_BASE_PAGES_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    PAGES_SPARSE, /* mostly left untouched, so committed in small pages */
    PAGES_DENSE,  /* used from end to end, so worth huge pages */
} PageUse;

/* The limit on this process's addresses, as clusters set with `ulimit -v` or `ulimit -d`, or
 * SIZE_MAX. Under one, even untouched pages count. */
size_t pages_limit(void);

/* What is left of that limit, or SIZE_MAX. */
size_t pages_available(void);

/* Whether that much fits, with a margin for the libraries that crash when malloc fails. */
bool pages_have_room(size_t size);

/* NULL if memory has run out. */
void *pages_reserve(size_t size, PageUse use);

/* Accepts NULL. */
void pages_release(void *pages, size_t size);

#endif
