#include "transcribe/finish.h"

#include <string.h>

#include "transcribe/guard.h"
#include "transcribe/live.h"
#include "transcribe/sentences.h"

/* What one of our own models cannot write whole, even in halves, is an error. */
static bool check_whole(const Slot *slot, Coverage coverage, Error *error)
{
    const Window *window = &slot->window;
    if (slot->model->family->is_whisper || window->settings->validating || coverage.skipped.end ||
        !reading_is_cut(window, &slot->reading))
        return true;
    return FAIL(error, ASR_ERROR_FORMAT,
                "the %s is longer than this model can write; %strain one with longer texts",
                window->source ? "answer" : "text of a second of audio",
                window->source ? "split the text, or " : "");
}

static bool finish_by_timestamps(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                                 SegmentQueue *segments, Error *error)
{
    const Model *model = slot->model;
    *coverage = reading_coverage(model, &slot->window, &slot->reading);
    if (!check_whole(slot, *coverage, error) ||
        !segments_from_reading(model, &slot->window, &slot->reading, *coverage, segments, error))
        return false;
    if (!segments->first || !slot->window.settings->word_times) return true;
    Alignment alignment;
    words_list_tokens(model, segments, &alignment);
    align_tokens(slot, batch, context, &alignment);
    return !context_ok(context) || words_attach(model, &slot->window, &alignment, segments, error);
}

/* Appends the sentences of tokens `first` to `end` - 1, which lie in these frames. */
static bool add_part(const Slot *slot, Context *context, const Alignment *whole, int first, int end,
                     FrameRange frames, SegmentQueue *segments, Error *error)
{
    if (first == end) return true;
    Window window = slot->window;
    window.mel = mel_part(window.mel, frames.begin, frames.end);
    Alignment part;
    bool is_whole = end - first == whole->count && window.mel.count == slot->window.mel.count;
    if (!is_whole) alignment_part(whole, first, end, frames, context, &part);
    return !context_ok(context) ||
           sentences_from_alignment(slot->model, &window, &slot->reading, is_whole ? whole : &part,
                                    segments, error);
}

static bool mark_words(const Model *model, Alignment *alignment, Error *error)
{
    Word words[MAX_HYPOTHESIS_LENGTH];
    Buffer bytes = {0};
    int count =
        words_split(model, alignment->tokens, (Word){.end = alignment->count}, words, 0, &bytes);
    for (const Word *word = words; word < words + count; word++) {
        for (int i = word->first; i < word->end; i++)
            alignment->continues_word[i] = i > word->first;
    }
    bool ok = buffer_check(&bytes, error);
    buffer_free(&bytes);
    return ok;
}

static bool finish_by_guard(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                            SegmentQueue *segments, Error *error)
{
    const Window *window = &slot->window;
    const Reading *reading = &slot->reading;
    *coverage = (Coverage){.frames = window->mel.count};
    Alignment alignment = {.count = reading->hypotheses[0].length,
                           .unfinished = reading->unfinished};
    if (!alignment.count || reading_is_silence(reading)) return true;
    memcpy(alignment.tokens, reading->hypotheses[0].tokens, alignment.count * sizeof(int32_t));
    align_tokens(slot, batch, context, &alignment);
    if (!context_ok(context)) return true;
    if (!mark_words(slot->model, &alignment, error)) return false;
    *coverage = guard_check(&alignment, window->mel, reading->no_speech_prob, window->attempt);

    int before = coverage->tokens_before_skip;
    bool ok = add_part(slot, context, &alignment, 0, before,
                       (FrameRange){0, coverage->skipped.begin}, segments, error) &&
              add_part(slot, context, &alignment, before, coverage->tokens,
                       (FrameRange){coverage->skipped.end, coverage->frames}, segments, error) &&
              segments_list_alternatives(slot->model, window, reading, *coverage, segments, error);
    /* Both parts are of one window. */
    for (Segment *segment = segments->first; segment; segment = segment->next)
        segment->public.seek = segments->first->public.seek;
    return ok;
}

