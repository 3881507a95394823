#include "train/tasks/wer_report.h"

#include <stdlib.h>

#include "base/text/markup.h"
#include "train/report/report.h"

static void append_pictures(Buffer *html, const WerResult *result)
{
    if (!result->picture_count) return;
    buffer_append_text(html, "<h2>Alignments</h2>\n<p>Once the decoder follows the speech, its "
                             "attention forms a band from one corner to the other.</p>\n"
                             "<div class=figures>\n");
    for (int i = 0; i < result->picture_count; i++) {
        const AlignmentPicture *picture = &result->pictures[i];
        buffer_append_text(html, "<figure><img alt='Spectrogram and cross-attention' "
                                 "src='");
        markup_append_png(html, &picture->png);
        buffer_append_text(html, "'>\n<figcaption>");
        report_append_element(html, "b", picture->row->id);
        report_append_element(html, "span", picture->row->text);
        buffer_append_text(html, "</figcaption></figure>\n");
    }
    buffer_append_text(html, "</div>\n");
}

/* One side of an alignment, with its wrong words marked. */
static void append_side(Buffer *html, WordAlignment alignment, bool hypothesis)
{
    buffer_append_text(html, "<td dir=auto>");
    for (AlignedStep step; errors_next_step(&alignment, &step);) {
        ScoreToken word = hypothesis ? step.heard : step.said;
        if (!word.size) continue;
        if (step.edit != EDIT_MATCH) buffer_append_text(html, "<mark>");
        markup_append_text(html, word.text, word.size);
        if (step.edit != EDIT_MATCH) buffer_append_text(html, "</mark>");
        if (alignment.unit == UNIT_WORD) buffer_append_text(html, " ");
    }
    buffer_append_text(html, "</td>\n");
}

static bool append_errors(Buffer *html, const WerResult *result, bool final, Error *error)
{
    ErrorCounts counts = result->errors;
    if (!counts.length) return true;
    buffer_printf(html,
                  "<h2>Errors</h2>\n<p>In the %zu validation %s, %s substituted %zu, deleted "
                  "%zu and inserted %zu.</p>\n",
                  counts.length, result->unit == UNIT_WORD ? "words" : "characters",
                  final ? "the final model" : "the last epoch validated", counts.substitutions,
                  counts.deletions, counts.insertions);
    if (!result->sample_count) return true;
    buffer_append_text(html, "<table>\n<tr><th>Utterance</th><th>Said</th><th>Heard</th></tr>\n");
    for (int i = 0; i < result->sample_count; i++) {
        const SampleError *sample = &result->samples[i];
        char *edits = errors_align(sample->reference, sample->hypothesis, result->unit, error);
        if (!edits) return false;
        WordAlignment alignment = {sample->reference, sample->hypothesis, edits, result->unit};
        buffer_append_text(html, "<tr>");
        report_append_element(html, "td", sample->id);
        append_side(html, alignment, false);
        append_side(html, alignment, true);
        buffer_append_text(html, "</tr>\n");
        free(edits);
    }
    buffer_append_text(html, "</table>\n");
    return true;
}

bool wer_report(const WerResult *result, bool final, Buffer *html, Error *error)
{
    append_pictures(html, result);
    return append_errors(html, result, final, error);
}
