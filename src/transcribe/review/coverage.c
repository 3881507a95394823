#include "transcribe/review/coverage.h"

#include "decode/decoder.h"
#include "decode/timing/timestamps.h"
#include "transcribe/review/fallback.h"

/* Less than this is not worth a window of its own, and invites invented words. */
enum { SHORTEST_REMAINDER = MEL_FRAMES_PER_SECOND };

bool result_is_cut(const Window *window, const DecodeResult *result)
{
    bool loops = window->settings->decoder->ask && result_repeats_itself(result);
    return result->unfinished && (window->source || !loops);
}

/* With no timestamp to go on from, a window that ran out of tokens is decoded again in halves. */
static bool needs_halving(const Model *model, const Window *window, const DecodeResult *result)
{
    enum { MOST_HALVINGS = 2, SHORTEST_HALVED = 600, SHORTEST_ROW = 100 };
    const Settings *settings = window->settings;
    if (!model_has_timestamps(model)) {
        return result_is_cut(window, result) && !window->source &&
               window->mel.count >= SHORTEST_ROW &&
               !(settings->validating && settings->decoder->ask);
    }
    return result->unfinished && !settings->reference && window->failures < MOST_HALVINGS &&
           window->mel.count >= SHORTEST_HALVED;
}

/* A segment that is opened and never closed says that speech goes on from the last close. */
Coverage result_coverage(const Model *model, const Window *window, const DecodeResult *result)
{
    if (result_is_silence(result)) return (Coverage){0, .frames = window->mel.count};
    const Hypothesis *best = &result->hypotheses[0];
    Coverage whole = {best->length, .frames = window->mel.count};
    int opening = best->length - 1;
    while (opening > 0 && !timestamp_opens(model, best->tokens, opening)) opening--;
    bool closed =
        opening < best->length - 1 && timestamp_frame(model, best->tokens[best->length - 1]) >= 0;
    if (closed && result->unfinished && !window->settings->reference) {
        int end = timestamp_frame(model, best->tokens[best->length - 1]);
        if (end > 0 && end <= whole.frames - SHORTEST_REMAINDER)
            return (Coverage){best->length, .frames = end};
    }
    if (opening <= 0 && needs_halving(model, window, result)) {
        int half = pause_within(window->mel, whole.frames / 3, whole.frames * 2 / 3);
        return (Coverage){.frames = half, .skipped = {0, half}};
    }
    if (opening <= 0 || closed) return whole;

    int frames = timestamp_frame(model, best->tokens[opening - 1]);
    if (!window->settings->reference && frames > whole.frames - SHORTEST_REMAINDER) return whole;
    return (Coverage){opening, .frames = MIN(frames, whole.frames)};
}
