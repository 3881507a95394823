/* Packs short utterances into windows, and windows into batches. A plan is a pure function of the
 * rows' lengths, the settings and the epoch. */
#ifndef ASR_DATA_CORPUS_PACKING_H
#define ASR_DATA_CORPUS_PACKING_H

#include "data/corpus/corpus.h"

/* A corpus with its tokens. A window holds rows of one source and one language. */
typedef struct {
    const Corpus *corpus;
    Buffer tokens;         /* of int32_t: every row's in turn */
    size_t *token_offsets; /* [rows + 1] */
    bool translate;
} PackingSource;

/* Borrows the corpus. Each text gets a space before it. Call packing_source_free even if it fails.
 */
bool packing_source_init(PackingSource *source, const Corpus *corpus, const Tokenizer *tokenizer,
                         Error *error);
void packing_source_free(PackingSource *source);

typedef struct {
    size_t window_samples;
    int window_tokens; /* with timestamps; a row that has more gets a window to itself */
    double batch_seconds;
    double pause; /* the longest before a row, in seconds */
    double speed; /* as in LoaderSettings */
    /* Shares of the windows: */
    double single, timed, prompted, silent;
    double replay; /* seconds of the second source for each of the first */
    uint64_t seed;
} PackingSettings;

typedef struct {
    const PackingSource *source;
    size_t row;
    double speed;         /* its factor */
    size_t start, length; /* in its window's samples */
} Clip;

static inline const int32_t *clip_tokens(const Clip *clip, int *count)
{
    const size_t *offset = &clip->source->token_offsets[clip->row];
    *count = (int)(offset[1] - offset[0]);
    return (const int32_t *)clip->source->tokens.data + offset[0];
}

typedef struct {
    const Clip *clips; /* never NULL, so that a window without speech has a language too */
    int count;
    size_t earlier; /* how many clips before these may serve as its prompt */
    size_t samples;
    size_t cut_start; /* above 0, `clips[count]` starts there, and the window's end cuts it off */
    bool timed;
    uint64_t key; /* for its noise, its masks and the length of its prompt */
} PackedWindow;

/* Start from {0}. Its memory is kept from epoch to epoch. */
typedef struct {
    Buffer clips, windows, cuts;
    int batch_count;
} Packing;

/* Every row of `source` is in one window. `replay` may be NULL. */
bool packing_plan(Packing *packing, const PackingSource *source, const PackingSource *replay,
                  const PackingSettings *settings, int epoch, Error *error);

const PackedWindow *packing_batch(const Packing *packing, int batch, size_t *count);
void packing_free(Packing *packing);

#endif
