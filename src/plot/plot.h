/* What a model hears in one window, and where it attends as it writes each token. */
#ifndef ASR_PLOT_PLOT_H
#define ASR_PLOT_PLOT_H

#include "transcribe/scheduler/offline.h"

typedef struct {
    const Model *model;
    double start; /* seconds */
    int frames, bins;
    float *spectrogram; /* [bins][frames]: log10 of power, lowest frequency first */

    int rows, columns; /* the text's tokens and the end token; encoder positions */
    int32_t *tokens;   /* [rows] */
    float *attention;  /* [rows][columns]: the alignment heads' mean; each row sums to 1 */
} Plot;

/* Transcribes the first window that holds any sound, between two of the scheduler's steps. Call
 * plot_free even if this fails. */
bool plot_make(Plot *plot, Scheduler *scheduler, const Settings *settings, const char *path,
               Error *error);
void plot_free(Plot *plot);

/* These append a file's content. docs/transcribe.md describes the three. */
bool plot_write_png(const Plot *plot, Buffer *out, Error *error);
bool plot_write_svg(const Plot *plot, Buffer *out, Error *error);
bool plot_write_npy(const Plot *plot, Buffer *out, Error *error);

/* Appends the picture of a manifest's row, for a trainer's report. */
bool plot_row_as_png(Offline *offline, const Utterance *row, Buffer *png, Error *error);

#endif
