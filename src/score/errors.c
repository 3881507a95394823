#include "score/errors.h"

#include <math.h>
#include <stdlib.h>

char *errors_align(const char *reference, const char *hypothesis, Unit unit, Error *error)
{
    SymbolPair pair;
    if (!tokens_number(reference, hypothesis, unit, &pair, error)) return NULL;
    char *edits = sequences_align(pair.reference, pair.hypothesis, pair.alphabet, error);
    free(pair.storage);
    return edits;
}

void errors_add_edits(ErrorCounts *counts, const char *edits)
{
    for (; *edits; edits++) {
        counts->length += *edits != EDIT_INSERT;
        counts->substitutions += *edits == EDIT_SUBSTITUTE;
        counts->deletions += *edits == EDIT_DELETE;
        counts->insertions += *edits == EDIT_INSERT;
    }
}

bool errors_count(const char *reference, const char *hypothesis, Unit unit, ErrorCounts *counts,
                  Error *error)
{
    char *edits = errors_align(reference, hypothesis, unit, error);
    if (!edits) return false;
    errors_add_edits(counts, edits);
    free(edits);
    return true;
}

size_t errors_total(ErrorCounts counts)
{
    return counts.substitutions + counts.deletions + counts.insertions;
}

double errors_rate(ErrorCounts counts)
{
    return counts.length ? 100.0 * (double)errors_total(counts) / (double)counts.length : NAN;
}

bool errors_next_step(WordAlignment *alignment, AlignedStep *step)
{
    if (!*alignment->edits) return false;
    *step = (AlignedStep){*alignment->edits++, {"", 0}, {"", 0}};
    if (step->edit != EDIT_INSERT) step->said = token_next(&alignment->reference, alignment->unit);
    if (step->edit != EDIT_DELETE)
        step->heard = token_next(&alignment->hypothesis, alignment->unit);
    return true;
}
