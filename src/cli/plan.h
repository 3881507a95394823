/* Decides which outputs are still to be made, and refuses those that would destroy something. */
#ifndef ASR_CLI_PLAN_H
#define ASR_CLI_PLAN_H

#include "cli/destination.h"

typedef struct {
    const Inputs *inputs;
    const Destination *destination;
    uint8_t *wanted; /* for each input, a bit for each of the destination's formats to be written */
    size_t kept;     /* inputs that have all their outputs already */
} Plan;

/* Writes nothing. `manifest` is the path of the manifest or of the text to align, or NULL. Fails
 * with ASR_ERROR_USAGE if two inputs would share an output, or an output would replace an input.
 * Call plan_free either way. */
bool plan_make(const Inputs *inputs, const Destination *destination, const char *manifest,
               bool force, Plan *plan, Error *error);
void plan_free(Plan *plan);

/* Refuses an output that would replace the input. Either may be "-". */
bool plan_spare_input(const char *output, const char *input, Error *error);

#endif
