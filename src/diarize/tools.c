#include "diarize/tools.h"

#include <stdlib.h>
#include <string.h>

struct VoiceFolder {
    VoiceFolder *next;
    KnownVoice *voices;
    char path[];
};

static VoiceFolder *find_voices(SpeakerTools *tools, const char *path, Progress progress,
                                Error *error)
{
    for (VoiceFolder *folder = tools->voice_folders; folder; folder = folder->next) {
        if (strcmp(folder->path, path) == 0) return folder;
    }
    size_t size = strlen(path) + 1;
    VoiceFolder *folder = allocate(1, sizeof *folder + size, error);
    if (!folder) return NULL;
    if (voices_add_folder(&folder->voices, tools->networks, path, progress, error)) {
        memcpy(folder->path, path, size);
        folder->next = tools->voice_folders;
        return tools->voice_folders = folder;
    }
    voices_free(folder->voices);
    free(folder);
    return NULL;
}

bool speaker_tools_load(SpeakerTools *tools, const char *voice_folder, Progress progress,
                        const KnownVoice **voices, Error *error)
{
    SpeakerNetworkRequest request = {tools->folder, !tools->exact, tools->threads, progress};
    *voices = NULL;
    if (!tools->networks) tools->networks = speaker_networks_open(request, error);
    if (!tools->networks || !voice_folder) return tools->networks;
    const VoiceFolder *folder = find_voices(tools, voice_folder, progress, error);
    if (folder) *voices = folder->voices;
    return folder;
}

void speaker_tools_free(SpeakerTools *tools)
{
    while (tools->voice_folders) {
        VoiceFolder *folder = tools->voice_folders;
        tools->voice_folders = folder->next;
        voices_free(folder->voices);
        free(folder);
    }
    speaker_networks_free(tools->networks);
    free(tools->folder);
}
