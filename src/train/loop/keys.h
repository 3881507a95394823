/* A task's settings as text, for any table of keys. */
#ifndef ASR_TRAIN_LOOP_KEYS_H
#define ASR_TRAIN_LOOP_KEYS_H

#include "base/buffer.h"
#include "base/options/options.h"

/* Applies words of the form KEY=VALUE. */
bool config_override(const OptionTable *keys, void *config, char *const *overrides, int count,
                     Error *error);

/* Appends INI that sets every key and explains it. */
void config_describe(const OptionTable *keys, const void *config, Buffer *out);

#endif
