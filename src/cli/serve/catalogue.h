/* The models that `asr serve` offers. All that they need is downloaded and packed before it
 * listens. */
#ifndef ASR_CLI_SERVE_CATALOGUE_H
#define ASR_CLI_SERVE_CATALOGUE_H

#include "cli/command.h"
#include "server/server.h"

enum { MOST_SERVED_MODELS = 16 };

/* Start from {0}. */
typedef struct {
    int count;
    ServedModel served[MOST_SERVED_MODELS];
    char *sources[MOST_SERVED_MODELS]; /* as -m would name them */
    asr_model *models[MOST_SERVED_MODELS];
} Catalogue;

/* The model of -m, and those in `list`, which may be NULL. Without -m, the list's first is the
 * default. */
bool catalogue_read(Catalogue *catalogue, const Arguments *arguments, const char *list,
                    Error *error);

/* Afterwards this process downloads nothing. Call it before any other thread reads the environment.
 */
bool catalogue_open(Catalogue *catalogue, const Arguments *arguments, Error *error);

void catalogue_free(Catalogue *catalogue);

#endif
