/* MP3 and MP2, on libmpg123. libsndfile would use the same library, but lets it print, and cuts
 * files that have no length header. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_MPEG_H
#define ASR_FRONTEND_AUDIO_CODECS_MPEG_H

#include "frontend/audio/codecs/decoder.h"

/* Moves `*offset` to a run of frames that starts there or soon after, if there is one. */
bool mpeg_find_start(Source *source, int64_t *offset);

AudioDecoder *mpeg_open(Source *source, const Container *container, Error *error);

#endif
