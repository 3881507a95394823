/* Writes 16 kHz mono samples in the formats of libsndfile, each known by its usual extension. */
#ifndef ASR_FRONTEND_AUDIO_SOUND_WRITER_H
#define ASR_FRONTEND_AUDIO_SOUND_WRITER_H

#include "base/error.h"

typedef struct asr_sound_writer SoundWriter;

/* Those that this system's libsndfile can write; NULL after the last. */
const char *sound_format_at(size_t index);

/* The descriptor is of an empty file that can seek, and stays the caller's. */
SoundWriter *sound_writer_open(int descriptor, const char *format, Error *error);
bool sound_writer_add(SoundWriter *writer, const float *samples, size_t count, Error *error);

/* Completes the file, and frees the writer whether or not that works. Accepts NULL. */
bool sound_writer_close(SoundWriter *writer, Error *error);

#endif
