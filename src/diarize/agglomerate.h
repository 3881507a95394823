/* Agglomerative clustering in linear time. It holds a bounded number of groups, and when they are
 * all in use the two that are most alike merge to make room. */
#ifndef ASR_DIARIZE_AGGLOMERATE_H
#define ASR_DIARIZE_AGGLOMERATE_H

#include "diarize/links.h"

enum { GROUP_NONE = -1, GROUP_OWN = -2 };

typedef struct {
    double threshold; /* groups that are at least so alike merge */
    int least, most;  /* groups to end with, which outrank the threshold */
} MergeRule;

/* Each subsegment's label is GROUP_NONE to leave it out, GROUP_OWN to start it alone, or else its
 * group, below MAX_GROUPS; the last two are not mixed. Afterwards there are `*count`, in order of
 * appearance. */
enum { MAX_GROUPS = 256 };
bool agglomerate(const Evidence *evidence, const SpeechLinks *links, MergeRule rule, int *labels,
                 int *count, Error *error);

#endif
