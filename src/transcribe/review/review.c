#include "transcribe/review/review.h"

#include <string.h>

#include "decode/decoder.h"
#include "transcribe/review/credibility.h"
#include "transcribe/review/fallback.h"
#include "transcribe/review/guard.h"
#include "transcribe/review/placed.h"

enum { GOOD_PROGRESS = 300 }; /* frames */

#define MOST_VAD_DOUBT 0.25 /* beyond it, the detector too thinks little of a window */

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

/* Any committed tokens, and then those of the result. */
static bool align_text(const Review *review, Alignment *alignment)
{
    Slot *slot = review->slot;
    const LivePrefix *live = &slot->window.live;
    const Hypothesis *best = &slot->result.hypotheses[0];
    int before = live->token_count;
    *alignment = (Alignment){.count = MIN(before + best->length, MAX_HYPOTHESIS_LENGTH),
                             .unfinished = slot->result.unfinished};
    if (before) memcpy(alignment->tokens, live->tokens, before * sizeof(int32_t));
    memcpy(alignment->tokens + before, best->tokens, (alignment->count - before) * sizeof(int32_t));
    return probe_align(review->prober, slot, alignment);
}

static void accept(Verdict *verdict, int first, int end, FrameRange frames)
{
    if (first < end) verdict->parts[verdict->part_count++] = (TextPart){first, end, frames};
}

/* Returns the new count of tokens before any loop. Later gaps come first, so that the places of the
 * earlier ones hold. */
static int fill_gaps(const Review *review, Verdict *verdict, int count, int *places)
{
    Alignment *alignment = &verdict->alignment;
    Gap gaps[MAX_GAPS];
    int before = alignment->count;
    bool ends = count < before || !alignment->unfinished;
    for (int i = gaps_find(alignment, count, ends, places, review->slot->window.mel, gaps);
         i-- > 0;) {
        if (gap_fill(review->prober, review->slot, gaps[i], alignment) == GAP_UNCLEAR)
            verdict->left_out[verdict->left_out_count++] = gaps[i].frames;
    }
    if (alignment->count == before || !probe_align(review->prober, review->slot, alignment))
        return count;
    /* The new words may be placed badly, which is no sign of a loop. */
    guard_find_loop(alignment, 0, places);
    return count + alignment->count - before;
}

/* What the detector or the model takes for speech gets another chance in halves, and is reported
 * after that. */
static void drop_text(const Slot *slot, Verdict *verdict)
{
    enum { SHORTEST_HALVED = 200, MOST_HALVINGS = 2 };
    const Window *window = &slot->window;
    MelFrames mel = window->mel;
    if (guard_vad_doubt(mel) > MOST_VAD_DOUBT && slot->result.no_speech_prob > DOUBTING_NO_SPEECH)
        return;
    if (window->failures < MOST_HALVINGS && frames_spoken(mel, 0, mel.count) >= SHORTEST_HALVED) {
        int half = pause_within(mel, mel.count / 3, mel.count * 2 / 3);
        verdict->coverage = (Coverage){.frames = half, .skipped = {0, half}};
    } else {
        verdict->left_out[verdict->left_out_count++] = (FrameRange){0, mel.count};
    }
}

static void review_by_guard(const Review *review, Verdict *verdict)
{
    const Window *window = &review->slot->window;
    Alignment *alignment = &verdict->alignment;
    int places[MAX_HYPOTHESIS_LENGTH] = {0};
    if (!align_text(review, alignment)) return;
    int count = guard_find_loop(alignment, 0, places);
    if (!count || !text_is_credible(review->prober, review->slot, alignment, count)) {
        drop_text(review->slot, verdict);
        return;
    }
    count = fill_gaps(review, verdict, count, places);
    if (!context_ok(review->prober->context)) return;
    Coverage coverage = verdict->coverage =
        guard_cover(alignment, count, places, window->mel, LONGEST_GAP, window->failures);
    accept(verdict, 0, coverage.tokens_before_skip, (FrameRange){0, coverage.skipped.begin});
    accept(verdict, coverage.tokens_before_skip, coverage.tokens,
           (FrameRange){coverage.skipped.end, coverage.frames});
}

static void review_by_places(const Review *review, Verdict *verdict)
{
    _Static_assert(MAX_PLACED_GAPS <= COUNT_OF(verdict->left_out), "they must fit");
    const Window *window = &review->slot->window;
    Alignment *text = &verdict->alignment;
    if (!align_text(review, text)) return;
    if (window->settings->attention != GUARD_FREE) {
        placed_drop_loops(review->slot->model, text);
        if (window->mel.marks && !placed_is_credible(text, window->mel, window->opinion)) {
            text->count = 0;
            verdict->left_out[verdict->left_out_count++] = (FrameRange){0, window->mel.count};
        } else if (window->mel.marks) {
            verdict->left_out_count =
                placed_fill_gaps(review->prober, window, text, verdict->left_out);
        }
    }
    alignment_mark_pauses(text, transformer_stride(&review->slot->model->network->config));
    verdict->coverage.tokens = text->count;
    accept(verdict, 0, text->count, (FrameRange){0, window->mel.count});
}

static void review_live_round(const Review *review, Verdict *verdict)
{
    const Slot *slot = review->slot;
    const Live *live = review->live;
    const Alignment *alignment = &verdict->alignment;
    MelFrames mel = slot->window.mel;
    if (!align_text(review, &verdict->alignment)) return;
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
}

bool review_window(const Review *review, Verdict *verdict, Error *error)
{
    Slot *slot = review->slot;
    const Window *window = &slot->window;
    bool places = slot->model->family->places_tokens;
    verdict->kind = fallback_retries(slot, review->kept, &verdict->next)    ? VERDICT_RETRY
                    : settings_stream_chunks(window->settings, slot->model) ? VERDICT_STREAMED
                    : window->settings->guarded || places                   ? VERDICT_CHECKED
                                                                            : VERDICT_UNCHECKED;
    verdict->coverage = (Coverage){.frames = window->mel.count};
    verdict->part_count = verdict->left_out_count = 0;
    bool ok = true;
    if (verdict->kind == VERDICT_UNCHECKED) {
        verdict->coverage = result_coverage(slot->model, window, &slot->result);
        ok = check_whole(slot, verdict->coverage, error);
    } else if (verdict->kind != VERDICT_RETRY) {
        (places         ? review_by_places
         : review->live ? review_live_round
                        : review_by_guard)(review, verdict);
    }
    /* A window that only ran out of tokens, as in scripts that take many, is no failure. */
    verdict->failed = verdict->coverage.skipped.end || verdict->coverage.frames < GOOD_PROGRESS;
    return ok;
}
