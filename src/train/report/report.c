#include "train/report/report.h"

#include <stdlib.h>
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

static const Chart charts[] = {
    {"Loss", true, {{METRIC_LOSS, "training"}, {METRIC_VALID_LOSS, "validation"}}},
    {"Word error rate, %", false, {{METRIC_VALID_WER, "validation"}}},
    {"Parts of the training loss",
     true,
     {{METRIC_ATTENTION_LOSS, "decoder"}, {METRIC_CTC_LOSS, "CTC"}, {METRIC_GUIDE_LOSS, "guide"}}},
    {"Next tokens right, %",
     false,
     {{METRIC_ACCURACY, "training"}, {METRIC_VALID_ACCURACY, "validation"}}},
};

static void append_element(Buffer *html, const char *tag, const char *text)
{
    buffer_printf(html, "<%s dir=auto>", tag);
    markup_append_text(html, text, strlen(text));
    buffer_printf(html, "</%s>\n", tag);
}

static void append_summary(Buffer *html, const History *history, int planned_epochs)
{
    buffer_printf(html, "<p>%s %d of %d, after %.0f updates and %.1f minutes.\n",
                  history->finished ? "Finished at epoch" : "Epoch", history->count, planned_epochs,
                  history_metric(history, history->count, METRIC_UPDATES),
                  history_metric(history, history->count, METRIC_SECONDS) / 60);
    if (history->has_original_wer)
        buffer_printf(html, "The original model has a validation WER of <b>%.2f%%</b>.\n",
                      history->original_wer);
    int best = history_best(history);
    if (best) {
        buffer_printf(html, "The best validation WER is <b>%.2f%%</b>, at epoch %d.\n",
                      history_metric(history, best, METRIC_VALID_WER), best);
    }
    if (history->averaged) {
        buffer_printf(html, "The average of the best %d epochs has <b>%.2f%%</b>, and %s.\n",
                      history->averaged, history->average_wer,
                      history->average_kept ? "is the final model" : "was not kept");
    }
    buffer_append_text(html, "</p>\n");
}

static void append_pictures(Buffer *html, const Validation *validation)
{
    if (!validation->picture_count) return;
    buffer_append_text(html, "<h2>Alignments</h2>\n<p>Once the decoder follows the speech, its "
                             "attention forms a band from one corner to the other.</p>\n"
                             "<div class=figures>\n");
    for (int i = 0; i < validation->picture_count; i++) {
        const AlignmentPicture *picture = &validation->pictures[i];
        buffer_append_text(html, "<figure><img alt='Spectrogram and cross-attention' "
                                 "src='");
        markup_append_png(html, &picture->png);
        buffer_append_text(html, "'>\n<figcaption>");
        append_element(html, "b", picture->row->id);
        append_element(html, "span", picture->row->text);
        buffer_append_text(html, "</figcaption></figure>\n");
    }
    buffer_append_text(html, "</div>\n");
}

/* One side of an alignment, with its wrong words marked. */
static void append_side(Buffer *html, WordAlignment alignment, bool heard)
{
    buffer_append_text(html, "<td dir=auto>");
    for (AlignedStep step; errors_next_step(&alignment, &step);) {
        ScoreToken word = heard ? step.heard : step.said;
        if (!word.size) continue;
        if (step.edit != EDIT_MATCH) buffer_append_text(html, "<mark>");
        markup_append_text(html, word.text, word.size);
        buffer_append_text(html, step.edit != EDIT_MATCH ? "</mark> " : " ");
    }
    buffer_append_text(html, "</td>\n");
}

static bool append_errors(Buffer *html, const Validation *validation, bool final, Error *error)
{
    ErrorCounts counts = validation->errors;
    if (!counts.length) return true;
    buffer_printf(html,
                  "<h2>Errors</h2>\n<p>In the %zu validation words, %s substituted %zu, deleted "
                  "%zu and inserted %zu.</p>\n",
                  counts.length, final ? "the final model" : "the last epoch validated",
                  counts.substitutions, counts.deletions, counts.insertions);
    if (!validation->sample_count) return true;
    buffer_append_text(html, "<table>\n<tr><th>Utterance</th><th>Said</th><th>Heard</th></tr>\n");
    for (int i = 0; i < validation->sample_count; i++) {
        const SampleError *sample = &validation->samples[i];
        char *edits = errors_align(sample->said, sample->heard, UNIT_WORD, error);
        if (!edits) return false;
        WordAlignment alignment = {sample->said, sample->heard, edits, UNIT_WORD};
        buffer_append_text(html, "<tr>");
        append_element(html, "td", sample->id);
        append_side(html, alignment, false);
        append_side(html, alignment, true);
        buffer_append_text(html, "</tr>\n");
        free(edits);
    }
    buffer_append_text(html, "</table>\n");
    return true;
}

bool report_write(const RunFolder *folder, const History *history, int planned_epochs,
                  const Validation *validation, Error *error)
{
    Buffer html = {0};
    buffer_append_text(&html, head);
    append_element(&html, "title", folder->path);
    append_element(&html, "h1", folder->path);
    append_summary(&html, history, planned_epochs);
    buffer_append_text(&html, "<div class=figures>\n");
    for (size_t i = 0; i < COUNT_OF(charts); i++) chart_draw(&charts[i], history, &html);
    buffer_append_text(&html, "</div>\n");
    append_pictures(&html, validation);
    bool ok = append_errors(&html, validation, history->finished, error) &&
              buffer_check(&html, error) &&
              file_write(run_folder_file(folder, RUN_REPORT).text, html.data, html.size, error);
    buffer_free(&html);
    return ok;
}
