/* Renders a job's segments as the body of a response: a document, or server-sent events. */
#ifndef ASR_SERVER_ANSWER_H
#define ASR_SERVER_ANSWER_H

#include "server/speakers/diarized.h"
#include "transcript/formats/writer.h"

#define RESPONSE_FORMATS "json|text|srt|vtt|verbose_json|ass|md|docx|diarized_json"
enum {
    RESPONSE_JSON,
    RESPONSE_TEXT,
    RESPONSE_SRT,
    RESPONSE_VTT,
    RESPONSE_VERBOSE_JSON,
    RESPONSE_ASS,
    RESPONSE_MD,
    RESPONSE_DOCX,
    RESPONSE_DIARIZED_JSON,
};

typedef struct {
    int format;
    bool stream, words;
    bool with_srt, with_vtt; /* in the last event */
} ResponseShape;

/* Whether its format is one that cannot be sent as events. */
bool shape_is_document(const ResponseShape *shape);
bool shape_needs_word_times(const ResponseShape *shape);
const char *shape_content_type(const ResponseShape *shape);

typedef struct {
    ResponseShape shape;
    Buffer out; /* what is ready; the caller may consume it at any time */
    Buffer text;
    TranscriptWriter srt, vtt, other; /* each has a format only if it is wanted */
    const KnownSpeakers *known;
    json_t *diarized; /* the segments so far, unless they are streamed */
} Answer;

/* Borrows the last two. */
Answer answer_create(ResponseShape shape, const char *file_name, const KnownSpeakers *known);

/* `duration` is the recording's, as far as it is known. */
void answer_add(Answer *answer, const asr_segment *segment, double duration);

/* Fails if memory ran out at any point. */
bool answer_end(Answer *answer, const TranscriptSummary *summary, Error *error);

/* The last event of a stream that failed. */
void answer_append_fault(Buffer *out, const Fault *fault);

void answer_free(Answer *answer);

#endif
