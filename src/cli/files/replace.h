/* Gives a new file its name without losing what was there. What is kept is reported. */
#ifndef ASR_CLI_FILES_REPLACE_H
#define ASR_CLI_FILES_REPLACE_H

#include "base/file.h"
#include "cli/files/provenance.h"

/* Follows the name of an output that was left unfinished. */
#define PARTIAL_SUFFIX ".partial"

/* The file behind any symbolic links, which need not exist. The caller frees it. */
char *replace_resolve(const char *path, Error *error);

/* Refuses a file that is write-protected, for root too. */
bool replace_check(const char *path, Error *error);

/* Keeps a file that is about to be replaced as NAME.~1~, NAME.~2~ and so on. */
bool replace_back_up(const char *path, Error *error);

typedef struct {
    bool force;            /* keep no backup */
    Provenance provenance; /* without its text's size and hash */
} Replacement;

/* In place of new_file_commit, which it is like. Other content under the target's name is kept as
 * NAME.~1~, NAME.~2~ and so on. The file gets the partial name if `*is_partial`, which is also set
 * if it has more failures than the one that it would replace. Corrections to an earlier partial
 * file are carried over where the new text begins as that one did; otherwise they are kept as a
 * backup. */
bool replace_commit(NewFile *file, bool *is_partial, Replacement how, Error *error);

/* Removes an output that no longer has any content, with the same care. It need not exist. */
bool replace_remove(const char *path, bool force, Error *error);

#endif
