/* The search of decoders that walk through the frames: TDT, RNN-T and CTC. It is greedy, since a
 * beam favours these models' empty text. Phrases add paths beside the greedy one, which keep their
 * bonus only if they complete a phrase. */
#ifndef ASR_SEARCH_FRAME_SEARCH_H
#define ASR_SEARCH_FRAME_SEARCH_H

#include "base/buffer.h"
#include "search/transducer_search.h"

enum { MAX_FRAME_PATHS = 6, MOST_FRAME_BRANCHES = 5 };

typedef struct {
    int frame;
    int last;            /* its last token among those of the search, or -1 */
    int length, stalled; /* its tokens in all, and in this frame */
    int32_t symbol;      /* of its last step, which may be the blank */
    int phrase_node, favoured;
    bool unfed; /* `symbol` has not yet gone into the state; the caller clears it */
    double logprob;
    float *state; /* the caller's, which is copied to each branch */
} FramePath;

typedef struct {
    int frames;
    int32_t blank;
    bool merges_repeats; /* as CTC does */
    int most_in_a_frame;
    size_t state_size;         /* floats; a state starts as zeros, with the blank unfed */
    const PhraseTree *phrases; /* optional */
    double phrase_bonus;
} FrameSearchSettings;

/* Start from {0}. Its storage is kept from one search to the next. */
typedef struct {
    FrameSearchSettings settings;
    FramePath paths[MAX_FRAME_PATHS];
    int count;
    Buffer tokens, states;
} FrameSearch;

/* What the model says at a path's frame, after its tokens. */
typedef struct {
    Candidate best;
    const float *logits; /* of the vocabulary; needed only with phrases */
    int duration;        /* frames to move on by; a blank moves at least one */
} FrameAnswer;

/* These two return false if memory has run out. */
bool frame_search_start(FrameSearch *search, const FrameSearchSettings *settings);

/* Takes an answer for each of the paths that are due. */
bool frame_search_advance(FrameSearch *search, const FrameAnswer *answers);

/* How many of the first paths need an answer; 0 once the search is over. */
int frame_search_due(const FrameSearch *search);

/* The best path. */
void frame_search_finish(const FrameSearch *search, Hypothesis *found, Emissions *emissions);

void frame_search_free(FrameSearch *search);

#endif
