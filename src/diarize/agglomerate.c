#include "diarize/agglomerate.h"

#include <math.h>
#include <stdlib.h>

#include "diarize/voiceprint.h"

/* The most that the segmentation's votes move a likeness up and down, and the votes that it takes
 * to move it half as far. It confuses two people more often than it splits one. */
#define SAME_PULL 0.04
#define DIFFERENT_PUSH 0.5
#define HALF_VOTES 2.0

/* A cough, a laugh or a raised voice is unlike its owner, and the longer someone speaks the more
 * of those there are. So a group that is short, and shorter than the other, gets the benefit of
 * the doubt. This is in root seconds. Under 0.2 interviews gained a third speaker, and over 0.3
 * two like voices in a call became one. */
#define DOUBT 0.27
#define SHORTEST_DOUBTED 0.5 /* seconds, added to a group's */

/* Over hours such moments add up to minutes. They are known by lying scattered within the other's
 * speech, where the segmentation hears no change. This is for each factor of e by which the other
 * speaks longer, beyond the first few. */
#define EMBEDDED_DOUBT 0.14
#define BALANCED 1.5

/* One "mm" is like another, whoever says it, so more of them make a voice no surer. Only so many
 * seconds of brief speech count. The consultations' had become a speaker by 120. */
#define MOST_BRIEF 20.0

typedef struct {
    float likeness, doubt;
    float same, different; /* the sums of the links between them */
} GroupPair;

typedef struct {
    const Evidence *evidence;
    Voiceprint *prints; /* [MAX_GROUPS], and empty in a free place */
    int count;
    GroupPair pairs[MAX_GROUPS][MAX_GROUPS]; /* the later group comes first */
    size_t roots[MAX_GROUPS];                /* a member of each */
    size_t *parents;                         /* of each subsegment, leading to its group's root */
    int *labels;                             /* valid for roots */
} Groups;

static GroupPair *pair_of(Groups *groups, int a, int b)
{
    return &groups->pairs[MAX(a, b)][MIN(a, b)];
}

static int group_of(Groups *groups, size_t index)
{
    size_t *parents = groups->parents;
    while (parents[index] != index) index = parents[index] = parents[parents[index]];
    return groups->labels[index];
}

static double doubt(const Voiceprint *a, const Voiceprint *b, const GroupPair *pair)
{
    const Voiceprint *minor = a->seconds < b->seconds ? a : b, *major = minor == a ? b : a;
    double seconds = minor->seconds - fmax(minor->brief_seconds - MOST_BRIEF, 0) + SHORTEST_DOUBTED;
    double imbalance = log1p(major->seconds / seconds);
    double embedded = fmin(fmax(pair->same - pair->different, 0) / (minor->count + HALF_VOTES), 1);
    return DOUBT * imbalance / sqrt(seconds) +
           EMBEDDED_DOUBT * embedded * fmax(imbalance - BALANCED, 0);
}

static void compare_with_others(Groups *groups, int a)
{
    for (int b = 0; b < MAX_GROUPS; b++) {
        if (b == a || !groups->prints[b].count) continue;
        GroupPair *pair = pair_of(groups, a, b);
        double votes = (SAME_PULL * pair->same - DIFFERENT_PUSH * pair->different) /
                       (pair->same + pair->different + HALF_VOTES);
        pair->likeness = (float)(votes + voiceprint_likeness(&groups->prints[a], &groups->prints[b],
                                                             groups->evidence->dimensions));
        pair->doubt = (float)doubt(&groups->prints[a], &groups->prints[b], pair);
    }
}

static void merge(Groups *groups, int a, int b)
{
    voiceprint_absorb(&groups->prints[a], &groups->prints[b], groups->evidence->dimensions);
    groups->parents[groups->roots[b]] = groups->roots[a];
    groups->count--;
    for (int c = 0; c < MAX_GROUPS; c++) {
        GroupPair *kept = pair_of(groups, a, c), *gone = pair_of(groups, b, c);
        kept->same += gone->same;
        kept->different += gone->different;
        *gone = (GroupPair){0};
    }
    /* The place is free for a newcomer, who must not inherit the links within its last group. */
    *pair_of(groups, a, b) = (GroupPair){0};
    compare_with_others(groups, a);
}

