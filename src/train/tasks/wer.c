#include "train/tasks/wer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/normalize/normalize.h"

/* Case and brackets may be the whole of what a text model is asked for. */
static Normalizer normalizer_of(const Utterance *row)
{
    return row->source ? NORMALIZE_NONE : NORMALIZE_BASIC;
}

bool validation_score(Validation *validation, const Utterance *rows, char *const *heard,
                      size_t count, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        SampleError pair = {rows[i].id,
                            text_normalize(normalizer_of(&rows[i]), rows[i].text, error),
                            text_normalize(normalizer_of(&rows[i]), heard[i], error)};
        /* An untrained model can write more combining marks than the normaliser takes. */
        if (!pair.heard) pair.heard = text_format(error, "%s", "");
        ok = pair.said && pair.heard &&
             errors_count(pair.said, pair.heard, UNIT_WORD, &validation->errors, error);
        /* Samples are spread over the rows, since neighbours tend to share a speaker. */
        bool due = (size_t)validation->sample_count * count <= i * VALIDATION_SAMPLES;
        if (ok && due && strcmp(pair.said, pair.heard) != 0) {
            validation->samples[validation->sample_count++] = pair;
        } else {
            free(pair.said);
            free(pair.heard);
        }
    }
    return ok;
}

bool validation_check_rows(const Manifest *manifest, Error *error)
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

bool validation_clearly_worse(const Validation *validation, double other_wer)
{
    double variance = other_wer * fmax(100 - other_wer, 0) / (double)validation->errors.length;
    return errors_rate(validation->errors) > other_wer + 2 * sqrt(variance);
}

void validation_free(Validation *validation)
{
    for (int i = 0; i < validation->sample_count; i++) {
        free(validation->samples[i].said);
        free(validation->samples[i].heard);
    }
    for (int i = 0; i < VALIDATION_PICTURES; i++) buffer_free(&validation->pictures[i].png);
    *validation = (Validation){0};
}
