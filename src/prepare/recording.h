/* The rows that one recording and its text give. */
#ifndef ASR_PREPARE_RECORDING_H
#define ASR_PREPARE_RECORDING_H

#include "prepare/cutter.h"
#include "prepare/pairs.h"

typedef struct {
    TierChoice tiers;
    const char *language, *heard_as; /* either may be NULL */
    bool verbatim;
} TextOptions;

typedef struct {
    const Pair *pair;
    const char *language; /* NULL if it is not known */
    char track[12];       /* its number; empty if the file has only one */
    double seconds;
    Cues rows; /* doubtful ones too; an untimed row is the whole recording */
} Recording;

/* A failure leaves no rows. Otherwise the caller frees them. */
bool recording_prepare(const Pair *pair, const TextOptions *options, Cutter *cutter,
                       Recording *recording, Error *error);

double recording_row_seconds(const Recording *recording, const Cue *row);

#endif
