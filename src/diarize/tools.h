/* What a recogniser's jobs share to label speakers. It is loaded when the first of them asks. */
#ifndef ASR_DIARIZE_TOOLS_H
#define ASR_DIARIZE_TOOLS_H

#include "diarize/voices.h"

typedef struct VoiceFolder VoiceFolder;

/* Start from the first three fields. */
typedef struct {
    char *folder; /* owned; as in SpeakerNetworkRequest */
    bool exact;
    int threads;
    SpeakerNetworks *networks;
    VoiceFolder *voice_folders;
} SpeakerTools;

/* Afterwards it has its networks. `*voices` are those in the folder, which may be NULL. */
bool speaker_tools_load(SpeakerTools *tools, const char *voice_folder, Progress progress,
                        const KnownVoice **voices, Error *error);

void speaker_tools_free(SpeakerTools *tools);

#endif
