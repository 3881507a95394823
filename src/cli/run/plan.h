/* Decides which outputs are still to be made, and refuses those that would destroy something. */
#ifndef ASR_CLI_RUN_PLAN_H
#define ASR_CLI_RUN_PLAN_H

#include "cli/files/provenance.h"
#include "cli/files/targets.h"
#include "cli/run/destination.h"

/* Start from the first four fields, and call plan_free even after a failure. */
typedef struct {
    const Inputs *inputs;
    const Destination *destination;
    const char *text; /* the path of the manifest or of the text to align, or NULL */
    uint64_t choices; /* a hash of what the command's own options and text do to a transcript */

    uint64_t options; /* the same with the library's options, unless all goes to a stream */
    Targets targets;
    bool *wanted;   /* [inputs, the destination's formats]: whether that output is to be written */
    size_t kept;    /* inputs that have all their outputs already */
    size_t refused; /* inputs whose output may not be replaced; they have been reported */
} Plan;

/* Writes nothing. Fails with ASR_ERROR_USAGE if two inputs would share an output, or an output
 * would replace something that the command reads. */
bool plan_make(Plan *plan, const Arguments *arguments, Error *error);
void plan_free(Plan *plan);

static inline size_t plan_work(const Plan *plan)
{
    return plan->inputs->count - plan->kept - plan->refused;
}

/* Whether an input's output in one of the destination's formats is to be written, or any is. */
bool plan_wants_output(const Plan *plan, size_t input, size_t format);
bool plan_wants_input(const Plan *plan, size_t input);

/* Of the options that apply to one input, whatever the format. */
uint64_t plan_options(const Plan *plan, const Input *input);

/* Of an input's output in one of the destination's formats. It reads the whole recording. */
Provenance plan_provenance(const Plan *plan, const Input *input, size_t format);

#endif
