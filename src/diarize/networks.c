#include "diarize/networks.h"

#include <stdlib.h>

#include "base/file.h"

static const Embedder *embedder_in(const char *folder, Error *error)
{
    for (const Embedder *const *embedder = embedders; *embedder; embedder++) {
        if (folder_holds(folder, (*embedder)->source.file)) return *embedder;
    }
    error_set(error, ASR_ERROR_FILE, "%s: %s; a speaker model is a folder that holds %s", folder,
              path_is_folder(folder) ? "no speaker model is there" : "no such folder",
              embedders[0]->source.file);
    return NULL;
}

static char *locate(const PinnedFile *source, const char *folder, const char *name,
                    Progress progress, Error *error)
{
    if (folder && folder_holds(folder, name)) return text_format(error, "%s/%s", folder, name);
    char *path = hub_fetch_pinned(source, progress, error);
    if (path || error->status == ASR_ERROR_CANCELLED) return path;
    Error cause = *error;
    error_set(error, cause.status, "%s (or put it in a folder as %s, and give speaker-model)",
              cause.message, name);
    return NULL;
}

typedef struct {
    const Embedder *embedder;
    char *embedder_path, *segmentation_path;
} SpeakerFiles;

/* The caller frees the paths, even after a failure. */
static bool locate_both(SpeakerFiles *files, const char *folder, Progress progress, Error *error)
{
    if (!folder) folder = getenv("ASR_SPEAKER_MODEL");
    if (folder && !*folder) folder = NULL;
    *files = (SpeakerFiles){.embedder = folder ? embedder_in(folder, error) : embedders[0]};
    if (!files->embedder) return false;
    const PinnedFile *source = &files->embedder->source;
    files->embedder_path = locate(source, folder, source->file, progress, error);
    if (!files->embedder_path) return false;
    files->segmentation_path =
        locate(&segmentation_source, folder, SEGMENTATION_FILE, progress, error);
    return files->segmentation_path;
}

bool speaker_networks_pull(const char *folder, Progress progress, Error *error)
{
    SpeakerFiles files;
    bool ok = locate_both(&files, folder, progress, error);
    free(files.embedder_path);
    free(files.segmentation_path);
    return ok;
}

static bool load(SpeakerNetworks *networks, SpeakerNetworkRequest request, Error *error)
{
    SpeakerFiles files;
    Arena *weights = &networks->weights;
    if (locate_both(&files, request.folder, request.progress, error)) {
        networks->embedder = files.embedder;
        networks->embedder_network = files.embedder->load(files.embedder_path, request.int8,
                                                          weights, &networks->dimensions, error);
    }
    if (networks->embedder_network)
        networks->segmentation =
            segmentation_load(files.segmentation_path, request.int8, weights, error);
    free(files.embedder_path);
    free(files.segmentation_path);
    return networks->segmentation;
}

static bool start_workers(SpeakerNetworks *networks, int threads, Error *error)
{
    for (SpeakerWorker *worker = networks->workers; worker < networks->workers + threads;
         worker++) {
        worker->context.device = cpu_device_create(1, error);
        if (!worker->context.device) return false;
        if (!filter_bank_open(&worker->bank)) return FAIL_MEMORY(error);
    }
    networks->pool = pool_create(threads, error);
    return networks->pool;
}

SpeakerNetworks *speaker_networks_open(SpeakerNetworkRequest request, Error *error)
{
    SpeakerNetworks *networks = allocate(1, sizeof *networks, error);
    int threads = pool_threads_that_fit(MAX(1, MIN(request.threads, MOST_SPEAKER_WORKERS)));
    if (networks && load(networks, request, error) && start_workers(networks, threads, error))
        return networks;
    speaker_networks_free(networks);
    return NULL;
}

void speaker_networks_free(SpeakerNetworks *networks)
{
    if (!networks) return;
    pool_free(networks->pool);
    for (int i = 0; i < MOST_SPEAKER_WORKERS; i++) {
        SpeakerWorker *worker = &networks->workers[i];
        if (!worker->context.device) break;
        filter_bank_close(&worker->bank);
        context_free(&worker->context);
        device_free(worker->context.device);
    }
    arena_free(&networks->weights);
    free(networks);
}

typedef struct {
    SpeakerNetworks *networks;
    SpeakerTask *run;
    void *user;
} SpeakerLoop;

static void run_task(void *argument, int task, int worker)
{
    const SpeakerLoop *loop = argument;
    loop->run(loop->user, task, &loop->networks->workers[worker]);
    context_reset(&loop->networks->workers[worker].context);
}

bool speaker_networks_run(SpeakerNetworks *networks, SpeakerTask *run, void *user, int count,
                          Error *error)
{
    pool_run(networks->pool, run_task, &(SpeakerLoop){networks, run, user}, count);
    bool ok = true;
    for (int i = 0; i < MOST_SPEAKER_WORKERS; i++) {
        Error *own = &networks->workers[i].context.error;
        if (own->status == ASR_OK) continue;
        *error = *own;
        own->status = ASR_OK;
        ok = false;
    }
    return ok;
}
