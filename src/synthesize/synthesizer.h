/* Speaks a text as it arrives, a sentence at a time. asr.h describes these functions as those of an
 * asr_voice. */
#ifndef ASR_SYNTHESIZE_SYNTHESIZER_H
#define ASR_SYNTHESIZE_SYNTHESIZER_H

#include "base/text/text_file.h"
#include "models/voice/voice.h"
#include "synthesize/pronounce.h"
#include "synthesize/render.h"
#include "text/spoken/numbers.h"

/* The text in hand. */
typedef struct {
    TextDecoder decoder;
    Buffer text, sentence, tokens;
    size_t text_at, tokens_at; /* where what is yet to be spoken begins */
    bool ended, has_spoken;
} PendingText;

/* Must not move. The caller may set `delivery` and `pronouncer`. */
typedef struct {
    VoiceModel model;
    Delivery delivery;
    Pronouncer pronouncer;
    Reporter reporter;
    NumberSpeller speller;
    Interner named;
    Context context;
    Renderer renderer;
    PendingText pending;
    Buffer phrase, samples;
    asr_speech speech;
} Synthesizer;

/* Call synthesizer_close even if this fails. */
bool synthesizer_open(Synthesizer *synthesizer, const char *folder, Reporter reporter,
                      Error *error);
void synthesizer_close(Synthesizer *synthesizer);

/* That of its numbers and abbreviations. */
bool synthesizer_set_language(Synthesizer *synthesizer, const char *language, Error *error);

bool synthesizer_push(Synthesizer *synthesizer, const char *bytes, size_t size, bool last,
                      Error *error);
bool synthesizer_next(Synthesizer *synthesizer, const asr_speech **speech, Error *error);
void synthesizer_cancel(Synthesizer *synthesizer);

bool synthesizer_resynthesize(Synthesizer *synthesizer, const float *samples, size_t count,
                              const asr_speech **speech, Error *error);

#endif
