#include "api/model.h"
#include "api/status.h"
#include "base/cores.h"
#include "transcribe/scheduler/scheduler.h"

static bool set_speaker_tools(SpeakerTools *tools, const asr_options *options, int threads,
                              Error *error)
{
    *tools =
        (SpeakerTools){.exact = options && options->precision == PRECISION_F32, .threads = threads};
    return !options || !options->speaker_model ||
           (tools->folder = text_format(error, "%s", options->speaker_model));
}

asr_status asr_recognizer_create(const asr_model *model, const asr_options *options,
                                 asr_recognizer **recognizer, asr_error *error)
{
    /* Threads beyond the cores would only take turns, and keep each other waiting. */
    int threads = cores_available();
    if (options && options->threads) threads = MIN(threads, options->threads);
    Error cause;
    const Model *first = model_set_first(model->set);
    DeviceChoice device = {options ? options->device : DEVICE_CPU, threads, !first->quantized,
                           "lower --batch"};
    *recognizer = scheduler_create_on(first, device, options ? options->batch : 0, &cause);
    if (*recognizer) (*recognizer)->models = model->set;
    if (*recognizer &&
        !set_speaker_tools(&(*recognizer)->speaker_tools, options, threads, &cause)) {
        scheduler_free(*recognizer);
        *recognizer = NULL;
    }
    return api_status(*recognizer, &cause, error);
}

asr_status asr_recognizer_step(asr_recognizer *recognizer, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    return api_status(scheduler_step(recognizer, &cause), &cause, error);
}

bool asr_recognizer_wants_job(const asr_recognizer *recognizer)
{
    return scheduler_wants_job(recognizer);
}

void asr_recognizer_interrupt(asr_recognizer *recognizer)
{
    atomic_store(&recognizer->interrupted, true);
}

void asr_recognizer_free(asr_recognizer *recognizer)
{
    scheduler_free(recognizer);
}
