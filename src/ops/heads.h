/* The ops of the other heads. Their losses are sums, and add `weight` times their gradient to that
 * of their inputs. Products run on the device, and the little that is left in ordinary memory. */
#ifndef ASR_OPS_HEADS_H
#define ASR_OPS_HEADS_H

#include "kernels/scalar/pointer.h"
#include "ops/ops.h"

/* The logits of row i are output(GELU(audio[frames[i]] + text[i])). */
Tensor op_join(Context *context, Tensor audio, const int32_t *frames, Tensor text,
               const Linear *output);

/* A sequence's rows of `text` come before each of its tokens, and after the last. `targets` has the
 * next token of each row. Logits are made a few frames at a time, and twice, to bound the memory.
 */
typedef struct {
    Tensor audio, text;
    Sequences frames, texts;
    const int32_t *targets;
    int32_t blank;
    const Linear *output;
} Transduction;

double op_transducer(Context *context, const Transduction *problem, float weight);

/* As op_join, with a ReLU. A row has the logits of the tokens, and then those of any durations. */
Tensor op_tdt_join(Context *context, Tensor audio, const int32_t *frames, Tensor text,
                   const Linear *output);

/* For that joint. With no durations the loss is RNN-T's. */
typedef struct {
    Transduction joint;
    const int *durations; /* in frames */
    int duration_count;
} TdtProblem;

typedef struct {
    double loss;
    int skipped; /* sequences whose tokens do not fit in their frames */
} TdtLoss;

#define LACKS_TDT_LOSS "%s lacks the op 'tdt_loss', which this model needs; use --device cpu"

TdtLoss op_tdt_loss(Context *context, const TdtProblem *problem, float weight);

/* Each row of energies[rows][1] says how many tokens begin there, and this is the running count up
 * to the middle of each. `totals` gets each sequence's. NULL after an error. */
float *op_count(Context *context, Tensor energies, Sequences frames, float *totals);

/* Huber's loss on each sequence's total against its tokens. With `spans`, the count at each token's
 * span, unless that is empty, is also held to the token's number. */
double op_count_loss(Context *context, Tensor energies, Sequences frames, Sequences texts,
                     const CtcSpan *spans, float weight);

/* Each row has a column of `scores` for each key, and one of `sentinels` for each depth. */
typedef struct {
    Tensor logits, scores, sentinels;
    const Copyable *items;
    const int32_t *targets;
} Pointing;

double op_pointer_loss(Context *context, const Pointing *pointing, float weight);

#endif
