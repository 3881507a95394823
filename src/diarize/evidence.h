/* What the networks found in a recording: about 2 MB an hour. Time is counted in the frames of the
 * segmentation, from the start of the audio that was heard. */
#ifndef ASR_DIARIZE_EVIDENCE_H
#define ASR_DIARIZE_EVIDENCE_H

#include "base/buffer.h"
#include "models/speaker/embedder.h"
#include "models/speaker/segmentation.h"

enum {
    WINDOW_FRAMES = (SEGMENTATION_WINDOW - SEGMENTATION_FIELD) / SEGMENTATION_HOP + 1,
    WINDOW_STEP = WINDOW_FRAMES / 2 + 1,
    /* Frame i stands for SEGMENTATION_HOP samples from this one on, plus i hops. */
    FIRST_FRAME_SAMPLE = (SEGMENTATION_FIELD - SEGMENTATION_HOP) / 2,
};

#define FRAME_SECONDS ((double)SEGMENTATION_HOP / ASR_SAMPLE_RATE)

/* A few seconds at most, in which one person speaks. Others may speak as well. */
typedef struct {
    int64_t begin, end;
    float alone;      /* seconds in which nobody else does */
    int lane;         /* its bit in the windows' sets, where they agree */
    size_t embedding; /* its row */
} Subsegment;

/* For each frame of a window, a bit for each of its local speakers. Window w starts at frame
 * w * WINDOW_STEP. */
typedef struct {
    uint8_t sets[WINDOW_FRAMES];
} LocalSpeakers;

/* Start from the first two fields. */
typedef struct {
    int dimensions;
    VoiceScale scale;
    Buffer subsegments; /* in order of their beginnings, once the recording has ended */
    Buffer embeddings;  /* [row][dimensions], each of length 1 or 0 */
    Buffer windows;     /* of LocalSpeakers */
} Evidence;

static inline size_t evidence_count(const Evidence *evidence)
{
    return evidence->subsegments.size / sizeof(Subsegment);
}

static inline Subsegment *evidence_at(const Evidence *evidence, size_t index)
{
    return (Subsegment *)evidence->subsegments.data + index;
}

static inline float *evidence_embedding(const Evidence *evidence, size_t index)
{
    return (float *)evidence->embeddings.data +
           evidence_at(evidence, index)->embedding * evidence->dimensions;
}

/* In seconds. */
static inline double frame_time(int64_t frame)
{
    return (double)(frame * SEGMENTATION_HOP + FIRST_FRAME_SAMPLE) / ASR_SAMPLE_RATE;
}

static inline void evidence_free(Evidence *evidence)
{
    buffer_free(&evidence->subsegments);
    buffer_free(&evidence->embeddings);
    buffer_free(&evidence->windows);
}

#endif
