/* The loss of a Conformer under a TDT, RNN-T or CTC head, which learns whole utterances, several in
 * a pass. The frozen blocks below the first that changes run without a tape, and what they give for
 * an utterance is kept for later epochs. That changes no result. */
#ifndef ASR_TRAIN_TASKS_FINETUNE_UTTERANCES_H
#define ASR_TRAIN_TASKS_FINETUNE_UTTERANCES_H

#include "train/loop/task.h"
#include "train/tasks/finetune/example.h"
#include "train/tasks/finetune/tuned.h"

enum { UTTERANCE_SOURCES = 3 }; /* training, validation and replay */

/* Set the first three, and zero the rest. */
typedef struct {
    TunedNetwork *tuned;
    WindowExample *example;
    const FinetuneConfig *config;
    struct {
        const PackingSource *source;
        float **states; /* of each row: [positions][width], or NULL */
    } kept[UTTERANCE_SOURCES];
    size_t kept_bytes;
} UtteranceLoss;

/* Refuses a device that lacks the model's loss. */
bool utterances_check_device(const TunedNetwork *tuned, Error *error);

/* Each window has one clip. Adds to `losses` and, if the trainer's context is recording, to the
 * gradients. All that is random is a function of the step's key. */
bool utterances_run(UtteranceLoss *loss, const PackedWindow *windows, size_t count,
                    const MaskPolicy *masks, TrainStep step, Losses *losses, Error *error);

/* The same for one pass over encoded audio. Each text in `targets` ends with a blank. */
void utterances_add_loss(Context *context, const Transformer *network, Encoding encoding,
                         const int32_t *targets, Sequences texts, int32_t blank, Losses *losses);

/* The share of so much speech whose states would be kept. */
double utterances_kept_share(const UtteranceLoss *loss, double seconds);

/* Frees the kept states. */
void utterances_forget(UtteranceLoss *loss);

#endif
