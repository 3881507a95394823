/* The voices that a request brings, as OpenAI's fields have them. Like the recording, a sample lies
 * in a file that has no name, and is gone with the request. */
#ifndef ASR_SERVER_SPEAKERS_KNOWN_SPEAKERS_H
#define ASR_SERVER_SPEAKERS_KNOWN_SPEAKERS_H

#include "base/buffer.h"
#include "server/upload/spool.h"

#define KNOWN_NAMES "known_speaker_names[]"
#define KNOWN_REFERENCES "known_speaker_references[]"

enum { MOST_KNOWN_SPEAKERS = 8, MOST_KNOWN_NAME = 200 /* bytes */ };

typedef struct {
    char name[MOST_KNOWN_NAME + 1];
    Spool sample;
} KnownSpeaker;

/* Start from {0}. */
typedef struct {
    KnownSpeaker items[MOST_KNOWN_SPEAKERS];
    int names, samples;
    /* Of the data URL that is arriving: */
    Buffer header; /* up to its comma */
    struct evp_Encode_Ctx_st *decoder;
} KnownSpeakers;

/* Both take the next bytes of a part. */
bool known_speakers_take_name(KnownSpeakers *known, bool is_new, const char *bytes, size_t size,
                              Fault *fault);
bool known_speakers_take_sample(KnownSpeakers *known, bool is_new, const char *bytes, size_t size,
                                Fault *fault);

/* Afterwards there are as many samples as names. */
bool known_speakers_end(KnownSpeakers *known, Fault *fault);

/* Replaces each sample with a WAV file of its start, which the library reads without waiting. */
bool known_speakers_decode(KnownSpeakers *known, Fault *fault);

/* False unless the library's error in `fault` is about a sample, which it then blames. */
bool known_speakers_blame(const KnownSpeakers *known, Fault *fault);

bool known_speakers_have(const KnownSpeakers *known, const char *name);

void known_speakers_free(KnownSpeakers *known);

#endif
