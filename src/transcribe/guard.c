#include "transcribe/guard.h"

#include "tune.h"

/* In frames: the most speech between two tokens, and the least that LOOP_TOKENS must move on. */
enum {
    LONGEST_SKIP = 130,
    LOOP_TOKENS = 14,
    LEAST_PROGRESS = 20,
    NEAREST_CUT = 15,
    FURTHEST_CUT = 90
};

#define LEAST_CREDIBILITY TUNE("CRED", 0.2)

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

static int speech_between(MelFrames mel, int begin, int end)
{
    int count = 0;
    for (int t = begin; t < MIN(end, mel.count); t++) count += mel.marks[t].spoken;
    return count;
}

/* The first token of a long run in which the attention stalls or retreats, or the count. */
static int find_loop(const int *places, int count)
{
    for (int i = 1; i + LOOP_TOKENS <= count; i++) {
        if (places[i + LOOP_TOKENS - 1] - places[i - 1] < LEAST_PROGRESS) return i;
    }
    return count;
}

/* Attention that is diffuse or rests on no speech, in a window where little speech is expected. */
static bool is_invented(const Alignment *alignment, int count, double no_speech_prob)
{
    double focus = 0;
    for (int i = 0; i < count; i++) focus += alignment->focus[i];
    if (getenv("DEBUG"))
        fprintf(stderr, "guard: tokens %d of %d focus %.2f no_speech %.2f\n", count,
                alignment->count, focus / count, no_speech_prob);
    return !count || (1 - no_speech_prob) * focus / count < LEAST_CREDIBILITY;
}

Coverage guard_check(const Alignment *alignment, MelFrames mel, double no_speech_prob,
                     bool may_retry)
{
    int places[MAX_HYPOTHESIS_LENGTH];
    follow_peaks(alignment, places);
    int count = find_loop(places, alignment->count);
    if (is_invented(alignment, count, no_speech_prob)) return (Coverage){.frames = mel.count};
    Coverage coverage = {count, .frames = mel.count};
    /* A first token looks to the start of the audio, wherever its word is. */
    for (int i = 1; may_retry && i <= count; i++) {
        bool opening = i == 1 && i < count;
        int begin = opening ? 0 : places[i - 1], end = i < count ? places[i] : mel.count;
        if (speech_between(mel, begin, end) <= TUNE("SKIP", LONGEST_SKIP) + (opening ? 30 : 0))
            continue;
        if (getenv("DEBUG"))
            fprintf(stderr, "skip: token %d of %d, %d..%d speech %d at %.1f\n", i, count, begin,
                    end, speech_between(mel, begin, end), mel.marks[begin].source / 100.0);
        int cut = opening ? 0 : pause_within(mel, begin + NEAREST_CUT, begin + FURTHEST_CUT);
        if (i == count || coverage.skipped.end) {
            coverage.tokens = i;
            coverage.frames = cut;
            break;
        }
        /* An opening's second token may be a whole word after its first. */
        int resumed =
            pause_within(mel, MAX(end - FURTHEST_CUT - (opening ? 30 : 0), cut + NEAREST_CUT),
                         end - NEAREST_CUT);
        coverage.skipped = (FrameRange){cut, resumed};
        coverage.tokens_before_skip = opening ? 0 : i;
    }
    return coverage;
}
