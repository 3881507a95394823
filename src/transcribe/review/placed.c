#include "transcribe/review/placed.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "transcribe/review/gaps.h"
#include "transcribe/review/guard.h"

double placed_confidence(const Alignment *text)
{
    double sum = 0;
    int count = 0;
    for (int i = 0; i < text->count; i++) {
        if (!text->lengths[i]) continue;
        sum += text->probabilities[i];
        count++;
    }
    return sum / MAX(count, 1);
}

static int word_end(const Alignment *text, int first)
{
    do first++;
    while (first < text->count && text->continues_word[first]);
    return first;
}

/* The probability of its least likely token, punctuation aside. */
static double word_confidence(const Alignment *text, int first, int end)
{
    double least = 1;
    for (int i = first; i < end; i++)
        least = text->lengths[i] ? fmin(least, text->probabilities[i]) : least;
    return least;
}

double placed_evidence(const Alignment *text)
{
    double sum = 0;
    for (int first = 0, end = 0; first < text->count; first = end) {
        end = word_end(text, first);
        int earlier = 0;
        while (text->tokens[earlier] != text->tokens[first]) earlier++;
        if (earlier == first) sum += fmax(word_confidence(text, first, end) - 0.5, 0);
    }
    return sum;
}

/* Replaces tokens `first` to `end` - 1 with those of `more`, whose frames count from `offset`. */
static void splice(Alignment *text, int first, int end, const Alignment *more, int offset)
{
    int count = more ? more->count : 0, rest = text->count - end,
        last_frame = text->frames[text->count];
#define SPLICE(field)                                                                              \
    memmove(text->field + first + count, text->field + end, rest * sizeof *text->field);           \
    if (count) memcpy(text->field + first, more->field, count * sizeof *text->field)
    SPLICE(tokens);
    SPLICE(probabilities);
    SPLICE(frames);
    SPLICE(continues_word);
    SPLICE(lengths);
#undef SPLICE
    text->count = first + count + rest;
    text->frames[text->count] = last_frame;
    for (int i = first; i < first + count; i++) text->frames[i] += offset;
    /* Punctuation may have been written late, across the gap. */
    for (int i = text->count - 1; i >= 0; i--)
        text->frames[i] = MIN(text->frames[i], text->frames[i + 1]);
}

/* A loop has so many tokens and repeats, at more than a token in each position of 80 ms. The zeros
 * of a large number come as fast. */
enum {
    LONGEST_CYCLE = 8,
    LEAST_REPEATS = 4,
    SHORTEST_LOOP = 8,
    LONGEST_NUMBER = 40,
    FRAMES_A_TOKEN = 7
};

static bool has_digit(const Model *model, const int32_t *tokens, int count)
{
    bool found = false;
    for (int i = 0; i < count; i++) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(model->tokenizer, tokens[i], &size);
        found |= size && isdigit((unsigned char)bytes[size - 1]);
    }
    return found;
}

void placed_drop_loops(const Model *model, Alignment *text)
{
    for (int first = 0; first < text->count; first++) {
        for (int cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
            int end = first + cycle;
            while (end < text->count && text->tokens[end] == text->tokens[end - cycle]) end++;
            int length = (end - first) / cycle * cycle;
            if (length < MAX(LEAST_REPEATS * cycle, SHORTEST_LOOP) ||
                text->frames[first + length - 1] - text->frames[first] >=
                    FRAMES_A_TOKEN * (length - 1) ||
                (length <= LONGEST_NUMBER && has_digit(model, text->tokens + first, cycle)))
                continue;
            splice(text, first + cycle, first + length, NULL, 0);
        }
    }
}

/* Two sure words have this much evidence. Short of it, a text that the detector doubts needs the
 * more confidence the more it does. Chosen with v3 on single words, meetings, songs and ESC-10. */
#define ENOUGH_EVIDENCE 0.9
#define LITTLE_DOUBT 0.25
#define LEAST_CONFIDENCE 0.25
#define MOST_CONFIDENCE 0.9
#define CONFIDENCE_FOR_DOUBT 0.6
#define CONFIDENCE_FOR_DOUBT_LIKE_NOISE 1.8
enum { ONE_WORD = 60 }; /* frames */

static int count_words(const Alignment *text)
{
    int count = 0;
    for (int i = 0; i < text->count; i++) count += text->lengths[i] && !text->continues_word[i];
    return count;
}

bool placed_is_credible(const Alignment *text, MelFrames mel, SoundOpinion opinion)
{
    if (!text->count || opinion == OPINION_SPEECH || placed_evidence(text) >= ENOUGH_EVIDENCE)
        return true;
    double doubt = guard_vad_doubt(mel), confidence = placed_confidence(text);
    if (opinion == OPINION_NOISE) return confidence >= MOST_CONFIDENCE;
    /* Noise gives a word or two for much sound. The detector is seldom sure of a lone word. */
    bool like_noise = count_words(text) <= 2 && frames_spoken(mel, 0, mel.count) > ONE_WORD;
    double weight = like_noise ? CONFIDENCE_FOR_DOUBT_LIKE_NOISE : CONFIDENCE_FOR_DOUBT;
    return doubt <= LITTLE_DOUBT ||
           confidence >= fmin(LEAST_CONFIDENCE + weight * doubt, MOST_CONFIDENCE);
}

