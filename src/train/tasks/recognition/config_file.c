#include "train/tasks/recognition/config_file.h"

#include "train/tasks/ini_file.h"
#include "train/tasks/voice/config.h"

static bool complete(void *config, Error *error)
{
    return train_config_complete(config, error);
}

bool train_config_load(TrainConfig *config, const char *source, char *const *overrides, int count,
                       Error *error)
{
    ConfigSchema schema = {&train_config_table, presets, complete, train_key_needs, voice_presets};
    return config_load(&schema, config, source, overrides, count, error);
}
