#include "transcribe/language/handover.h"

#include "decode/language_id.h"
#include "transcribe/review/placed.h"

enum { TELLING_SPEECH = 300 }; /* frames; less says little against the language before it */

/* The probability of all the main model's languages together: between these there is a trial. One
 * that goes on from before needs only to be the likelier. Chosen with base on Common Voice in 14
 * languages, where Parakeet v3's own reach down to 0.2 and the others up to 0.8. */
#define LEAST_SHARE 0.1
#define SURE_SHARE 0.9

/* On those, Parakeet's confidence is mostly above 0.95 in its own languages, and under 0.82 in
 * others. Where it writes a word or two for much speech, it has heard something else. */
#define LEAST_CONFIDENCE 0.83
enum { MOST_FRAMES_A_TOKEN = 66 };

/* A larger Whisper changes the language only if it gives the one that was heard less than RIVAL,
 * and finds its own likelier than not. */
#define RIVAL 0.15

static int spoken_in(MelFrames mel)
{
    return mel.marks ? frames_spoken(mel, 0, mel.count) : mel.count;
}

void handover_choose(AudioSpan *span, const ModelSet *models, const LanguageScores *scores,
                     const ModelLanguage *before)
{
    bool is_main = model_set_prefers_main(models, span->language->code);
    bool goes_on = span->language == before;
    span->handover = is_main ? HANDOVER_MAIN : HANDOVER_OTHER;
    span->needs_language_check = !goes_on || spoken_in(span_window(span)) >= TELLING_SPEECH;
    if (!scores || !span->needs_language_check) return;
    double share = 0;
    const ModelLanguage *likeliest = NULL;
    for (int i = LIKELIEST_LANGUAGES - 1; i >= 0; i--) {
        if (!scores->languages[i] || !model_set_prefers_main(models, scores->languages[i]->code))
            continue;
        share += scores->probabilities[i];
        likeliest = scores->languages[i];
    }
    /* Noise is heard as any language, and must not cause a download. */
    double least = goes_on ? 0.5 : span->opinion == OPINION_NOISE ? 0 : LEAST_SHARE;
    if (is_main ? share >= (goes_on ? 0.5 : SURE_SHARE) : !likeliest || share < least) return;
    span->handover = HANDOVER_TRIAL;
    span->main_language = is_main ? span->language : likeliest;
}

bool handover_trial_passed(const AudioSpan *span, const Alignment *text, MelFrames mel)
{
    if (!text->count) return span->opinion == OPINION_NOISE && spoken_in(mel) < TELLING_SPEECH;
    return placed_confidence(text) >= LEAST_CONFIDENCE &&
           text->count * MOST_FRAMES_A_TOKEN >= spoken_in(mel);
}

const ModelLanguage *handover_settle_language(const Slot *slot, const AudioSpan *span)
{
    const ModelLanguage *heard =
        model_find_language(slot->model, span->language->code, &(Error){0});
    const LanguageScores *scores = &slot->languages[0];
    bool overrules = language_probability(scores, heard) < RIVAL && scores->probabilities[0] > 0.5;
    return overrules || !heard ? slot->window.language : heard;
}
