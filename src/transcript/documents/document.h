/* Who said what in a recording, from a file in any format that we write, or from a script. Unlike a
 * Transcript, it needs no times. */
#ifndef ASR_TRANSCRIPT_DOCUMENTS_DOCUMENT_H
#define ASR_TRANSCRIPT_DOCUMENTS_DOCUMENT_H

#include "transcript/documents/script.h"

typedef enum {
    DOCUMENT_TEXT,
    DOCUMENT_MARKDOWN,
    DOCUMENT_DOCX, /* of which document_load gives the text */
    DOCUMENT_JSON,
    DOCUMENT_SUBRIP,
    DOCUMENT_WEBVTT,
    DOCUMENT_ASS,
    DOCUMENT_TEXTGRID,
    DOCUMENT_TSV,
    DOCUMENT_CTM,
    DOCUMENT_STM,
    DOCUMENT_RTTM,
    DOCUMENT_UEM,
} DocumentKind;

typedef struct {
    char *id, *audio; /* what the file calls its recording; either may be NULL */
    char *path;       /* of the file */
    size_t line;
    Cues texts;      /* without markup or names; times are NAN where the file has none */
    Cues turns;      /* who spoke when, where the file says so apart from the text */
    bool lacks_text; /* its format has no place for any */
} Document;

/* Owns all that it points to. Start from {0}, and call documents_free even after a failure. */
typedef struct {
    Document *items;
    size_t count, capacity;
} Documents;

/* The text of a file, or of standard input for "-". The caller frees it. */
char *document_load(const char *path, size_t limit, Error *error);

/* By the text's first lines, and by the extension where they cannot tell. */
DocumentKind document_kind(const char *text, const char *path);

bool document_has_cues(DocumentKind kind);

/* Appends a document for each recording, which makes one unless the kind names its recordings. */
bool documents_parse(const char *text, const char *path, DocumentKind kind, ScriptRules rules,
                     Documents *documents, Error *error);

/* Appends an empty one, with copies of the strings. It stays where it is until the next is added.
 */
Document *documents_add(Documents *documents, const char *id, const char *audio, const char *path,
                        size_t line, Error *error);

/* Copies `size` bytes of the name. */
bool document_set_id(Document *document, const char *name, size_t size, Error *error);

void document_free(Document *document);
void documents_free(Documents *documents);

/* Whether they have the same speaker and channel, or none. */
bool cues_share_voice(const Cue *a, const Cue *b);

/* Puts timed cues in order of their starts, and keeps the order of those that start together. */
void cues_sort_by_start(Cues *cues);

/* For a table's cues, which have texts. Our times are milliseconds, but people give seconds under
 * the same names. Afterwards they are seconds. */
void cues_settle_unit(Cues *cues);

#endif
