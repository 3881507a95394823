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

bool wer_score(WerResult *result, const Utterance *rows, char *const *hypotheses, size_t count,
               Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        SampleError pair = {rows[i].id,
                            text_normalize(normalizer_of(&rows[i]), rows[i].text, error),
                            text_normalize(normalizer_of(&rows[i]), hypotheses[i], error)};
        /* An untrained model can write more combining marks than the normaliser takes. */
        if (!pair.hypothesis) pair.hypothesis = text_format(error, "%s", "");
        ok = pair.reference && pair.hypothesis &&
             errors_count(pair.reference, pair.hypothesis, UNIT_WORD, &result->errors, error);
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
    *result = (WerResult){0};
}
