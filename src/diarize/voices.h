/* People who are known by samples of their voices. Nothing of them is written anywhere. */
#ifndef ASR_DIARIZE_VOICES_H
#define ASR_DIARIZE_VOICES_H

#include "diarize/cluster.h"
#include "diarize/networks.h"

enum { MAX_VOICE_SAMPLES = 10000, MAX_VOICE_NAME = 200 /* bytes */ };

/* One sample. A person may have several. */
typedef struct KnownVoice {
    struct KnownVoice *next;
    char *name;
    Voiceprint *print;
} KnownVoice;

/* Adds whoever speaks most in the first minute of a recording to a list. */
bool voices_add(KnownVoice **voices, SpeakerNetworks *networks, const char *name, const char *path,
                Error *error);

/* Adds NAME.wav, and any recording under NAME/. */
bool voices_add_folder(KnownVoice **voices, SpeakerNetworks *networks, const char *folder,
                       Progress progress, Error *error);

void voices_free(KnownVoice *voices);

/* Points names[speaker] at the name of each who is in one of the lists, and leaves the rest NULL. A
 * name goes to one speaker at most. */
void voices_recognize(const KnownVoice *const *lists, size_t list_count,
                      const Clustering *clustering, const Evidence *evidence, const char **names);

#endif
