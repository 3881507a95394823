#include "transcribe/segments/sentences.h"

#include <string.h>

#define LONG_PAUSE 1.0 /* seconds, like the next two */
#define LONG_CLAUSE 7.0
#define LONGEST_SEGMENT 15.0

/* Whether the punctuation that ends a word has any of these marks. */
static bool ends_with(const char *punctuation, const char *const *marks)
{
    while (*marks && !strstr(punctuation, *marks)) marks++;
    return *marks;
}

/* A full stop with no pause after it is more often an abbreviation's than a sentence's. */
static bool ends_segment(const Model *model, const Window *window, const Alignment *alignment,
                         const Word *first, const Word *word, Buffer *bytes)
{
    static const char *const stops[] = {".", "?", "!", "。", "？", "！", "؟", "।", "።", NULL};
    static const char *const commas[] = {",", ";", ":", "，", "、", "；", "،", NULL};
    buffer_truncate(bytes, 0);
    model_append_bytes(model, alignment->tokens + word->spoken_end, word->end - word->spoken_end,
                       bytes);
    double end = window_end_time(window, word->end_frame);
    double pause = window_time(window, word[1].start_frame) - end;
    double length = end - window_time(window, first->start_frame);
    bool stop = ends_with(buffer_text(bytes), stops);
    if (pause >= LONG_PAUSE || length >= LONGEST_SEGMENT || (stop && pause > 0.1)) return true;
    return length >= LONG_CLAUSE && (stop || pause > 0.2 || ends_with(buffer_text(bytes), commas));
}

bool sentences_from_alignment(const Model *model, const Window *window, const DecodeResult *result,
                              const Alignment *alignment, SegmentQueue *queue, Error *error)
{
    Word words[MAX_HYPOTHESIS_LENGTH];
    Buffer bytes = {0};
    int count =
        words_split(model, alignment->tokens, (Word){.end = alignment->count}, words, 0, &bytes);
    words_time(window, alignment, words, count);
    bool ok = true;
    for (Word *first = words, *word = words; ok && word < words + count; word++) {
        if (word + 1 < words + count &&
            !ends_segment(model, window, alignment, first, word, &bytes))
            continue;
        SegmentQueue made = {0};
        ok = segments_add(model, window, result, alignment->tokens + first->first,
                          word->end - first->first, &made, error);
        if (made.first) {
            made.first->public.start = window_time(window, first->start_frame);
            made.first->public.end = window_end_time(window, word->end_frame);
        }
        for (Word *own = word + 1;
             ok && made.first && window->settings->word_times && own > first;) {
            (--own)->segment = made.first;
            ok = words_prepend(model, window, alignment, own, error);
        }
        segments_append(queue, &made);
        first = word + 1;
    }
    ok = ok && buffer_check(&bytes, error);
    buffer_free(&bytes);
    return ok;
}
