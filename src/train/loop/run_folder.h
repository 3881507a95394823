/* The folder that a run writes to, held by one process at a time. */
#ifndef ASR_TRAIN_LOOP_RUN_FOLDER_H
#define ASR_TRAIN_LOOP_RUN_FOLDER_H

#include <dirent.h>
#include <limits.h>

#include "base/json.h"

#define RUN_IDENTITY "run.json"
#define RUN_MODEL "model.safetensors"
#define RUN_TOKENIZER "tokenizer.json"
#define RUN_KEYS "train.ini"
#define RUN_CHECKPOINT "checkpoint.safetensors"
#define RUN_METRICS "metrics.tsv"
#define RUN_REPORT "report.html"

#define RUN_ORIGIN_KEY "initial weights" /* in an identity's "data" */

typedef struct {
    const char *path;
    DIR *listing; /* holds the lock */
} RunFolder;

/* What becomes of an unfinished run whose data alone differs. */
typedef enum {
    CHANGES_REFUSED,
    CHANGES_OFFERED /* by the refusal */,
    CHANGES_ACCEPTED
} DataChanges;

typedef struct {
    char text[PATH_MAX];
} RunPath;

/* Creates the folder or reopens it. `identity` tells one run from another: it has "settings" and
 * "data", each an object of strings. A folder with another run, another model or a run in progress
 * is refused and left untouched. Call run_folder_close even if it fails. */
bool run_folder_open(RunFolder *folder, const char *path, json_t *identity, Error *error);
bool run_folder_open_as(RunFolder *folder, const char *path, json_t *identity, DataChanges changes,
                        Error *error);
void run_folder_close(RunFolder *folder);

/* The "settings" of a run there that has stored any weights, or NULL. The caller releases them. */
json_t *run_folder_settings(const char *path);

RunPath run_folder_file(const RunFolder *folder, const char *name);

/* Where an epoch's weights wait to be averaged. */
RunPath run_folder_epoch(const RunFolder *folder, int epoch);

/* Removes the weights of all epochs but these. */
void run_folder_keep_epochs(const RunFolder *folder, const int *epochs, int count);

#endif
