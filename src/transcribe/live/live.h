/* Live text. After each interval of audio, a guarded model gets the last seconds again with the
 * text so far forced, and new words are committed as far as its attention stays clear of the end.
 * Rounds lie at fixed places, so the text depends on the audio alone. Other models get each stretch
 * between two pauses once: as it arrives if they stream chunks, and else when it has ended. */
#ifndef ASR_TRANSCRIBE_LIVE_LIVE_H
#define ASR_TRANSCRIBE_LIVE_LIVE_H

#include "decode/chunk_stream.h"
#include "decode/timing/alignment.h"
#include "transcribe/windows/vad_filter.h"

/* Start from {0}. */
typedef struct Live {
    Buffer mel, marks;                  /* of the audio that is still of use */
    Buffer before;                      /* the detector's view of the last frames */
    int32_t tokens[MAX_EARLIER_TOKENS]; /* what has been committed of that audio */
    int token_count;
    int committed_frames; /* where that text ends */
    ChunkStream stream;
    bool flushing; /* until a round has taken all the audio so far, with no word held back */
    bool resting;  /* from then until the next interval */
    /* Of the round in progress: */
    bool guesses_language; /* from too little speech to keep to it */
    int frames;            /* in its window */
    bool paused;           /* the speech has stopped, so no word is held back */
    bool closing;          /* and none of its audio will be heard again */
    bool may_end;          /* with no new token */
    int most_tokens;
} Live;

/* Takes in the next interval, and returns the round's frames, which are empty if there is nothing
 * to decode. Failures go to the context. */
MelFrames live_begin_round(Live *live, const Model *model, const Settings *settings,
                           bool knows_language, Context *context, const Transformer *vad,
                           Frames *frames);

/* For the window of the round that has begun. */
LivePrefix live_prefix(Live *live);

/* How many of the aligned tokens, which begin with the committed ones, may be shown by now. */
int live_choose(const Live *live, const Alignment *alignment, MelFrames mel, double no_speech_prob);

/* Commits that many, and drops the oldest audio with its text if there is much. `alignment` is
 * unused in a closing round. */
void live_end_round(Live *live, const Model *model, const Alignment *alignment, int count,
                    MelFrames mel);

/* For a model that streams chunks, these take the place of the last two. */
int live_choose_streamed(const Live *live, const Model *model, const Alignment *alignment);
void live_end_streamed_round(Live *live, const Model *model, const Alignment *alignment, int count);

static inline bool live_holds_audio(const Live *live)
{
    return live->marks.size > 0;
}

/* Where in the recording the committed text ends, given the first frame not yet taken in. */
int64_t live_frames_done(const Live *live, int64_t next);

void live_free(Live *live);

#endif
