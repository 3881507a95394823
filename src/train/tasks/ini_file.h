/* A task's configuration as text: presets, INI files and KEY=VALUE. */
#ifndef ASR_TRAIN_TASKS_INI_FILE_H
#define ASR_TRAIN_TASKS_INI_FILE_H

#include "base/options/preset.h"
#include "train/tasks/recognition/idle_keys.h"

enum { CONFIG_MAX_KEYS = 256 };

typedef struct {
    const OptionTable *keys; /* none of them text */
    const Preset *presets;   /* the first sets every key */
    /* Fills in what follows from the keys, and refuses keys that contradict each other. */
    bool (*complete)(void *config, Error *error);
    KeyNeeds *needs;
    const Preset *other_presets; /* optional: of other tasks, for a message to list */
} ConfigSchema;

/* `source` is a preset's name or a file, and `overrides` are words of the form KEY=VALUE. The
 * result is complete. A wrong key or value is a usage error. */
bool config_load(const ConfigSchema *schema, void *config, const char *source,
                 char *const *overrides, int count, Error *error);

/* Whether `source` is one of its presets, or a file that names one or sets this key. */
bool config_is_of(const ConfigSchema *schema, const char *source, const char *own_key);

#endif
