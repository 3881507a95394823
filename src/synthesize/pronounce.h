/* The first stage: from a text's spoken form to a voice's tokens. A word is looked up in the
 * lexicon, else given to the pronouncer, else left as its letters. */
#ifndef ASR_SYNTHESIZE_PRONOUNCE_H
#define ASR_SYNTHESIZE_PRONOUNCE_H

#include "base/progress.h"
#include "models/voice/config.h"
#include "text/spoken/lexicon.h"

typedef struct {
    /* Appends the word's phonemes with spaces between, or nothing if it has no answer. */
    bool (*pronounce)(void *user, const char *word, Buffer *phonemes, Error *error);
    void *user;
} Pronouncer;

typedef struct {
    const VoiceConfig *config;
    const Lexicon *lexicon;
    /* The rest are optional. */
    Pronouncer pronouncer;
    double letter_share; /* of words that stay letters anyway, so that a voice learns those too */
    uint64_t key;        /* chooses them */
    Interner *named; /* the symbols that the voice lacks, and that `reporter` has been told of */
    Reporter reporter;
} Pronunciation;

/* Appends int32_t tokens, without the silence at either end. */
bool pronounce(const Pronunciation *how, const char *form, Buffer *tokens, Error *error);

/* Adds the symbols that a spoken form may be pronounced with. */
bool pronounce_list_symbols(const Lexicon *lexicon, const char *form, Interner *pauses,
                            Interner *sounds, Error *error);

#endif