/* The committed tokens, and then those of this round. */
static bool align_round(Slot *slot, Batch *batch, Context *context, Alignment *alignment,
                        Error *error)
{
    const Live *live = slot->window.live;
    const Hypothesis *best = &slot->reading.hypotheses[0];
    *alignment = (Alignment){.count = MIN(live->token_count + best->length, MAX_HYPOTHESIS_LENGTH)};
    memcpy(alignment->tokens, live->tokens, live->token_count * sizeof(int32_t));
    memcpy(alignment->tokens + live->token_count, best->tokens,
           (alignment->count - live->token_count) * sizeof(int32_t));
    align_tokens(slot, batch, context, alignment);
    return !context_ok(context) || mark_words(slot->model, alignment, error);
}

/* One segment of tokens `first` to `end` - 1. */
static bool add_streamed(const Slot *slot, const Alignment *whole, int first, int end,
                         SegmentQueue *segments, Error *error)
{
    if (first == end) return true;
    Window window = slot->window;
    int begin = MIN(window.live->committed_frames, window.mel.count - 1);
    window.mel =
        mel_part(window.mel, begin,
                 end < whole->count ? MAX(whole->frames[end], begin + 1) : window.mel.count);
    Alignment part = {.count = end - first};
    for (int i = 0; i < part.count; i++) {
        part.tokens[i] = whole->tokens[first + i];
        part.probabilities[i] = whole->probabilities[first + i];
        part.gaps[i] = whole->gaps[first + i];
    }
    for (int i = 0; i <= part.count; i++)
        part.frames[i] = MIN(MAX(whole->frames[first + i] - begin, 0), window.mel.count);
    return segments_add(slot->model, &window, &slot->reading, part.tokens, part.count, segments,
                        error) &&
           (!segments->first || !window.settings->word_times ||
            words_attach(slot->model, &window, &part, segments, error));
}

static bool finish_streamed_round(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                                  SegmentQueue *segments, Error *error)
{
    Live *live = slot->window.live;
    *coverage = (Coverage){.frames = slot->window.mel.count};
    Alignment alignment;
    if (!align_round(slot, batch, context, &alignment, error)) return false;
    if (!context_ok(context)) return true;
    alignment.unfinished = slot->reading.unfinished;
    int count = live_choose_streamed(live, slot->model, &alignment);
    bool ok = add_streamed(slot, &alignment, live->token_count, count, segments, error);
    live_end_streamed_round(live, slot->model, &alignment, count);
    return ok;
}

static bool finish_round(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                         SegmentQueue *segments, Error *error)
{
    Live *live = slot->window.live;
    MelFrames mel = slot->window.mel;
    *coverage = (Coverage){.frames = mel.count};
    int before = live->token_count;
    Alignment alignment;
    if (!align_round(slot, batch, context, &alignment, error)) return false;
    if (!context_ok(context)) return true;
    int count = !before && reading_is_silence(&slot->reading)
                    ? 0
                    : live_choose(live, &alignment, mel, slot->reading.no_speech_prob);
    FrameRange frames = {MIN(live->committed_frames, mel.count - 1),
                         count < alignment.count ? alignment.frames[count] : mel.count};
    frames.end = MIN(MAX(frames.end, frames.begin + 2 * (count - before)), mel.count);
    bool ok = add_part(slot, context, &alignment, before, count, frames, segments, error);
    live_end_round(live, slot->model, &alignment, count, mel);
    return ok;
}

bool finish_reading(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                    SegmentQueue *segments, Error *error)
{
    const Window *window = &slot->window;
    bool guarded = settings_guard_whisper(window->settings);
    ArenaMark mark = context->arena.top;
    bool streamed = settings_stream_chunks(window->settings, slot->model);
    bool ok = (streamed       ? finish_streamed_round
               : !guarded     ? finish_by_timestamps
               : window->live ? finish_round
                              : finish_by_guard)(slot, batch, context, coverage, segments, error);
    if (!guarded && !streamed && window->live)
        live_end_round(window->live, slot->model, NULL, 0, window->mel);
    arena_pop_to(&context->arena, mark);
    return ok;
}
