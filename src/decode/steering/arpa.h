/* The ARPA files that --lm names, each read once. docs/language-models.md has the limits. */
#ifndef ASR_DECODE_STEERING_ARPA_H
#define ASR_DECODE_STEERING_ARPA_H

#include <stdatomic.h>

#include "search/ngram.h"

/* Plain or gzipped. `interrupted` may be NULL. Call ngram_free even if this fails. */
bool arpa_read(const char *path, const atomic_bool *interrupted, NgramModel *model, Error *error);

typedef struct ArpaList ArpaList;

/* Reads the file unless it is in the list, which starts as NULL. The model lasts until that is
 * freed. */
const NgramModel *arpa_list_get(ArpaList **list, const char *path, const atomic_bool *interrupted,
                                Error *error);
void arpa_list_free(ArpaList *list);

#endif
