/* A segment as a checkpoint holds it: JSON, with every field and every digit. */
#ifndef ASR_API_RECORDING_SAVED_SEGMENT_H
#define ASR_API_RECORDING_SAVED_SEGMENT_H

#include "base/json.h"
#include "transcript/segment.h"

/* NULL if memory runs out. */
json_t *segment_save(const asr_segment *segment);

/* NULL if memory runs out, or `saved` is not what segment_save gives. The caller frees it. */
Segment *segment_restore(json_t *saved);

#endif
