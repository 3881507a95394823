/* The report for people. The figures come last, so that details do not push them off the screen. */
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "score/print/parts.h"
#include "score/print/print.h"

enum { ALIGNED_WIDTH = 90, NAME_WIDTH = 22 };
typedef enum { LINE_SAID, LINE_HEARD, LINE_EDITS } AlignedLine;

/* Returns the columns that the text takes, and prints it unless `out` is NULL. Control characters,
 * which a terminal would obey, become question marks. */
static size_t show(Buffer *out, ScoreToken text)
{
    size_t width = 0;
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        int32_t code = 0;
        size = utf8_next(text.text + at, text.size - at, &code);
        bool safe = code >= 0 && !utf8_is_control(code);
        if (out) buffer_append(out, safe ? text.text + at : "?", safe ? size : 1);
        width += safe ? (size_t)utf8proc_charwidth(code) : 1;
    }
    return width;
}

static ScoreToken whole(const char *text)
{
    return (ScoreToken){text, strlen(text)};
}

static void print_padded(Buffer *out, ScoreToken text, size_t width, char filler)
{
    for (size_t used = show(out, text); used < width; used++) buffer_append(out, &filler, 1);
}

/* A space that is part of an error would not be seen. */
static AlignedStep with_visible_spaces(AlignedStep step)
{
    if (step.edit == EDIT_MATCH) return step;
    if (*step.said.text == ' ') step.said = whole("␣");
    if (*step.heard.text == ' ') step.heard = whole("␣");
    return step;
}

/* Prints one line's worth of the alignment and returns the rest. */
static WordAlignment print_aligned_line(Buffer *out, WordAlignment alignment, AlignedLine line)
{
    const char *label = line == LINE_SAID ? "  REF " : "  HYP ";
    if (line != LINE_EDITS) buffer_append_text(out, label);
    size_t gap = alignment.unit == UNIT_WORD, used = 0;
    size_t owed =
        line == LINE_EDITS ? strlen(label) : 0; /* put off, so that no line ends in spaces */
    for (AlignedStep step; used < ALIGNED_WIDTH && errors_next_step(&alignment, &step);) {
        step = with_visible_spaces(step);
        size_t said = show(NULL, step.said), heard = show(NULL, step.heard);
        size_t width = said > heard ? said : heard;
        if (!width && step.edit != EDIT_MATCH) width = 1;
        used += width + gap;
        ScoreToken text = line == LINE_SAID ? step.said : step.heard;
        if (line == LINE_EDITS) text = (ScoreToken){&step.edit, step.edit != EDIT_MATCH};
        if (text.size || line != LINE_EDITS) {
            print_padded(out, whole(""), owed, ' ');
            print_padded(out, text, text.size ? 0 : width, '*');
            owed = text.size ? width - show(NULL, text) : 0;
        } else {
            owed += width;
        }
        owed += gap;
    }
    buffer_append_text(out, "\n");
    return alignment;
}

static void print_differences(Buffer *out, const ScoreReport *report, const ScoredSystem *system)
{
    for (size_t i = 0; i < report->reference->count; i++) {
        if (!score_is_wrong(system, i)) continue;
        ErrorCounts counts = {0};
        errors_add_edits(&counts, system->edits[i]);
        if (report->form == FORM_LINES) buffer_append_text(out, "line ");
        score_print_name(out, report->reference->rows[i].id);
        buffer_printf(out, ": %zu wrong in %zu%s\n", errors_total(counts), counts.length,
                      system->rows[i] ? "" : " (no hypothesis)");
        for (WordAlignment rest = score_alignment(report, system, i); *rest.edits;) {
            print_aligned_line(out, rest, LINE_SAID);
            print_aligned_line(out, rest, LINE_HEARD);
            rest = print_aligned_line(out, rest, LINE_EDITS);
        }
        buffer_append_text(out, "\n");
    }
}

static void print_confusions(Buffer *out, const Confusions *confusions)
{
    if (!confusions->count) return;
    buffer_printf(out, "Commonest errors\n%7s  %-*s %s\n", "count", NAME_WIDTH, "reference",
                  "hypothesis");
    for (size_t i = 0; i < confusions->count; i++) {
        AlignedStep step = with_visible_spaces(confusions->items[i].step);
        buffer_printf(out, "%7zu  ", confusions->items[i].count);
        print_padded(out, step.said.size ? step.said : whole("(inserted)"), NAME_WIDTH, ' ');
        buffer_append_text(out, " ");
        show(out, step.heard.size ? step.heard : whole("(deleted)"));
        buffer_append_text(out, "\n");
    }
    buffer_append_text(out, "\n");
}

