#include "prepare/cue_times.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/corpus/corpus.h"
#include "text/words.h"

/* In seconds. Subtitles stay on the screen for a while after their speech. */
#define SLIGHT_OVERLAP 0.5
#define SLIGHT_OVERRUN 1.0

/* Twice as many as in quick speech. */
#define MOST_CHARACTERS_PER_SECOND 40

/* Covers the error in a difference of times. */
#define ROUNDING 1e-6

static int compare_cues(const void *first, const void *second)
{
    const Cue *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (a->end != b->end) return a->end < b->end ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static void sort(Cues *cues)
{
    if (cues->count) qsort(cues->items, cues->count, sizeof *cues->items, compare_cues);
}

static void remove_repeats(Cues *cues)
{
    size_t kept = 0;
    for (size_t i = 0; i < cues->count; i++) {
        Cue *cue = &cues->items[i];
        const Cue *last = kept ? &cues->items[kept - 1] : NULL;
        if (last && last->start == cue->start && last->end == cue->end &&
            strcmp(last->text, cue->text) == 0) {
            cue_free(cue);
        } else {
            cues->items[kept++] = *cue;
        }
    }
    cues->count = kept;
}

/* False if its times cannot be believed, and so say nothing about its neighbours. */
static bool fit_recording(Cue *cue, double duration)
{
    const char *doubt = NULL;
    if (cue->end <= cue->start) {
        doubt = "it does not end after it starts";
    } else if (cue->start < 0) {
        doubt = "it starts before the recording";
    } else if (cue->start >= duration) {
        doubt = "it starts after the recording ends";
    } else if (cue->end > duration + SLIGHT_OVERRUN) {
        doubt = "it ends after the recording";
    }
    if (doubt) cue->doubt = doubt;
    if (!doubt) cue->end = fmin(cue->end, duration);
    return !doubt;
}

static void part(Cue *earlier, Cue *later)
{
    double overlap = earlier->end - later->start;
    double shorter = fmin(earlier->end - earlier->start, later->end - later->start);
    if (overlap <= 0) return;
    if (overlap <= fmin(SLIGHT_OVERLAP, shorter / 2) + ROUNDING && later->start > earlier->start) {
        earlier->end = later->start = round(500 * (earlier->end + later->start)) / 1000;
    } else {
        earlier->doubt = later->doubt = "it overlaps another";
    }
}

void cues_settle(Cues *cues, double duration)
{
    for (size_t i = 0; i < cues->count; i++) {
        Cue *cue = &cues->items[i];
        /* Adding zero makes -0 into 0. */
        cue->start = round(cue->start * 1000) / 1000 + 0.0;
        cue->end = round(cue->end * 1000) / 1000;
    }
    sort(cues);
    remove_repeats(cues);
    Cue *furthest = NULL;
    for (size_t i = 0; i < cues->count; i++) {
        Cue *cue = &cues->items[i];
        if (!fit_recording(cue, floor(duration * 1000 + ROUNDING) / 1000)) continue;
        if (furthest) part(furthest, cue);
        if (!furthest || cue->end > furthest->end) furthest = cue;
    }
}

static double middle_of(const Cue *cue)
{
    return (cue->start + cue->end) / 2;
}

bool cues_translate(Cues *cues, Cues *translations, Error *error)
{
    sort(translations);
    size_t next = 0;
    for (size_t i = 0; i < cues->count; i++) {
        Cue *cue = &cues->items[i];
        if (cue->doubt) continue;
        Buffer text = {0};
        bool fits = true;
        for (; next < translations->count && middle_of(&translations->items[next]) < cue->end;
             next++) {
            const Cue *translation = &translations->items[next];
            if (middle_of(translation) < cue->start) continue;
            /* One that spans several cues is the translation of none. */
            fits &= !translation->doubt && translation->start >= cue->start - SLIGHT_OVERLAP &&
                    translation->end <= cue->end + SLIGHT_OVERRUN;
            words_add(&text, translation->text, strlen(translation->text));
        }
        bool ok = buffer_check(&text, error) &&
                  (!fits || !text.size || (cue->translation = buffer_take(&text, error)));
        buffer_free(&text);
        if (!ok) return false;
    }
    return true;
}

void cue_check_length(Cue *cue, double seconds)
{
    if (cue->doubt) return;
    size_t characters = 0;
    for (const char *at = cue->text; *at; at++) characters += (*at & 0xc0) != 0x80;
    if (seconds < CORPUS_SHORTEST_SECONDS - ROUNDING) {
        cue->doubt = "it lasts under 0.1 s";
    } else if (seconds > LONGEST_ROW_SECONDS + ROUNDING) {
        cue->doubt = "it lasts over 30 s, and could not be cut";
    } else if ((double)characters > MOST_CHARACTERS_PER_SECOND * seconds) {
        cue->doubt = "it has more text than could be said in its time";
    }
}
