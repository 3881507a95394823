/* A draft and the JSON file that it is saved in, whole, at every change. Another program may change
 * the file at any time, and the draft follows. One thread at a time may use it. */
#ifndef ASR_EDIT_DRAFT_FILE_H
#define ASR_EDIT_DRAFT_FILE_H

#include "edit/draft.h"

/* Start from the first three fields, which are borrowed. Call draft_file_close in any case. */
typedef struct {
    const char *path; /* with no symbolic link at its end */
    const char *recording;
    /* Called before a file is replaced that saving would not make again, byte for byte. */
    bool (*back_up)(const char *path, Error *error);

    TranscriptDraft draft;
    uint64_t version; /* the file's identity; 0 while there is none */
    bool is_own;
} DraftFile;

/* Reads the file, unless it is as last seen or there is none. */
bool draft_file_refresh(DraftFile *file, Error *error);

/* Starts from a transcript in another format, which is never written. */
bool draft_file_import(DraftFile *file, const char *source, const char *origin, Error *error);

/* As draft_change. When it succeeds the change is on the disk. `*previous` is the version that it
 * was made to. */
bool draft_file_change(DraftFile *file, const json_t *change, uint64_t *previous, bool *clashed,
                       Error *error);

void draft_file_close(DraftFile *file);

#endif
