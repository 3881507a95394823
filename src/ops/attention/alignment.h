/* The ops of attention that moves through the audio; device/alignment_calls.h defines each. */
#ifndef ASR_OPS_ATTENTION_ALIGNMENT_H
#define ASR_OPS_ATTENTION_ALIGNMENT_H

#include "ops/ops.h"

/* Of the scope, only the sequences and heads count. No sequence may be empty. */
AttentionMap op_score(Context *context, Tensor queries, Tensor keys, const AttentionScope *scope);

/* While recording, each head is dropped with the chance `head_drop`, `tied` neighbours at a time,
 * and the rest make up for it. */
Tensor op_mix(Context *context, AttentionMap weights, Tensor values, float head_drop, int tied);

/* Adds the guide's charges, unweighted, to `charge`. */
void op_guide_map(Context *context, AttentionMap weights, Guide guide, double *charge);

AttentionMap op_locate(Context *context, AttentionMap scores, const Weight *filters);

/* Sums over rows and heads, unweighted. */
typedef struct {
    double quantity, target;
} StopCharges;

/* There is noise only while recording, and the context supplies its key. */
AttentionMap op_expect_stops(Context *context, AttentionMap energies, StopTraining training,
                             StopCharges *charges);

AttentionMap op_chunk(Context *context, AttentionMap stops, AttentionMap scores, int width);

/* For inference, and with no backward pass. */
void op_track(Context *context, const TrackCall *call);
void op_store_stop_keys(Context *context, const CrossKv *kv, Tensor stop_keys);

#endif
