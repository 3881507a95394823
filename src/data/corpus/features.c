#include "data/corpus/features.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/corpus/excerpt.h"
#include "frontend/features/augment.h"
#include "frontend/features/log_mel.h"

struct FeatureStore {
    const Corpus *corpus;
    const LoaderSettings *settings;
    LogMel *log_mel;
    Buffer samples, changed, frames, levels; /* of floats */
    Features *kept;                          /* [row][speed], which own their `mel` */
    size_t spare_bytes;
};

FeatureStore *feature_store_create(const Corpus *corpus, const LoaderSettings *settings,
                                   Error *error)
{
    FeatureStore *store = allocate(1, sizeof *store, error);
    if (!store) return NULL;
    *store = (FeatureStore){
        .corpus = corpus,
        .settings = settings,
        .log_mel = log_mel_create(mel_config_usual(settings->bins), error),
        .kept = allocate(corpus->manifest.count * SPEED_COUNT, sizeof *store->kept, error),
        .spare_bytes = settings->cache_bytes ? settings->cache_bytes : LOADER_CACHE_BYTES,
    };
    if (store->log_mel && store->kept) return store;
    feature_store_free(store);
    return NULL;
}

void feature_store_free(FeatureStore *store)
{
    if (!store) return;
    for (size_t i = 0; store->kept && i < store->corpus->manifest.count * SPEED_COUNT; i++)
        free((float *)store->kept[i].mel);
    free(store->kept);
    log_mel_free(store->log_mel);
    buffer_free(&store->samples);
    buffer_free(&store->changed);
    buffer_free(&store->frames);
    buffer_free(&store->levels);
    free(store);
}

static float *make_room(Buffer *buffer, size_t count, Error *error)
{
    buffer_truncate(buffer, 0);
    float *floats = buffer_extend(buffer, count * sizeof *floats);
    return buffer_check(buffer, error) ? floats : NULL;
}

static const float *read_samples(FeatureStore *store, ChainLink piece, size_t *count, Error *error)
{
    size_t length = corpus_samples(store->corpus, piece.row);
    double factor = speed_factor(piece.speed, store->settings->speed);
    *count = augment_speed_length(length, factor);
    float *samples = make_room(&store->samples, length, error);
    if (!samples || !excerpt_read(&store->corpus->manifest.rows[piece.row], samples, length, error))
        return NULL;
    if (piece.speed == SPEED_NORMAL) return samples;
    float *changed = make_room(&store->changed, *count, error);
    return changed && augment_speed(samples, length, factor, changed, error) ? changed : NULL;
}

static bool compute(FeatureStore *store, ChainLink piece, Features *features, Error *error)
{
    size_t count = 0;
    const float *samples = read_samples(store, piece, &count, error);
    if (!samples) return false;
    buffer_truncate(&store->frames, 0);
    log_mel_push(store->log_mel, samples, count, &store->frames);
    log_mel_finish(store->log_mel, &store->frames);
    int frames = (int)(count / MEL_HOP), bins = store->settings->bins;
    float *mel = (float *)store->frames.data;
    float *levels = make_room(&store->levels, (size_t)frames, error);
    if (!levels || !buffer_check(&store->frames, error)) return false;
    (store->settings->causal ? log_mel_centre_causally : log_mel_centre)(mel, frames, bins);
    *features = (Features){mel, frames, speech_range(mel, frames, bins, levels)};
    return true;
}

bool feature_store_get(FeatureStore *store, ChainLink piece, Features *features, Error *error)
{
    Features *kept = &store->kept[piece.row * SPEED_COUNT + piece.speed];
    *features = *kept;
    if (kept->mel) return true;
    if (!compute(store, piece, features, error)) return false;
    size_t size = store->frames.size;
    float *copy = size <= store->spare_bytes ? malloc(size) : NULL;
    if (copy) {
        *kept = (Features){memcpy(copy, features->mel, size), features->frames, features->speech};
        store->spare_bytes -= size;
    }
    return true;
}
