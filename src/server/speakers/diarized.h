/* The parts of OpenAI's diarized_json. */
#ifndef ASR_SERVER_SPEAKERS_DIARIZED_H
#define ASR_SERVER_SPEAKERS_DIARIZED_H

#include "base/json.h"
#include "server/speakers/known_speakers.h"

#define SEGMENT_ID "seg_%d"

/* Both are NULL if memory ran out. Strangers are A, B and so on, passing over the `known` names. */
json_t *diarized_segment(const asr_segment *segment, const KnownSpeakers *known);
json_t *diarized_usage(double duration);

#endif
