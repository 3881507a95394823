/* Passes on a recording's speech and short pauses, and leaves out the rest. */
#ifndef ASR_TRANSCRIBE_WINDOWS_VAD_FILTER_H
#define ASR_TRANSCRIBE_WINDOWS_VAD_FILTER_H

#include "frontend/features/pauses.h"
#include "models/vad/vad.h"
#include "transcribe/windows/frames.h"

/* The frames that are kept on each side of speech. Parakeet loses its way, even its language, where
 * pauses have been shortened: on joined sentences of FLEURS and Common Voice its WER was 9.5 with
 * 32, 6.2 with 64 and 4.9 with 150. */
enum { VAD_PADDING = 32, VAD_WIDE_PADDING = 150 };

/* Start from {0}. */
typedef struct {
    Buffer mel, marks;  /* of the frames that were kept */
    Buffer before;      /* the detector's view of the last frames that were judged */
    float speech_level; /* of the last speech, above the faintest that counts */
} VadFilter;

/* The frames to keep on each side of speech: half of a `pause` in seconds, or if that is NAN, what
 * suits the model. */
int vad_padding(double pause, bool wide);

/* The frames to have queued, unless the recording ends sooner, for vad_filter_take. */
int vad_filter_lookahead(void);

/* What finds the speech. */
typedef struct {
    Context *context;
    const Transformer *network;
    /* Optional: is shown the sound that the network has rejected, and marks any speech in it. */
    void (*look_again)(void *user, MelFrames rejected, bool *spoken);
    void *user;
    int padding;
} VadRunner;

/* Judges a block of the queued frames and drops it from the queue. Blocks lie at fixed places, so
 * the result depends on the recording alone. Failures go to the context. */
void vad_filter_take(VadFilter *vad_filter, VadRunner vad, Frames *frames);

MelFrames vad_filter_kept(const VadFilter *vad_filter, int bins);
void vad_filter_drop(VadFilter *vad_filter, int count, int bins);
void vad_filter_free(VadFilter *vad_filter);

/* Turns each frame's probability into a decision. */
void vad_decide(const float *probabilities, int count, bool *spoken);

#endif
