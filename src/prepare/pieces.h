/* Cuts a reference that has been timed into pieces for training, and doubts those that were not
 * heard as they are written. */
#ifndef ASR_PREPARE_PIECES_H
#define ASR_PREPARE_PIECES_H

#include "align/reference.h"
#include "transcript/readers/cues.h"

typedef struct {
    const Reference *reference; /* made of cues */
    double start, end;          /* of the audio that was heard */
    double least_match;         /* the share of a piece's characters that must match */
} Cutting;

/* Appends the pieces, in order. Those without a doubt do not overlap. */
bool pieces_cut(const Cutting *cutting, Cues *pieces, Error *error);

#endif
