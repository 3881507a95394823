/* A voice's corpus in memory, as spoken forms and spectra: 74 MB an hour. */
#ifndef ASR_TRAIN_TASKS_VOICE_EXAMPLES_H
#define ASR_TRAIN_TASKS_VOICE_EXAMPLES_H

#include "data/corpus/corpus.h"
#include "synthesize/pronounce.h"
#include "text/spoken/numbers.h"
#include "train/loop/observer.h"
#include "train/tasks/voice/objective.h"

typedef struct {
    const Utterance *row;
    size_t samples;
    char *form;
    Buffer frames; /* of SpeechFrames, which are not normalised */
    int tokens;    /* with every word that the lexicon has as its phonemes */
} VoiceExample;

/* Start from {0}. It borrows the corpus's rows. */
typedef struct {
    VoiceExample *items;
    size_t count;
} VoiceExamples;

static inline int example_frames(const VoiceExample *example)
{
    return (int)(example->frames.size / sizeof(SpeechFrame));
}

bool examples_read_texts(VoiceExamples *examples, const Corpus *corpus, NumberSpeller *speller,
                         Error *error);

/* Leaves out each row that is silent, has no words, or has more tokens than frames. It tells the
 * observer, and adds their number to `bad`. */
bool examples_read_audio(VoiceExamples *examples, const Lexicon *lexicon, int threads,
                         const Observer *observer, size_t *bad, Error *error);

/* Fills in the config's symbols and statistics, and the objective's basis. */
bool examples_describe(const VoiceExamples *examples, const Lexicon *lexicon, VoiceConfig *config,
                       VoiceObjective *objective, Error *error);

void examples_free(VoiceExamples *examples);

/* Start from {0}. `batch` points into the rest. */
typedef struct {
    VoiceBatch batch;
    Buffer tokens, frames, token_offsets, frame_offsets;
} BatchStore;

/* Makes a batch of the examples at these indices. */
bool batch_store_fill(BatchStore *store, const VoiceExamples *examples, const size_t *indices,
                      size_t count, Pronunciation how, Error *error);
void batch_store_free(BatchStore *store);

#endif
