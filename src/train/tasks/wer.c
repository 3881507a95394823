#include "train/tasks/wer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "score/resample.h"
#include "text/normalize/normalize.h"

/* Case and brackets may be the whole of what a text model is asked for. */
static Normalizer normalizer_of(const Utterance *row)
{
    return row->source ? NORMALIZE_NONE : NORMALIZE_BASIC;
}

Unit wer_unit(const Utterance *rows, size_t count)
{
    ScriptTally tally = {0};
    for (size_t i = 0; i < count; i++) tally_add(&tally, rows[i].text);
    return tally_unit(tally);
}

void wer_name_figure(const Manifest *rows, Figure *figure)
{
    if (wer_unit(rows->rows, rows->count) == UNIT_WORD) return;
    figure->name = "CER";
    figure->title = "Character error rate, %";
}

static double rate_of(const uint64_t *sums)
{
    return sums[1] ? 100 * (double)sums[0] / (double)sums[1] : NAN;
}

bool wer_compare(const WerResult *result, const WerResult *baseline, double *low, double *high,
                 Error *error)
{
    enum { ROUNDS = 2000 };
    CountTable own = {result->row_counts, result->row_count, 2, rate_of}, other = own;
    other.counts = baseline->row_counts;
    Estimate change;
    if (!resample_estimate(&own, &other, (Resampling){ROUNDS, 0}, &change, error)) return false;
    *low = change.low;
    *high = change.high;
    return true;
}

bool wer_score(WerResult *result, const Utterance *rows, char *const *hypotheses, size_t count,
               Error *error)
{
    result->unit = wer_unit(rows, count);
    result->row_count = count;
    result->row_counts = allocate(count, 2 * sizeof *result->row_counts, error);
    bool ok = result->row_counts;
    for (size_t i = 0; ok && i < count; i++) {
        SampleError pair = {rows[i].id,
                            text_normalize(normalizer_of(&rows[i]), rows[i].text, error),
                            text_normalize(normalizer_of(&rows[i]), hypotheses[i], error)};
        /* An untrained model can write more combining marks than the normaliser takes. */
        if (!pair.hypothesis) pair.hypothesis = text_format(error, "%s", "");
        ErrorCounts before = result->errors;
        ok = pair.reference && pair.hypothesis &&
             errors_count(pair.reference, pair.hypothesis, result->unit, &result->errors, error);
        result->row_counts[2 * i] = errors_total(result->errors) - errors_total(before);
        result->row_counts[2 * i + 1] = result->errors.length - before.length;
        /* Samples are spread over the rows, since neighbours tend to share a speaker. */
        bool due = (size_t)result->sample_count * count <= i * WER_SAMPLES;
        if (ok && due && strcmp(pair.reference, pair.hypothesis) != 0) {
            result->samples[result->sample_count++] = pair;
        } else {
            free(pair.reference);
            free(pair.hypothesis);
        }
    }
    return ok;
}

bool wer_check_rows(const Manifest *manifest, Error *error)
{
    bool any = false;
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        char *words = text_normalize(normalizer_of(row), row->text, error);
        if (!words) {
            error_prefix(error, "%s:%zu", row->file, row->line);
            return false;
        }
        any = any || *words;
        free(words);
    }
    return any || FAIL(error, ASR_ERROR_FORMAT,
                       "the validation transcripts have no words; give --valid some that do");
}

void wer_free(WerResult *result)
{
    for (int i = 0; i < result->sample_count; i++) {
        free(result->samples[i].reference);
        free(result->samples[i].hypothesis);
    }
    for (int i = 0; i < WER_PICTURES; i++) buffer_free(&result->pictures[i].png);
    free(result->row_counts);
    *result = (WerResult){0};
}
