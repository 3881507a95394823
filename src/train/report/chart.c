#include "train/report/chart.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 260, LEFT = 48, RIGHT = 466, TOP = 10, BOTTOM = 222 };
enum { TICKS = 6, MOST_DOTS = 40 };

static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73"};
_Static_assert(COUNT_OF(colours) >= LOSS_PARTS, "each part of the loss needs a colour");

typedef struct {
    const Chart *chart;
    const History *history;
    double low, high; /* of the vertical axis */
} ChartScale;

/* Epoch 0 is the original. */
static double value_at(const ChartScale *plot, int curve, int epoch)
{
    const History *history = plot->history;
    Metric metric = plot->chart->curves[curve].metric;
    if (!epoch)
        return metric == METRIC_FIGURE && history->has_original ? history->original_figure : NAN;
    double value = history_metric(history, epoch, metric);
    return plot->chart->logarithmic && value <= 0 ? NAN : value;
}

static double x_of(const ChartScale *plot, int epoch)
{
    return LEFT + (RIGHT - LEFT) * (double)epoch / fmax(plot->history->count, 1);
}

static double y_of(const ChartScale *plot, double value)
{
    double share = plot->chart->logarithmic ? log(value / plot->low) / log(plot->high / plot->low)
                                            : value / plot->high;
    return BOTTOM - (BOTTOM - TOP) * share;
}

/* The least of 1, 2 and 5 times a power of ten that is not below `value`. */
static double round_up(double value)
{
    double power = pow(10, floor(log10(value))), digit = value / power - 1e-9;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void fit_axis(ChartScale *plot)
{
    double least = NAN, most = NAN;
    for (int curve = 0; plot->chart->curves[curve].label; curve++) {
        for (int epoch = 0; epoch <= plot->history->count; epoch++) {
            least = fmin(least, value_at(plot, curve, epoch));
            most = fmax(most, value_at(plot, curve, epoch));
        }
    }
    if (!(most > 0)) least = most = 1;
    double step = round_up(most / TICKS);
    plot->low = plot->chart->logarithmic ? round_up(least / 2.5) : 0;
    plot->high = plot->chart->logarithmic ? round_up(most * 1.001) : step * ceil(most / step);
}

static void draw_axes(const ChartScale *plot, Buffer *html)
{
    double value = plot->low, step = round_up(plot->high / TICKS);
    double factor = fmax(1.5, pow(plot->high / plot->low, 0.5 / TICKS));
    while (value <= plot->high * 1.001) {
        double y = y_of(plot, value);
        buffer_printf(html,
                      "<path class=grid d='M%d %.1fH%d'/>"
                      "<text x=%d y=%.1f text-anchor=end>%g</text>\n",
                      LEFT, y, RIGHT, LEFT - 6, y + 4, value);
        value = plot->chart->logarithmic ? round_up(value * factor) : value + step;
    }
    int every = (int)round_up(fmax((double)plot->history->count / (TICKS + 2), 1));
    for (int epoch = every; epoch <= plot->history->count; epoch += every) {
        buffer_printf(html, "<text x=%.1f y=%d text-anchor=middle>%d</text>\n", x_of(plot, epoch),
                      BOTTOM + 16, epoch);
    }
    buffer_printf(html, "<text x=%d y=%d text-anchor=middle>epoch</text>\n", (LEFT + RIGHT) / 2,
                  HEIGHT - 4);
}

static void draw_curve(const ChartScale *plot, int curve, Buffer *html)
{
    Buffer points = {0};
    int count = 0;
    for (int epoch = 0; epoch <= plot->history->count; epoch++) {
        double value = value_at(plot, curve, epoch);
        if (isnan(value)) continue;
        buffer_printf(&points, "%.1f,%.1f ", x_of(plot, epoch), y_of(plot, value));
        count++;
    }
    buffer_printf(html, "<polyline stroke='%s' points='%s'/>\n", colours[curve],
                  buffer_text(&points));
    buffer_free(&points);
    for (int epoch = 0; count <= MOST_DOTS && epoch <= plot->history->count; epoch++) {
        double value = value_at(plot, curve, epoch);
        if (isnan(value)) continue;
        buffer_printf(html,
                      "<circle cx=%.1f cy=%.1f r=2.5 fill='%s'><title>epoch %d: %.4g</title>"
                      "</circle>\n",
                      x_of(plot, epoch), y_of(plot, value), colours[curve], epoch, value);
    }
}

void chart_draw(const Chart *chart, const History *history, Buffer *html)
{
    ChartScale plot = {.chart = chart, .history = history};
    fit_axis(&plot);
    buffer_printf(html, "<figure><figcaption><b>%s</b>", chart->title);
    for (int curve = 0; curve < (int)COUNT_OF(colours) && chart->curves[curve].label; curve++) {
        buffer_printf(html, " <span style='color:%s'>&#9679;&nbsp;%s</span>", colours[curve],
                      chart->curves[curve].label);
    }
    buffer_printf(html, "</figcaption>\n<svg viewBox='0 0 %d %d' role=img aria-label='%s'>\n",
                  WIDTH, HEIGHT, chart->title);
    draw_axes(&plot, html);
    for (int curve = 0; curve < (int)COUNT_OF(colours) && chart->curves[curve].label; curve++)
        draw_curve(&plot, curve, html);
    buffer_append_text(html, "</svg></figure>\n");
}
