#include "transcribe/review/gaps.h"

#include <ctype.h>
#include <string.h>

#include "transcribe/review/guard.h"

/* In frames: the least speech of a gap at a window's edge, and of one between two words, where less
 * is nearly always "um" or a drawn-out word; how much of it may run on into those words; and how
 * far a pause is looked for at its sides. */
enum { SHORTEST_AT_EDGE = 25, SHORTEST_WITHIN = 100, LONGEST_DRAWL = 100 };
enum { NEAREST_CUT = 15, FURTHEST_CUT = 45 };
#define LEAST_CHANCE 0.8

/* In nats, chosen on calls, interviews and meetings with base. Words that were skipped gain 9 or
 * more, and fillers and pieces of their neighbours under 6. */
#define LEAST_GAIN 6.0
#define LEAST_EVIDENCE 5.0
#define CONTRADICTED (-5.0)
#define CLEAR_EVIDENCE 12.0
enum { LONG_GAP = 150, FOLLOWING_TOKENS = 3 };

static bool is_sure_speech(MelFrames mel, FrameRange frames, int shortest)
{
    MelFrames part = mel_part(mel, frames.begin, MAX(frames.begin, frames.end));
    return frames_spoken(part, 0, part.count) >= shortest &&
           guard_vad_doubt(part) <= 1 - LEAST_CHANCE;
}

/* `before` is where the last word's own sound may end, and `after` where the next one's may begin.
 * Whole stretches between pauses are tried first, since the words on both sides stay clear of them.
 */
static bool find_between(MelFrames mel, int before, int after, FrameRange *frames)
{
    before = MAX(0, MIN(before, mel.count));
    after = MAX(before, MIN(after, mel.count));
    int shortest = before && after < mel.count ? SHORTEST_WITHIN : SHORTEST_AT_EDGE;
    int begin = before, end = after;
    while (before && begin < end && mel.marks[begin].spoken) begin++;
    while (after < mel.count && end > begin && mel.marks[end - 1].spoken) end--;
    int running = (begin - before) + (after - end);
    *frames = (FrameRange){begin, end};
    if (running < LONGEST_DRAWL) return is_sure_speech(mel, *frames, shortest);
    if (before) frames->begin = pause_within(mel, before - NEAREST_CUT, before + FURTHEST_CUT);
    if (after < mel.count)
        frames->end = pause_within(mel, after - FURTHEST_CUT, after + NEAREST_CUT);
    return is_sure_speech(mel, *frames, shortest);
}

/* The frame that has so much speech between it and `frame`. */
static int back_by_speech(MelFrames mel, int frame, int spoken)
{
    for (frame = MIN(frame, mel.count); frame > 0 && spoken > 0; frame--)
        spoken -= mel.marks[frame - 1].spoken;
    return frame;
}

int gaps_find(const Alignment *alignment, int count, bool end, const int *places, MelFrames mel,
              Gap *gaps)
{
    int found = 0, last = -1; /* the last token that is spoken */
    for (int i = 0; i < count + end && found < MAX_GAPS; i++) {
        if (i < count && !alignment->lengths[i]) continue;
        /* A first token looks to the start of the audio, so its word is put just before the next.
         */
        bool opening = last <= 0;
        if (!i || (i == count && opening)) {
            last = i;
            continue;
        }
        int token = i, after = i < count ? places[i] - alignment->lengths[i] / 3 : mel.count;
        while (token > 0 && token < count && alignment->continues_word[token]) token--;
        int before = opening ? 0 : places[last] + alignment->lengths[last] * 2 / 3 - NEAREST_CUT;
        if (opening) after = back_by_speech(mel, after, last ? 0 : alignment->lengths[0] / 2);
        Gap gap = {opening ? 0 : token, .frames = {0}};
        if ((opening || token > last) && frames_spoken(mel, before, after) <= LONGEST_GAP &&
            find_between(mel, opening ? 0 : MAX(before, 1), after, &gap.frames))
            gaps[found++] = gap;
        last = i;
    }
    return found;
}

/* Letters and digits, in lower case. */
static void append_plain(const Model *model, const int32_t *tokens, int count, Buffer *plain)
{
    size_t kept = plain->size;
    model_append_bytes(model, tokens, count, plain);
    for (size_t at = kept; at < plain->size; at++) {
        unsigned char byte = (unsigned char)plain->data[at];
        if (byte >= 0x80 || isalnum(byte)) plain->data[kept++] = (char)tolower(byte);
    }
    buffer_truncate(plain, kept);
}

bool text_is_written(const Model *model, const Alignment *text, int at, const int32_t *tokens,
                     int count)
{
    Buffer found = {0}, around = {0};
    int first = MAX(at - count - 1, 0), end = MIN(at + count + 1, text->count);
    append_plain(model, tokens, count, &found);
    append_plain(model, text->tokens + first, end - first, &around);
    bool written = strstr(buffer_text(&around), buffer_text(&found));
    buffer_free(&found);
    buffer_free(&around);
    return written;
}

GapOutcome gap_fill(Prober *prober, Slot *slot, Gap gap, Alignment *alignment)
{
    const Model *model = slot->model;
    MelFrames mel = mel_part(slot->window.mel, gap.frames.begin, gap.frames.end);
    Alignment found;
    Slot *trial = probe_start(prober, &slot->window, mel);
    if (!trial || !probe_expects_speech(prober) || !probe_decode(prober, &found)) return GAP_EMPTY;
    int places[MAX_HYPOTHESIS_LENGTH], count = guard_find_loop(&found, 0, places);
    if (text_is_written(model, alignment, gap.token, found.tokens, count)) return GAP_EMPTY;
    bool is_long = frames_spoken(mel, 0, mel.count) >= LONG_GAP;
    double evidence = probe_evidence(prober, trial, found.tokens, count, 0);
    if (evidence < LEAST_EVIDENCE) return is_long ? GAP_UNCLEAR : GAP_EMPTY;
    int room =
        model->network->config.decoder.positions - (MAX_PROMPT_LENGTH - MAX_EARLIER_TOKENS) - 1;
    if (alignment->count + count > MIN(room, MAX_HYPOTHESIS_LENGTH)) return GAP_UNCLEAR;

    int32_t merged[MAX_HYPOTHESIS_LENGTH];
    int rest = alignment->count - gap.token, following = MIN(rest, FOLLOWING_TOKENS);
    memcpy(merged, alignment->tokens, gap.token * sizeof *merged);
    memcpy(merged + gap.token, found.tokens, count * sizeof *merged);
    memcpy(merged + gap.token + count, alignment->tokens + gap.token, rest * sizeof *merged);
    double gain = probe_evidence(prober, slot, merged, gap.token + count + following, gap.token) -
                  probe_evidence(prober, slot, alignment->tokens, gap.token + following, gap.token);
    if (gain < LEAST_GAIN)
        return gain > CONTRADICTED && (is_long || evidence >= CLEAR_EVIDENCE) ? GAP_UNCLEAR
                                                                              : GAP_EMPTY;
    alignment->count += count;
    memcpy(alignment->tokens, merged, alignment->count * sizeof *merged);
    return GAP_FILLED;
}
