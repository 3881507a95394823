#include "transcribe/review/rejected.h"

#include <string.h>

#include "transcribe/review/credibility.h"
#include "transcribe/review/guard.h"
#include "transcribe/review/placed.h"

enum { AROUND_WORD = 80 }; /* frames */

#define LEAST_FOCUS 0.2 /* see guard_focus */

/* In nats. The detector is already against this sound, so it needs far more than a window does.
 * Chosen with base: lines of songs exceed the second, and music and ESC-10 stay under the first. */
#define UNCLEAR_SURPLUS 9.0
#define SURE_SURPLUS 13.0

/* See placed.h. Chosen with Parakeet v3: lines of songs mostly exceed both, and its guesses at
 * distant talk in meetings do not. */
#define LEAST_PLACED_EVIDENCE 1.0
#define LEAST_PLACED_CONFIDENCE 0.75

static void mark_around(bool *spoken, int count, int frame)
{
    int first = MAX(frame - AROUND_WORD, 0), end = MIN(frame + AROUND_WORD, count);
    memset(spoken + first, true, MAX(end - first, 0));
}

static SoundKind judge_by_places(Prober *prober, const Window *like, MelFrames mel, bool *spoken)
{
    Alignment found;
    if (!probe_start(prober, like, mel) || !probe_decode(prober, &found)) return SOUND_OTHER;
    placed_drop_loops(prober->model, &found);
    if (placed_evidence(&found) < LEAST_PLACED_EVIDENCE ||
        placed_confidence(&found) < LEAST_PLACED_CONFIDENCE)
        return SOUND_OTHER;
    for (int i = 0; i < found.count; i++) mark_around(spoken, mel.count, found.frames[i]);
    return SOUND_SPEECH;
}

SoundKind rejected_judge(Prober *prober, const Window *like, MelFrames mel, bool *spoken)
{
    if (prober->model->family->places_tokens) return judge_by_places(prober, like, mel, spoken);
    Settings settings = *like->settings;
    settings.guarded = true;
    settings.task = TASK_TRANSCRIBE;
    settings.beam = settings.nbest = 1;
    settings.temperature = 0;
    settings.word_times = settings.full_context = false;
    Window window = {&settings, .language = like->language,
                     .language_choice = like->language_choice};
    Alignment found;
    Slot *trial = probe_start(prober, &window, mel);
    if (!trial || !probe_expects_speech(prober) || !probe_decode(prober, &found))
        return SOUND_OTHER;
    int places[MAX_HYPOTHESIS_LENGTH], count = guard_find_loop(&found, 0, places);
    if (guard_focus(&found, count) < LEAST_FOCUS) return SOUND_OTHER;
    double surplus = text_surplus(prober, trial, found.tokens, count);
    if (surplus < UNCLEAR_SURPLUS) return SOUND_OTHER;
    /* A first token looks to the start of the audio. */
    for (int i = count > 1; i < count; i++) mark_around(spoken, mel.count, places[i]);
    return surplus < SURE_SURPLUS ? SOUND_UNCLEAR : SOUND_SPEECH;
}
