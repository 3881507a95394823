#include "score/confusions.h"

#include <stdlib.h>

#include "base/buffer.h"

bool confusions_add(Confusions *confusions, WordAlignment alignment, Error *error)
{
    for (AlignedStep step; errors_next_step(&alignment, &step);) {
        if (step.edit == EDIT_MATCH) continue;
        if (!array_reserve(&confusions->items, &confusions->capacity, confusions->count + 1,
                           sizeof(Confusion), error)) {
            return false;
        }
        confusions->items[confusions->count++] = (Confusion){step, 1};
    }
    return true;
}

static int by_text(const void *left, const void *right)
{
    const Confusion *a = left, *b = right;
    int order = token_compare(a->step.said, b->step.said);
    return order ? order : token_compare(a->step.heard, b->step.heard);
}

static int by_count(const void *left, const void *right)
{
    const Confusion *a = left, *b = right;
    if (a->count == b->count) return by_text(a, b);
    return a->count > b->count ? -1 : 1;
}

void confusions_rank(Confusions *confusions)
{
    if (!confusions->count) return;
    Confusion *items = confusions->items;
    qsort(items, confusions->count, sizeof *items, by_text);
    size_t last = 0;
    for (size_t i = 1; i < confusions->count; i++) {
        if (by_text(&items[last], &items[i]) == 0) {
            items[last].count += items[i].count;
        } else {
            items[++last] = items[i];
        }
    }
    confusions->count = last + 1;
    qsort(items, confusions->count, sizeof *items, by_count);
}
