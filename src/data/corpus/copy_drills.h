/* What makes a model need its pointer. Left alone it would learn to write every training text from
 * its vocabulary. Both drills are functions of their key. */
#ifndef ASR_DATA_CORPUS_COPY_DRILLS_H
#define ASR_DATA_CORPUS_COPY_DRILLS_H

#include "data/corpus/row_tokens.h"

/* Gives stand-ins to some of an example's tokens, in its source and its text alike. One that is in
 * the sources n times is hidden with a chance of rarity / (rarity + n). */
void drill_hide_rare_tokens(const RowTokens *all, double rarity, uint64_t key, int32_t *source,
                            int source_count, int32_t *text, int text_count);

/* Builds a list of phrases: some words of most of a batch's texts, and as many distractors from
 * any rows. Call phrase_tree_free even if this fails. */
bool drill_draw_phrases(const RowTokens *all, const Examples *examples, int distractors,
                        uint64_t key, PhraseTree *tree, Error *error);

#endif
