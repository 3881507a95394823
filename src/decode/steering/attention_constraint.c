#include "decode/steering/attention_constraint.h"

#include "decode/decoder.h"
#include "frontend/features/speech_range.h"

/* In frames of 10 ms. The last token may be this far from the end of the speech, which is judged by
 * loudness and so includes the last word's tail. */
enum { WINDOW_BEHIND = 40, WINDOW_AHEAD = 60, WINDOW_PACE = 3, END_SLACK = 60 };

AttentionConstraint attention_constraint_for(Context *context, const Model *model,
                                             const Settings *settings, const float *features,
                                             int frames, Buffer *storage)
{
    const TransformerConfig *config = &model->network->config;
    bool has_stops = cross_has_stops(&config->cross);
    if (model->family->guarded || settings->attention == GUARD_FREE ||
        (settings->attention == GUARD_AUTO && !has_stops))
        return (AttentionConstraint){0};
    int stride = transformer_stride(config), positions = howmany(frames, stride);
    float *levels = context_push(context, frames * sizeof *levels);
    buffer_truncate(storage, 0);
    bool *pauses = buffer_extend(storage, positions * sizeof *pauses);
    context_require_memory(context, pauses);
    if (!levels || !pauses) return (AttentionConstraint){0};
    int end = speech_range(features, frames, config->mel_bins, levels).end;
    for (int i = 0; i < positions; i++) pauses[i] = levels[i * stride] < 0;

    AttentionConstraint constraint = {.end_token = model->tokens.end};
    if (!has_stops) {
        constraint.keys = (KeyWindow){WINDOW_BEHIND / stride, WINDOW_AHEAD / stride,
                                      (float)WINDOW_PACE / (float)stride, pauses};
    }
    /* In a joint search, CTC already charges for speech that is left out. */
    if (!settings->decoder->needs_ctc) constraint.speech_end = (end - END_SLACK) / stride;
    return constraint;
}
