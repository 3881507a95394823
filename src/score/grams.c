#include "score/grams.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

typedef struct {
    uint32_t symbols[MAX_GRAM_ORDER]; /* zero beyond the order being counted */
} Gram;

static int compare_grams(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Gram));
}

static size_t list_grams(Sequence sequence, size_t order, Gram *grams)
{
    size_t count = sequence.count < order ? 0 : sequence.count - order + 1;
    for (size_t i = 0; i < count; i++) {
        grams[i] = (Gram){0};
        memcpy(grams[i].symbols, sequence.symbols + i, order * sizeof *sequence.symbols);
    }
    qsort(grams, count, sizeof *grams, compare_grams);
    return count;
}

bool grams_count(const char *reference, const char *hypothesis, Unit unit, size_t orders,
                 GramCounts *counts, Error *error)
{
    SymbolPair pair = {0};
    Gram *wanted = tokens_number(reference, hypothesis, unit, &pair, error)
                       ? allocate(pair.reference.count + pair.hypothesis.count, sizeof(Gram), error)
                       : NULL;
    for (size_t k = 0; wanted && k < orders; k++) {
        Gram *proposed = wanted + pair.reference.count;
        counts[k] = (GramCounts){list_grams(pair.reference, k + 1, wanted),
                                 list_grams(pair.hypothesis, k + 1, proposed), 0};
        for (size_t i = 0, j = 0; i < counts[k].wanted && j < counts[k].proposed;) {
            int order = compare_grams(&wanted[i], &proposed[j]);
            counts[k].matched += order == 0;
            i += order <= 0;
            j += order >= 0;
        }
    }
    bool ok = wanted;
    free(wanted);
    free(pair.storage);
    return ok;
}
