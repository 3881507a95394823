/* The ways in which CTC can spread a known text over frames. */
#ifndef ASR_KERNELS_SCALAR_CTC_LATTICE_H
#define ASR_KERNELS_SCALAR_CTC_LATTICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const float *logprobs; /* [frames][vocabulary] */
    int frames, vocabulary;
    const int32_t *tokens;
    int count;
    int32_t blank;
} CtcProblem;

/* A token's first frame, and the one after its last. */
typedef struct {
    int begin, end;
} CtcSpan;

/* The bytes of scratch, aligned for a double, that the functions below need. */
size_t ctc_lattice_size(int frames, int count);

/* The text's negative log-probability; infinite if the tokens do not fit. If it is finite and
 * `gradient` is given, adds `weight` times its gradient at the logits, [frames][vocabulary]. */
double ctc_loss(const CtcProblem *problem, void *scratch, float weight, float *gradient);

/* Each token's place on the likeliest path. False if the tokens do not fit. */
bool ctc_align(const CtcProblem *problem, void *scratch, CtcSpan *spans);

#endif
