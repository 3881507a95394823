/* Every other format, through ffmpeg as a child process. */
#ifndef ASR_FRONTEND_FFMPEG_H
#define ASR_FRONTEND_FFMPEG_H

#include "frontend/decoder.h"

/* Decodes the first audio track from the source's first byte, which a pipe must still hold.
 * `refusal` says why no other decoder did, and begins the message if ffmpeg cannot either. */
Decoder *ffmpeg_open(Source *source, const char *refusal, Error *error);

#endif
