/* The stored weights of a model folder, or of an adapter's folder and its base model's together. */
#ifndef ASR_MODELS_WEIGHTS_WEIGHT_FILES_H
#define ASR_MODELS_WEIGHTS_WEIGHT_FILES_H

#include "base/progress.h"
#include "models/weights/adapter.h"
#include "store/checkpoint.h"

typedef struct {
    char *folder;         /* of the whole model */
    char *adapter_folder; /* or NULL */
    Checkpoint *checkpoint;
    StoredAdapter adapter;
} WeightFiles;

/* Gives the folder of an adapter's base model, which the caller frees. */
typedef char *BaseLocator(const char *adapter_folder, Progress progress, Error *error);

/* An adapter's base is downloaded if need be. Call weight_files_close even if this fails. */
bool weight_files_open(WeightFiles *files, const char *folder, BaseLocator *locate_base,
                       Progress progress, Error *error);
void weight_files_close(WeightFiles *files);

/* Whether the output layer differs from the token embedding, whatever config.json says. */
bool weight_files_have_own_output(const WeightFiles *files, int vocabulary, int width);

/* Fails unless every parameter is there in its shape. */
bool weight_files_check(const WeightFiles *files, const ParameterList *parameters, Error *error);

/* Changes when any of the files is rewritten or replaced. */
uint64_t weight_files_identity(const WeightFiles *files);

/* After the check: stands for the first row of every parameter, whatever type it is stored in. */
uint64_t weight_files_fingerprint(const WeightFiles *files, const ParameterList *parameters);

/* After the check: some rows of a parameter, with the adapter merged in. */
bool weight_files_read(const WeightFiles *files, const Parameter *parameter, int first, int rows,
                       float *values, Error *error);

#endif
