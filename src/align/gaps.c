/* Words stay with their own sentence, however long the gap is: those that end one follow the word
 * before the gap, and those that begin one lead up to the word after it. */
#include "align/gaps.h"

#include <math.h>

#include "transcript/ranges.h"

/* In seconds for each letter or space: the usual pace, and the slowest that is given to a word over
 * speech that it did not match, or over a pause. */
#define USUAL_PACE 0.07
#define PACE_OVER_SPEECH 0.5
#define PACE_OVER_SILENCE 0.1

/* An unmatched word that has less room takes up to a third of each neighbour's. */
#define WANTED_SECONDS 0.1

/* Speech after a longer pause is not taken for the rest of a sentence. */
#define LONGEST_HESITATION 1.0

static size_t heard_index(const SpelledText *heard, size_t place)
{
    return (size_t)(spelling_word_at(heard, place) - heard->words);
}

bool text_gap_next(const Reference *reference, double audio_end, TextGap *gap)
{
    size_t first = gap->next, end = first, count = reference->word_count;
    if (first > count) return false;
    while (end < count && !reference->origins[end].end) end++;
    const SpelledText *heard = &reference->heard;
    *gap = (TextGap){first, end, 0, heard->count, reference->audio_start, audio_end, end + 1};
    if (first) {
        gap->heard_first = heard_index(heard, reference->origins[first - 1].end - 1) + 1;
        gap->from = reference->words[first - 1].end;
    }
    if (end < count) {
        gap->heard_end = heard_index(heard, reference->origins[end].first);
        gap->to = reference->words[end].start;
    }
    if (gap->heard_end < gap->heard_first) gap->heard_end = gap->heard_first;
    return true;
}

size_t kept_letters(const Reference *reference, size_t first, size_t end)
{
    size_t letters = 0;
    for (size_t i = first; i < end; i++)
        letters += reference_keeps(reference, i) ? reference->given.words[i].letters : 0;
    return letters;
}

static double count_kept(const Reference *reference, size_t first, size_t end)
{
    double count = 0;
    for (size_t i = first; i < end; i++) count += reference_keeps(reference, i);
    return count;
}

static double weight_of(const Reference *reference, size_t first, size_t end)
{
    return (double)kept_letters(reference, first, end) + count_kept(reference, first, end);
}

/* Returns how many letters were said in it, and sets `span` to all its speech. */
static double find_speech(const Reference *reference, const TextGap *gap, asr_range *span)
{
    const SpelledText *heard = &reference->heard;
    double letters = (double)spelling_letters(heard, gap->heard_first, gap->heard_end);
    *span = (asr_range){gap->to, gap->from};
    if (gap->heard_first < gap->heard_end) {
        *span = (asr_range){fmax(gap->from, heard->words[gap->heard_first].start_time),
                            fmin(gap->to, heard->words[gap->heard_end - 1].end_time)};
    }
    const asr_range *missed = (const asr_range *)reference->missed.data;
    for (size_t i = 0; i < ranges_count(&reference->missed); i++) {
        double start = fmax(gap->from, missed[i].start), end = fmin(gap->to, missed[i].end);
        if (end <= start) continue;
        letters += (end - start) / PACE_OVER_SILENCE;
        *span = (asr_range){fmin(span->start, start), fmax(span->end, end)};
    }
    return letters;
}

double text_gap_speech_letters(const Reference *reference, const TextGap *gap)
{
    return find_speech(reference, gap, &(asr_range){0});
}

/* Lays words side by side from one end of `span`, and returns the other end of what they took. */
static double lay(Reference *reference, size_t first, size_t end, asr_range span, double slowest,
                  bool from_end)
{
    double weight = weight_of(reference, first, end);
    double pace = weight > 0 ? fmax(0, fmin(slowest, (span.end - span.start) / weight)) : 0;
    double start = from_end ? span.end - pace * weight : span.start, now = start;
    for (size_t i = first; i < end; i++) {
        reference->words[i].start = now;
        reference->words[i].end = now += pace * weight_of(reference, i, i + 1);
    }
    return from_end ? start : now;
}

