#include "recipes/speech-detector/sounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text/lines.h"
#include "frontend/audio/audio.h"
#include "frontend/features/log_mel.h"
#include "models/vad/vad.h"
#include "recipes/speech-detector/synthetic.h"

enum { SPEECH_SECONDS = 8, OTHER_SECONDS = 40, CALL_SECONDS = 5, CALLS = 300, SHORTEST = 12 };
enum { MOST_SAMPLES = OTHER_SECONDS * ASR_SAMPLE_RATE, MOST_FRAMES = MOST_SAMPLES / MEL_HOP };

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Sets to the other value each run of `value` that is shorter than `shortest` and has two sides. */
static void fill_runs(bool *flags, int count, bool value, int shortest)
{
    for (int begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && flags[end] == flags[begin]) end++;
        if (flags[begin] == value && begin && end < count && end - begin < shortest)
            memset(flags + begin, !value, end - begin);
    }
}

/* The recordings of speech are clean, so loudness labels them: within 30 dB of the peak, and clear
 * of the background. */
static void label(Sound *sound, const float *levels, const float *sorted)
{
    float peak = sorted[sound->frames - 1], background = sorted[sound->frames / 20];
    float least = fmaxf(peak / 1000, fminf(8 * background, peak / 50));
    for (int t = 0; t < sound->frames; t++) sound->spoken[t] = levels[t] > least;
    fill_runs(sound->spoken, sound->frames, true, 3);
    fill_runs(sound->spoken, sound->frames, false, 15);
}

/* Leaves a silent or very short sound without frames. */
static bool analyse(LogMel *mel, const float *samples, size_t count, bool speech, Sound *sound,
                    Error *error)
{
    Buffer frames = {0};
    log_mel_push(mel, samples, count, &frames);
    log_mel_finish(mel, &frames);
    *sound = (Sound){.frames = (int)(frames.size / (VAD_BINS * sizeof(float)))};
    sound->power = (float *)buffer_take(&frames, error);
    if (speech) sound->spoken = allocate(sound->frames, sizeof(bool), error);
    if (!sound->power || (speech && !sound->spoken)) return false;

    float levels[MOST_FRAMES] = {0}, sorted[MOST_FRAMES];
    for (int i = 0; i < sound->frames * VAD_BINS; i++) {
        sound->power[i] = exp10f(sound->power[i]);
        if (i % VAD_BINS) levels[i / VAD_BINS] += sound->power[i]; /* without hum */
    }
    qsort(memcpy(sorted, levels, sizeof levels), sound->frames, sizeof(float), compare_floats);
    if (sound->frames < SHORTEST || sorted[sound->frames - 1] < 1e-5f) {
        sound->frames = 0;
        return true;
    }
    if (speech) label(sound, levels, sorted);
    float loud = fmaxf(sorted[sound->frames * 17 / 20], sorted[sound->frames - 1] / 30);
    for (int i = 0; i < sound->frames * VAD_BINS; i++) sound->power[i] /= loud;
    return true;
}

static void sound_free(Sound *sound)
{
    free(sound->power);
    free(sound->spoken);
}

static bool shelve(Shelf *shelf, const char *name, LogMel *mel, const float *samples, size_t count,
                   bool speech, Error *error)
{
    Group *group = shelf->groups;
    while (group < shelf->groups + shelf->count && strcmp(group->name, name) != 0) group++;
    if (group == shelf->groups + MOST_GROUPS)
        return FAIL(error, ASR_ERROR_FORMAT, "there are more than %d groups", MOST_GROUPS);
    Sound sound;
    bool ok = analyse(mel, samples, count, speech, &sound, error) &&
              (!sound.frames || array_reserve(&group->sounds, &group->capacity, group->count + 1,
                                              sizeof sound, error));
    if (!ok || !sound.frames) {
        sound_free(&sound);
        return ok;
    }
    group->sounds[group->count++] = sound;
    snprintf(group->name, sizeof group->name, "%s", name);
    shelf->count = MAX(shelf->count, (int)(group - shelf->groups) + 1);
    return true;
}

static bool load_line(char *line, LogMel *mel, float *samples, Sounds *train, Sounds *valid,
                      Error *error)
{
    bool speech = strcmp(strsep(&line, "\t"), "speech") == 0;
    const char *group = strsep(&line, "\t"), *slash = line ? strrchr(line, '/') : NULL;
    if (!slash) return FAIL(error, ASR_ERROR_FORMAT, "expected KIND<TAB>GROUP<TAB>FOLDER/FILE");
    size_t count = 0, wanted = speech ? SPEECH_SECONDS * ASR_SAMPLE_RATE : MOST_SAMPLES;
    AudioReader *reader = audio_open(line, error);
    if (!reader || !audio_read(reader, samples, wanted, &count, error))
        fprintf(stderr, "left out: %s\n", error->message);
    audio_close(reader);
    size_t named = speech ? (size_t)(slash - line) : strlen(line);
    Sounds *part = random_mix_bytes(0, line, named) % 10 ? train : valid;
    return shelve(speech ? &part->speech : &part->other, group, mel, samples, count, speech, error);
}

static bool add_synthetic(Sounds *sounds, uint64_t key, LogMel *mel, float *samples, Error *error)
{
    Dice dice = {key, 0};
    synthesise_hiss(&dice, samples, MOST_SAMPLES);
    bool ok = analyse(mel, samples, MOST_SAMPLES, false, &sounds->hiss, error) &&
              shelve(&sounds->other, "hiss", mel, samples, MOST_SAMPLES, false, error);
    for (int i = 0, count = CALL_SECONDS * ASR_SAMPLE_RATE; ok && i < CALLS; i++) {
        synthesise_calls(&dice, samples, count);
        ok = shelve(&sounds->other, "calls", mel, samples, count, false, error);
    }
    return ok &&
           (sounds->speech.count || FAIL(error, ASR_ERROR_FORMAT, "there is too little speech"));
}

bool sounds_load(const char *list, Sounds *train, Sounds *valid, Error *error)
{
    Lines lines;
    char *text = lines_load(list, &lines, error);
    float *samples = text ? allocate(MOST_SAMPLES, sizeof *samples, error) : NULL;
    LogMel *mel = samples ? log_mel_create(mel_config_usual(VAD_BINS), error) : NULL;
    bool ok = mel;
    for (TextSpan line; ok && lines_next_filled(&lines, &line);)
        ok = load_line(span_text(line), mel, samples, train, valid, error);
    ok = ok && add_synthetic(train, 0, mel, samples, error) &&
         add_synthetic(valid, 1, mel, samples, error);
    log_mel_free(mel);
    free(samples);
    free(text);
    return ok;
}

void sounds_free(Sounds *sounds)
{
    for (int i = 0; i < 2 * MOST_GROUPS; i++) {
        Group *group = &(i % 2 ? &sounds->speech : &sounds->other)->groups[i / 2];
        for (size_t s = 0; s < group->count; s++) sound_free(&group->sounds[s]);
        free(group->sounds);
    }
    sound_free(&sounds->hiss);
}

const Sound *shelf_draw(const Shelf *shelf, uint64_t key)
{
    const Group *group = &shelf->groups[random_mix(key, 0) % shelf->count];
    return &group->sounds[random_mix(key, 1) % group->count];
}
