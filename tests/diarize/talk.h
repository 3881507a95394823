/* Evidence of a made-up talk, whose embeddings are as noisy as CAM++'s scale says. */
#ifndef ASR_TESTS_DIARIZE_TALK_H
#define ASR_TESTS_DIARIZE_TALK_H

#include "diarize/cluster.h"
#include "tests/support/numbers.h"

enum { DIMENSIONS = 192, MOST_SAID = 2000 };

/* Start from talk_begin. */
typedef struct {
    Evidence evidence;
    uint64_t seed;
    double likeness; /* of any two people's voices */
    bool told_apart; /* by the segmentation, which otherwise hears one person */
    int64_t now;
    int people[MOST_SAID]; /* of each subsegment */
} Talk;

static inline Talk talk_begin(uint64_t seed, double likeness, bool told_apart)
{
    Evidence none = {.dimensions = DIMENSIONS, .scale = embedders[0]->scale};
    return (Talk){none, seed, likeness, .told_apart = told_apart};
}

/* Of a random direction. */
static inline double component(uint64_t key, int i)
{
    return (random_mix(key, i) & 1 ? 1 : -1) / sqrt(DIMENSIONS);
}

static inline void mark_windows(Talk *talk, const Subsegment *speech)
{
    Buffer *windows = &talk->evidence.windows;
    for (int64_t t = speech->begin; t < speech->end; t++) {
        while ((int64_t)(windows->size / sizeof(LocalSpeakers)) <= t / WINDOW_STEP)
            buffer_append(windows, &(LocalSpeakers){0}, sizeof(LocalSpeakers));
        for (int64_t w = t / WINDOW_STEP; w >= 0 && t - w * WINDOW_STEP < WINDOW_FRAMES; w--)
            ((LocalSpeakers *)windows->data)[w].sets[t - w * WINDOW_STEP] |= 1 << speech->lane;
    }
}

static inline void say(Talk *talk, int person, double seconds)
{
    Evidence *evidence = &talk->evidence;
    size_t index = evidence_count(evidence);
    assert_true(index < MOST_SAID);
    talk->people[index] = person;
    Subsegment speech = {talk->now, talk->now + lround(seconds / FRAME_SECONDS), (float)seconds,
                         talk->told_apart ? person % LOCAL_SPEAKERS : 0, index};
    talk->now = speech.end + 20;
    buffer_append(&evidence->subsegments, &speech, sizeof speech);
    mark_windows(talk, &speech);
    float *embedding = buffer_extend(&evidence->embeddings, DIMENSIONS * sizeof(float));
    double signal = voiceprint_reliability(evidence, index);
    for (int i = 0; i < DIMENSIONS; i++) {
        double voice = sqrt(talk->likeness) * component(0, i) +
                       sqrt(1 - talk->likeness) * component(1 + person, i);
        embedding[i] = (float)(sqrt(signal) * voice +
                               sqrt(1 - signal) * component(random_mix(talk->seed, index), i));
    }
    float length = sqrtf(embedding_dot(embedding, embedding, DIMENSIONS));
    for (int i = 0; i < DIMENSIONS; i++) embedding[i] /= length;
}

/* So many subsegments of 0.6 to 3 s, two at a turn. */
static inline void take_turns(Talk *talk, int people, int count)
{
    for (int i = 0; i < count; i++)
        say(talk, i / 2 % people, 0.6 + 2.4 * random_uniform(talk->seed + 1, i));
}

static inline Clustering cluster_talk(const Talk *talk, const bool *worded, int least, int most)
{
    Error error;
    Clustering found;
    assert_ok(clustering_find(&found, &talk->evidence, worded, (SpeakerCount){least, most}, &error),
              error);
    return found;
}

#endif
