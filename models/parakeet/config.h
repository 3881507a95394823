/* Reads a Parakeet folder's settings. */
#ifndef ASR_MODELS_PARAKEET_CONFIG_H
#define ASR_MODELS_PARAKEET_CONFIG_H

#include "decode/model.h"

typedef struct {
    TransformerConfig network;
    int32_t blank;
    int most_in_a_frame;
} ParakeetConfig;

/* `files` may be NULL. If not, they decide which layers have biases. */
bool parakeet_read_config(const json_t *json, const WeightFiles *files, ParakeetConfig *config,
                          Error *error);

/* From the processor's file, or the usual ones if the folder has none. */
bool parakeet_read_frontend(const char *folder, int bins, MelConfig *mel, Error *error);

#endif
