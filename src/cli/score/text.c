/* The report for people. The figures come last, so that details do not push them off the screen. */
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "cli/score/parts.h"
#include "cli/score/print.h"

enum { ALIGNED_WIDTH = 90, NAME_WIDTH = 22 };
typedef enum { LINE_SAID, LINE_HEARD, LINE_EDITS } AlignedLine;

/* Returns the columns that the text takes, and prints it if asked. Control characters, which a
 * terminal would obey, become question marks. */
static size_t show(ScoreToken text, bool print)
{
    size_t width = 0;
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        int32_t code = 0;
        size = utf8_next(text.text + at, text.size - at, &code);
        bool safe = code >= 0 && !utf8_is_control(code);
        if (print) fwrite(safe ? text.text + at : "?", 1, safe ? size : 1, stdout);
        width += safe ? (size_t)utf8proc_charwidth(code) : 1;
    }
    return width;
}

static ScoreToken whole(const char *text)
{
    return (ScoreToken){text, strlen(text)};
}

static void print_padded(ScoreToken text, size_t width, char filler)
{
    for (size_t used = show(text, true); used < width; used++) putchar(filler);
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
static WordAlignment print_aligned_line(WordAlignment alignment, AlignedLine line)
{
    const char *label = line == LINE_SAID ? "  REF " : "  HYP ";
    if (line != LINE_EDITS) fputs(label, stdout);
    size_t gap = alignment.unit == UNIT_WORD, used = 0;
    size_t owed =
        line == LINE_EDITS ? strlen(label) : 0; /* put off, so that no line ends in spaces */
    for (AlignedStep step; used < ALIGNED_WIDTH && errors_next_step(&alignment, &step);) {
        step = with_visible_spaces(step);
        size_t said = show(step.said, false), heard = show(step.heard, false);
        size_t width = said > heard ? said : heard;
        if (!width && step.edit != EDIT_MATCH) width = 1;
        used += width + gap;
        ScoreToken text = line == LINE_SAID ? step.said : step.heard;
        if (line == LINE_EDITS) text = (ScoreToken){&step.edit, step.edit != EDIT_MATCH};
        if (text.size || line != LINE_EDITS) {
            print_padded(whole(""), owed, ' ');
            print_padded(text, text.size ? 0 : width, '*');
            owed = text.size ? width - show(text, false) : 0;
        } else {
            owed += width;
        }
        owed += gap;
    }
    putchar('\n');
    return alignment;
}

static void print_differences(const ScoreReport *report, const ScoredSystem *system)
{
    for (size_t i = 0; i < report->reference->count; i++) {
        if (!score_is_wrong(system, i)) continue;
        ErrorCounts counts = {0};
        errors_add_edits(&counts, system->edits[i]);
        if (report->form == FORM_LINES) fputs("line ", stdout);
        score_print_name(report->reference->rows[i].id);
        printf(": %zu wrong in %zu%s\n", errors_total(counts), counts.length,
               system->rows[i] ? "" : " (no hypothesis)");
        for (WordAlignment rest = score_alignment(report, system, i); *rest.edits;) {
            print_aligned_line(rest, LINE_SAID);
            print_aligned_line(rest, LINE_HEARD);
            rest = print_aligned_line(rest, LINE_EDITS);
        }
        putchar('\n');
    }
}

static void print_confusions(const Confusions *confusions)
{
    if (!confusions->count) return;
    printf("Commonest errors\n%7s  %-*s %s\n", "count", NAME_WIDTH, "reference", "hypothesis");
    for (size_t i = 0; i < confusions->count; i++) {
        AlignedStep step = with_visible_spaces(confusions->items[i].step);
        printf("%7zu  ", confusions->items[i].count);
        print_padded(step.said.size ? step.said : whole("(inserted)"), NAME_WIDTH, ' ');
        putchar(' ');
        show(step.heard.size ? step.heard : whole("(deleted)"), true);
        putchar('\n');
    }
    putchar('\n');
}

static void print_speakers(const ScoreReport *report, const ScoredSystem *system)
{
    if (!system->speaker_count) return;
    printf("%-*s %10s %10ss %7s %7s %7s %7s\n", NAME_WIDTH, "Speaker", "utterances",
           score_unit_name(report->unit), "sub", "del", "ins", score_rate_name(report->unit));
    for (size_t i = 0; i < system->speaker_count; i++) {
        const SpeakerErrors *speaker = &system->speakers[i];
        ErrorCounts counts = speaker->counts;
        print_padded(whole(*speaker->name ? speaker->name : "(none)"), NAME_WIDTH, ' ');
        printf(" %10zu %11zu %7zu %7zu %7zu ", speaker->utterances, counts.length,
               counts.substitutions, counts.deletions, counts.insertions);
        if (counts.length) {
            printf("%7.2f\n", errors_rate(counts));
        } else {
            printf("%7s\n", "-");
        }
    }
    putchar('\n');
}

static void print_interval(Estimate estimate)
{
    if (!isnan(estimate.low)) printf(" (95%% interval %.2f to %.2f)", estimate.low, estimate.high);
}

static void print_figures(const ScoreReport *report, const ScoredSystem *system)
{
    score_print_name(system->path);
    if (system->counts.length) {
        printf("\n  %s %.2f%%", score_rate_name(report->unit), system->rate.value);
        print_interval(system->rate);
    } else {
        printf("\n  no %s, since the references are empty", score_rate_name(report->unit));
    }
    fputs("\n  ", stdout);
    score_print_count(errors_total(system->counts), "error", " in ");
    score_print_count(system->counts.length, score_unit_name(report->unit), ": ");
    score_print_count(system->counts.substitutions, "substitution", ", ");
    score_print_count(system->counts.deletions, "deletion", ", ");
    score_print_count(system->counts.insertions, "insertion", "\n");
    printf("  errors in %zu of ", system->wrong_utterances);
    score_print_count(report->reference->count,
                      report->form == FORM_PROSE ? "whole text" : "utterance", "\n");
    if (system->missing) printf("  %zu missing, and scored as empty\n", system->missing);
    if (system->extra) printf("  %zu with no reference, and not scored\n", system->extra);
    if (!report->options->bleu) return;
    printf("  BLEU %.2f", system->bleu.value);
    print_interval(system->bleu);
    printf("\n  chrF %.2f", system->chrf.value);
    print_interval(system->chrf);
    putchar('\n');
}

static void print_difference(const char *name, Difference difference, bool lower_is_better)
{
    double value = difference.estimate.value;
    if (isnan(value)) return;
    printf("  %s %+.2f", name, value);
    print_interval(difference.estimate);
    if (difference.p_value < SIGNIFICANCE) {
        printf(", p = %.3g: the %s is significantly better", difference.p_value,
               (value < 0) == lower_is_better ? "second" : "first");
    } else if (!isnan(difference.p_value)) {
        printf(", p = %.3g: no significant difference", difference.p_value);
    }
    putchar('\n');
}

void score_print_text(const ScoreReport *report)
{
    const ScoreOptions *options = report->options;
    for (size_t i = 0; options->details && i < report->system_count; i++) {
        const ScoredSystem *system = &report->systems[i];
        if (report->system_count > 1) {
            fputs("== ", stdout);
            score_print_name(system->path);
            fputs(" ==\n\n", stdout);
        }
        print_differences(report, system);
        print_confusions(&system->confusions);
        print_speakers(report, system);
    }
    for (size_t i = 0; i < report->system_count; i++) print_figures(report, &report->systems[i]);
    if (report->system_count > 1) {
        puts("The second minus the first");
        print_difference(score_rate_name(report->unit), report->rate_difference, true);
        if (options->bleu) print_difference("BLEU", report->bleu_difference, false);
        if (options->bleu) print_difference("chrF", report->chrf_difference, false);
    }
    printf("Normaliser: %s%s%s\n", normalizer_name(options->normalize),
           report->unit == UNIT_NON_SPACE ? ", spaces ignored" : "",
           report->uses_translation ? "; references from the translation column" : "");
    if (options->resamples &&
        (report->form != FORM_PROSE || report->reference->count > 1 || report->system_count > 1) &&
        report->reference->count < RESAMPLE_MIN_ROWS) {
        printf("Intervals%s need at least %d utterances.\n",
               report->system_count > 1 ? " and a useful test" : "", RESAMPLE_MIN_ROWS);
    }
}
