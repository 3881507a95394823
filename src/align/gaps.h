/* What lies between two words that matched: the text and the speech that did not. */
#ifndef ASR_ALIGN_GAPS_H
#define ASR_ALIGN_GAPS_H

#include "align/reference.h"

typedef struct {
    size_t first, end;             /* the reference's words; there may be none */
    size_t heard_first, heard_end; /* the heard words; likewise */
    double from, to;               /* in seconds */
    size_t next;                   /* the first word of the next gap */
} TextGap;

/* Steps through them all, from a zeroed TextGap, once the words that matched have their times. */
bool text_gap_next(const Reference *reference, double audio_end, TextGap *gap);

/* The letters of the words from `first` to before `end` that are kept. */
size_t kept_letters(const Reference *reference, size_t first, size_t end);

/* The letters that were heard in it, and those that would fit its speech that was not recognised.
 */
double text_gap_speech_letters(const Reference *reference, const TextGap *gap);

/* Guesses the times of its words. */
void text_gap_fill(Reference *reference, const TextGap *whole);

#endif
