/* The ways in which a token-and-duration transducer (Xu et al., 2023) can spread a known text over
 * frames. A blank or the next token is written, and a duration is chosen apart from it. A blank
 * must move on, and a path ends with one that lands just after the last frame. */
#ifndef ASR_KERNELS_SCALAR_TDT_LATTICE_H
#define ASR_KERNELS_SCALAR_TDT_LATTICE_H

/* The columns of a cell, which is a frame after so many tokens. Each duration has one. */
enum { TDT_BLANK, TDT_LABEL, TDT_FIRST_DURATION };

/* With no durations it is RNN-T's: a blank moves on by one frame, and a token by none. */
typedef struct {
    int frames, tokens;
    const int *durations;
    int duration_count;
} TdtLattice;

/* `cells` is [frames][tokens + 1][columns], and `scratch` [frames][tokens + 1]. Returns the text's
 * negative log-probability, and replaces each choice's log-probability with the share of the paths
 * that make it. If no path fits, it returns infinity and leaves the cells alone. */
double tdt_occupy(const TdtLattice *lattice, float *cells, double *scratch);

#endif
