/* What the cross-attention is taught: guides, and where monotonic heads stop. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_GUIDANCE_H
#define ASR_TRAIN_TASKS_RECOGNITION_GUIDANCE_H

#include "train/tasks/recognition/forcing.h"
#include "train/tasks/recognition/objective.h"

/* What the attention is charged, before weighting. */
typedef struct {
    double guide;
    StopCharges stops;
    int stop_heads; /* in all layers; at least 1 */
} Charges;

/* An untrained CTC crowds its tokens at the start, and a guide that followed it would teach the
 * encoder to keep them there. So a text's spans are emptied unless CTC explains it well. */
void drop_doubtful_spans(Sequences texts, const float *losses, double most_per_token,
                         CtcSpan *spans);

/* Completes the forcing's input, so that decoding it adds to `charges`. `spans` are CTC's, for a
 * guide that follows it; else NULL. */
void guide_attention(Context *context, const Transformer *model, const Objective *objective,
                     const Examples *examples, const CtcSpan *spans, Forcing *forcing,
                     Charges *charges);

#endif
