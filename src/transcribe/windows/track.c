#include "transcribe/windows/track.h"

#include <math.h>

#include "device/choice.h"
#include "frontend/features/log_mel.h"
#include "models/vad/vad.h"

/* In frames. Music and noise fool the detector for moments, so it is a block's total that counts.
 */
enum { BLOCK = 1000, TOO_LITTLE = 15, ENOUGH = 200, ENOUGH_OF_A_FEW = 30 };
enum { READ_SAMPLES = 4000 };

#define SURE 0.8f
#define SILENT_LEVEL 1e-5f

/* It is on the CPU, and opened only once there is a choice, so that the choice is the same for
 * every command and device. */
typedef struct {
    Context context;
    Transformer detector;
} Judge;

static bool open_judge(Judge *judge, Error *error)
{
    if (judge->context.device) return true;
    judge->context.device = device_open((DeviceChoice){.threads = 1}, error);
    return judge->context.device && vad_open(&judge->detector, error);
}

static int frames_in(const Buffer *mel)
{
    return (int)(mel->size / (VAD_BINS * sizeof(float)));
}

/* False once the track has ended. Adds the frames that are not silent to `sounding`. */
static bool read_block(AudioReader *trial, LogMel *features, Buffer *mel, double *sounding)
{
    float samples[READ_SAMPLES];
    Error ignored; /* whoever hears the track will meet it again */
    buffer_truncate(mel, 0);
    while (frames_in(mel) < BLOCK && !mel->failed) {
        size_t count = 0;
        if (!audio_read(trial, samples, READ_SAMPLES, &count, &ignored) || !count) {
            log_mel_finish(features, mel);
            return false;
        }
        bool has_sound = false;
        for (size_t i = 0; i < count; i++) has_sound |= fabsf(samples[i]) > SILENT_LEVEL;
        if (has_sound) *sounding += (double)count / MEL_HOP;
        log_mel_push(features, samples, count, mel);
    }
    return true;
}

static int count_spoken(Judge *judge, const Buffer *mel)
{
    int frames = frames_in(mel), spoken = 0;
    const float *probabilities =
        vad_probabilities(&judge->context, &judge->detector, (const float *)mel->data, frames);
    for (int t = 0; probabilities && t < frames; t++) spoken += probabilities[t] >= SURE;
    context_reset(&judge->context);
    return spoken;
}

static bool rate_speech(void *user, AudioReader *trial, double *rating, Error *error)
{
    Judge *judge = user;
    LogMel *features =
        open_judge(judge, error) ? log_mel_create(mel_config_usual(VAD_BINS), error) : NULL;
    if (!features) return false;
    Buffer mel = {0};
    int most = 0;
    double sounding = 0;
    for (bool more = true; more && most < ENOUGH && context_ok(&judge->context);) {
        double before = sounding;
        more = read_block(trial, features, &mel, &sounding);
        bool has_sound = sounding > before;
        context_require_memory(&judge->context, !mel.failed);
        int spoken = has_sound && frames_in(&mel) && !mel.failed ? count_spoken(judge, &mel) : 0;
        if (spoken > most) most = spoken;
    }
    /* A word or two count, if there is little else. */
    double enough = fmin(fmax(sounding / 3, ENOUGH_OF_A_FEW), ENOUGH);
    *rating = most < TOO_LITTLE ? 0 : fmin(most / enough, 1);
    buffer_free(&mel);
    log_mel_free(features);
    if (!context_ok(&judge->context)) *error = judge->context.error;
    return context_ok(&judge->context);
}

AudioReader *track_open(const char *path, TrackRequest track, Error *error)
{
    Judge judge = {.context.interrupted = track.interrupted};
    AudioReader *reader = audio_open_track(
        path, (TrackWish){track.track, track.languages, .rate_speech = rate_speech, .user = &judge},
        error);
    if (judge.context.device) {
        transformer_free(&judge.detector);
        context_free(&judge.context);
        device_free(judge.context.device);
    }
    return reader;
}
