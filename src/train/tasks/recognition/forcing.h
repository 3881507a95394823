/* Teacher forcing: the decoder's side of a batch. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_FORCING_H
#define ASR_TRAIN_TASKS_RECOGNITION_FORCING_H

#include "data/corpus/examples.h"
#include "decode/finetuning.h"

/* A text's row i has token i as its target, and the rows after the last have EOS. An attention
 * decoder is fed BOS and then the text, and a one-pass decoder only BOS. The others are fed the
 * targets, with some masked. */
typedef struct {
    DecoderInput input;
    int32_t *inputs, *targets;
    int rows;        /* 0 after an error */
    int32_t *scored; /* the rows that count, if not all do */
    int scored_count;
    int32_t text_end; /* sampling replaces only tokens below it, and only with such tokens */
} Forcing;

/* One window whose rows a family has laid out, with its prompt and special tokens. */
typedef struct {
    DecoderRows rows;
    int32_t text_end;
    const bool *guided_heads; /* [decoder layers][heads] */
    SampledKeys sampled;      /* of its padding */
} GivenRows;

Forcing forcing_from_rows(Context *context, const GivenRows *given);

/* The masks are a function of `key`. */
Forcing forcing_make(Context *context, const TransformerConfig *config, const Examples *examples,
                     uint64_t key);

/* Scheduled sampling: with that chance, an input becomes the model's own prediction. */
void forcing_mix_in_predictions(Context *context, const Transformer *model, Forcing *forcing,
                                double chance, uint64_t key);

#endif
