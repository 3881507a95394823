#include "search/phrases.h"

#include <stdlib.h>

#include "base/buffer.h"

/* A prefix sorts before what extends it. */
static int compare_phrases(const void *left, const void *right)
{
    const Phrase *a = left, *b = right;
    for (int i = 0; i < MIN(a->length, b->length); i++) {
        if (a->tokens[i] != b->tokens[i]) return a->tokens[i] < b->tokens[i] ? -1 : 1;
    }
    return a->length - b->length;
}

/* The sorted phrases that pass through a node. */
typedef struct {
    size_t begin, end;
    int depth;
} Branch;

bool phrase_tree_build(PhraseTree *tree, Phrase *phrases, size_t count, Error *error)
{
    size_t most = 1;
    for (size_t i = 0; i < count; i++) most += phrases[i].length;
    *tree = (PhraseTree){allocate(most, sizeof(PhraseNode), error),
                         allocate(most, sizeof(int32_t), error)};
    Branch *branches = tree->nodes && tree->tokens ? allocate(most, sizeof(Branch), error) : NULL;
    if (!branches) return false;
    if (count) qsort(phrases, count, sizeof *phrases, compare_phrases);
    branches[0] = (Branch){0, count, 0};
    for (int at = 0, made = 1; at < made; at++) {
        Branch branch = branches[at];
        PhraseNode *node = &tree->nodes[at];
        size_t next = branch.begin;
        for (; next < branch.end && phrases[next].length == branch.depth; next++)
            node->unearned = 0;
        for (node->first_child = made; next < branch.end; node->children++, made++) {
            size_t first = next;
            tree->tokens[made] = phrases[first].tokens[branch.depth];
            while (next < branch.end && phrases[next].tokens[branch.depth] == tree->tokens[made])
                next++;
            branches[made] = (Branch){first, next, branch.depth + 1};
            tree->nodes[made].unearned = node->unearned + 1;
            tree->nodes[made].depth = node->depth + 1;
        }
    }
    free(branches);
    return true;
}

void phrase_tree_free(PhraseTree *tree)
{
    free(tree->nodes);
    free(tree->tokens);
    *tree = (PhraseTree){0};
}

static Boost children_of(const PhraseTree *tree, int node, float amount)
{
    return (Boost){tree->tokens + tree->nodes[node].first_child, tree->nodes[node].children,
                   amount};
}

/* 0 if there is none. */
static int find_child(const PhraseTree *tree, int node, int32_t token)
{
    const int32_t *found = boost_find(children_of(tree, node, 0), token);
    return found ? (int)(found - tree->tokens) : 0;
}

int phrase_tree_step(const PhraseTree *tree, int *node, int32_t token)
{
    int refund = tree->nodes[*node].unearned, child = find_child(tree, *node, token);
    *node = child ? child : find_child(tree, 0, token);
    return child ? 1 : (*node != 0) - refund;
}

void phrase_tree_boosts(const PhraseTree *tree, int node, float bonus, Boost boosts[MAX_BOOSTS])
{
    boosts[0] = children_of(tree, 0, bonus);
    if (node) boosts[1] = children_of(tree, node, bonus * (float)(1 + tree->nodes[node].unearned));
}

Copyable copyable_in_phrases(const PhraseTree *tree, int node, int32_t *room)
{
    Boost next[MAX_BOOSTS] = {0};
    phrase_tree_boosts(tree, node, 0, next);
    int count = 0;
    for (int i = 0; i < next[1].count; i++) room[count++] = next[1].tokens[i];
    int depth = count ? MIN(tree->nodes[node].depth, POINTER_DEPTHS - 1) : 0;
    /* Within a phrase, a new one would dilute what the list says. */
    for (int i = 0; !tree->nodes[node].unearned && i < next[0].count; i++) {
        if (!boost_find(next[1], next[0].tokens[i])) room[count++] = next[0].tokens[i];
    }
    return (Copyable){room, count, true, depth};
}
