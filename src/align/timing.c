/* A word takes the times of the heard characters that it matched, and the rest share what is left.
 */
#include <math.h>
#include <stdlib.h>

#include "align/reference.h"
#include "score/match.h"

/* Unrelated texts have some letters in common. A stretch of words is believed only if enough of it
 * matched, or a long run of characters did. */
enum { STRETCH_WORDS = 30, CONVINCING_RUN = 20 };
#define CONVINCING_SHARE 0.4

/* The most seconds for each character of an unmatched word. A digit takes long to say. */
#define SECONDS_OVER_SPEECH 0.75
#define SECONDS_OVER_SILENCE 0.1

/* An unmatched word that has less room takes up to a third of each neighbour's. */
#define WANTED_SECONDS 0.1

/* The heard characters from `first` to before `end`; empty for a word that matched none. */
typedef struct {
    size_t first, end;
} MatchedRange;

static void doubt_stretch(size_t *places, size_t first, size_t end)
{
    size_t matched = 0, run = 0;
    for (size_t i = first; i < end; i++) {
        matched += places[i] != UNMATCHED;
        run = places[i] != UNMATCHED ? run + 1 : 0;
        if (run >= CONVINCING_RUN) return;
    }
    if ((double)matched >= CONVINCING_SHARE * (double)(end - first)) return;
    for (size_t i = first; i < end; i++) places[i] = UNMATCHED;
}

/* A stretch is a segment, or a part of a long one. */
static void drop_chance_matches(const Reference *reference, size_t *places)
{
    const SpelledWord *words = reference->given.words;
    for (size_t first = 0, last = 0; last < reference->word_count; last++) {
        if (reference->words[last].next) continue;
        while (first <= last) {
            size_t end =
                last - first < 2 * (size_t)STRETCH_WORDS ? last + 1 : first + STRETCH_WORDS;
            doubt_stretch(places, words[first].first, words[end - 1].end);
            first = end;
        }
    }
}

/* Sets the probabilities too. Spaces guide the matching, but do not count. */
static void find_ranges(Reference *reference, const size_t *places, MatchedRange *ranges)
{
    const SpelledText *given = &reference->given;
    size_t all_matched = 0, all = 0;
    for (size_t i = 0; i < given->count; i++) {
        size_t matched = 0, count = 0;
        for (size_t k = given->words[i].first; k < given->words[i].end; k++) {
            if (given->characters[k] == ' ') continue;
            count++;
            if (places[k] == UNMATCHED) continue;
            if (!matched++) ranges[i].first = places[k];
            ranges[i].end = places[k] + 1;
        }
        reference->words[i].probability = matched ? (double)matched / (double)count : 0;
        all_matched += matched;
        all += count;
    }
    reference->matched_share = all ? (double)all_matched / (double)all : 0;
}

/* A word that was heard with another spelling takes all of that, unless it is shared. */
static void widen_ranges(const SpelledText *heard, MatchedRange *ranges, size_t count)
{
    MatchedRange *previous = NULL;
    for (MatchedRange *range = ranges; range < ranges + count; range++) {
        if (!range->end) continue;
        size_t first = spelling_word_at(heard, range->first)->first;
        if (!previous || previous->end <= first) {
            range->first = first;
            if (previous) previous->end = spelling_word_at(heard, previous->end - 1)->end;
        }
        previous = range;
    }
    if (previous) previous->end = spelling_word_at(heard, previous->end - 1)->end;
}

/* A heard word's characters share its time equally. */
static double time_within(const SpelledWord *word, size_t place)
{
    double share =
        place > word->first ? (double)(place - word->first) / (double)(word->end - word->first) : 0;
    return word->start_time + share * (word->end_time - word->start_time);
}

static void find_times(const SpelledText *heard, MatchedRange range, double *start, double *end)
{
    *start = time_within(spelling_word_at(heard, range.first), range.first);
    *end = time_within(spelling_word_at(heard, range.end - 1), range.end);
}

