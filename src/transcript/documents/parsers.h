/* The parsers behind documents_parse. Those that take Lines may overwrite the text, which is as
 * cues_clean_text leaves it. */
#ifndef ASR_TRANSCRIPT_DOCUMENTS_PARSERS_H
#define ASR_TRANSCRIPT_DOCUMENTS_PARSERS_H

#include "base/text/lines.h"
#include "transcript/documents/document.h"

/* DOCUMENT_RTTM, DOCUMENT_CTM or DOCUMENT_STM; else DOCUMENT_TEXT. */
DocumentKind nist_recognise(Lines lines);

/* A UEM's stretches become turns. */
bool nist_parse(Lines lines, DocumentKind kind, Documents *documents, Error *error);

/* The table of `-f tsv`, by its header. */
bool tsv_recognise(TextSpan header);
bool tsv_parse(Lines lines, Cues *cues, Error *error);

/* Whether the text begins with a list that --nbest wrote. */
bool text_has_ranks(const char *text);

/* SubStation Alpha's dialogue, in order of time and with its markup, which the second removes. */
bool ass_parse(Lines lines, Cues *cues, Error *error);
bool ass_keep_text(Cues *cues, Error *error);

/* The rest give a text with the same lines, which the caller frees. */

/* Of the lists that --nbest writes, only the best stays. */
char *text_without_runners_up(const char *text, Error *error);

/* Only a heading keeps its mark, which our own closing note gets too. */
char *markdown_to_text(const char *text, Error *error);

/* From a Word document, with that mark before its headings. */
char *docx_load(const char *path, Error *error);

#endif
