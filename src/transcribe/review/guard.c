#include "transcribe/review/guard.h"

#include <math.h>

/* In frames: the least that LOOP_TOKENS must move on, where to
 * look for a pause beside a token, and how long a usual word, a lone one and a sentence are. */
enum { LOOP_TOKENS = 14, LEAST_PROGRESS = 20 };
enum { NEAREST_CUT = 15, FURTHEST_CUT = 90, USUAL_WORD = 30, LONE_WORD = 80, LONG_SPEECH = 400 };

/* Credibility is the focus of attention times the model's expectation of speech. With base, lone
 * letters have 0.12 and up, and sentences over 0.3. */
#define LEAST_CREDIBILITY 0.06
#define ENOUGH_CREDIBILITY 0.22
#define LITTLE_DOUBT 0.05 /* over LONG_SPEECH, it outweighs the model's */

static int median_of_three(int a, int b, int c)
{
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/* How far into the audio the text has got at each token. One stray peak does not count. */
static void follow_peaks(const Alignment *alignment, int *places)
{
    const int *peaks = alignment->peaks;
    for (int i = 0, last = alignment->count - 1; i <= last; i++) {
        int before = i ? places[i - 1] : 0;
        places[i] = MAX(before, median_of_three(before, peaks[i], peaks[MIN(i + 1, last)]));
    }
}

/* The first token of a long run in which the attention stalls or retreats, or the count. */
static int find_loop(const int *places, int first, int count)
{
    for (int i = MAX(first, 1); i + LOOP_TOKENS <= count; i++) {
        if (places[i + LOOP_TOKENS - 1] - places[i - 1] < LEAST_PROGRESS) return i;
    }
    return count;
}

double guard_vad_doubt(MelFrames mel)
{
    double doubt = 0;
    for (int t = 0; t < mel.count; t++) doubt += mel.marks[t].spoken ? 1 - mel.marks[t].chance : 0;
    return doubt / MAX(frames_spoken(mel, 0, mel.count), 1);
}

double guard_focus(const Alignment *alignment, int count)
{
    double focus = 0;
    for (int i = 0; i < count; i++) focus += alignment->focus[i] / (float)count;
    return focus;
}

/* No one signal tells a single word from a noise, so the model must be the more credible the more
 * the detector doubts. */
bool guard_doubts(const Alignment *alignment, int count, MelFrames mel, double no_speech_prob)
{
    int speech = frames_spoken(mel, 0, mel.count);
    double doubt = guard_vad_doubt(mel), weight = speech <= LONE_WORD ? 0.6 : 2;
    double needed = fmin(LEAST_CREDIBILITY + weight * doubt, ENOUGH_CREDIBILITY);
    if (speech >= LONG_SPEECH && doubt <= LITTLE_DOUBT) needed = LEAST_CREDIBILITY;
    return (1 - no_speech_prob) * guard_focus(alignment, count) < needed;
}

/* The speech that the warped path gives to the tokens around a boundary. Where a phrase is said
 * twice, a peak may jump to its twin, but the path does not. */
static int speech_on_path(const Alignment *alignment, MelFrames mel, int token, int count)
{
    enum { AROUND = 4 };
    return frames_spoken(mel, token < AROUND ? 0 : alignment->frames[token - AROUND],
                         token + AROUND >= count ? mel.count : alignment->frames[token + AROUND]);
}

/* A text that ran out of tokens may end within a word. It is kept up to the widest gap between two
 * words in its last third, and the audio after that is decoded again. */
static Coverage cut_unfinished(const Alignment *alignment, const int *places, MelFrames mel)
{
    Coverage coverage = {alignment->count, .frames = mel.count};
    for (int i = alignment->count - 1, widest = 0; i > alignment->count * 2 / 3; i--) {
        if (alignment->continues_word[i] || places[i] - places[i - 1] <= widest) continue;
        widest = places[i] - places[i - 1];
        coverage.tokens = i;
    }
    if (coverage.tokens < alignment->count) {
        int before = places[coverage.tokens - 1],
            gap = MIN(places[coverage.tokens] - before, FURTHEST_CUT);
        coverage.frames = pause_within(mel, before + gap / 4, before + gap * 3 / 4);
    }
    return coverage;
}

int guard_find_loop(const Alignment *alignment, int first, int *places)
{
    follow_peaks(alignment, places);
    int count = find_loop(places, first, alignment->count);
    while (count < alignment->count && alignment->continues_word[count]) count--;
    return count;
}

Coverage guard_cover(const Alignment *alignment, int count, const int *places, MelFrames mel,
                     int longest_skip, int failures)
{
    Coverage coverage = {count, .frames = mel.count};
    if (alignment->unfinished && count == alignment->count && failures < GUARD_MOST_FAILURES)
        coverage = cut_unfinished(alignment, places, mel);
    int last = coverage.tokens - (coverage.tokens < count);
    /* A first token looks to the start of the audio, wherever its word is. */
    for (int i = 1; failures < GUARD_MOST_FAILURES && i <= last; i++) {
        bool opening = i == 1 && i < count;
        int begin = opening ? 0 : places[i - 1], end = i < count ? places[i] : mel.count;
        if (opening) end -= USUAL_WORD; /* for that token's word */
        int unheard = frames_spoken(mel, begin, end);
        if (unheard <= longest_skip || speech_on_path(alignment, mel, i, count) < unheard) continue;
        while (!opening && i < count && alignment->continues_word[i]) i++;
        int cut = opening ? 0 : pause_within(mel, begin + NEAREST_CUT, begin + FURTHEST_CUT);
        if (i >= coverage.tokens || coverage.skipped.end) {
            coverage.tokens = i;
            coverage.frames = cut;
            break;
        }
        int resumed = pause_within(mel, MAX(end - FURTHEST_CUT, cut + NEAREST_CUT),
                                   opening ? end + NEAREST_CUT : end - NEAREST_CUT);
        coverage.skipped = (FrameRange){cut, resumed};
        coverage.tokens_before_skip = opening ? 0 : i;
    }
    return coverage;
}
