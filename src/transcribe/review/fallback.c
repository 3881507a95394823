#include "transcribe/review/fallback.h"

#include "decode/decoder.h"

/* OpenAI's thresholds. */
#define MOST_COMPRESSION 2.4
#define LEAST_LOGPROB (-1.0)
#define MOST_NO_SPEECH 0.6
#define HIGHEST_TEMPERATURE 1.001

/* A model that needs no padding gains nothing from it. Otherwise audio that has failed gets all. */
Attempt fallback_first_attempt(const Model *model, const Window *window)
{
    Attempt attempt = {.padding = PADDING_FULL};
    if (window->settings->full_context || window->settings->reference) return attempt;
    if (model->family->pads_windows && !window->failures) attempt.padding = PADDING_SAMPLED;
    if (model->short_context) attempt.padding = PADDING_NONE;
    return attempt;
}

bool slot_expects_speech(const Slot *slot)
{
    return slot->no_speech_prob <= MOST_NO_SPEECH;
}

bool result_is_silence(const DecodeResult *result)
{
    return result->no_speech_prob > MOST_NO_SPEECH && result->avg_logprob < LEAST_LOGPROB;
}

bool result_repeats_itself(const DecodeResult *result)
{
    return result->compression_ratio > MOST_COMPRESSION;
}

static bool is_better(const DecodeResult *result, const DecodeResult *than)
{
    if (result_repeats_itself(result) != result_repeats_itself(than))
        return result_repeats_itself(than);
    return result->avg_logprob > than->avg_logprob;
}

/* A limit that follows the audio's length is there to end loops. Other text gets all the room. */
static bool deserves_more_room(const Slot *slot)
{
    const Model *model = slot->model;
    const Settings *settings = slot->window.settings;
    return slot->result.unfinished && !result_repeats_itself(&slot->result) &&
           !slot->attempt.long_text && !settings->validating &&
           !settings_stream_chunks(settings, model) &&
           model->family->token_limit(model, slot->window.mel.count) < slot_longest_text(model);
}

/* When every attempt looks wrong, OpenAI keeps the last, which is the wildest. We keep the best. */
bool fallback_retries(Slot *slot, DecodeResult *kept, Attempt *next)
{
    const Settings *settings = slot->window.settings;
    DecodeResult *result = &slot->result;
    if (!settings->decoder->ask) return false;
    *next = slot->attempt;
    if (deserves_more_room(slot)) {
        *kept = *result;
        *next = (Attempt){next->padding, .long_text = true};
        return true;
    }
    bool repeats = result_repeats_itself(result), silent = result_is_silence(result);
    /* It was a loop after all, so the shorter result stands. */
    if (slot->attempt.long_text && repeats) {
        kept->compression_ratio = result->compression_ratio;
        *result = *kept;
        return false;
    }
    bool unlikely = result->avg_logprob < LEAST_LOGPROB;
    if ((repeats || unlikely) && !silent && slot->padding.sampled.stride &&
        !settings->live_frames) {
        *next = (Attempt){PADDING_FULL, .long_text = next->long_text};
        return true;
    }
    /* The guard can tell a loop from a sentence that was really repeated. */
    bool loops = repeats && !settings->guarded;
    if (!slot->model->family->falls_back || silent || (!loops && !unlikely)) return false;
    if (!slot->attempt.warmings || settings->reference || is_better(result, kept)) *kept = *result;
    next->warmings++;
    if (!settings->no_fallback && attempt_temperature(*next, settings) <= HIGHEST_TEMPERATURE)
        return true;
    *result = *kept;
    return false;
}
