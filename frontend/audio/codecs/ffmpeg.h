/* Every other format, through ffmpeg as a child process. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_FFMPEG_H
#define ASR_FRONTEND_AUDIO_CODECS_FFMPEG_H

#include "frontend/audio/codecs/decoder.h"

/* For the recording at `offset`, which a pipe must still hold. `refusal` says why no other decoder
 * took it, and begins the message if ffmpeg cannot either. */
AudioDecoder *ffmpeg_open(Source *source, int64_t offset, const char *refusal, Error *error);

#endif
