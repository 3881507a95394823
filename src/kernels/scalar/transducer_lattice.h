/* The ways in which a transducer can spread a known text over frames. */
#ifndef ASR_KERNELS_SCALAR_TRANSDUCER_LATTICE_H
#define ASR_KERNELS_SCALAR_TRANSDUCER_LATTICE_H

/* At a frame, after so many tokens: a blank moves to the next frame, and a label to the next token.
 */
typedef struct {
    double blank, label;
} Arcs;

/* Each array is [frames][tokens + 1]. Returns the text's negative log-probability, and replaces
 * each arc's log-probability with the share of the paths that take it. */
double transducer_occupy(Arcs *arcs, int frames, int tokens, double *scratch);

#endif