static double weight_of(const SpelledWord *word)
{
    return (double)(word->end - word->first + 1);
}

static void borrow_room(asr_word *before, asr_word *after, double wanted, double *from, double *to)
{
    double lacking = wanted - (*to - *from);
    if (lacking <= 0) return;
    if (before) *from = before->end -= fmin(lacking / 2, (before->end - before->start) / 3);
    if (after) *to = after->start += fmin(lacking / 2, (after->end - after->start) / 3);
}

/* Spreads the unmatched words from `first` to before `end` over the speech that no word matched, or
 * else over the pause. */
static void interpolate(Reference *reference, const MatchedRange *ranges, size_t first, size_t end,
                        double audio_end)
{
    const SpelledText *heard = &reference->heard;
    asr_word *words = reference->words;
    asr_word *before = first ? &words[first - 1] : NULL;
    asr_word *after = end < reference->word_count ? &words[end] : NULL;
    double from = before ? before->end : reference->audio_start,
           to = after ? after->start : audio_end;
    borrow_room(before, after, WANTED_SECONDS * (double)(end - first), &from, &to);

    MatchedRange spare = {before ? ranges[first - 1].end : 0,
                          after ? ranges[end].first : heard->length};
    if (spare.first < spare.end && heard->characters[spare.end - 1] == ' ') spare.end--;
    double weight = 0, pace = SECONDS_OVER_SILENCE, speech_start = 0, speech_end = 0;
    if (spare.first < spare.end) find_times(heard, spare, &speech_start, &speech_end);
    if (speech_end - speech_start >= WANTED_SECONDS * (double)(end - first)) {
        from = speech_start;
        to = speech_end;
        pace = SECONDS_OVER_SPEECH;
    }
    for (size_t i = first; i < end; i++) weight += weight_of(&reference->given.words[i]);
    pace = fmax(0, fmin(pace, (to - from) / weight));
    /* With room to spare, they stay by the words of their own line. */
    if (after && (!before || (!before->next && words[end - 1].next))) from = to - pace * weight;
    for (size_t i = first; i < end; i++) {
        words[i].start = from;
        words[i].end = from += pace * weight_of(&reference->given.words[i]);
    }
}

/* In whole milliseconds, so that no format's rounding undoes it. */
static void put_in_order(Reference *reference)
{
    double reached = 0;
    for (asr_word *word = reference->words; word < reference->words + reference->word_count;
         word++) {
        double start = fmax(reached, round(word->start * 1000));
        reached = fmax(start + 1, round(word->end * 1000));
        word->start = start / 1000;
        word->end = reached / 1000;
    }
}

static void place_words(Reference *reference, const MatchedRange *ranges, double audio_end)
{
    size_t count = reference->word_count;
    for (size_t i = 0; i < count; i++) {
        asr_word *word = &reference->words[i];
        if (ranges[i].end) find_times(&reference->heard, ranges[i], &word->start, &word->end);
    }
    for (size_t first = 0, end = 0; end <= count; end++) {
        if (end < count && !ranges[end].end) continue;
        if (first < end) interpolate(reference, ranges, first, end, audio_end);
        first = end + 1;
    }
    put_in_order(reference);
}

bool reference_time(Reference *reference, double duration, Error *error)
{
    if (reference->out_of_memory) return FAIL_MEMORY(error);
    Sequence given = {reference->given.characters, reference->given.length};
    Sequence heard = {reference->heard.characters, reference->heard.length};
    size_t *places = sequences_match(given, heard, error);
    MatchedRange *ranges = places ? allocate(reference->word_count, sizeof *ranges, error) : NULL;
    if (ranges) {
        drop_chance_matches(reference, places);
        find_ranges(reference, places, ranges);
        widen_ranges(&reference->heard, ranges, reference->word_count);
        place_words(reference, ranges, reference->audio_start + duration);
        reference->is_timed = true;
    }
    free(ranges);
    free(places);
    return reference->is_timed;
}
