#include "models/voice/voice.h"

#include <stdlib.h>

static char *refuse_adapter(const char *folder, Progress progress, Error *error)
{
    (void)progress;
    error_set(error, ASR_ERROR_FORMAT, "%s: holds an adapter, which a voice cannot have", folder);
    return NULL;
}

static bool read_lexicon(VoiceModel *voice, const char *folder, Error *error)
{
    char *path = text_format(error, "%s/" VOICE_LEXICON, folder);
    bool ok = path && lexicon_read(&voice->lexicon, path, error);
    free(path);
    return ok;
}

bool voice_model_open(VoiceModel *voice, const char *folder, Error *error)
{
    *voice = (VoiceModel){0};
    if (!path_is_folder(folder)) {
        return FAIL(error, ASR_ERROR_FILE, "%s: no such folder; 'asr train voice' makes a voice",
                    folder);
    }
    WeightFiles files = {0};
    bool ok = voice_config_read(&voice->config, folder, error) &&
              voice_network_declare(&voice->network, &voice->config, error) &&
              weight_files_open(&files, folder, refuse_adapter, (Progress){0}, error) &&
              weights_load(&voice->weights, &files, &voice->network.parameters, false,
                           (Progress){0}, error) &&
              (!voice->config.has_lexicon || read_lexicon(voice, folder, error));
    weight_files_close(&files);
    return ok;
}

void voice_model_close(VoiceModel *voice)
{
    lexicon_free(&voice->lexicon);
    weights_free(&voice->weights);
    voice_network_free(&voice->network);
    voice_config_free(&voice->config);
}
