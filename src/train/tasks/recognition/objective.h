/* The loss of a batch, and its gradient. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_OBJECTIVE_H
#define ASR_TRAIN_TASKS_RECOGNITION_OBJECTIVE_H

#include "data/corpus/examples.h"
#include "models/layers/transformer.h"

enum { GUIDE_NONE, GUIDE_DIAGONAL, GUIDE_CTC };

typedef struct {
    double dropout, label_smoothing;
    double ctc_weight; /* cross-entropy gets the rest; above 0 it needs a CTC head */
    double sampling;   /* the chance that a decoder input is the model's own prediction */

    /* Penalises cross-attention that strays from the diagonal, or from CTC's alignment. */
    int guide;
    double guide_weight;
    double diagonal_width; /* sigma, as a share of the speech */
    double ctc_width;      /* sigma, in encoder positions */
    double ctc_doubt;      /* the most CTC loss that is followed, as a share of a blind guess's */
    int guide_layers, guide_heads; /* the last layers, and their first heads */

    /* For monotonic heads, all of which a CTC guide teaches where to stop. */
    double stop_noise, quantity_weight, head_drop;

    double length_weight; /* for a decoder that writes at once */
} Objective;

/* Sums, which batches add to. Divide by `tokens`. */
typedef struct {
    double total, attention, ctc, guide;
    int64_t tokens;      /* with each EOS */
    int64_t correct;     /* that were the decoder's first choice; a transducer has none */
    int64_t ctc_skipped; /* utterances with more tokens than CTC can fit in their frames */
} Losses;

void losses_add(Losses *sums, const Losses *more);

/* Adds to `losses` and, if the context is recording, to the parameters' gradients. Dropout and
 * sampling are functions of `key`, and happen only while recording. Resets the context. */
void objective_run(Context *context, const Transformer *model, const Objective *objective,
                   const Examples *examples, uint64_t key, Losses *losses);

#endif
