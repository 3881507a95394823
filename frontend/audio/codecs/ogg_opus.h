/* Ogg Opus, on opusfile. libsndfile gives up at the uneven timestamps that ffmpeg copies from
 * videos and live recordings. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_OGG_OPUS_H
#define ASR_FRONTEND_AUDIO_CODECS_OGG_OPUS_H

#include "frontend/audio/codecs/decoder.h"

/* A failure releases nothing, so another decoder can try. */
AudioDecoder *ogg_opus_open(Source *source, const Container *container, Error *error);

#endif
