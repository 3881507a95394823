/* Each epoch has a thread, which fills a ring of slots and ends after the last batch. */
#include "data/corpus/loader.h"
#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text/lines.h"
#include "data/corpus/assembly.h"

enum { SLOTS = 4 }; /* one is the caller's */

struct Loader {
    LoaderSettings settings;
    RowTokens tokens;
    SpeechPace pace;
    Epoch epoch;
    FeatureStore *store;
    Assembly slots[SLOTS]; /* its ith batch is in i % SLOTS */

    pthread_t thread;
    bool running;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t first, count; /* the first of its batches in the epoch, and how many they are */
    size_t made, taken;  /* of those */
    bool stopping;
    Error failure; /* of batch `made` */
};

static void *prefetch(void *argument)
{
    Loader *loader = argument;
    pthread_mutex_lock(&loader->lock);
    while (!loader->stopping && !loader->failure.status && loader->made < loader->count) {
        size_t batch = loader->made;
        if (batch + 1 >= loader->taken + SLOTS) {
            pthread_cond_wait(&loader->changed, &loader->lock);
            continue;
        }
        pthread_mutex_unlock(&loader->lock);
        Error error;
        bool ok = assembly_fill(&loader->slots[batch % SLOTS], &loader->epoch,
                                loader->first + batch * (loader->settings.skipped_batches + 1),
                                &loader->tokens, loader->pace, loader->store, &error);
        pthread_mutex_lock(&loader->lock);
        loader->made += ok;
        if (!ok) loader->failure = error;
        pthread_cond_broadcast(&loader->changed);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static bool start_thread(Loader *loader, Error *error)
{
    /* It inherits this mask, so that signals reach the program's own threads. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int failure = pthread_create(&loader->thread, NULL, prefetch, loader);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    loader->running = !failure;
    return loader->running || thread_failed(failure, error);
}

static void stop_thread(Loader *loader)
{
    if (!loader->running) return;
    pthread_mutex_lock(&loader->lock);
    loader->stopping = true;
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    pthread_join(loader->thread, NULL);
    loader->running = loader->stopping = false;
}

static bool check_lengths(const Loader *loader, const Manifest *manifest, Error *error)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        int count = token_row(&loader->tokens.texts, i).length;
        if (count <= loader->settings.longest_tokens) continue;
        return FAIL_LINE(error, row->file, row->line,
                         "the text has %d tokens, over the limit of %d; split the row into "
                         "several, with 'start' and 'end'",
                         count, loader->settings.longest_tokens);
    }
    return true;
}

Loader *loader_create(const Corpus *corpus, const Tokenizer *tokenizer,
                      const LoaderSettings *settings, Error *error)
{
    if (!(settings->speed >= 0 && settings->speed <= 0.5)) {
        error_set(error, ASR_ERROR_USAGE, "speed: %g is not from 0 to 0.5", settings->speed);
        return NULL;
    }
    Loader *loader = allocate(1, sizeof *loader, error);
    if (!loader) return NULL;
    loader->settings = *settings;
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->changed, NULL);
    loader->store = feature_store_create(corpus, &loader->settings, error);
    if (loader->store &&
        row_tokens_init(&loader->tokens, &corpus->manifest, tokenizer, settings, error) &&
        check_lengths(loader, &corpus->manifest, error) &&
        epoch_init(&loader->epoch, corpus, &loader->settings, loader->tokens.texts.offsets,
                   error)) {
        loader->pace = diagonal_fit(&loader->tokens, corpus->seconds);
        return loader;
    }
    loader_free(loader);
    return NULL;
}

int loader_batch_count(const Loader *loader)
{
    return (int)loader->epoch.batch_count;
}

bool loader_start_epoch(Loader *loader, int epoch, int first_batch, int *batch_count, Error *error)
{
    stop_thread(loader);
    if (batch_count) *batch_count = loader_batch_count(loader);
    if (first_batch < 0 || first_batch > loader_batch_count(loader)) {
        return FAIL(error, ASR_ERROR_USAGE, "cannot start at batch %d of an epoch that has %d",
                    first_batch, loader_batch_count(loader));
    }
    epoch_plan(&loader->epoch, epoch);
    loader->first = (size_t)first_batch;
    loader->count =
        howmany(loader->epoch.batch_count - loader->first, loader->settings.skipped_batches + 1);
    loader->made = loader->taken = 0;
    loader->failure.status = ASR_OK;
    return start_thread(loader, error);
}

const Examples *loader_next(Loader *loader, Error *error)
{
    if (!loader->running || loader->taken == loader->count) {
        error_set(error, ASR_ERROR_USAGE, "no batch is left; start an epoch");
        return NULL;
    }
    pthread_mutex_lock(&loader->lock);
    while (loader->made == loader->taken && !loader->failure.status)
        pthread_cond_wait(&loader->changed, &loader->lock);
    const Examples *examples = NULL;
    if (loader->made > loader->taken) {
        examples = &loader->slots[loader->taken++ % SLOTS].examples;
        pthread_cond_broadcast(&loader->changed);
    } else {
        *error = loader->failure;
    }
    pthread_mutex_unlock(&loader->lock);
    return examples;
}

void loader_free(Loader *loader)
{
    if (!loader) return;
    stop_thread(loader);
    for (int i = 0; i < SLOTS; i++) assembly_free(&loader->slots[i]);
    feature_store_free(loader->store);
    epoch_free(&loader->epoch);
    row_tokens_free(&loader->tokens);
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->lock);
    free(loader);
}
