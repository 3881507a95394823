/* What a form's fields mean. They reach only the options that are named in fields.c, none of which
 * is a path or a model. */
#ifndef ASR_SERVER_UPLOAD_FIELDS_H
#define ASR_SERVER_UPLOAD_FIELDS_H

#include "server/upload/answer.h"
#include "server/upload/form.h"

typedef enum { ERRAND_TRANSCRIBE, ERRAND_TRANSLATE, ERRAND_ALIGN } Errand;

typedef struct {
    ResponseShape shape;
    bool keeps_channels_apart;
    asr_script *script; /* to align, which the caller frees; else NULL */
} UploadPlan;

/* Fills in a plan that is zeros, and changes the job's options to suit. */
bool fields_apply(Form *form, Errand errand, UploadPlan *plan, asr_options *options, Fault *fault);

#endif
