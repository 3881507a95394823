/* What the cross-attention is drawn to: guides, and where monotonic heads stop. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_GUIDANCE_H
#define ASR_TRAIN_TASKS_RECOGNITION_GUIDANCE_H

#include "train/tasks/recognition/forcing.h"
#include "train/tasks/recognition/objective.h"

/* What the attention is charged, before weighting. */
typedef struct {
    double guide;
    StopCharges stops;
    int guided_heads, stop_heads; /* in all layers; at least 1 */
} Charges;

/* An untrained CTC crowds its tokens at the start, and a guide that followed it would train the
 * encoder to keep them there. So a text's spans are emptied unless CTC explains it well. */
void drop_doubtful_spans(Sequences texts, const float *losses, double most_per_token,
                         CtcSpan *spans);

/* Completes the decoder's input, so that decoding it adds to `charges`. `spans` are CTC's, for a
 * guide that follows it; else NULL. */
void guide_attention(Context *context, const Transformer *model, const Objective *objective,
                     const Examples *examples, const CtcSpan *spans, Forcing *forcing,
                     Charges *charges);

/* The same for given rows, whose guide draws the given heads to each token's place along its
 * utterance. */
void guide_given_rows(Context *context, const Transformer *model, const Objective *objective,
                      const GivenRows *given, Forcing *forcing, Charges *charges);

#endif
