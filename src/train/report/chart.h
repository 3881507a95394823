/* Metrics against epochs, as inline SVG. */
#ifndef ASR_TRAIN_REPORT_CHART_H
#define ASR_TRAIN_REPORT_CHART_H

#include "base/buffer.h"
#include "train/loop/history.h"

typedef struct {
    const char *title;
    bool logarithmic;
    struct {
        Metric metric;
        const char *label; /* NULL after the last */
    } curves[LOSS_PARTS + 1];
} Chart;

/* Appends a <figure>. A logarithmic chart leaves out values that are not above 0. */
void chart_draw(const Chart *chart, const History *history, Buffer *html);

#endif
