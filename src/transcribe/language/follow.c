#include "transcribe/language/follow.h"

#include <string.h>

#include "decode/language_id.h"
#include "transcribe/review/fallback.h"

/* In frames: the speech of a passage, the pause before it, and the longest that needs no pause. */
enum { SHORTEST_PASSAGE = 170, SHORTEST_PAUSE = 15, LONGEST_PASSAGE = 1000, LONG_RUN = 400 };

/* Probabilities of a language, chosen with base on accented English and on joined sentences of
 * three languages. A passage is encoded by itself if another language reaches SUSPECT there and the
 * current one is under RIVAL. */
#define SUSPECT 0.4
#define RIVAL 0.15

/* A change needs the new language sure and the current one under MOST_DOUBT. Short of BEYOND_DOUBT,
 * the first TRIAL_TOKENS must also decode better in it. */
#define SURE_OF_LONG_RUN 0.6
#define SURE_OF_SHORT_RUN 0.85
#define MOST_DOUBT 0.05
#define BEYOND_DOUBT 0.98
enum { TRIAL_TOKENS = 24 };

/* The middle of the longest pause with enough speech on both sides, and its length in the
 * recording. */
static int find_cut(MelFrames mel, FrameRange range, int64_t *longest)
{
    int total = frames_spoken(mel, range.begin, range.end), best = 0;
    *longest = 0;
    for (int t = range.begin, spoken = 0; t < range.end && total - spoken >= SHORTEST_PASSAGE;
         t++, spoken++) {
        int begin = t;
        while (t < range.end - 1 && !mel.marks[t].spoken) t++;
        int64_t length = mel.marks[t].source - mel.marks[begin].source;
        if (spoken < SHORTEST_PASSAGE || length < SHORTEST_PAUSE || length <= *longest) continue;
        *longest = length;
        best = (begin + t) / 2;
    }
    if (best || total < LONGEST_PASSAGE) return best;
    *longest = 1;
    int third = (range.end - range.begin) / 3;
    return pause_within(mel, range.begin + third, range.end - third);
}

Passages language_passages(MelFrames mel)
{
    Passages passages = {{{0, mel.count}}, 1};
    for (int which = 0; which >= 0 && passages.count < MAX_PASSAGES;) {
        int cut = 0;
        int64_t longest = 0, length = 0;
        which = -1;
        for (int i = 0; i < passages.count; i++) {
            int own = find_cut(mel, passages.ranges[i], &length);
            if (length <= longest) continue;
            longest = length;
            cut = own;
            which = i;
        }
        if (which < 0) break;
        FrameRange *range = &passages.ranges[which];
        memmove(range + 1, range, (passages.count++ - which) * sizeof *range);
        range[0].end = range[1].begin = cut;
    }
    if (passages.count == 1) passages.count = 0;
    return passages;
}

/* NULL if the scores show neither that nor another language. */
static const ModelLanguage *suggest(const LanguageScores *scores, const ModelLanguage *current)
{
    if (language_probability(scores, current) >= RIVAL) return current;
    return scores->probabilities[0] >= SUSPECT ? scores->languages[0] : NULL;
}

/* The mean log-probability of the first words of a probe's audio in a language. */
static double try_language(Prober *prober, const ModelLanguage *language)
{
    Alignment unused;
    return probe_restart(prober, language, TRIAL_TOKENS) && probe_decode(prober, &unused)
               ? prober->trial->result.avg_logprob
               : 0;
}

/* A strong accent is taken for the speaker's first language, but does not decode as it. */
static bool decodes_better(Prober *prober, const Slot *slot, const ModelLanguage *language,
                           const ModelLanguage *than)
{
    if (slot != prober->trial && !probe_start(prober, &slot->window, slot->window.mel))
        return false;
    double before = try_language(prober, than);
    return try_language(prober, language) > before;
}

static const ModelLanguage *decide(Prober *prober, const Slot *slot, const ModelLanguage *current)
{
    const LanguageScores *scores = &slot->languages[0];
    int spoken = frames_spoken(slot->window.mel, 0, slot->window.mel.count);
    bool changes =
        spoken >= SHORTEST_PASSAGE && slot_expects_speech(slot) &&
        language_probability(scores, current) <= MOST_DOUBT &&
        scores->probabilities[0] >= (spoken >= LONG_RUN ? SURE_OF_LONG_RUN : SURE_OF_SHORT_RUN);
    const ModelLanguage *likeliest = scores->languages[0];
    if (changes && scores->probabilities[0] < BEYOND_DOUBT)
        changes = decodes_better(prober, slot, likeliest, current);
    return changes ? likeliest : current;
}

static void add_run(LanguageRuns *runs, int begin, const ModelLanguage *language)
{
    if (runs->count && runs->items[runs->count - 1].language == language) return;
    runs->items[runs->count].begin = runs->count ? begin : 0;
    runs->items[runs->count++].language = language;
}

static const ModelLanguage *decide_alone(Prober *prober, const Window *window, FrameRange frames,
                                         const ModelLanguage *current)
{
    Window unknown = *window;
    unknown.language = NULL;
    const Slot *alone =
        probe_start(prober, &unknown, mel_part(window->mel, frames.begin, frames.end));
    return alone ? decide(prober, alone, current) : current;
}

/* A passage's scores are coloured by its neighbours. So it is heard alone too if they show no
 * language at all, or if the window has proved to be mixed and they leave any doubt. */
static LanguageRuns check_others(Prober *prober, const Slot *slot, const LanguageRuns *found,
                                 const ModelLanguage *overall)
{
    const Window *window = &slot->window;
    LanguageRuns runs = {0};
    for (int i = 0, run = 0; i < window->passages.count; i++) {
        FrameRange frames = window->passages.ranges[i];
        while (run + 1 < found->count && found->items[run + 1].begin <= frames.begin) run++;
        const ModelLanguage *language = found->items[run].language;
        const LanguageScores *scores = &slot->languages[1 + i];
        double probability = language_probability(scores, overall);
        bool is_doubtful = found->count > 1
                               ? probability < BEYOND_DOUBT
                               : probability <= MOST_DOUBT && !suggest(scores, overall);
        if (language == overall && is_doubtful)
            language = decide_alone(prober, window, frames, overall);
        add_run(&runs, frames.begin, language);
    }
    return runs;
}

LanguageRuns language_follow(Prober *prober, const Slot *slot, const ModelLanguage *current)
{
    const Window *window = &slot->window;
    const ModelLanguage *overall =
        current ? decide(prober, slot, current) : slot->languages[0].languages[0];
    LanguageRuns suggested = {0}, runs = {0};
    for (int i = 0; i < window->passages.count; i++) {
        const ModelLanguage *language = suggest(&slot->languages[1 + i], overall);
        if (language) add_run(&suggested, window->passages.ranges[i].begin, language);
    }
    for (int i = 0; suggested.count > 1 && i < suggested.count; i++) {
        int begin = suggested.items[i].begin;
        int end = i + 1 < suggested.count ? suggested.items[i + 1].begin : window->mel.count;
        add_run(&runs, begin,
                suggested.items[i].language == overall
                    ? overall
                    : decide_alone(prober, window, (FrameRange){begin, end}, overall));
    }
    if (!runs.count) add_run(&runs, 0, overall);
    return window->passages.count ? check_others(prober, slot, &runs, overall) : runs;
}
