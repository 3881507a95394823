#include "score/report/measure.h"

#include <stdlib.h>
#include <string.h>

#include "score/bleu.h"
#include "score/chrf.h"
#include "text/normalize/normalize.h"

enum { RATE_LENGTH, RATE_ERRORS, RATE_COUNTS };

static double rate_of(const uint64_t *sums)
{
    return errors_rate((ErrorCounts){.length = sums[RATE_LENGTH], .insertions = sums[RATE_ERRORS]});
}

static bool fail_at(const Utterance *row, Error *error)
{
    error_prefix(error, "%s:%zu", row->file, row->line);
    return false;
}

WordAlignment score_alignment(const ScoreReport *report, const ScoredSystem *system, size_t row)
{
    return (WordAlignment){report->texts[row], system->texts[row], system->edits[row],
                           report->unit};
}

bool score_is_wrong(const ScoredSystem *system, size_t row)
{
    return system->rate_table.counts[row * RATE_COUNTS + RATE_ERRORS] > 0;
}

static bool normalize_references(ScoreReport *report, Error *error)
{
    report->texts = allocate(report->reference->count, sizeof(char *), error);
    if (!report->texts) return false;
    for (size_t i = 0; i < report->reference->count; i++) {
        const Utterance *row = &report->reference->rows[i];
        const char *text = report->uses_translation ? row->translation : row->text;
        report->texts[i] = text_normalize(report->options->normalize, text, error);
        if (!report->texts[i]) return fail_at(row, error);
    }
    return true;
}

static bool count_grams(const char *reference, ScoredSystem *system, size_t i, Error *error)
{
    return bleu_count(reference, system->texts[i], system->bleu_table.counts + i * BLEU_COUNTS,
                      error) &&
           chrf_count(reference, system->texts[i], system->chrf_table.counts + i * CHRF_COUNTS,
                      error);
}

static bool measure_row(const ScoreReport *report, ScoredSystem *system, size_t i, Error *error)
{
    const Utterance *row = system->rows[i];
    system->texts[i] = text_normalize(report->options->normalize, row ? row->text : "", error);
    if (!system->texts[i]) return row && fail_at(row, error);
    system->edits[i] = errors_align(report->texts[i], system->texts[i], report->unit, error);
    if (!system->edits[i] ||
        (report->options->bleu && !count_grams(report->texts[i], system, i, error))) {
        return fail_at(&report->reference->rows[i], error);
    }
    ErrorCounts counts = {0};
    errors_add_edits(&counts, system->edits[i]);
    errors_add_edits(&system->counts, system->edits[i]);
    system->rate_table.counts[i * RATE_COUNTS + RATE_LENGTH] = counts.length;
    system->rate_table.counts[i * RATE_COUNTS + RATE_ERRORS] = errors_total(counts);
    system->wrong_utterances += score_is_wrong(system, i);
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const SpeakerErrors *)a)->name, ((const SpeakerErrors *)b)->name);
}

static bool group_by_speaker(const Manifest *reference, ScoredSystem *system, Error *error)
{
    SpeakerErrors *speakers = system->speakers =
        allocate(reference->count, sizeof *speakers, error);
    if (!speakers) return false;
    for (size_t i = 0; i < reference->count; i++) {
        speakers[i].name = reference->rows[i].speaker ? reference->rows[i].speaker : "";
        speakers[i].utterances = 1;
        errors_add_edits(&speakers[i].counts, system->edits[i]);
    }
    qsort(speakers, reference->count, sizeof *speakers, by_name);
    SpeakerErrors *last = speakers;
    for (const SpeakerErrors *next = speakers + 1; next < speakers + reference->count; next++) {
        if (by_name(last, next) != 0) {
            *++last = *next;
            continue;
        }
        last->utterances++;
        last->counts.length += next->counts.length;
        last->counts.substitutions += next->counts.substitutions;
        last->counts.deletions += next->counts.deletions;
        last->counts.insertions += next->counts.insertions;
    }
    system->speaker_count = *last->name ? (size_t)(last - speakers) + 1 : 0;
    return true;
}

static bool find_details(const ScoreReport *report, ScoredSystem *system, Error *error)
{
    for (size_t i = 0; i < report->reference->count; i++) {
        if (!confusions_add(&system->confusions, score_alignment(report, system, i), error)) {
            return false;
        }
    }
    confusions_rank(&system->confusions);
    if (system->confusions.count > SHOWN_CONFUSIONS) system->confusions.count = SHOWN_CONFUSIONS;
    return group_by_speaker(report->reference, system, error);
}

static bool measure_system(const ScoreReport *report, ScoredSystem *system, Resampling how,
                           Error *error)
{
    size_t rows = report->reference->count;
    bool bleu = report->options->bleu;
    system->texts = allocate(rows, sizeof(char *), error);
    system->edits = allocate(rows, sizeof(char *), error);
    system->rate_table = (CountTable){allocate(rows, RATE_COUNTS * sizeof(uint64_t), error), rows,
                                      RATE_COUNTS, rate_of};
    system->bleu_table =
        (CountTable){allocate(bleu ? rows : 0, BLEU_COUNTS * sizeof(uint64_t), error), rows,
                     BLEU_COUNTS, bleu_score};
    system->chrf_table =
        (CountTable){allocate(bleu ? rows : 0, CHRF_COUNTS * sizeof(uint64_t), error), rows,
                     CHRF_COUNTS, chrf_score};
    bool ok = system->texts && system->edits && system->rate_table.counts &&
              system->bleu_table.counts && system->chrf_table.counts;
    for (size_t i = 0; ok && i < rows; i++) ok = measure_row(report, system, i, error);
    return ok && resample_estimate(&system->rate_table, NULL, how, &system->rate, error) &&
           (!bleu || resample_estimate(&system->bleu_table, NULL, how, &system->bleu, error)) &&
           (!bleu || resample_estimate(&system->chrf_table, NULL, how, &system->chrf, error)) &&
           (!report->options->details || find_details(report, system, error));
}

static bool compare(const CountTable *first, const CountTable *second, Resampling how,
                    Difference *difference, Error *error)
{
    difference->p_value = resample_p_value(first, second, how);
    return resample_estimate(second, first, how, &difference->estimate, error);
}

bool score_measure(ScoreReport *report, Error *error)
{
    Resampling how = {(size_t)report->options->resamples, (uint64_t)report->options->seed};
    ScoredSystem *first = &report->systems[0], *second = &report->systems[1];
    if (!normalize_references(report, error) || !measure_system(report, first, how, error)) {
        return false;
    }
    if (report->system_count == 1) return true;
    return measure_system(report, second, how, error) &&
           compare(&first->rate_table, &second->rate_table, how, &report->rate_difference, error) &&
           (!report->options->bleu || (compare(&first->bleu_table, &second->bleu_table, how,
                                               &report->bleu_difference, error) &&
                                       compare(&first->chrf_table, &second->chrf_table, how,
                                               &report->chrf_difference, error)));
}
