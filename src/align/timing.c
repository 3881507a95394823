/* A word takes the times of the heard characters that it matched, and the rest share what is left.
 */
#include <math.h>
#include <stdlib.h>

#include "align/gaps.h"
#include "align/unspoken.h"

/* Unrelated texts have some letters in common. A stretch of words is believed only if enough of it
 * matched, or a long run of characters did. */
enum { STRETCH_WORDS = 30, CONVINCING_RUN = 20 };
#define CONVINCING_SHARE 0.4

/* Text that lies between two passages of over LEAP characters needs a greater share. */
enum { LEAP = 30 };
#define ISLAND_SHARE 0.85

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

/* A stretch is a sentence or a line, or a part of a long one. */
static void drop_chance_matches(const Reference *reference, size_t *places)
{
    const SpelledWord *words = reference->given.words;
    for (size_t first = 0, last = 0; last < reference->word_count; last++) {
        if (last + 1 < reference->word_count && !reference->origins[last + 1].seam) continue;
        while (first <= last) {
            size_t end =
                last - first < 2 * (size_t)STRETCH_WORDS ? last + 1 : first + STRETCH_WORDS;
            doubt_stretch(places, words[first].first, words[end - 1].end);
            first = end;
        }
    }
}

/* Where the places next leap over a passage of speech, after the character at `first`. */
static size_t end_of_island(const size_t *places, size_t first, size_t length)
{
    size_t last = first;
    for (size_t i = first + 1; i < length; i++) {
        if (places[i] == UNMATCHED) continue;
        if (places[i] - places[last] > i - last + LEAP) break;
        last = i;
    }
    return last + 1;
}

/* A long passage that the text lacks has something like any short sentence. */
static void drop_islands(const SpelledText *given, size_t *places)
{
    for (size_t first = 0, count = 0; first < given->length; first++) {
        if (places[first] == UNMATCHED) continue;
        size_t end = end_of_island(places, first, given->length), next = end, matched = 0;
        while (next < given->length && places[next] == UNMATCHED) next++;
        for (size_t i = first; i < end; i++) matched += places[i] != UNMATCHED;
        size_t length =
            spelling_word_at(given, end - 1)->end - spelling_word_at(given, first)->first;
        bool is_weak =
            matched < 2 * (size_t)CONVINCING_RUN && (double)matched < ISLAND_SHARE * (double)length;
        for (size_t i = first; is_weak && count && next < given->length && i < end; i++)
            places[i] = UNMATCHED;
        count++;
        first = end - 1;
    }
}

/* Sets the probabilities too. Spaces guide the matching, but do not count. */
static void find_ranges(Reference *reference, const size_t *places)
{
    const SpelledText *given = &reference->given;
    size_t all_matched = 0, all = 0, heard = 0;
    for (size_t i = 0; i < given->count; i++) {
        WordOrigin *origin = &reference->origins[i];
        size_t matched = 0, count = 0;
        for (size_t k = given->words[i].first; k < given->words[i].end; k++) {
            if (given->characters[k] == ' ') continue;
            count++;
            if (places[k] == UNMATCHED) continue;
            if (!matched++) origin->first = places[k];
            origin->end = places[k] + 1;
        }
        reference->words[i].probability = matched ? (double)matched / (double)count : 0;
        all_matched += matched;
        all += count;
    }
    for (size_t k = 0; k < reference->heard.length; k++)
        heard += reference->heard.characters[k] != ' ';
    reference->matched_share = all ? (double)all_matched / (double)all : 0;
    /* The recording may be an excerpt, but a word or two match any long text. */
    reference->belongs =
        all_matched &&
        (2 * all_matched >= all || (2 * all_matched >= heard && all_matched >= CONVINCING_RUN));
}

/* A word that was heard with another spelling takes all of that, unless it is shared. */
static void widen_ranges(const SpelledText *heard, WordOrigin *ranges, size_t count)
{
    WordOrigin *previous = NULL;
    for (WordOrigin *range = ranges; range < ranges + count; range++) {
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

static void time_matched(Reference *reference)
{
    const SpelledText *heard = &reference->heard;
    for (size_t i = 0; i < reference->word_count; i++) {
        WordOrigin range = reference->origins[i];
        if (!range.end) continue;
        reference->words[i].start = time_within(spelling_word_at(heard, range.first), range.first);
        reference->words[i].end = time_within(spelling_word_at(heard, range.end - 1), range.end);
    }
}

/* In whole milliseconds, so that no format's rounding undoes it. */
static void put_in_order(Reference *reference)
{
    double reached = 0;
    for (size_t i = 0; i < reference->word_count; i++) {
        asr_word *word = &reference->words[i];
        double start = reached;
        if (reference_keeps(reference, i)) {
            start = fmax(reached, round(word->start * 1000));
            reached = fmax(start + 1, round(word->end * 1000));
        }
        word->start = start / 1000;
        word->end = reached / 1000;
    }
}

/* A seam lies on both sides of the space before its word. */
static size_t *match_characters(const Reference *reference, Error *error)
{
    const SpelledText *given = &reference->given, *heard = &reference->heard;
    uint8_t *seams = allocate(given->length + 1, sizeof *seams, error);
    if (!seams) return NULL;
    for (size_t i = 0; i < given->count; i++) {
        for (size_t k = i ? given->words[i - 1].end : 0; k <= given->words[i].first; k++) {
            if (reference->origins[i].seam > seams[k]) seams[k] = reference->origins[i].seam;
        }
    }
    seams[given->length] = SEAM_EDGE;
    size_t *places = sequences_match((Sequence){given->characters, given->length}, seams,
                                     (Sequence){heard->characters, heard->length}, error);
    free(seams);
    return places;
}

bool reference_time(Reference *reference, double duration, Error *error)
{
    if (reference->out_of_memory) return FAIL_MEMORY(error);
    size_t *places = match_characters(reference, error);
    if (!places) return false;
    drop_chance_matches(reference, places);
    drop_islands(&reference->given, places);
    find_ranges(reference, places);
    free(places);
    if (reference->is_script) unspoken_drop_asides(reference);
    widen_ranges(&reference->heard, reference->origins, reference->word_count);
    time_matched(reference);
    for (TextGap gap = {0}; text_gap_next(reference, reference->audio_start + duration, &gap);) {
        if (reference->is_script) unspoken_judge(reference, &gap);
        text_gap_fill(reference, &gap);
    }
    put_in_order(reference);
    reference->is_timed = true;
    return true;
}
