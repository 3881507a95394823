/* Files that each hold whole recordings, alone or in a tree of folders. */
#ifndef ASR_SCORE_INPUT_FOLDER_H
#define ASR_SCORE_INPUT_FOLDER_H

#include "transcript/documents/document.h"

/* Both append documents that have ids. Where a file gives none, it is the name of its audio or else
 * its own, without the extension. */
bool documents_read_file(const char *text, const char *path, DocumentKind kind, bool wants_speakers,
                         Documents *documents, Error *error);

/* Here an id is a path within the folder. Of a recording's several formats, one is read, and with
 * `wants_speakers` its RTTM too. */
bool documents_read_folder(const char *root, bool wants_speakers, Documents *documents,
                           Error *error);

#endif
