/* A slot decodes one window, a token at each step: it detects the language or searches, and may try
 * again at a higher temperature while the result looks wrong. */
#ifndef ASR_TRANSCRIBE_SLOT_H
#define ASR_TRANSCRIBE_SLOT_H

#include "search/transducer_search.h"
#include "transcribe/batch.h"
#include "transcribe/ctc_head.h"
#include "transcribe/decoders.h"
#include "transcribe/pauses.h"
#include "transcribe/text_source.h"

/* What it points to must last while it is in a slot. */
typedef struct {
    const Settings *settings; /* after settings_choose_decoder */
    MelFrames mel;
    int64_t first_frame; /* counted from the settings' start */
    float peak;          /* for Whisper's clamp */
    bool pad_with_zeros; /* else with silence */
    int language;        /* -1 to detect it */
    const int32_t *earlier;
    size_t earlier_count;
    const int32_t *unwanted_languages; /* their tokens */
    int unwanted_count;
    const PhraseTree *phrases; /* optional, like the next */
    const NgramModel *lm;
    int attempt;              /* how many windows have failed on its audio */
    struct Live *live;        /* in a round of live text, whose committed tokens are forced */
    const TextSource *source; /* in place of audio; `mel` then has only its count */
} Window;

/* The outcome of one search. */
typedef struct {
    Hypothesis hypotheses[MAX_HYPOTHESES]; /* best first */
    int count;
    bool unfinished; /* the best ran out of tokens */
    double temperature, avg_logprob, compression_ratio, no_speech_prob;
} Reading;

typedef enum { SLOT_DETECTING, SLOT_PROMPTING, SLOT_SEARCHING, SLOT_DONE } SlotStage;

typedef struct {
    const Model *model;
    DecoderState state;
    CtcHead ctc; /* if the decoder or the word times need it */
    Leash leash;
    Buffer leash_storage;
    CopySource copy_source;
    Emissions emissions; /* of a decoder other than attention, in encoder positions */
    Buffer scratch;      /* for its search */
    SlotStage stage;
    Window window;
    Padding padding;
    Prompt prompt;
    Search search;
    int attempt;
    bool unhurried; /* the text may be longer than speech of this length gives */
    double no_speech_prob;
    const Query *answers; /* in the batch, to the queries of this step */
    Reading reading;      /* once it is done */
} Slot;

/* Aligning feeds the longest text between a short prompt and the end token. */
enum { SLOT_MAX_ROWS = MAX_HYPOTHESIS_LENGTH + 5, SLOT_MAX_QUERIES = MAX_HYPOTHESIS_LENGTH };

/* Call slot_free even if this fails. */
bool slot_init(Slot *slot, const Model *model, Device *device, Error *error);
void slot_free(Slot *slot);

/* Encodes the window, which is all that some decoders need: the slot is then done. */
bool slot_start(Slot *slot, Context *context, const Window *window, Error *error);

static inline bool slot_copies(const Slot *slot)
{
    return slot->model->network->config.copies && (slot->window.source || slot->window.phrases);
}

/* A step is slot_ask, then batch_run, then slot_listen. */
void slot_ask(Slot *slot, Batch *batch);
bool slot_listen(Slot *slot, Context *context, Error *error);

/* Whether the model has shown that it expects speech in the window. */
bool slot_hears_speech(const Slot *slot);

/* Whether the model both expects no speech and doubts what it wrote. */
bool reading_is_silence(const Reading *reading);

/* Whether text is missing from its end. A loop in audio's text had to be ended somewhere. */
bool reading_is_cut(const Window *window, const Reading *reading);

#endif
