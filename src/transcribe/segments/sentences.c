#include "transcribe/segments/sentences.h"

#include "transcript/subtitles/punctuation.h"

/* `word` is not the last. `bytes` is scratch. */
static bool ends_here(const Model *model, const Window *window, const Alignment *alignment,
                      const Word *first, const Word *word, Buffer *bytes)
{
    buffer_truncate(bytes, 0);
    model_append_bytes(model, alignment->tokens + word->first, word->end - word->first, bytes);
    buffer_append(bytes, "", 1);
    size_t next = bytes->size;
    model_append_bytes(model, alignment->tokens + word[1].first, word[1].end - word[1].first,
                       bytes);
    double end = window_end_time(window, word->end_frame);
    return !bytes->failed && ends_segment(bytes->data, bytes->data + next,
                                          window_time(window, word[1].start_frame) - end,
                                          end - window_time(window, first->start_frame));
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
        if (word + 1 < words + count && !ends_here(model, window, alignment, first, word, &bytes))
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
