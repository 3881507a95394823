/* Tells by their first bytes where recordings start. Each test is strict enough to be tried at
 * every byte of a file. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_SIGNATURE_H
#define ASR_FRONTEND_AUDIO_CODECS_SIGNATURE_H

#include "frontend/audio/source.h"

typedef enum {
    SIGNATURE_NONE,
    SIGNATURE_WAV,
    SIGNATURE_AIFF,
    SIGNATURE_SAMPLES, /* AU, CAF, Wave64 and SPHERE */
    SIGNATURE_FLAC,
    SIGNATURE_OGG,
    SIGNATURE_MP4,
    SIGNATURE_MATROSKA,
    SIGNATURE_AVI,
    SIGNATURE_ASF,
    SIGNATURE_FLV,
    SIGNATURE_AMR,
    SIGNATURE_APE,
    SIGNATURE_OTHER, /* rare formats, whose framing we do not follow */

    /* These have no header, and are known by a run of frames. */
    SIGNATURE_FIRST_FRAMED,
    SIGNATURE_MP3 = SIGNATURE_FIRST_FRAMED,
    SIGNATURE_ADTS,
    SIGNATURE_AC3,
    SIGNATURE_WAVPACK,
    SIGNATURE_TS,
    SIGNATURE_M2TS,
    SIGNATURE_PS,
} Signature;

enum { SIGNATURE_BYTES = 32, TS_PACKET = 188, M2TS_PREFIX = 4 };

typedef struct {
    int size;       /* 0 if no frame starts there */
    uint32_t setup; /* what stays the same throughout a recording, such as its rate */
} Frame;

Frame signature_frame(Source *source, int64_t at, Signature framed);

Signature signature_at(Source *source, int64_t at);

/* The first place from `at` that is worth a call of signature_at, or the end of the bytes that are
 * at hand, which is beyond `at` unless the source ends there. */
int64_t signature_skip(Source *source, int64_t at);

/* The end of any ID3v2 tags that start there. */
int64_t signature_skip_tags(Source *source, int64_t at);

/* Whether the source begins as raw GSM 06.10 does. */
bool signature_is_gsm(Source *source);

#endif
