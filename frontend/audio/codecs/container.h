/* Recognises a format by its content, and finds out what libsndfile does not tell: how much audio
 * a header promises, and whether to believe it. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_CONTAINER_H
#define ASR_FRONTEND_AUDIO_CODECS_CONTAINER_H

#include "frontend/audio/source.h"

typedef enum {
    CONTAINER_UNKNOWN,
    CONTAINER_MP4,     /* M4A, MOV and their kin, whose index may come last */
    CONTAINER_SAMPLES, /* the uncompressed data of a WAV file */
    CONTAINER_MPEG,
    CONTAINER_FLAC,
    CONTAINER_OPUS,
    CONTAINER_OGG,     /* with any other codec */
    CONTAINER_SNDFILE, /* the rest of libsndfile's formats, for which it has to seek */
} ContainerKind;

typedef struct {
    ContainerKind kind;
    int64_t start;      /* of what the decoder reads */
    int64_t end;        /* of the audio, as the header promises; 0 if it does not say */
    bool end_in_doubt;  /* until container_settle_end has looked at what follows */
    int64_t next;       /* the start of a recording that was joined to this one, or 0 */
    int64_t size_field; /* of the audio's chunk in a WAV or AIFF file */
    int64_t outer_end;  /* of that whole file, as its header has it */
    bool big_endian;
    bool has_channel_mask; /* WAV and FLAC may */
    uint32_t channel_mask;
    bool is_alone; /* set by a caller who knows that nothing is joined to it */

    /* For CONTAINER_SAMPLES, and for raw GSM. */
    int rate, channels, sample_bytes;
    int encoding;     /* an SF_FORMAT_ subtype */
    bool low_24_bits; /* of 32 hold the sample */
} Container;

bool container_identify(Source *source, int64_t offset, Container *container, Error *error);

/* Drops `end` if more audio follows it, or sets `next`. A pipe must have been read that far. */
void container_settle_end(Source *source, Container *container);

/* Whether a file's framing shows that it is incomplete, which ffmpeg often does not say. */
bool container_is_cut(Source *file, int64_t start);

/* Whether the chunks of an AVI file fail to lead from one to the next. */
bool container_has_hole(Source *file, int64_t start, int64_t end);

#endif
