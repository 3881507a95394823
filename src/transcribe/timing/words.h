/* Groups aligned tokens into timed words. */
#ifndef ASR_TRANSCRIBE_TIMING_WORDS_H
#define ASR_TRANSCRIBE_TIMING_WORDS_H

#include "decode/timing/alignment.h"
#include "transcribe/segments/segments.h"

/* Tokens `first` to `end` - 1, of which `spoken` to `spoken_end` - 1 are not punctuation. */
typedef struct {
    Segment *segment;
    int first, end, spoken, spoken_end;
    int start_frame, end_frame;
} Word;

/* Appends the words of `whole` to the `count` that are there, and returns their new number. `bytes`
 * is scratch, which the caller checks. */
int words_split(const Model *model, const int32_t *tokens, Word whole, Word *words, int count,
                Buffer *bytes);

/* Fills in `continues_word` and `lengths`. */
bool words_mark(const Model *model, Alignment *alignment, Error *error);

void words_time(const Window *window, const Alignment *alignment, Word *words, int count);

/* Puts a word before the others of its segment. */
bool words_prepend(const Model *model, const Window *window, const Alignment *alignment,
                   const Word *word, Error *error);

/* Lists the text tokens of a window's segments, ready for align_tokens. */
void words_list_tokens(const Model *model, const SegmentQueue *segments, Alignment *alignment);

/* Gives each segment its words, which spell out its text, in order and without overlap. */
bool words_attach(const Model *model, const Window *window, const Alignment *alignment,
                  SegmentQueue *segments, Error *error);

#endif
