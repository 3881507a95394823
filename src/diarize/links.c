#include "diarize/links.h"

#include <math.h>
#include <stdlib.h>

/* In frames, of which a second has 59. See cluster.h for the data. */
enum {
    WHOLE_VOTE = 59,   /* what a window must hear of a subsegment */
    HALVING_GAP = 300, /* between two, over which the segmentation is half as reliable */
    CONCURRENT = 6,    /* what two must share */
};

/* Its vote for each of a window's speakers. */
static void vote(const Evidence *evidence, const Subsegment *speech, int64_t window,
                 float votes[LOCAL_SPEAKERS])
{
    const uint8_t *sets = ((const LocalSpeakers *)evidence->windows.data)[window].sets;
    int64_t first = window * WINDOW_STEP;
    int counts[LOCAL_SPEAKERS] = {0}, total = 0;
    for (int64_t t = MAX(speech->begin - first, 0); t < MIN(speech->end - first, WINDOW_FRAMES);
         t++) {
        int own = 1 << speech->lane, set = sets[t] & own ? own : sets[t];
        for (int s = 0; s < LOCAL_SPEAKERS; s++) {
            counts[s] += set == 1 << s;
            total += set == 1 << s;
        }
    }
    for (int s = 0; s < LOCAL_SPEAKERS; s++)
        votes[s] =
            total ? (float)counts[s] / sqrtf((float)total * fmaxf((float)total, WHOLE_VOTE)) : 0;
}

static SpeechLink link_between(const Evidence *evidence, size_t index, size_t other)
{
    const Subsegment *a = evidence_at(evidence, index), *b = evidence_at(evidence, other);
    int64_t later = MAX(a->begin, b->begin), earlier = MIN(a->end, b->end);
    int64_t windows = (int64_t)(evidence->windows.size / sizeof(LocalSpeakers));
    SpeechLink link = {other, .concurrent = earlier - later >= CONCURRENT};
    for (int64_t w = MAX(later / WINDOW_STEP - 1, 0); w < windows && w * WINDOW_STEP < earlier;
         w++) {
        float left[LOCAL_SPEAKERS], right[LOCAL_SPEAKERS];
        vote(evidence, a, w, left);
        vote(evidence, b, w, right);
        float near = (float)HALVING_GAP / (float)(HALVING_GAP + MAX(later - earlier, 0));
        for (int s = 0; s < LOCAL_SPEAKERS; s++) {
            for (int r = 0; r < LOCAL_SPEAKERS; r++)
                *(r == s ? &link.same : &link.different) += near * left[s] * right[r];
        }
    }
    return link;
}

bool links_find(SpeechLinks *links, const Evidence *evidence, Error *error)
{
    /* No subsegment is as long as a window. */
    enum { REACH = 2 * WINDOW_FRAMES };
    size_t count = evidence_count(evidence), capacity = 0, found = 0;
    *links = (SpeechLinks){.offsets = allocate(count + 1, sizeof *links->offsets, error)};
    for (size_t i = 0, first = 0; links->offsets && i < count; i++) {
        int64_t begin = evidence_at(evidence, i)->begin;
        while (evidence_at(evidence, first)->begin < begin - REACH) first++;
        for (size_t j = first; j < count && evidence_at(evidence, j)->begin <= begin + REACH; j++) {
            SpeechLink link = link_between(evidence, i, j);
            if (j == i || !(link.same + link.different > 0 || link.concurrent)) continue;
            if (!array_reserve(&links->items, &capacity, found + 1, sizeof link, error))
                return false;
            links->items[found++] = link;
        }
        links->offsets[i + 1] = found;
    }
    return links->offsets;
}

void links_free(SpeechLinks *links)
{
    free(links->items);
    free(links->offsets);
}
