/* Refuses a key that was given, and that the other keys leave without effect. */
#ifndef ASR_TRAIN_TASKS_RECOGNITION_IDLE_KEYS_H
#define ASR_TRAIN_TASKS_RECOGNITION_IDLE_KEYS_H

#include "train/tasks/recognition/config.h"

typedef struct {
    const char *keys; /* with spaces between */
    bool acts;
    const char *needs;
} KeyRule;

/* What the key lacks by these rules, or NULL. A value that turns it off lacks nothing. */
const char *key_rules_apply(const KeyRule *rules, size_t count, const Option *key,
                            const void *config);

/* The same by the rules of training from scratch, before train_config_complete. */
const char *train_key_needs(const Option *key, const void *config);

typedef const char *KeyNeeds(const Option *key, const void *user);

/* Checks the keys that these KEY=VALUE words have set. */
bool idle_keys_check(const OptionTable *keys, const void *user, KeyNeeds *needs,
                     char *const *overrides, int count, Error *error);

#define IDLE_KEY "%s has no effect without %s; leave it out"

#endif
