/* What tells one run from another, so that only the same command resumes it. */
#ifndef ASR_TRAIN_LOOP_IDENTITY_H
#define ASR_TRAIN_LOOP_IDENTITY_H

#include "base/options/options.h"
#include "train/loop/run_folder.h"

typedef struct {
    const char *command;
    json_t *flags; /* an object of strings, which is taken over */
    const OptionTable *keys;
    const void *config;            /* their values */
    uint64_t train, valid, replay; /* fingerprints */
    const uint64_t *origin;        /* of the weights that it starts from, or NULL */
    DataChanges changes;
} RunIdentity;

/* Opens the folder for this run; ranks other than the leader only learn its path. Call
 * run_folder_close even if it fails. */
bool run_folder_claim(RunFolder *folder, const char *path, const RunIdentity *identity,
                      Error *error);

/* Writes every key with its value, for people to read. A resumed run leaves the file as it is, and
 * a new one keeps a different file as a numbered backup. */
bool run_folder_write_keys(const RunFolder *folder, const OptionTable *keys, const void *config,
                           Error *error);

#endif
