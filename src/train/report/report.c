#include "train/report/report.h"

#include <string.h>

#include "base/file.h"
#include "base/text/markup.h"
#include "train/report/chart.h"

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n<style>\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:1000px;"
    "margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    ".figures{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(400px,100%),1fr));"
    "gap:1.5em}\n"
    "figure{margin:0}figcaption span{margin-left:.6em}img{max-width:100%}\n"
    "svg text{font-size:12px;fill:#555}.grid{stroke:#e2e2e2}polyline{fill:none;stroke-width:1.8}\n"
    "table{border-collapse:collapse;width:100%}\n"
    "td,th{text-align:start;vertical-align:top;padding:.3em .6em;border-bottom:1px solid #e2e2e2}\n"
    "td:first-child{color:#555;width:20%}mark{background:#ffd9c2}\n"
    "</style>\n";

void report_append_element(Buffer *html, const char *tag, const char *text)
{
    buffer_printf(html, "<%s dir=auto>", tag);
    markup_append_text(html, text, strlen(text));
    buffer_printf(html, "</%s>\n", tag);
}

static void append_summary(Buffer *html, const History *history, int planned_epochs)
{
    const Figure *figure = &history->measures->figure;
    buffer_printf(html, "<p>%s %d of %d, after %.0f updates and %.1f minutes.\n",
                  history->finished ? "Finished at epoch" : "Epoch", history->count, planned_epochs,
                  history_metric(history, history->count, METRIC_UPDATES),
                  history_metric(history, history->count, METRIC_SECONDS) / 60);
    if (history->has_original)
        buffer_printf(html, "The original model has a validation %s of <b>%.2f%s</b>.\n",
                      figure->name, history->original_figure, figure->unit);
    int best = history_best(history);
    if (best) {
        buffer_printf(html, "The best validation %s is <b>%.2f%s</b>, at epoch %d.\n", figure->name,
                      history_metric(history, best, METRIC_FIGURE), figure->unit, best);
    }
    if (history->averaged) {
        buffer_printf(html, "The average of the best %d epochs has <b>%.2f%s</b>, and %s.\n",
                      history->averaged, history->average_figure, figure->unit,
                      history->average_kept && !history->original_kept ? "is the final model"
                                                                       : "was not kept");
    }
    if (history->has_interval) {
        buffer_printf(
            html,
            "Training changed it by <b>%+.2f</b>, with a 95%% interval from %+.2f to %+.2f.\n",
            history_final_figure(history) - history->original_figure, history->change_low,
            history->change_high);
    }
    if (history->original_kept)
        buffer_append_text(html, "The original did better, and is the final model.\n");
    buffer_append_text(html, "</p>\n");
}

static void append_charts(Buffer *html, const History *history)
{
    const Measures *measures = history->measures;
    Chart parts = {"Parts of the training loss", .logarithmic = true};
    for (int part = 0; part < LOSS_PARTS; part++) {
        parts.curves[part].metric = METRIC_FIRST_PART + part;
        parts.curves[part].label = measures->parts[part].label;
    }
    const Chart charts[] = {
        {"Loss", true, {{METRIC_LOSS, "training"}, {METRIC_VALID_LOSS, "validation"}}},
        {measures->figure.title, false, {{METRIC_FIGURE, "validation"}}},
        parts,
        {measures->accuracy_title,
         false,
         {{METRIC_ACCURACY, "training"}, {METRIC_VALID_ACCURACY, "validation"}}},
    };
    buffer_append_text(html, "<div class=figures>\n");
    for (const Chart *chart = charts; chart < charts + COUNT_OF(charts); chart++) {
        if (chart->title && chart->curves[0].label) chart_draw(chart, history, html);
    }
    buffer_append_text(html, "</div>\n");
}

bool report_write(const RunFolder *folder, const History *history, int planned_epochs,
                  const char *details, Error *error)
{
    Buffer html = {0};
    buffer_append_text(&html, head);
    report_append_element(&html, "title", folder->path);
    report_append_element(&html, "h1", folder->path);
    append_summary(&html, history, planned_epochs);
    append_charts(&html, history);
    buffer_append_text(&html, details);
    bool ok = buffer_check(&html, error) &&
              file_write(run_folder_file(folder, RUN_REPORT).text, html.data, html.size, error);
    buffer_free(&html);
    return ok;
}
