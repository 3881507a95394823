/* From a slot's finished reading to its segments. */
#ifndef ASR_TRANSCRIBE_FINISH_H
#define ASR_TRANSCRIBE_FINISH_H

#include "transcribe/segments.h"

/* Fills an empty queue, and says how much of the window that accounts for. Overwrites the batch.
 * Neither result counts if the context has failed. */
bool finish_reading(Slot *slot, Batch *batch, Context *context, Coverage *coverage,
                    SegmentQueue *segments, Error *error);

#endif
