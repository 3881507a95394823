/* Copies of the random checkpoint in the scratch folder, saved in other ways or damaged. */
#ifndef ASR_TESTS_SUPPORT_CHECKPOINTS_H
#define ASR_TESTS_SUPPORT_CHECKPOINTS_H

#include "tests/support/models.h"

/* {0} is one F32 file of the same values. */
typedef struct {
    ElementType type;     /* ELEMENT_F32 or ELEMENT_BF16 */
    bool coarse;          /* the values are cut to those that BF16 holds */
    bool sharded, bare;   /* two files; no "model." before the names */
    bool own_output;      /* adds proj_out.weight, which is the embedding negated */
    bool wide_stem;       /* takes 128 mel bins, and gives no weight to those beyond 80 */
    const char *left_out; /* the name of a tensor */
    const char *altered;  /* the name of a tensor whose first value becomes `value` */
    float value;
    bool same_output;  /* adds proj_out.weight, which equals the embedding */
    bool only_output;  /* keeps the embedding under that name alone */
    int32_t copied[2]; /* above 0, two more tokens, with these tokens' embeddings times 1.25 */
} Variant;

/* Returns the folder's path. The JSON files are copied unchanged. */
const char *write_variant(const char *name, Variant variant);

/* Sets a key in one of the folder's JSON files; NULL removes it. */
void set_json(const char *folder, const char *file, const char *key, const char *value);

#endif
