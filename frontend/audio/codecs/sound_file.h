/* WAV, FLAC, Ogg, AIFF and their kin, on libsndfile. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_SOUND_FILE_H
#define ASR_FRONTEND_AUDIO_CODECS_SOUND_FILE_H

#include "frontend/audio/codecs/decoder.h"

/* CONTAINER_SNDFILE needs a file. A failure releases nothing, so another decoder can try. */
AudioDecoder *sound_file_open(Source *source, const Container *container, Error *error);

#endif
