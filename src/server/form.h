/* Reads a multipart form as it arrives: the recording into a file that has no name, and so cannot
 * outlast the process, and the fields that we know into memory. Other fields are passed over. */
#ifndef ASR_SERVER_FORM_H
#define ASR_SERVER_FORM_H

#include <microhttpd.h>

#include "server/speakers/known_speakers.h"

typedef enum {
    FIELD_LANGUAGE,
    FIELD_PROMPT,
    FIELD_TRACK,
    FIELD_SPEAKERS,
    FIELD_TEMPERATURE,
    FIELD_RESPONSE_FORMAT,
    FIELD_STREAM,
    FIELD_GRANULARITIES,
    FIELD_INCLUDE,
    FIELD_COUNT,
} Field;

extern const char *const form_field_names[FIELD_COUNT];

/* Start from {0}. */
typedef struct {
    Buffer values[FIELD_COUNT]; /* empty if absent; a list's items are joined by commas */
    Buffer file_name;           /* the client's, which is only ever shown */
    char path[32];              /* that opens the recording */
    KnownSpeakers known;
    FILE *spool;
    uint64_t spooled;
    struct MHD_PostProcessor *parser;
    Fault *fault;
} Form;

/* All three report to `fault`. Call form_free even if they fail. */
bool form_begin(Form *form, struct MHD_Connection *connection, Fault *fault);
bool form_receive(Form *form, const char *bytes, size_t size);
bool form_end(Form *form);

/* Leaves it as {0}. */
void form_free(Form *form);

#endif
