/* Finds the reference of each recording, which two files may call by different names. */
#ifndef ASR_SCORE_INPUT_PARTNERS_H
#define ASR_SCORE_INPUT_PARTNERS_H

#include "transcript/documents/document.h"

#define NO_PARTNER SIZE_MAX

typedef enum {
    NAMES_EXACT,
    NAMES_FLATTENED, /* an id that has become a file's name, or a field of a CTM */
    NAMES_BY_PATH,   /* also the end of a path to the audio, with or without its extension */
} NameMatching;

/* Returns the place of each hypothesis among the references, or NO_PARTNER. No two share one, and a
 * name that fits several equally has none. The caller frees it. */
size_t *partners_find(const Documents *references, const Documents *hypotheses, NameMatching how,
                      Error *error);

#endif
