/* The speech detector on a stream, apart from any job. It has a device of its own, on the CPU. */
#ifndef ASR_TRANSCRIBE_LIVE_DETECTOR_H
#define ASR_TRANSCRIBE_LIVE_DETECTOR_H

#include "frontend/features/log_mel.h"
#include "models/vad/vad.h"

typedef struct asr_detector {
    Context context;
    Transformer network;
    LogMel *features;
    Buffer mel;    /* the last frames */
    int64_t first; /* the number of the first of them */
    Buffer speech; /* of asr_range */
} SpeechDetector;

/* For one that is zeros. Call detector_close even if it fails. */
bool detector_open(SpeechDetector *detector, Error *error);

/* As asr_detector_push. */
bool detector_push(SpeechDetector *detector, const float *samples, size_t count, double threshold,
                   Error *error);
void detector_close(SpeechDetector *detector);

#endif
