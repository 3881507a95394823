/* Gives each word its speaker, by the best path through all of them. A word prefers whoever speaks
 * at its time, and a change is cheap at a pause or after a sentence, and dear within a phrase. So a
 * word whose time is a little out stays with its sentence, and a reply of one word stands alone. */
#ifndef ASR_DIARIZE_ATTRIBUTE_H
#define ASR_DIARIZE_ATTRIBUTE_H

#include "base/error.h"

/* That someone speaks from `start` to `end`, with a weight from 0 to 1. */
typedef struct {
    double start, end;
    int speaker;
    float weight;
} SpeakerClaim;

typedef struct {
    double start, end;
    const char *text;
    int speaker; /* the result */
} SpokenWord;

/* Both lists are in order of their starts, or nearly so for the words. Speakers are below
 * `speaker_count`, which is from 1 to 256. */
bool attribute_words(SpokenWord *words, size_t count, const SpeakerClaim *claims,
                     size_t claim_count, int speaker_count, Error *error);

/* Afterwards at least so many speakers have words, as far as their claims hold any. One who has
 * none gets those of their strongest claim. */
void attribute_ensure_speakers(SpokenWord *words, size_t count, const SpeakerClaim *claims,
                               size_t claim_count, int least);

#endif
