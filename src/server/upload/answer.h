/* Renders a transcript as the body of a response: a document, or server-sent events. */
#ifndef ASR_SERVER_UPLOAD_ANSWER_H
#define ASR_SERVER_UPLOAD_ANSWER_H

#include "server/speakers/diarized.h"

enum {
    RESPONSE_JSON,
    RESPONSE_TEXT,
    RESPONSE_VERBOSE_JSON,
    RESPONSE_DIARIZED_JSON,
    RESPONSE_DOCUMENT,
};

typedef struct {
    int format;
    const asr_format *document; /* NULL unless the format is RESPONSE_DOCUMENT */
    bool stream, words, logprobs;
    bool with_srt, with_vtt; /* in the last event */
} ResponseShape;

bool shape_needs_word_times(const ResponseShape *shape);
const char *shape_content_type(const ResponseShape *shape);

/* Start from the first two fields. */
typedef struct {
    ResponseShape shape;
    const KnownSpeakers *known;
    Buffer out; /* what is ready; the caller may consume it at any time */
    Buffer text;
    const asr_segment *last;
    json_t *items; /* the diarized segments or the logprobs so far */
} Answer;

/* Takes the segments of one transcript. `duration` is the recording's, as far as it is known. */
void answer_add(Answer *answer, const asr_segment *segment, double duration);

/* `warning` may be NULL. Fails if memory ran out at any point. */
bool answer_end(Answer *answer, const asr_transcript *transcript, const char *warning,
                Error *error);

/* The last event of a stream that failed. */
void answer_add_fault(Answer *answer, const Fault *fault);

void answer_free(Answer *answer);

#endif
