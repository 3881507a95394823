#include "recipes/speech-detector/scenes.h"

#include <math.h>

#include "models/vad/vad.h"
#include "recipes/speech-detector/synthetic.h"

enum { BINS = VAD_BINS };

typedef struct {
    const Sounds *sounds;
    Dice dice;
    int frames;
    float power[LONGEST_SCENE][BINS];
    bool spoken[LONGEST_SCENE];
} Scene;

static float between(Scene *scene, double least, double most)
{
    return dice_between(&scene->dice, least, most);
}

static bool happens(Scene *scene, double chance)
{
    return between(scene, 0, 1) < chance;
}

/* A smooth random response, at times with the limits of a telephone. */
static void choose_response(Scene *scene, float decibels, float wildness, float *gains)
{
    float waves[4];
    for (int i = 0; i < 4; i++)
        waves[i] = between(scene, -wildness, wildness) / (i < 2 ? 1.0f : 2.0f);
    float lowest = happens(scene, 0.2) ? between(scene, 1, 5) : 0;
    float highest = happens(scene, 0.2) ? between(scene, 28, 38) : BINS;
    for (int bin = 0; bin < BINS; bin++) {
        float level = decibels - 10 * fmaxf(0, fmaxf(lowest - (float)bin, (float)bin - highest));
        for (int i = 0; i < 4; i++) level += waves[i] * cosf((float)(M_PI * (i + 1) * bin / BINS));
        gains[bin] = exp10f(level / 10);
    }
}

/* Plays a sound from a random place, at another speed and pitch, in a random room. Other sounds are
 * few, so they are changed more. Returns the frame at which it ended. */
static int play(Scene *scene, const Sound *sound, int begin, int end, float decibels, bool loops)
{
    float range = sound->spoken ? 0.2f : 0.5f, gains[BINS], echo[BINS] = {0};
    float speed = expf(between(scene, -range, range)),
          warp = expf(between(scene, -range, range) / 2);
    float decay = between(scene, 0.6, 0.93), wet = happens(scene, 0.35) ? between(scene, 0, 1) : 0;
    choose_response(scene, decibels, 30 * range, gains);
    float spare = fmaxf(0, (float)sound->frames - speed * (float)(end - begin));
    float place = happens(scene, 0.4) ? 0 : between(scene, 0, spare);
    int rest = loops && sound->frames < 150 ? (int)between(scene, 0, 80) : 0;
    for (int t = begin; t < scene->frames; t++) {
        int from = (int)(place + speed * (float)(t - begin));
        if (loops) from %= sound->frames + rest;
        bool playing = t < end && from < sound->frames;
        if (!playing && !loops) end = MIN(end, t);
        if (t > end + 100) break;
        for (int bin = 0; bin < BINS; bin++) {
            float source = fminf((float)bin * warp, BINS - 1.001f), above = source - floorf(source);
            const float *near = sound->power + (playing ? from * BINS : 0) + (int)source;
            float dry = playing ? gains[bin] * ((1 - above) * near[0] + above * near[1]) : 0;
            scene->power[t][bin] += dry + wet * echo[bin];
            echo[bin] = decay * echo[bin] + (1 - decay) * dry + 1e-20f;
        }
        scene->spoken[t] |= playing && sound->spoken && sound->spoken[from];
    }
    return MIN(end, scene->frames);
}

static const Sound *draw(Scene *scene, bool speech)
{
    return shelf_draw(speech ? &scene->sounds->speech : &scene->sounds->other,
                      dice_key(&scene->dice));
}

/* Speech, other sounds and gaps, one after another. Returns the level of the quietest speech. */
static float fill_foreground(Scene *scene, double speech_share)
{
    float quietest = 0;
    for (int at = happens(scene, 0.5) ? 0 : (int)between(scene, 0, scene->frames / 2.0);
         at < scene->frames;) {
        bool speech = happens(scene, speech_share);
        float level = happens(scene, 0.12) ? between(scene, -32, 0) : between(scene, -6, 0);
        at = play(scene, draw(scene, speech), at, at + (int)between(scene, 60, 700), level,
                  !speech && happens(scene, 0.4));
        if (speech) quietest = fminf(quietest, level);
        at += happens(scene, 0.5) ? (int)between(scene, 1, 30) : (int)between(scene, 30, 300);
    }
    return quietest;
}

void scene_make(const Sounds *sounds, uint64_t key, int frames, float *features, int32_t *classes)
{
    Scene scene = {sounds, {key, 0}, .frames = frames};
    float level = fill_foreground(&scene, happens(&scene, 0.35) ? 0 : 0.8);
    if (happens(&scene, 0.35))
        play(&scene, draw(&scene, false), 0, frames, level - between(&scene, 0, 25), true);
    if (happens(&scene, 0.6))
        play(&scene, &sounds->hiss, 0, frames, level - between(&scene, 3, 55), true);

    /* From a whisper in 16 bits to full scale. */
    float gain = exp10f(between(&scene, -4, 1.5)), floor = happens(&scene, 0.5) ? 1e-10f : 1e-9f;
    float *mel = scene.power[0], peaks[LONGEST_SCENE];
    for (int i = 0; i < frames * BINS; i++) mel[i] = log10f(gain * mel[i] + floor);
    vad_features(mel, frames, peaks, features);
    for (int position = 0; position < frames / VAD_STRIDE; position++) {
        int spoken = 0;
        for (int i = 0; i < VAD_STRIDE; i++) spoken += scene.spoken[position * VAD_STRIDE + i];
        classes[position] = 2 * spoken >= VAD_STRIDE ? CLASS_SPEECH : CLASS_OTHER;
    }
}
