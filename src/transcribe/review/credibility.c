#include "transcribe/review/credibility.h"

#include <math.h>

#include "transcribe/review/fallback.h"
#include "transcribe/review/guard.h"

/* In nats: for each different token, for a no-speech probability of 1, and for a doubt of 1 beyond
 * the detector's usual. Chosen with base on calls, meetings, single words, music and ESC-10. */
#define TOKEN_COST 0.5
#define NO_SPEECH_COST 12.0
#define VAD_DOUBT_COST 20.0
#define USUAL_VAD_DOUBT 0.1
#define LEAST_SURPLUS 1.5

/* Attention's focus times the model's probability of speech. Text above it is spared the probe. */
#define PLAIN_CREDIBILITY 0.3

/* What is repeated has no more evidence, and should cost no more. */
static int count_different(const int32_t *tokens, int count)
{
    int different = 0;
    for (int i = 0; i < count; i++) {
        int earlier = 0;
        while (tokens[earlier] != tokens[i]) earlier++;
        different += earlier == i;
    }
    return different;
}

double text_surplus(Prober *prober, Slot *slot, const int32_t *tokens, int count)
{
    double doubt = fmax(guard_vad_doubt(slot->window.mel) - USUAL_VAD_DOUBT, 0);
    /* The detector's doubt counts only as far as the model shares it. */
    doubt *= fmin(slot->result.no_speech_prob / DOUBTING_NO_SPEECH, 1);
    return probe_evidence(prober, slot, tokens, count, 0) -
           TOKEN_COST * count_different(tokens, count) -
           NO_SPEECH_COST * slot->result.no_speech_prob - VAD_DOUBT_COST * doubt;
}

bool text_is_credible(Prober *prober, Slot *slot, const Alignment *alignment, int count)
{
    enum { LONG_SPEECH = 400 };
    const Window *window = &slot->window;
    const DecodeResult *result = &slot->result;
    double credibility = (1 - result->no_speech_prob) * guard_focus(alignment, count);
    /* A language that the model knows badly has little evidence, but much speech. */
    bool is_long = frames_spoken(window->mel, 0, window->mel.count) >= LONG_SPEECH &&
                   !guard_doubts(alignment, count, window->mel, result->no_speech_prob);
    bool is_plain = !window->failures && !result_is_silence(result) &&
                    guard_vad_doubt(window->mel) <= 1.5 * USUAL_VAD_DOUBT &&
                    (is_long || credibility >= PLAIN_CREDIBILITY);
    return is_plain || text_surplus(prober, slot, alignment->tokens, count) >= LEAST_SURPLUS;
}
