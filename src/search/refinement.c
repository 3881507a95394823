#include "search/refinement.h"

/* `open` marks the cells that may be masked. */
static void mask_least_likely(Draft *draft, bool *open, int count, const Refinement *refinement)
{
    Candidate *cells = draft->cells;
    for (; count > 0; count--) {
        int least = -1;
        for (int i = 0; i < draft->length; i++) {
            if (open[i] && cells[i].token != refinement->mask &&
                (least < 0 || cells[i].logprob < cells[least].logprob))
                least = i;
        }
        cells[least].token = refinement->mask;
    }
    for (int i = 0; !refinement->reconsiders && i < draft->length; i++)
        open[i] = cells[i].token == refinement->mask;
}

bool refine(const Refinement *refinement, Draft *drafts, int count)
{
    bool open[MAX_HYPOTHESES][MAX_HYPOTHESIS_LENGTH];
    int masks[MAX_HYPOTHESES] = {0}, passes = 0;
    for (int d = 0; d < count; d++) {
        for (int i = 0; i < drafts[d].length; i++) {
            open[d][i] = drafts[d].cells[i].token == refinement->mask;
            masks[d] += open[d][i];
        }
        passes = MAX(passes, MIN(masks[d], refinement->passes));
    }
    for (int pass = 1; pass <= passes; pass++) {
        if (!refinement->fill(refinement->user, drafts, count)) return false;
        for (int d = 0; d < count; d++)
            mask_least_likely(&drafts[d], open[d], masks[d] * (passes - pass) / passes, refinement);
    }
    return true;
}