static void borrow_room(Reference *reference, TextGap *gap)
{
    double lacking =
        WANTED_SECONDS * count_kept(reference, gap->first, gap->end) - (gap->to - gap->from);
    if (lacking <= 0) return;
    asr_word *before = gap->first ? &reference->words[gap->first - 1] : NULL;
    asr_word *after = gap->end < reference->word_count ? &reference->words[gap->end] : NULL;
    if (before) gap->from = before->end -= fmin(lacking / 2, (before->end - before->start) / 3);
    if (after) gap->to = after->start += fmin(lacking / 2, (after->end - after->start) / 3);
}

/* Gives the `count` words at one end of the gap the speech that adjoins it, as far as they need it,
 * and leaves the rest of the gap. */
static void fill_edge(Reference *reference, TextGap *gap, size_t count, bool at_end)
{
    size_t first = at_end ? gap->end - count : gap->first, end = first + count;
    double own = weight_of(reference, first, end), all = weight_of(reference, gap->first, gap->end);
    const SpelledText *heard = &reference->heard;
    double spare = (double)spelling_letters(heard, gap->heard_first, gap->heard_end);
    double wanted =
        own > 0 ? fmin((double)kept_letters(reference, first, end), spare * own / all) : 0;
    double edge = at_end ? gap->to : gap->from, near = edge, far = edge, taken = 0;
    while (taken < wanted && gap->heard_first < gap->heard_end) {
        const SpelledWord *word = &heard->words[at_end ? gap->heard_end - 1 : gap->heard_first];
        double closest = at_end ? word->end_time : word->start_time;
        if (fabs(closest - far) > LONGEST_HESITATION) break;
        if (far == edge) near = closest;
        far = at_end ? word->start_time : word->end_time;
        taken += (double)word->letters;
        at_end ? gap->heard_end-- : gap->heard_first++;
    }
    bool has_speech = fabs(far - near) >= WANTED_SECONDS * (double)count;
    double room = gap->to - gap->from - USUAL_PACE * (all - own);
    asr_range span = at_end ? (asr_range){edge - room, edge} : (asr_range){edge, edge + room};
    if (has_speech)
        span = (asr_range){fmax(span.start, fmin(near, far)), fmin(span.end, fmax(near, far))};
    *(at_end ? &gap->to : &gap->from) =
        lay(reference, first, end, span, has_speech ? PACE_OVER_SPEECH : PACE_OVER_SILENCE, at_end);
    *(at_end ? &gap->end : &gap->first) = at_end ? first : end;
}

/* Whole sentences, or a part of one that both neighbours belong to. */
static void fill_middle(Reference *reference, const TextGap *gap, bool has_before, bool has_after)
{
    asr_range speech;
    double said = find_speech(reference, gap, &speech);
    double letters = (double)kept_letters(reference, gap->first, gap->end);
    bool is_theirs = said <= 3 * letters + 10 || (!has_before && !has_after);
    if (is_theirs &&
        speech.end - speech.start >= WANTED_SECONDS * count_kept(reference, gap->first, gap->end)) {
        lay(reference, gap->first, gap->end, speech, PACE_OVER_SPEECH, false);
        return;
    }
    const WordOrigin *origins = reference->origins;
    bool leads_on = has_after && (!has_before || origins[gap->end].seam < origins[gap->first].seam);
    lay(reference, gap->first, gap->end, (asr_range){gap->from, gap->to}, PACE_OVER_SILENCE,
        leads_on);
}

void text_gap_fill(Reference *reference, const TextGap *whole)
{
    TextGap gap = *whole;
    if (gap.first == gap.end) return;
    borrow_room(reference, &gap);
    bool has_before = gap.first > 0, has_after = gap.end < reference->word_count;
    size_t count = gap.end - gap.first, tail = 0, head = 0;
    while (has_before && tail < count && !reference->origins[gap.first + tail].seam) tail++;
    while (has_after && head < count && !reference->origins[gap.end - head].seam) head++;
    if (tail + head <= count &&
        gap.to - gap.from > USUAL_PACE * weight_of(reference, gap.first, gap.end)) {
        if (tail) fill_edge(reference, &gap, tail, false);
        if (head) fill_edge(reference, &gap, head, true);
    }
    if (gap.first < gap.end) fill_middle(reference, &gap, has_before, has_after);
}
