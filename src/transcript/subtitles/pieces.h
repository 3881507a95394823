/* The pieces that subtitles are set from: words, or the parts of one that a line may break between.
 */
#ifndef ASR_TRANSCRIPT_SUBTITLES_PIECES_H
#define ASR_TRANSCRIPT_SUBTITLES_PIECES_H

#include "base/buffer.h"

/* Who says a word, and in what language. Either may be NULL. */
typedef struct {
    const char *label, *language;
    bool is_always_named; /* and not only where the speaker changes */
} CueVoice;

typedef struct {
    size_t offset, size; /* in the text of its CuePieces */
    int64_t start, end;  /* in milliseconds */
    CueVoice voice;
    int width, characters;
    int label_width;
    bool is_spaced;   /* from the piece before it */
    bool begins_turn; /* its label is not that of the piece before it */
    bool ends_sentence, asks, ends_line;
    bool begins_own_line; /* of an author's, which its adder says */
    double break_cost;    /* after it; about 1 between two words that nothing binds or parts */
} CuePiece;

/* Start from {0}. */
typedef struct {
    Buffer text; /* valid UTF-8, on one line */
    CuePiece *items;
    size_t count, capacity;
    bool after_gap;
} CuePieces;

/* Adds a piece unless the word is blank. It borrows the voice's strings. A line break before the
 * word ends the line of the piece before it. */
bool cue_pieces_add(CuePieces *pieces, const asr_word *word, CueVoice voice, Error *error);

/* Once all are added: cuts words where a line may break, and measures the pieces and the breaks. */
bool cue_pieces_measure(CuePieces *pieces, Error *error);

void cue_pieces_free(CuePieces *pieces);

/* Either may be NULL. */
bool labels_equal(const char *a, const char *b);

#endif
