/* pyannote's segmentation 3.0 (Plaquet and Bredin, 2023): SincNet, bidirectional LSTMs, and a
 * choice among the sets of up to two of three speakers. It says who speaks within one window. */
#ifndef ASR_MODELS_SPEAKER_SEGMENTATION_H
#define ASR_MODELS_SPEAKER_SEGMENTATION_H

#include "ops/ops.h"
#include "store/hub/pinned.h"

enum {
    SEGMENTATION_WINDOW = 160000, /* samples, as in its training */
    SEGMENTATION_HOP = 270,       /* from one frame to the next */
    SEGMENTATION_FIELD = 991,     /* that one frame is made from */
    LOCAL_SPEAKERS = 3,           /* whose numbers mean nothing outside their window */
    SEGMENTATION_CLASSES = 7,
};

/* For each class, a bit for each speaker in it. */
extern const uint8_t segmentation_sets[SEGMENTATION_CLASSES];

extern const PinnedFile segmentation_source;

typedef struct Segmentation Segmentation;

/* From an ONNX file. It lasts as long as `memory`, and threads may share it. */
const Segmentation *segmentation_load(const char *path, bool int8, Arena *memory, Error *error);

static inline int segmentation_frames(int samples)
{
    return samples < SEGMENTATION_FIELD ? 0 : (samples - SEGMENTATION_FIELD) / SEGMENTATION_HOP + 1;
}

/* Logits [frames][SEGMENTATION_CLASSES], for at least one frame. The device must be the CPU. */
Tensor segmentation_run(Context *context, const Segmentation *network, const float *samples,
                        int count);

#endif
