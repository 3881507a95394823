#include "synthesize/render.h"

#include <math.h>

#include "base/random.h"
#include "models/voice/autoregressive.h"
#include "models/voice/parallel.h"

static float between(float from, float to, float share)
{
    return from + (to - from) * share;
}

/* Dividing the durations would stall at the tokens that have one frame already, and would ask the
 * decoder for lengths that it never saw. This is exact, and serves both designs. */
static void change_pace(const SpeechFrame *frames, int count, SpeechFrame *paced, int paced_count)
{
    for (int t = 0; t < paced_count; t++) {
        double place = fmax((t + 0.5) * count / paced_count - 0.5, 0);
        const SpeechFrame *from = &frames[(int)place],
                          *to = &frames[MIN((int)place + 1, count - 1)];
        float share = (float)(place - floor(place));
        for (int band = 0; band < SPECTRUM_BANDS; band++)
            paced[t].bands[band] = between(from->bands[band], to->bands[band], share);
        paced[t].pitch = between(from->pitch, to->pitch, share);
        paced[t].voicing = between(from->voicing, to->voicing, share);
    }
}

bool render_frames(Renderer *renderer, const MelBank *bank, Delivery delivery, Buffer *samples,
                   Error *error)
{
    int count = (int)(renderer->frames.size / sizeof(SpeechFrame));
    int paced_count = MAX((int)lround(count / delivery.speed), 1);
    buffer_truncate(&renderer->paced, 0);
    SpeechFrame *paced = buffer_extend(&renderer->paced, paced_count * sizeof *paced);
    if (!paced || renderer->frames.failed) return FAIL_MEMORY(error);
    change_pace((const SpeechFrame *)renderer->frames.data, count, paced, paced_count);
    return vocoder_run(&renderer->vocoder, bank, paced, paced_count, delivery.seed, samples, error);
}

bool render_tokens(Renderer *renderer, Context *context, const VoiceNetwork *network,
                   const int32_t *tokens, int count, Delivery delivery, Buffer *samples,
                   Error *error)
{
    VoiceTexts text = {tokens, {1, (const int[]){0, count}}};
    delivery.seed = random_mix_bytes(delivery.seed, tokens, count * sizeof *tokens);
    context->recording = false;
    context->random_key = delivery.seed;
    buffer_truncate(&renderer->frames, 0);
    if (network->config->shape.design == DESIGN_PARALLEL) {
        parallel_speak(context, network, text, &renderer->frames);
    } else {
        autoregressive_speak(context, network, text, delivery.noise, &renderer->frames);
    }
    context_reset(context);
    if (context_ok(context))
        return render_frames(renderer, &network->bank, delivery, samples, error);
    *error = context->error;
    return false;
}

void renderer_free(Renderer *renderer)
{
    vocoder_free(&renderer->vocoder);
    buffer_free(&renderer->frames);
    buffer_free(&renderer->paced);
}
