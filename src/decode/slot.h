/* A slot makes one attempt at a window: it encodes it, and runs the settings' decoder. Whether the
 * result stands, or needs another attempt, is for the review. */
#ifndef ASR_DECODE_SLOT_H
#define ASR_DECODE_SLOT_H

#include "decode/batch.h"
#include "decode/decoders/ctc_head.h"
#include "decode/result.h"
#include "decode/window.h"
#include "search/frame_search.h"

typedef struct {
    PaddingKind padding;
    int warmings;   /* steps by which the temperature is raised */
    bool long_text; /* which may have more tokens than speech of this length gives */
} Attempt;

enum { LIKELIEST_LANGUAGES = 8 };

/* The likeliest first. */
typedef struct {
    const ModelLanguage *languages[LIKELIEST_LANGUAGES];
    float probabilities[LIKELIEST_LANGUAGES];
} LanguageScores;

/* The state of a search that goes a token at a time. */
typedef struct {
    enum { PHASE_PROMPTING, PHASE_SEARCHING } phase;
    Prompt prompt;
    Search search;
    const Query *answers; /* in the batch, to the queries of this step */
} TokenSearch;

typedef struct {
    const Model *model;
    Window window; /* which gets its language once that is detected */
    Attempt attempt;
    Padding padding;
    bool searching;
    double no_speech_prob; /* NAN until the model has been asked */
    DecodeResult result;   /* once it is not searching */
    /* If it was detected: of the window, and then of each of its passages. */
    LanguageScores languages[1 + MAX_PASSAGES];

    /* For the decoders. Their storage is kept from one window to the next. */
    DecoderState state; /* the KV cache */
    CtcHead ctc;        /* if the decoder or the word times need it */
    AttentionConstraint constraint;
    Buffer constraint_storage;
    CopySource copy_source;
    TokenSearch tokens;
    FrameSearch frames;
    Emissions emissions; /* of a decoder that places its tokens itself, in encoder positions */
    Buffer scratch;
} Slot;

/* Aligning feeds the longest text between a short prompt and the end token. */
enum { SLOT_MAX_ROWS = MAX_HYPOTHESIS_LENGTH + 5, SLOT_MAX_QUERIES = MAX_HYPOTHESIS_LENGTH };

/* Call slot_free even if this fails. */
bool slot_init(Slot *slot, const Model *model, Device *device, Error *error);
void slot_free(Slot *slot);

/* Encodes the window, which is all that some decoders need: the slot is then not searching. */
bool slot_start(Slot *slot, Context *context, const Window *window, Attempt attempt, Error *error);

/* The same for several slots of one model, whose family places its tokens. Each must have been
 * given its window. */
bool slots_start(Slot *const *slots, int count, Context *context, Error *error);

/* Begins another attempt at the same window. It is encoded again only for other padding. */
bool slot_retry(Slot *slot, Context *context, Attempt attempt, Error *error);

/* While it is searching, a step is slot_ask, then batch_run, then slot_step. */
void slot_ask(Slot *slot, Batch *batch);
bool slot_step(Slot *slot, Context *context, Error *error);

double attempt_temperature(Attempt attempt, const Settings *settings);

/* The most tokens that the model can write, whatever the length of the audio. */
int slot_longest_text(const Model *model);

#endif
