/* The files that --phrases names, each read once. */
#ifndef ASR_DECODE_STEERING_PHRASE_LIST_H
#define ASR_DECODE_STEERING_PHRASE_LIST_H

#include "decode/model.h"

typedef struct PhraseList PhraseList;

/* Reads the file unless it is among the `lists`, which start as NULL. The tree lasts until they are
 * freed. */
const PhraseTree *phrase_lists_get(PhraseList **lists, const Model *model, const char *path,
                                   Error *error);
void phrase_lists_free(PhraseList *lists);

/* A tree of the caller's, with the phrases of a file and of a text. Either may be NULL. */
bool phrase_tree_load(PhraseTree *tree, const Model *model, const char *path, const char *hotwords,
                      Error *error);

#endif
