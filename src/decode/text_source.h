/* What a text model reads. */
#ifndef ASR_DECODE_TEXT_SOURCE_H
#define ASR_DECODE_TEXT_SOURCE_H

#include "decode/model.h"

/* Start from {0}. */
typedef struct {
    int32_t *tokens;
    int count;
    StandIns stand_ins;
} TextSource;

/* Refuses a text that is not UTF-8, or has more tokens than the encoder takes. Free `tokens`. */
bool text_source_read(TextSource *source, const Model *model, const char *text, Error *error);

#endif
