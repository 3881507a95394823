#include <stdlib.h>

#include "api/model.h"
#include "api/status.h"
#include "decode/settings.h"
#include "frontend/audio/resampler.h"
#include "transcribe/live/detector.h"
#include "transcribe/windows/track.h"

asr_status asr_model_preload(asr_model *model, const asr_options *options, asr_error *error)
{
    Error cause;
    Reporter reporter = options ? options->reporter : (Reporter){0};
    return api_status(model_set_preload(model->set, reporter, &cause), &cause, error);
}

/* ---- Audio ---- */

struct asr_audio {
    AudioReader *reader;
    int breaks;
    bool is_at_break, has_ended;
};

static bool open_reader(asr_audio *audio, const Settings *settings, const char *path, Error *error)
{
    TrackRequest request = {.track = settings->track, .languages = settings->language};
    audio->reader = track_open(path, request, error);
    return audio->reader && audio_select_channel(audio->reader, settings->channel, error) &&
           (!settings->no_bleed || audio_remove_bleed(audio->reader, error));
}

asr_status asr_audio_open(const asr_options *options, const char *path, asr_audio **audio,
                          asr_error *error)
{
    Error cause;
    *audio = allocate(1, sizeof **audio, &cause);
    if (*audio && !open_reader(*audio, options ? options : &(Settings){0}, path, &cause)) {
        asr_audio_free(*audio);
        *audio = NULL;
    }
    return api_status(*audio, &cause, error);
}

asr_status asr_audio_seek(asr_audio *audio, double seconds, asr_error *error)
{
    Error cause;
    return api_status(audio_seek(audio->reader, seconds, &cause), &cause, error);
}

asr_status asr_audio_read(asr_audio *audio, float *samples, size_t capacity, size_t *count,
                          asr_error *error)
{
    Error cause;
    *count = 0;
    if (!capacity)
        return api_status(FAIL(&cause, ASR_ERROR_USAGE, "a read needs room"), &cause, error);
    if (audio->is_at_break)
        audio->has_ended = audio->breaks++ || !audio_go_past_break(audio->reader);
    bool ok = audio->has_ended || audio_read(audio->reader, samples, capacity, count, &cause);
    audio->is_at_break = !ok && cause.status == ASR_ERROR_FORMAT;
    return api_status(ok, &cause, error);
}

double asr_audio_duration(const asr_audio *audio)
{
    return audio_duration(audio->reader);
}

int asr_audio_channels(const asr_audio *audio)
{
    return audio_channels(audio->reader);
}

const char *asr_audio_notice(const asr_audio *audio)
{
    return audio_notice(audio->reader);
}

void asr_audio_free(asr_audio *audio)
{
    if (audio) audio_close(audio->reader);
    free(audio);
}

/* ---- Resamplers ---- */

asr_status asr_resampler_create(int rate, asr_resampler **resampler, asr_error *error)
{
    Error cause;
    *resampler = mono_resampler_create(rate, &cause);
    return api_status(*resampler, &cause, error);
}

asr_status asr_resampler_run(asr_resampler *resampler, const float *samples, size_t count,
                             const float **out, size_t *out_count, asr_error *error)
{
    Error cause;
    bool ok = mono_resampler_run(resampler, samples, count, &cause);
    *out = (const float *)resampler->out.data;
    *out_count = ok ? resampler->out.size / sizeof(float) : 0;
    return api_status(ok, &cause, error);
}

void asr_resampler_free(asr_resampler *resampler)
{
    mono_resampler_free(resampler);
}

/* ---- Detectors ---- */

asr_status asr_detector_create(asr_detector **detector, asr_error *error)
{
    Error cause;
    *detector = allocate(1, sizeof **detector, &cause);
    if (*detector && !detector_open(*detector, &cause)) {
        asr_detector_free(*detector);
        *detector = NULL;
    }
    return api_status(*detector, &cause, error);
}

asr_status asr_detector_push(asr_detector *detector, const float *samples, size_t count,
                             double threshold, asr_error *error)
{
    Error cause;
    bool ok = threshold >= 0 && threshold <= 1
                  ? detector_push(detector, samples, count, threshold, &cause)
                  : FAIL(&cause, ASR_ERROR_USAGE, "the threshold must be from 0 to 1");
    return api_status(ok, &cause, error);
}

const asr_range *asr_detector_speech(const asr_detector *detector, size_t *count)
{
    *count = detector->speech.size / sizeof(asr_range);
    return (const asr_range *)detector->speech.data;
}

void asr_detector_free(asr_detector *detector)
{
    if (detector) detector_close(detector);
    free(detector);
}
