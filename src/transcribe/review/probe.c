#include "transcribe/review/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "transcribe/review/fallback.h"
#include "transcribe/timing/words.h"

/* Scripts that take a token for each byte need about 20 a second. */
enum { SPARE_TOKENS = 12, FRAMES_A_TOKEN = 5, SILENT_FRAMES = 100 };

/* In nats. One rare token, which silence finds all but impossible, must not decide a text. */
#define MOST_EVIDENCE_A_TOKEN 8.0f
#define SILENT_LEVEL (-10.0f)

static void free_slot(Slot *slot)
{
    if (slot) slot_free(slot);
    free(slot);
}

void prober_free(Prober *prober)
{
    free_slot(prober->trial);
    free_slot(prober->silence);
}

static bool require(Prober *prober, bool ok, const Error *error)
{
    if (!ok && context_ok(prober->context)) prober->context->error = *error;
    return context_ok(prober->context);
}

static bool start(Prober *prober, Slot **slot, Window window)
{
    Error error;
    bool ok = *slot || ((*slot = allocate(1, sizeof **slot, &error)) &&
                        slot_init(*slot, prober->model, prober->context->device, &error));
    window.peak = log_mel_peak(window.mel.values, (size_t)window.mel.count * window.mel.bins);
    Attempt attempt = fallback_first_attempt(prober->model, &window);
    return require(prober, ok && slot_start(*slot, prober->context, &window, attempt, &error),
                   &error);
}

Slot *probe_start(Prober *prober, const Window *like, MelFrames mel)
{
    Window window = {like->settings,
                     mel,
                     .language = like->language,
                     .doubts_language = like->doubts_language,
                     .language_choice = like->language_choice,
                     .earlier = like->earlier,
                     .earlier_count = like->earlier_count,
                     .phrases = like->phrases,
                     .lm = like->lm,
                     .most_tokens = SPARE_TOKENS + mel.count / FRAMES_A_TOKEN};
    return context_ok(prober->context) && start(prober, &prober->trial, window) ? prober->trial
                                                                                : NULL;
}

bool probe_restart(Prober *prober, const ModelLanguage *language, int most_tokens)
{
    Slot *slot = prober->trial;
    Error error;
    slot->window.language = language;
    slot->window.most_tokens = most_tokens;
    return require(prober, slot_retry(slot, prober->context, slot->attempt, &error), &error);
}

static bool step(Prober *prober)
{
    Error error;
    batch_clear(prober->batch);
    slot_ask(prober->trial, prober->batch);
    batch_run(prober->batch, prober->context, prober->model->network, NULL);
    return context_ok(prober->context) &&
           require(prober, slot_step(prober->trial, prober->context, &error), &error);
}

bool probe_expects_speech(Prober *prober)
{
    return (!isnan(prober->trial->no_speech_prob) || step(prober)) &&
           slot_expects_speech(prober->trial);
}

bool probe_decode(Prober *prober, Alignment *alignment)
{
    Slot *slot = prober->trial;
    while (slot->searching) {
        if (!step(prober)) return false;
    }
    const Hypothesis *best = &slot->result.hypotheses[0];
    *alignment = (Alignment){.count = best->length, .unfinished = slot->result.unfinished};
    memcpy(alignment->tokens, best->tokens, best->length * sizeof *best->tokens);
    return probe_align(prober, slot, alignment);
}

bool probe_align(Prober *prober, Slot *slot, Alignment *alignment)
{
    Error error;
    align_tokens(slot, prober->batch, prober->context, alignment);
    return context_ok(prober->context) &&
           require(prober, words_mark(prober->model, alignment, &error), &error);
}

/* It has the usual padding whatever a job asks for, since all jobs share it. */
static bool encode_silence(Prober *prober, const Window *like)
{
    int bins = prober->model->mel.bins;
    float *values = context_push(prober->context, sizeof *values * SILENT_FRAMES * bins);
    for (int i = 0; values && i < SILENT_FRAMES * bins; i++) values[i] = SILENT_LEVEL;
    Settings settings = *like->settings;
    settings.full_context = false;
    return values &&
           start(prober, &prober->silence,
                 (Window){
                     &settings, {values, SILENT_FRAMES, bins, NULL}, .language = like->language});
}

double probe_evidence(Prober *prober, Slot *slot, const int32_t *tokens, int count, int first)
{
    if (first >= count || (!prober->silence && !encode_silence(prober, &slot->window))) return 0;
    prober->silence->window = (Window){slot->window.settings, .language = slot->window.language};
    float with_audio[MAX_HYPOTHESIS_LENGTH], without[MAX_HYPOTHESIS_LENGTH];
    score_tokens(slot, prober->batch, prober->context, tokens, count, first, with_audio);
    score_tokens(prober->silence, prober->batch, prober->context, tokens, count, first, without);
    double sum = 0;
    for (int i = 0; context_ok(prober->context) && i < count - first; i++)
        sum += fminf(with_audio[i] - without[i], MOST_EVIDENCE_A_TOKEN);
    return sum;
}
