#include "transcribe/live/detector.h"

#include <math.h>

#include "device/choice.h"
#include "transcribe/windows/vad_filter.h"

/* In frames before a push: those that are heard again, and those that are judged again. */
enum { MEMORY = 200, REVISED = 100 };
enum { ROW = VAD_BINS * sizeof(float) };

bool detector_open(SpeechDetector *detector, Error *error)
{
    detector->context.device = device_open((DeviceChoice){.threads = 1}, error);
    if (!detector->context.device || !vad_open(&detector->network, error)) return false;
    detector->features = log_mel_create(mel_config_usual(VAD_BINS), error);
    return detector->features;
}

/* Scales the odds, so that the threshold comes to lie at one half. */
static void apply_threshold(float *chances, int count, double threshold)
{
    for (int t = 0; t < count; t++) {
        double yes = chances[t] * (1 - threshold), no = (1 - chances[t]) * threshold;
        chances[t] = (float)(yes / fmax(yes + no, 1e-30));
    }
}

static void list_speech(SpeechDetector *detector, const bool *spoken, int from, int count)
{
    for (int t = from; t < count; t++) {
        int begin = t;
        while (t < count && spoken[t]) t++;
        asr_range range = {(double)(detector->first + begin) / MEL_FRAMES_PER_SECOND,
                           (double)(detector->first + t) / MEL_FRAMES_PER_SECOND};
        if (t > begin) buffer_append(&detector->speech, &range, sizeof range);
    }
}

bool detector_push(SpeechDetector *detector, const float *samples, size_t count, double threshold,
                   Error *error)
{
    Context *context = &detector->context;
    int before = (int)(detector->mel.size / ROW);
    log_mel_push(detector->features, samples, count, &detector->mel);
    if (!buffer_check(&detector->mel, error)) return false;
    int frames = (int)(detector->mel.size / ROW);
    if (!frames) return true;

    buffer_truncate(&detector->speech, 0);
    bool *spoken = context_push(context, frames * sizeof *spoken);
    const float *mel = (const float *)detector->mel.data;
    float *chances = spoken ? vad_probabilities(context, &detector->network, mel, frames) : NULL;
    if (!chances) {
        *error = context->error;
        return false;
    }
    apply_threshold(chances, frames, threshold);
    vad_decide(chances, frames, spoken);
    list_speech(detector, spoken, MAX(before - REVISED, 0), frames);
    context_reset(context);

    int old = MAX(frames - MEMORY, 0);
    buffer_consume(&detector->mel, (size_t)old * ROW);
    detector->first += old;
    return buffer_check(&detector->speech, error);
}

void detector_close(SpeechDetector *detector)
{
    log_mel_free(detector->features);
    buffer_free(&detector->mel);
    buffer_free(&detector->speech);
    if (!detector->context.device) return;
    transformer_free(&detector->network);
    context_free(&detector->context);
    device_free(detector->context.device);
}
