/* What may stand before the speech in a line of a script: a time, and a speaker's name. */
#ifndef ASR_TRANSCRIPT_DOCUMENTS_LABELS_H
#define ASR_TRANSCRIPT_DOCUMENTS_LABELS_H

#include "base/text/lines.h"

typedef enum {
    LABEL_NONE,
    LABEL_COLON,    /* Ann: Hello.   Ann (laughing): Hello.   Ann [0:12]: Hello. */
    LABEL_TIME,     /* Ann 0:12, with the speech below it, or Ann [0:12] Hello. */
    LABEL_TAB,      /* Ann, a tab, and the speech */
    LABEL_BRACKETS, /* [Ann] Hello. */
    LABEL_STOP,     /* ANN. Hello. */
    LABEL_ALONE,    /* ANN or ANN (V.O.), with the speech below it */
    LABEL_STYLES,
} LabelStyle;

typedef struct {
    TextSpan name; /* empty if the line has none */
    TextSpan rest;
} SpeakerLabel;

/* Whether a trimmed line could begin with a name in that style. Only its file can tell if it does.
 */
SpeakerLabel label_find(TextSpan line, LabelStyle style);

/* Takes [0:12], (0:12 - 0:15) or 0:00:12 off a trimmed line. 0:12 may be speech, and is taken only
 * if it is all the line or `is_expected`. */
bool label_take_time(TextSpan *line, bool is_expected);

/* One word, or several of which the first and the last have no small initial. */
bool label_is_like_name(TextSpan name);

/* Speaker 2, SPEAKER_01 or Channel 1. */
bool label_is_generic(TextSpan name);

/* 0 unless it is a channel as we name one. */
int label_channel(TextSpan name);

bool span_is_in_capitals(TextSpan text);
bool span_begins_small(TextSpan text);
bool span_has_word(TextSpan text);

#endif
