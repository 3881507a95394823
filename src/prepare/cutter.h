/* Cuts long audio by aligning its text. The model is opened when it is first needed. */
#ifndef ASR_PREPARE_CUTTER_H
#define ASR_PREPARE_CUTTER_H

#include "prepare/observer.h"
#include "transcript/readers/cues.h"

/* Set the first three, zero the rest, and call cutter_free. */
typedef struct {
    const asr_options *options;
    double least_match;
    const PrepareObserver *observer;
    asr_model *model;
    asr_recognizer *recognizer;
    Error failure; /* of the model, which is then not tried again */
} Cutter;

typedef struct {
    const char *audio;
    const char *language; /* NULL to detect it */
    const char *track;    /* or NULL */
    int channel;          /* or 0 for the mix */
    double start, end;
    const Cue *lines; /* cleaned; their times are ignored */
    size_t line_count;
} Passage;

/* Appends the pieces. */
bool cutter_cut(Cutter *cutter, const Passage *passage, Cues *pieces, Error *error);
void cutter_free(Cutter *cutter);

#endif
