#include "train/tasks/decoding.h"

#include <stdlib.h>
#include <string.h>

#include "comm/comm.h"
#include "plot/plot.h"

static size_t share_start(size_t count, int rank)
{
    return count * rank / comm_size();
}

static bool share_texts(char **texts, size_t count, int rank, Error *error)
{
    size_t first = share_start(count, rank), end = share_start(count, rank + 1);
    Buffer packed = {0};
    for (size_t i = first; rank == comm_rank() && i < end; i++)
        buffer_append(&packed, texts[i], strlen(texts[i]) + 1);
    bool ok = comm_broadcast(&packed, rank, error);
    const char *text = buffer_text(&packed);
    for (size_t i = first; ok && rank != comm_rank() && i < end; i++, text += strlen(text) + 1) {
        texts[i] = text_format(error, "%s", text);
        ok = texts[i];
    }
    buffer_free(&packed);
    return ok;
}

bool decode_rows(Offline *recognizer, const Utterance *rows, size_t count, char **texts,
                 Error *error)
{
    size_t first = share_start(count, comm_rank()), end = share_start(count, comm_rank() + 1);
    memset(texts, 0, count * sizeof *texts);
    bool ok = offline_transcribe(recognizer, rows + first, end - first, texts + first, error);
    for (int rank = 0; ok && rank < comm_size(); rank++)
        ok = share_texts(texts, count, rank, error);
    for (size_t i = 0; !ok && i < count; i++) {
        free(texts[i]);
        texts[i] = NULL;
    }
    return ok;
}

/* A row that cannot be drawn, such as a silent one, is no reason to stop training. */
static void draw_alignments(Offline *recognizer, const Manifest *rows, WerResult *result)
{
    size_t count = MIN(rows->count, WER_PICTURES);
    for (size_t i = 0; i < count; i++) {
        AlignmentPicture *picture = &result->pictures[result->picture_count];
        picture->row = &rows->rows[i * rows->count / count];
        Error ignored;
        if (plot_row_as_png(recognizer, picture->row, &picture->png, &ignored)) {
            result->picture_count++;
        } else {
            buffer_free(&picture->png);
        }
    }
}

bool decode_validation(Offline *recognizer, const Manifest *rows, WerResult *result,
                       Validation *validation, Error *error)
{
    wer_free(result);
    char **hypotheses = allocate(rows->count, sizeof *hypotheses, error);
    bool ok = hypotheses && decode_rows(recognizer, rows->rows, rows->count, hypotheses, error) &&
              wer_score(result, rows->rows, hypotheses, rows->count, error);
    for (size_t i = 0; hypotheses && i < rows->count; i++) free(hypotheses[i]);
    free(hypotheses);
    validation->figure = errors_rate(result->errors);
    validation->samples = result->errors.length;
    if (ok && comm_leads()) draw_alignments(recognizer, rows, result);
    return ok;
}
