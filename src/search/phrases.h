/* A prefix tree of token sequences to favour. Each token on a path earns a bonus, which is taken
 * back if the path is left before a phrase is complete. Read-only once built. */
#ifndef ASR_SEARCH_PHRASES_H
#define ASR_SEARCH_PHRASES_H

#include "kernels/scalar/candidates.h"
#include "kernels/scalar/pointer.h"

typedef struct {
    const int32_t *tokens;
    int length; /* at least 1 */
} Phrase;

typedef struct {
    int first_child, children; /* which lie together, in the order of their tokens */
    int unearned;              /* tokens since the last whole phrase on the way here */
    int depth;
} PhraseNode;

/* Node 0 is the root. */
typedef struct {
    PhraseNode *nodes;
    int32_t *tokens; /* that lead to each node */
} PhraseTree;

/* Sorts the list, and keeps nothing of it. Call phrase_tree_free even if this fails. */
bool phrase_tree_build(PhraseTree *tree, Phrase *phrases, size_t count, Error *error);
void phrase_tree_free(PhraseTree *tree);

/* Moves a hypothesis's node on, and returns the change in its count of favoured tokens. */
int phrase_tree_step(const PhraseTree *tree, int *node, int32_t token);

/* The tokens that gain there, over any other. */
void phrase_tree_boosts(const PhraseTree *tree, int node, float bonus, Boost boosts[MAX_BOOSTS]);

/* The tokens that continue a phrase from a node, or begin one if none is under way. Each comes
 * once, so `room` need be no larger than the vocabulary. */
Copyable copyable_in_phrases(const PhraseTree *tree, int node, int32_t *room);

#endif
