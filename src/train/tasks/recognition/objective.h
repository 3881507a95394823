/* The loss of recognition, and its gradient, for training and fine-tuning alike. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_OBJECTIVE_H
#define ASR_TRAIN_TASKS_RECOGNITION_OBJECTIVE_H

#include "data/corpus/examples.h"
#include "train/loop/trainer.h"
#include "train/tasks/recognition/forcing.h"

enum { GUIDE_NONE, GUIDE_DIAGONAL, GUIDE_CTC };

typedef struct {
    double dropout, label_smoothing;
    double ctc_weight; /* cross-entropy gets the rest; above 0 it needs a CTC head */
    double sampling;   /* the chance that a decoder input is the model's own prediction */

    /* Penalises cross-attention that strays from the diagonal, or from CTC's alignment. */
    int guide;
    double guide_weight;
    double diagonal_weight; /* its share of guide_weight */
    double diagonal_width;  /* sigma, as a share of the speech */
    double diagonal_fade;   /* the share of the run in which its weight falls to 0; 0 for never */
    double ctc_width;       /* sigma, in encoder positions */
    double ctc_doubt;       /* the most CTC loss that is followed, as a share of a blind guess's */
    int guide_layers, guide_heads; /* the last layers, and their first heads */

    /* For monotonic heads, all of which a CTC guide shows where to stop. */
    double stop_noise, quantity_weight, head_drop;

    double length_weight; /* for a decoder that writes at once */
} Objective;

/* As it stands once that share of the run is done. */
Objective objective_at(Objective objective, double progress);

/* The parts of the loss. Its targets are tokens, with each EOS, and the examples that it skips
 * have more tokens than CTC can fit in their frames. */
enum { LOSS_DECODER, LOSS_CTC, LOSS_GUIDE };

/* Those, and WER as the figure. */
extern const Measures recognition_measures;

/* Adds to `losses` and, if the context is recording, to the parameters' gradients. Dropout and
 * sampling are functions of `key`, and happen only while recording. Resets the context. With
 * `given`, which may be NULL, the examples are one window, and need no tokens. */
bool objective_run(Context *context, const Transformer *model, const Objective *objective,
                   const Examples *examples, const GivenRows *given, uint64_t key, Losses *losses,
                   Error *error);

/* Adds a batch's gradient to the trainer's. */
bool objective_accumulate(Trainer *trainer, const Objective *objective, const Examples *examples,
                          uint64_t key, Losses *losses, Error *error);

/* The losses alone, with no dropout or sampling. */
bool objective_evaluate(Trainer *trainer, const Objective *objective, const Examples *examples,
                        Losses *losses, Error *error);

#endif
