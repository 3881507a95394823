/* The two speaker networks, and the threads that run them. Each thread takes a whole input, since
 * their layers are too small to share out. */
#ifndef ASR_DIARIZE_NETWORKS_H
#define ASR_DIARIZE_NETWORKS_H

#include "base/pool.h"
#include "models/speaker/embedder.h"
#include "models/speaker/segmentation.h"

/* More would need more audio in hand, and more memory. */
enum { MOST_SPEAKER_WORKERS = 6 };

/* In a folder of speaker models, it takes the place of the hub's. */
#define SEGMENTATION_FILE "segmentation.onnx"

typedef struct {
    Context context;
    FilterBank bank;
} SpeakerWorker;

typedef struct {
    const Segmentation *segmentation;
    const Embedder *embedder;
    const void *embedder_network;
    int dimensions;
    Arena weights;
    Pool *pool;
    SpeakerWorker workers[MOST_SPEAKER_WORKERS];
} SpeakerNetworks;

typedef struct {
    const char *folder; /* NULL for $ASR_SPEAKER_MODEL, else the makers' */
    bool int8;
    int threads;
    Progress progress;
} SpeakerNetworkRequest;

/* Both download what the cache lacks. */
bool speaker_networks_pull(const char *folder, Progress progress, Error *error);
SpeakerNetworks *speaker_networks_open(SpeakerNetworkRequest request, Error *error);

/* Accepts NULL. */
void speaker_networks_free(SpeakerNetworks *networks);

/* Runs tasks 0 to count - 1, each with a worker whose context is reset afterwards. */
typedef void SpeakerTask(void *user, int task, SpeakerWorker *worker);
bool speaker_networks_run(SpeakerNetworks *networks, SpeakerTask *run, void *user, int count,
                          Error *error);

#endif
