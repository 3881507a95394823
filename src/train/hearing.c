#include "train/hearing.h"

#include <stdlib.h>

/* A row that cannot be drawn, such as a silent one, is no reason to stop training. */
static void draw_alignments(Offline *recognizer, const Manifest *rows, Validation *validation)
{
    size_t count = MIN(rows->count, VALIDATION_PICTURES);
    for (size_t i = 0; i < count; i++) {
        AlignmentPicture *picture = &validation->pictures[validation->picture_count];
        picture->row = &rows->rows[i * rows->count / count];
        Error ignored;
        if (offline_picture(recognizer, picture->row, &picture->png, &ignored)) {
            validation->picture_count++;
        } else {
            buffer_free(&picture->png);
        }
    }
}

bool hear_validation(Offline *recognizer, const Manifest *rows, Validation *validation,
                     Error *error)
{
    char **heard = allocate(rows->count, sizeof *heard, error);
    bool ok = heard && offline_transcribe(recognizer, rows->rows, rows->count, heard, error) &&
              validation_score(validation, rows->rows, heard, rows->count, error);
    for (size_t i = 0; heard && i < rows->count; i++) free(heard[i]);
    free(heard);
    if (ok) draw_alignments(recognizer, rows, validation);
    return ok;
}
