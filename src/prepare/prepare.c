#include "prepare/prepare.h"

#include <stdlib.h>

static bool prepare_one(Pairs *pairs, size_t index, const TextOptions *options, Cutter *cutter,
                        Recording *recording, Error *error)
{
    const PrepareObserver *observer = cutter->observer;
    const Pair *pair = &pairs->items[index];
    if (observer->advance)
        observer->advance(observer->user, "preparing", (double)index / (double)pairs->count, "");
    bool prepared = recording_prepare(pair, options, cutter, recording, error);
    if (observer->stop && *observer->stop) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
    if (!prepared && error->status == ASR_ERROR_MEMORY) return false;
    if (recording->rows.count) return true;
    if (prepared)
        error_set(error, ASR_OK, "warning: %s: holds no words, so %s is left out", pair->text,
                  pair->audio);
    pairs->faults += !prepared;
    notes_report(observer->notes, error);
    return true;
}

Recording *prepare_recordings(Pairs *pairs, const PrepareOptions *options,
                              const PrepareObserver *observer, Error *error)
{
    Recording *recordings = allocate(pairs->count, sizeof *recordings, error);
    if (!recordings) return NULL;
    Cutter cutter = {options->recognition, options->least_match, .observer = observer};
    bool ok = true;
    for (size_t i = 0; ok && i < pairs->count; i++)
        ok = prepare_one(pairs, i, &options->text, &cutter, &recordings[i], error);
    cutter_free(&cutter);
    if (ok) return recordings;
    prepare_free(recordings, pairs->count);
    return NULL;
}

void prepare_free(Recording *recordings, size_t count)
{
    for (size_t i = 0; recordings && i < count; i++) cues_free(&recordings[i].rows);
    free(recordings);
}
