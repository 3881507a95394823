/* The recordings that a command was asked to transcribe. */
#ifndef ASR_CLI_RUN_INPUTS_H
#define ASR_CLI_RUN_INPUTS_H

#include "data/folders/paths.h"
#include "data/manifest/manifest.h"

typedef struct {
    const char *audio;    /* a path, or "-" */
    const char *name;     /* its path within the folder that was given, its file name, or its id */
    const Utterance *row; /* NULL unless it comes from a manifest */
    size_t stem_length;   /* of the part of `name` that its outputs are named after */
} Input;

/* Start from {0}, and call inputs_free even after a failure. */
typedef struct {
    Input *items;
    size_t count, capacity;
    size_t faults; /* operands and folders that were reported and passed over */
    PathList found;
    bool from_manifest;
    Manifest manifest;
} Inputs;

/* Adds a file, the recordings in a folder, or standard input for "-". Borrows `operand`. */
bool inputs_add_operand(Inputs *inputs, const char *operand, Error *error);
bool inputs_read_manifest(Inputs *inputs, const char *path, Error *error);
void inputs_free(Inputs *inputs);

#endif
