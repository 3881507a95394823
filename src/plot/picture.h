/* A plot as pixels: the spectrogram above the attention, on one time axis. */
#ifndef ASR_PLOT_PICTURE_H
#define ASR_PLOT_PICTURE_H

#include "plot/plot.h"

/* In pixels. */
typedef struct {
    int frame_width, bin_height, row_height;
    int attention_top;
    int width, height;
} PictureLayout;

PictureLayout picture_lay_out(const Plot *plot, int row_height);

/* Appends a PNG file. */
bool picture_write(const Plot *plot, PictureLayout layout, Buffer *out, Error *error);

/* values[times][stride], of which the first `rows` are drawn, from the bottom up. */
typedef struct {
    const float *values;
    int times, rows, stride;
    float least, most; /* the darkest and the lightest */
} HeatMap;

/* Appends a PNG file with a pixel for each value. */
bool picture_write_map(HeatMap map, Buffer *out, Error *error);

#endif
