/* LoRA and DoRA adapters, as PEFT stores them. */
#ifndef ASR_MODELS_WEIGHTS_ADAPTER_H
#define ASR_MODELS_WEIGHTS_ADAPTER_H

#include "models/layers/parameters.h"
#include "store/safetensors.h"

#define ADAPTER_CONFIG "adapter_config.json"
#define ADAPTER_WEIGHTS "adapter_model.safetensors"
#define ADAPTER_TORCH_WEIGHTS "adapter_model.bin"
#define ADAPTER_PREFIX "base_model.model."

enum { MAX_ADAPTER_RANK = 1024 };

/* Zeroed where there is none. */
typedef struct {
    SafetensorsFile file;
    char *base; /* the name or folder of the model that it changes */
    double alpha;
    json_t *alphas;  /* of some modules, in its place */
    bool stabilised; /* alpha is over the rank's square root, not over the rank */
} StoredAdapter;

/* Whether the folder holds an adapter, and no model of its own. */
bool adapter_is_in(const char *folder);

/* For such a folder. Call adapter_close even if this fails. */
bool adapter_open(StoredAdapter *adapter, const char *folder, Error *error);
void adapter_close(StoredAdapter *adapter);

/* Changes with its file, and with the settings that change the weights. */
uint64_t adapter_identity(const StoredAdapter *adapter);

/* Whether it holds anything for the parameter of that name. */
bool adapter_changes(const StoredAdapter *adapter, const char *name);

/* Fails unless every tensor of the adapter fits one of the parameters. */
bool adapter_check(const StoredAdapter *adapter, const ParameterList *parameters, Error *error);

/* After that check: makes its change, if it has one, to some rows of a parameter. */
bool adapter_apply(const StoredAdapter *adapter, const Parameter *parameter, int first, int rows,
                   float *values, Error *error);

/* Adds what an adapter in memory changes to values[rows][inputs], from row `first` on. */
void adapter_merge(const Adapter *adapter, int first, int rows, float *values);

#endif
