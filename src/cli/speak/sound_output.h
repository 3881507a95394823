/* Where speech goes. A file appears once it is whole, as replace.h says. A stream gets raw samples
 * at once, and any other format at the end, since its header may need the length. */
#ifndef ASR_CLI_SPEAK_SOUND_OUTPUT_H
#define ASR_CLI_SPEAK_SOUND_OUTPUT_H

#include "cli/files/output.h"

typedef struct {
    Output output;
    FILE *scratch;            /* for a stream that must wait */
    asr_sound_writer *writer; /* NULL for a raw stream */
} SoundOutput;

/* The format that `named` or else the path's extension asks for. Fails with a usage error. */
const char *sound_output_format(const char *path, const char *named, Error *error);

/* Call sound_output_free even if this fails. */
bool sound_output_open(SoundOutput *sound, const char *path, const char *format, Error *error);
bool sound_output_add(SoundOutput *sound, const asr_speech *speech, Error *error);
bool sound_output_close(SoundOutput *sound, bool force, Error *error);

/* Discards a file that was not closed. */
void sound_output_free(SoundOutput *sound);

#endif
