/* Finds the known name nearest to a mistyped one. */
#ifndef ASR_BASE_OPTIONS_SUGGEST_H
#define ASR_BASE_OPTIONS_SUGGEST_H

#include <stddef.h>

/* Start from {.typed = ...}, and offer every known name. */
typedef struct {
    const char *typed;
    const char *nearest; /* NULL while none is near enough to be a likely meaning */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

#endif
