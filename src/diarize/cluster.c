/* Merging is greedy, and its early mistakes would last. So it stops short at first, each subsegment
 * then moves to the group that suits it best, and the purer groups merge further. */
#include "diarize/cluster.h"

#include <math.h>
#include <stdlib.h>

#include "diarize/agglomerate.h"

/* Seconds of speech alone that it takes to have a say in who the speakers are. */
#define SHORTEST_FOUNDER 0.5

/* How far above the embedder's threshold the first merging stops. */
#define FIRST_MARGIN 0.1

/* In units of log-likelihood: each of the segmentation's votes, speaking twice at once, and the
 * logarithm of a speaker's seconds. */
#define VOTE_WEIGHT 0.7
#define CONCURRENT_COST 6.0
#define TALKATIVENESS 0.3

enum { MERGINGS = 3, MOST_SWEEPS = 6 };

typedef struct {
    const Evidence *evidence;
    SpeechLinks links;
    SpeakerCount wanted;
    int *founders; /* each subsegment's group, or GROUP_NONE if it is in no voiceprint */
    Clustering *result;
} Clusterer;

static void choose_founders(Clusterer *clusterer, const bool *worded)
{
    const Evidence *evidence = clusterer->evidence;
    /* Standards drop until there are enough. */
    for (int standard = 2, found = 0; standard >= 0 && found < clusterer->wanted.least;
         standard--) {
        found = 0;
        for (size_t i = 0; i < evidence_count(evidence); i++) {
            int merit = worded && !worded[i]                                 ? 0
                        : evidence_at(evidence, i)->alone < SHORTEST_FOUNDER ? 1
                                                                             : 2;
            clusterer->founders[i] = merit >= standard ? GROUP_OWN : GROUP_NONE;
            found += merit >= standard;
        }
    }
}

static SpeakerChoice best_speakers(const Clusterer *clusterer, size_t index)
{
    const Clustering *result = clusterer->result;
    double scores[MAX_SPEAKERS] = {0};
    for (int s = 0; s < result->count; s++) {
        const Voiceprint *print = &result->prints[s];
        bool gone = !print->count && s != clusterer->founders[index];
        scores[s] = gone ? -INFINITY
                         : voiceprint_score(print, clusterer->evidence, index) +
                               TALKATIVENESS * log1p(print->seconds);
    }
    const SpeechLinks *links = &clusterer->links;
    for (size_t i = links->offsets[index]; i < links->offsets[index + 1]; i++) {
        const SpeechLink *link = &links->items[i];
        const SpeakerChoice *other = &result->assignments[link->other];
        double pull =
            VOTE_WEIGHT * (link->same - link->different) - CONCURRENT_COST * link->concurrent;
        if (other->speaker == GROUP_NONE) continue;
        scores[other->speaker] += pull * other->probability;
        scores[other->rival] += pull * (1 - other->probability);
    }
    int best = 0;
    for (int s = 1; s < result->count; s++) best = scores[s] > scores[best] ? s : best;
    int rival = best;
    for (int s = 0; s < result->count; s++) {
        if (s != best && isfinite(scores[s]) && (rival == best || scores[s] > scores[rival]))
            rival = s;
    }
    return (SpeakerChoice){best, rival, (float)(1 / (1 + exp(scores[rival] - scores[best])))};
}

/* Whether its speaker has changed. `left` counts the groups that are not empty. */
static bool reassign(Clusterer *clusterer, size_t index, int *left)
{
    Clustering *result = clusterer->result;
    int *group = &clusterer->founders[index], before = result->assignments[index].speaker;
    bool founds = *group != GROUP_NONE, last = founds && result->prints[*group].count == 1;
    if (last && *left <= clusterer->wanted.least) return false;
    if (founds) voiceprint_add(&result->prints[*group], clusterer->evidence, index, -1);
    SpeakerChoice chosen = result->assignments[index] = best_speakers(clusterer, index);
    if (founds) {
        *left -= last && chosen.speaker != *group;
        *group = chosen.speaker;
        voiceprint_add(&result->prints[*group], clusterer->evidence, index, 1);
    }
    return chosen.speaker != before;
}

static bool refine(Clusterer *clusterer, Error *error)
{
    const Evidence *evidence = clusterer->evidence;
    Clustering *result = clusterer->result;
    free(result->prints);
    result->prints = voiceprints_create(result->count, evidence->dimensions, error);
    if (!result->prints) return false;
    for (size_t i = 0; i < evidence_count(evidence); i++) {
        int group = clusterer->founders[i];
        result->assignments[i] = (SpeakerChoice){group, group, 1};
        if (group != GROUP_NONE) voiceprint_add(&result->prints[group], evidence, i, 1);
    }
    bool moved = true;
    for (int sweep = 0, left = result->count; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (size_t i = 0; i < evidence_count(evidence); i++)
            moved |= reassign(clusterer, i, &left);
    }
    return true;
}

static bool merge_and_refine(Clusterer *clusterer, Error *error)
{
    const Evidence *evidence = clusterer->evidence;
    for (int round = 0; round < MERGINGS; round++) {
        MergeRule rule = {evidence->scale.same_voice + (round ? 0 : FIRST_MARGIN),
                          clusterer->wanted.least, round ? clusterer->wanted.most : MAX_SPEAKERS};
        if (!agglomerate(evidence, &clusterer->links, rule, clusterer->founders,
                         &clusterer->result->count, error) ||
            !refine(clusterer, error))
            return false;
    }
    return true;
}

bool clustering_find(Clustering *clustering, const Evidence *evidence, const bool *worded,
                     SpeakerCount wanted, Error *error)
{
    size_t count = evidence_count(evidence);
    *clustering = (Clustering){.assignments = allocate(count, sizeof(SpeakerChoice), error)};
    Clusterer clusterer = {evidence, .wanted = wanted, .result = clustering,
                           .founders = allocate(count, sizeof(int), error)};
    bool ok = clustering->assignments && clusterer.founders &&
              links_find(&clusterer.links, evidence, error);
    if (ok) choose_founders(&clusterer, worded);
    ok = ok && merge_and_refine(&clusterer, error);
    links_free(&clusterer.links);
    free(clusterer.founders);
    return ok;
}

void clustering_free(Clustering *clustering)
{
    free(clustering->prints);
    free(clustering->assignments);
}
