#include "transcribe/timing/word_edges.h"

/* In frames. Speech that lies further than this from any word is something else, such as a breath.
 */
enum { LONGEST_STRETCH = 45 };

/* The middle of the word's speech, which is on the side of a pause that has most of it. */
static int centre_of(MelFrames mel, const Word *word)
{
    int end = MIN(word->end_frame, mel.count), spoken = 0, frame = word->start_frame;
    for (int t = word->start_frame; t < end; t++) spoken += mel.marks[t].spoken;
    if (!spoken) return (word->start_frame + end) / 2;
    for (int passed = 0; (passed += mel.marks[frame].spoken) <= spoken / 2;) frame++;
    return frame;
}

void words_fit_to_speech(MelFrames mel, Word *words, int count)
{
    int centres[MAX_HYPOTHESIS_LENGTH];
    for (int i = 0; i < count; i++) centres[i] = centre_of(mel, &words[i]);
    for (int i = 0; i < count; i++) {
        /* The speech around its centre, as far as the neighbours' centres. */
        int begin = centres[i], end = centres[i];
        int earliest = i ? centres[i - 1] : 0, latest = i + 1 < count ? centres[i + 1] : mel.count;
        if (begin >= mel.count || !mel.marks[begin].spoken) continue;
        while (begin > earliest && mel.marks[begin - 1].spoken) begin--;
        while (end < latest && mel.marks[end].spoken) end++;
        Word *word = &words[i];
        if ((begin > earliest || !i) && begin > word->start_frame - LONGEST_STRETCH)
            word->start_frame = begin;
        if ((end < latest || i + 1 == count) && end < word->end_frame + LONGEST_STRETCH)
            word->end_frame = end;
    }
}
