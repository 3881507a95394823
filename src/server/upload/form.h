/* Reads a request's form as it arrives: the recording into a file that has no name, and so cannot
 * outlast the process, and the fields that we know into memory. */
#ifndef ASR_SERVER_UPLOAD_FORM_H
#define ASR_SERVER_UPLOAD_FORM_H

#include "server/speakers/known_speakers.h"
#include "server/upload/multipart.h"

typedef enum {
    FIELD_MODEL,
    FIELD_LANGUAGE,
    FIELD_LANGUAGES,
    FIELD_PROMPT,
    FIELD_KEYWORDS,
    FIELD_TASK,
    FIELD_BEAM,
    FIELD_TRACK,
    FIELD_CHANNEL,
    FIELD_CHANNELS,
    FIELD_CHANNEL_NAMES,
    FIELD_SPEAKERS,
    FIELD_TEMPERATURE,
    FIELD_CHUNKING,
    FIELD_RESPONSE_FORMAT,
    FIELD_STREAM,
    FIELD_GRANULARITIES,
    FIELD_INCLUDE,
    FIELD_TEXT,
    FIELD_VERBATIM,
    FIELD_COUNT,
} Field;

extern const char *const form_field_names[FIELD_COUNT];

/* Start from {0}. It must not move once it has begun. */
typedef struct {
    Buffer values[FIELD_COUNT]; /* empty if absent; a list's items are joined by commas */
    Buffer file_name;           /* the client's, which is only ever shown */
    Buffer text_name;           /* the same for FIELD_TEXT, if that came as a file */
    Buffer passed_over;         /* the names of the first unknown fields, with ", " between */
    KnownSpeakers known;
    Spool spool;
    uint64_t spooled;
    Multipart parser;
    Fault *fault;
} Form;

/* All three report to `fault`. Call form_free even if they fail. */
bool form_begin(Form *form, const char *content_type, Fault *fault);
bool form_receive(Form *form, const char *bytes, size_t size);
bool form_end(Form *form);

/* NULL if it is absent. */
static inline char *form_value(const Form *form, Field field)
{
    return form->values[field].size ? form->values[field].data : NULL;
}

/* Leaves it as {0}. */
void form_free(Form *form);

#endif
