/* Batches for training, read and augmented ahead of need on a thread of their own. Each is a pure
 * function of the corpus, the settings, the epoch and its index. A Loader belongs to one thread at
 * a time. */
#ifndef ASR_DATA_CORPUS_LOADER_H
#define ASR_DATA_CORPUS_LOADER_H

#include "data/corpus/corpus.h"
#include "data/corpus/examples.h"
#include "text/tokenizer/tokenizer.h"

#define LOADER_CACHE_BYTES ((size_t)256 << 20)

typedef struct {
    int bins;
    double batch_seconds;
    bool augment; /* false: the manifest's order, and no joining, change of speed or masks */
    double speed; /* 0.1 gives factors of 0.9, 1 and 1.1; from 0 to 0.5 */
    double join;  /* the chance that an utterance is joined to the next */
    double longest_seconds; /* which joining and slowing never pass */
    int longest_tokens;     /* of an example, without BOS or EOS */
    int frequency_masks, frequency_mask_width;
    double time_masks_per_second;
    int time_mask_width; /* in frames */
    bool causal;         /* see log_mel_centre_causally */
    bool copies;         /* see data/corpus/copy_drills.h, as for the next two */
    int copy_distractors;
    double copy_rarity;
    uint64_t seed;
    int skipped_batches; /* after each that it gives, for the other ranks */
    size_t cache_bytes;  /* for features, and with no effect on them; 0 for LOADER_CACHE_BYTES */
} LoaderSettings;

typedef struct Loader Loader;

/* Borrows the corpus until loader_free. A row with more than `longest_tokens` is an error. */
Loader *loader_create(const Corpus *corpus, const Tokenizer *tokenizer,
                      const LoaderSettings *settings, Error *error);

/* At least 1, and the same in every epoch. */
int loader_batch_count(const Loader *loader);

/* May be called at any point. `first_batch` is from 0 to the count; `batch_count` may be NULL. */
bool loader_start_epoch(Loader *loader, int epoch, int first_batch, int *batch_count, Error *error);

/* Valid until the next call on the loader. Asking beyond the epoch's last batch is an error. */
const Examples *loader_next(Loader *loader, Error *error);

/* Accepts NULL. */
void loader_free(Loader *loader);

#endif
