/* An embedder turns a stretch of one voice into a vector, whose direction stands for that voice.
 * A new one is a file that fills in this table, and a name in the list in embedder.c. */
#ifndef ASR_MODELS_SPEAKER_EMBEDDER_H
#define ASR_MODELS_SPEAKER_EMBEDDER_H

#include "frontend/features/filter_bank.h"
#include "ops/ops.h"
#include "store/hub/pinned.h"

/* What an embedder's cosines mean. */
typedef struct {
    /* Two stretches of one voice, each of d seconds, have a cosine of about
     * ceiling * d / (d + half_seconds). The cosines below are corrected for that. */
    float ceiling, half_seconds;
    float same_voice;  /* within a recording, large groups that are more alike are one person */
    float known_voice; /* between recordings, what it takes to be given a sample's name */
} VoiceScale;

typedef struct {
    PinnedFile source; /* a folder that holds a file of this name has this embedder */
    VoiceScale scale;

    /* The network lasts as long as `memory`, and threads may share it. */
    const void *(*load)(const char *path, bool int8, Arena *memory, int *dimensions, Error *error);

    /* From features [frames][FILTER_BANK_BANDS], which it may overwrite, to [1][dimensions]. There
     * are at least 4 frames. The device must be the CPU. */
    Tensor (*embed)(Context *context, const void *network, Tensor features);
} Embedder;

/* The first is the default, and NULL ends the list. */
extern const Embedder *const embedders[];

#endif