/* ---- Gaps ---- */

/* In frames: the least speech of a gap at a window's edge and between two words, the speech of one
 * that is reported or halved, and how far from a word the pause beside it is looked for. */
enum { SHORTEST_AT_EDGE = 40, SHORTEST_WITHIN = 60, LONG_GAP = 150, NEAR = 10, FAR = 20 };
enum { MOST_PROBES = 12, MOST_ROUNDS = 3 };

/* A short gap is tried only where the detector is sure. One word from it must be beyond doubt,
 * since the model has passed over it once already. */
#define SURE_WORD 0.97

typedef struct {
    Prober *prober;
    const Window *window;
    Alignment *text;
    FrameRange *left_out;
    int left_out_count, probes;
} GapFilling;

/* Where words that are spoken from this frame on belong. */
static int place_of(const Alignment *text, int frame)
{
    int at = 0;
    while (at < text->count && (text->frames[at] < frame || text->continues_word[at])) at++;
    return at;
}

static void leave_out(GapFilling *filling, FrameRange frames)
{
    MelFrames mel = filling->window->mel;
    bool is_all_there_is = !filling->text->count && guard_vad_doubt(mel) <= LITTLE_DOUBT;
    if (frames_spoken(mel, frames.begin, frames.end) < LONG_GAP && !is_all_there_is) return;
    if (filling->left_out_count < MAX_PLACED_GAPS) {
        filling->left_out[filling->left_out_count++] = frames;
    } else {
        filling->left_out[MAX_PLACED_GAPS - 1].end = frames.end;
    }
}

static bool decode_gap(GapFilling *filling, FrameRange frames)
{
    Prober *prober = filling->prober;
    Alignment found, *text = filling->text;
    MelFrames mel = mel_part(filling->window->mel, frames.begin, frames.end);
    filling->probes++;
    /* The whole window would only give the same again. */
    if (mel.count == filling->window->mel.count || !probe_start(prober, filling->window, mel) ||
        !probe_decode(prober, &found))
        return false;
    placed_drop_loops(prober->model, &found);
    int at = place_of(text, frames.begin);
    bool is_credible =
        placed_evidence(&found) >= ENOUGH_EVIDENCE ||
        (placed_confidence(&found) >= SURE_WORD && guard_vad_doubt(mel) <= LITTLE_DOUBT);
    if (!is_credible || text->count + found.count > MAX_HYPOTHESIS_LENGTH) return false;
    if (!text_is_written(prober->model, text, at, found.tokens, found.count))
        splice(text, at, at, &found, frames.begin);
    return true;
}

/* The first stretch of speech with no token in these frames, with the pauses around it. */
static bool find_gap(const Alignment *text, MelFrames mel, FrameRange within, FrameRange *gap)
{
    for (int i = 0, said = -1; i <= text->count; i++) {
        if (i < text->count && !text->lengths[i]) continue;
        int begin = MAX(within.begin, said < 0 ? 0 : text->frames[said] + text->lengths[said]);
        int end = MIN(within.end, i < text->count ? text->frames[i] - NEAR : mel.count);
        bool is_edge = said < 0 || i == text->count;
        said = i;
        if (begin >= end || (!is_edge && text->continues_word[i])) continue;
        int shortest = guard_vad_doubt(mel_part(mel, begin, end)) > LITTLE_DOUBT ? LONG_GAP
                       : is_edge                                                 ? SHORTEST_AT_EDGE
                                                                                 : SHORTEST_WITHIN;
        if (frames_spoken(mel, begin, end) < shortest) continue;
        gap->begin = begin > within.begin
                         ? pause_within(mel, MAX(begin - NEAR, within.begin), begin + NEAR)
                         : begin;
        gap->end = end < within.end ? pause_within(mel, end - FAR, end) : end;
        return true;
    }
    return false;
}

static void fill_within(GapFilling *filling, FrameRange frames, int round);

static void fill_gap(GapFilling *filling, FrameRange frames, int round)
{
    MelFrames mel = filling->window->mel;
    int count = filling->text->count;
    bool may_try = round < MOST_ROUNDS && filling->probes < MOST_PROBES;
    if (may_try && decode_gap(filling, frames)) {
        if (filling->text->count > count) fill_within(filling, frames, round + 1);
    } else if (may_try && frames_spoken(mel, frames.begin, frames.end) >= 2 * LONG_GAP) {
        int third = (frames.end - frames.begin) / 3;
        int cut = pause_within(mel, frames.begin + third, frames.end - third);
        fill_gap(filling, (FrameRange){frames.begin, cut}, round + 1);
        fill_gap(filling, (FrameRange){cut, frames.end}, round + 1);
    } else {
        leave_out(filling, frames);
    }
}

static void fill_within(GapFilling *filling, FrameRange frames, int round)
{
    FrameRange gap;
    while (context_ok(filling->prober->context) &&
           find_gap(filling->text, filling->window->mel, frames, &gap)) {
        fill_gap(filling, gap, round);
        frames.begin = gap.end;
    }
}

int placed_fill_gaps(Prober *prober, const Window *window, Alignment *text,
                     FrameRange left_out[MAX_PLACED_GAPS])
{
    GapFilling filling = {prober, window, text, left_out, .probes = 0};
    fill_within(&filling, (FrameRange){0, window->mel.count}, 0);
    return filling.left_out_count;
}