/* Merges the most alike of the pairs that may be one voice. If there is none and it `must`, it
 * merges the pair that loses least, as Ward's method would, so that an odd moment gives way before
 * two real people do. */
static bool merge_best(Groups *groups, double threshold, bool must)
{
    const Voiceprint *prints = groups->prints;
    int best[2] = {-1, -1}, cheapest[2] = {-1, -1};
    double highest = -INFINITY, least_loss = INFINITY;
    for (int b = 0; b < MAX_GROUPS; b++) {
        for (int a = 0; prints[b].count && a < b; a++) {
            double likeness = groups->pairs[b][a].likeness;
            if (!prints[a].count || likeness <= highest) continue;
            if (likeness + groups->pairs[b][a].doubt >= threshold) {
                highest = likeness;
                best[0] = a, best[1] = b;
            }
            double loss = (1 - likeness) / (1 / prints[a].mass + 1 / prints[b].mass);
            if (must && (loss < least_loss || cheapest[0] < 0)) {
                least_loss = loss;
                cheapest[0] = a, cheapest[1] = b;
            }
        }
    }
    const int *chosen = best[0] >= 0 ? best : cheapest;
    if (chosen[0] >= 0) merge(groups, chosen[0], chosen[1]);
    return chosen[0] >= 0;
}

static int free_place(Groups *groups, double threshold)
{
    if (groups->count == MAX_GROUPS) merge_best(groups, threshold, true);
    int place = 0;
    while (place < MAX_GROUPS - 1 && groups->prints[place].count) place++;
    return place;
}

static void join(Groups *groups, const SpeechLinks *links, size_t index, int group)
{
    if (!groups->prints[group].count) {
        groups->roots[group] = index;
        groups->count++;
    }
    groups->parents[index] = groups->roots[group];
    groups->labels[index] = group;
    voiceprint_add(&groups->prints[group], groups->evidence, index, 1);
    for (size_t i = links->offsets[index]; i < links->offsets[index + 1]; i++) {
        const SpeechLink *link = &links->items[i];
        if (link->other > index || groups->labels[link->other] == GROUP_NONE) continue;
        GroupPair *pair = pair_of(groups, group, group_of(groups, link->other));
        pair->same += link->same;
        pair->different += link->different;
    }
}

static void renumber(Groups *groups)
{
    size_t count = evidence_count(groups->evidence);
    int numbers[MAX_GROUPS] = {0}, used = 0;
    for (size_t i = 0; i < count; i++) {
        if (groups->labels[i] != GROUP_NONE) groups->labels[i] = group_of(groups, i);
    }
    for (int *label = groups->labels; label < groups->labels + count; label++) {
        if (*label == GROUP_NONE) continue;
        if (!numbers[*label]) numbers[*label] = ++used;
        *label = numbers[*label] - 1;
    }
}

static void run(Groups *groups, const SpeechLinks *links, MergeRule rule)
{
    for (size_t i = 0; i < evidence_count(groups->evidence); i++) {
        int label = groups->labels[i];
        if (label == GROUP_NONE) continue;
        join(groups, links, i, label == GROUP_OWN ? free_place(groups, rule.threshold) : label);
        if (label == GROUP_OWN) compare_with_others(groups, groups->labels[i]);
    }
    for (int a = 0; a < MAX_GROUPS; a++) {
        if (groups->prints[a].count) compare_with_others(groups, a);
    }
    while (groups->count > rule.least &&
           merge_best(groups, rule.threshold, groups->count > rule.most))
        continue;
    renumber(groups);
}

bool agglomerate(const Evidence *evidence, const SpeechLinks *links, MergeRule rule, int *labels,
                 int *count, Error *error)
{
    Groups *groups = allocate(1, sizeof *groups, error);
    if (!groups) return false;
    groups->evidence = evidence;
    groups->labels = labels;
    groups->prints = voiceprints_create(MAX_GROUPS, evidence->dimensions, error);
    groups->parents = allocate(evidence_count(evidence), sizeof *groups->parents, error);
    bool ok = groups->prints && groups->parents;
    if (ok) run(groups, links, rule);
    *count = groups->count;
    free(groups->prints);
    free(groups->parents);
    free(groups);
    return ok;
}
