/* The rows of a task's table of keys. Define KEYS_OF as the struct that they set. */
#ifndef ASR_TRAIN_TASKS_KEY_TABLE_H
#define ASR_TRAIN_TASKS_KEY_TABLE_H

#include <limits.h>

#include "base/options/options.h"
#include "train/loop/history.h"

#define KEY(name, argument, kind, field, help)                                                     \
    .info = {name, 0, argument, NULL, help}, .type = (kind), .offset = offsetof(KEYS_OF, field)
#define WHOLE(name, field, from, to, help)                                                         \
    {                                                                                              \
        KEY(name, "N", OPTION_INT, field, help), .least = (from), .most = (to)                     \
    }
#define REAL(name, field, from, to, help)                                                          \
    {                                                                                              \
        KEY(name, "X", OPTION_REAL, field, help), .least = (from), .most = (to)                    \
    }
#define CHOICE(name, field, choices, help)                                                         \
    {                                                                                              \
        KEY(name, choices, OPTION_CHOICE, field, help)                                             \
    }
#define SWITCH(name, field, help)                                                                  \
    {                                                                                              \
        KEY(name, "true|false", OPTION_SWITCH, field, help)                                        \
    }

/* Of the struct's `loop`. */
#define OPTIMIZER_KEYS                                                                             \
    WHOLE("accumulate", loop.accumulate, 1, 4096, "batches in an update"),                         \
        REAL("learning_rate", loop.adam.learning_rate, 0, 10, "AdamW's, at its peak"),             \
        WHOLE("warmup", loop.warmup, 0, INT_MAX,                                                   \
              "updates to the peak; at most a tenth of the run"),                                  \
        CHOICE("decay", loop.decay, "cosine|linear|inverse-sqrt", "of the rate, after its peak"),  \
        REAL("beta1", loop.adam.beta1, 0, 0.99999, "AdamW's memory of the gradient"),              \
        REAL("beta2", loop.adam.beta2, 0, 0.99999, "AdamW's memory of its square"),                \
        REAL("weight_decay", loop.adam.weight_decay, 0, 10, "of matrices"),                        \
        REAL("clip", loop.adam.clip, 0, 1e6, "the largest norm of the gradient; 0 for no limit"),  \
        WHOLE("average", loop.average, 1, MAX_AVERAGED, "best epochs to average at the end")

#endif
