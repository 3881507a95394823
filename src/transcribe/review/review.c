#include "transcribe/review/review.h"

#include <string.h>

#include "decode/decoder.h"
#include "transcribe/review/fallback.h"
#include "transcribe/review/guard.h"
#include "transcribe/timing/words.h"

enum { GOOD_PROGRESS = 300 }; /* frames */

/* What a model with no timestamps cannot write whole, even in halves, is an error. */
static bool check_whole(const Slot *slot, Coverage coverage, Error *error)
{
    const Window *window = &slot->window;
    if (model_has_timestamps(slot->model) || window->settings->validating || coverage.skipped.end ||
        !result_is_cut(window, &slot->result))
        return true;
    return FAIL(error, ASR_ERROR_FORMAT,
                "the %s is longer than this model can write; %strain one with longer texts",
                window->source ? "answer" : "text of a second of audio",
                window->source ? "split the text, or " : "");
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

/* Any committed tokens, and then those of the result. */
static bool align_text(const Review *review, Alignment *alignment, Error *error)
{
    Slot *slot = review->slot;
    const LivePrefix *live = &slot->window.live;
    const Hypothesis *best = &slot->result.hypotheses[0];
    int before = live->token_count;
    *alignment = (Alignment){.count = MIN(before + best->length, MAX_HYPOTHESIS_LENGTH),
                             .unfinished = slot->result.unfinished};
    if (before) memcpy(alignment->tokens, live->tokens, before * sizeof(int32_t));
    memcpy(alignment->tokens + before, best->tokens, (alignment->count - before) * sizeof(int32_t));
    align_tokens(slot, review->batch, review->context, alignment);
    return !context_ok(review->context) || mark_words(slot->model, alignment, error);
}

static void accept(Verdict *verdict, int first, int end, FrameRange frames)
{
    if (first < end) verdict->parts[verdict->part_count++] = (TextPart){first, end, frames};
}

static bool review_by_guard(const Review *review, Verdict *verdict, Error *error)
{
    const Window *window = &review->slot->window;
    const DecodeResult *result = &review->slot->result;
    if (!result->hypotheses[0].length || result_is_silence(result)) return true;
    if (!align_text(review, &verdict->alignment, error)) return false;
    if (!context_ok(review->context)) return true;
    Coverage coverage = verdict->coverage =
        guard_check(&verdict->alignment, window->mel, result->no_speech_prob, window->failures);
    accept(verdict, 0, coverage.tokens_before_skip, (FrameRange){0, coverage.skipped.begin});
    accept(verdict, coverage.tokens_before_skip, coverage.tokens,
           (FrameRange){coverage.skipped.end, coverage.frames});
    return true;
}

static bool review_live_round(const Review *review, Verdict *verdict, Error *error)
{
    const Slot *slot = review->slot;
    const Live *live = review->live;
    const Alignment *alignment = &verdict->alignment;
    MelFrames mel = slot->window.mel;
    if (!align_text(review, &verdict->alignment, error)) return false;
    if (!context_ok(review->context)) return true;
    int before = live->token_count, count = 0;
    FrameRange frames = {MIN(live->committed_frames, mel.count - 1), mel.count};
    if (verdict->kind == VERDICT_STREAMED) {
        count = live_choose_streamed(live, slot->model, alignment);
        if (count < alignment->count) frames.end = MAX(alignment->frames[count], frames.begin + 1);
    } else {
        if (before || !result_is_silence(&slot->result))
            count = live_choose(live, alignment, mel, slot->result.no_speech_prob);
        if (count < alignment->count) frames.end = alignment->frames[count];
        frames.end = MIN(MAX(frames.end, frames.begin + 2 * (count - before)), mel.count);
    }
    verdict->coverage.tokens = count;
    accept(verdict, before, count, frames);
    return true;
}

bool review_window(const Review *review, Verdict *verdict, Error *error)
{
    Slot *slot = review->slot;
    const Window *window = &slot->window;
    verdict->kind = fallback_retries(slot, review->kept, &verdict->next)    ? VERDICT_RETRY
                    : settings_stream_chunks(window->settings, slot->model) ? VERDICT_STREAMED
                    : window->settings->guarded                             ? VERDICT_CHECKED
                                                                            : VERDICT_UNCHECKED;
    verdict->coverage = (Coverage){.frames = window->mel.count};
    verdict->part_count = 0;
    bool ok = true;
    if (verdict->kind == VERDICT_UNCHECKED) {
        verdict->coverage = result_coverage(slot->model, window, &slot->result);
        ok = check_whole(slot, verdict->coverage, error);
    } else if (verdict->kind != VERDICT_RETRY) {
        ok = (review->live ? review_live_round : review_by_guard)(review, verdict, error);
    }
    /* A window that only ran out of tokens, as in scripts that take many, is no failure. */
    verdict->failed = verdict->coverage.skipped.end || verdict->coverage.frames < GOOD_PROGRESS;
    return ok;
}
