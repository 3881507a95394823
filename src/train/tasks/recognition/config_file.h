/* A configuration as text: presets, INI files and KEY=VALUE. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_CONFIG_FILE_H
#define ASR_TRAIN_TASKS_RECOGNITION_CONFIG_FILE_H

#include "train/tasks/recognition/config.h"

/* `source` is a preset's name or a file, and `overrides` are words of the form KEY=VALUE. The
 * result is complete. A wrong key or value is a usage error. */
bool train_config_load(TrainConfig *config, const char *source, char *const *overrides, int count,
                       Error *error);

#endif