static void print_speakers(Buffer *out, const ScoreReport *report, const ScoredSystem *system)
{
    if (!system->speaker_count) return;
    buffer_printf(out, "%-*s %10s %10ss %7s %7s %7s %7s\n", NAME_WIDTH, "Speaker", "utterances",
                  score_unit_name(report->unit), "sub", "del", "ins",
                  score_rate_name(report->unit));
    for (size_t i = 0; i < system->speaker_count; i++) {
        const SpeakerErrors *speaker = &system->speakers[i];
        ErrorCounts counts = speaker->counts;
        print_padded(out, whole(*speaker->name ? speaker->name : "(none)"), NAME_WIDTH, ' ');
        buffer_printf(out, " %10zu %11zu %7zu %7zu %7zu ", speaker->utterances, counts.length,
                      counts.substitutions, counts.deletions, counts.insertions);
        if (counts.length) {
            buffer_printf(out, "%7.2f\n", errors_rate(counts));
        } else {
            buffer_printf(out, "%7s\n", "-");
        }
    }
    buffer_append_text(out, "\n");
}

static void print_interval(Buffer *out, Estimate estimate)
{
    if (!isnan(estimate.low))
        buffer_printf(out, " (95%% interval %.2f to %.2f)", estimate.low, estimate.high);
}

static void print_figures(Buffer *out, const ScoreReport *report, const ScoredSystem *system)
{
    score_print_name(out, system->path);
    if (system->counts.length) {
        buffer_printf(out, "\n  %s %.2f%%", score_rate_name(report->unit), system->rate.value);
        print_interval(out, system->rate);
    } else {
        buffer_printf(out, "\n  no %s, since the references are empty",
                      score_rate_name(report->unit));
    }
    buffer_append_text(out, "\n  ");
    score_print_count(out, errors_total(system->counts), "error", " in ");
    score_print_count(out, system->counts.length, score_unit_name(report->unit), ": ");
    score_print_count(out, system->counts.substitutions, "substitution", ", ");
    score_print_count(out, system->counts.deletions, "deletion", ", ");
    score_print_count(out, system->counts.insertions, "insertion", "\n");
    buffer_printf(out, "  errors in %zu of ", system->wrong_utterances);
    score_print_count(out, report->reference->count,
                      report->form == FORM_PROSE ? "whole text" : "utterance", "\n");
    if (system->missing)
        buffer_printf(out, "  %zu missing, and scored as empty\n", system->missing);
    if (system->extra)
        buffer_printf(out, "  %zu with no reference, and not scored\n", system->extra);
    if (!report->options->bleu) return;
    buffer_printf(out, "  BLEU %.2f", system->bleu.value);
    print_interval(out, system->bleu);
    buffer_printf(out, "\n  chrF %.2f", system->chrf.value);
    print_interval(out, system->chrf);
    buffer_append_text(out, "\n");
}

static void print_difference(Buffer *out, const char *name, Difference difference,
                             bool lower_is_better)
{
    double value = difference.estimate.value;
    if (isnan(value)) return;
    buffer_printf(out, "  %s %+.2f", name, value);
    print_interval(out, difference.estimate);
    if (difference.p_value < SIGNIFICANCE) {
        buffer_printf(out, ", p = %.3g: the %s is significantly better", difference.p_value,
                      (value < 0) == lower_is_better ? "second" : "first");
    } else if (!isnan(difference.p_value)) {
        buffer_printf(out, ", p = %.3g: no significant difference", difference.p_value);
    }
    buffer_append_text(out, "\n");
}

void score_print_text(Buffer *out, const ScoreReport *report)
{
    const ScoreOptions *options = report->options;
    for (size_t i = 0; options->details && i < report->system_count; i++) {
        const ScoredSystem *system = &report->systems[i];
        if (report->system_count > 1) {
            buffer_append_text(out, "== ");
            score_print_name(out, system->path);
            buffer_append_text(out, " ==\n\n");
        }
        print_differences(out, report, system);
        print_confusions(out, &system->confusions);
        print_speakers(out, report, system);
    }
    for (size_t i = 0; i < report->system_count; i++)
        print_figures(out, report, &report->systems[i]);
    if (report->system_count > 1) {
        buffer_append_text(out, "The second minus the first\n");
        print_difference(out, score_rate_name(report->unit), report->rate_difference, true);
        if (options->bleu) print_difference(out, "BLEU", report->bleu_difference, false);
        if (options->bleu) print_difference(out, "chrF", report->chrf_difference, false);
    }
    buffer_printf(out, "Normaliser: %s%s%s\n", normalizer_name(options->normalize),
                  report->unit == UNIT_NON_SPACE ? ", spaces ignored" : "",
                  report->uses_translation ? "; references from the translation column" : "");
    if (options->resamples &&
        (report->form != FORM_PROSE || report->reference->count > 1 || report->system_count > 1) &&
        report->reference->count < RESAMPLE_MIN_ROWS) {
        buffer_printf(out, "Intervals%s need at least %d utterances.\n",
                      report->system_count > 1 ? " and a useful test" : "", RESAMPLE_MIN_ROWS);
    }
}
