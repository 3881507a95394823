/* What a form's fields mean. They reach only the options that are named in fields.c, none of which
 * is a path or a model. */
#ifndef ASR_SERVER_FIELDS_H
#define ASR_SERVER_FIELDS_H

#include "server/answer.h"
#include "server/form.h"

/* Fills in the shape of the answer, and changes the job's options to suit. */
bool fields_apply(Form *form, bool translate, ResponseShape *shape, asr_options *options,
                  Fault *fault);

#endif
