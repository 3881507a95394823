/* Each sentence is judged alone, so that a fault costs little. Good ones are then joined, since
 * every cut risks a word. */
#include "prepare/pieces.h"

#include <math.h>

#include "prepare/cue_times.h"
#include "transcript/subtitles/punctuation.h"

/* In seconds. */
#define MARGIN 0.25 /* of pause kept at each end */
#define WANTED_SECONDS 8.0
#define SAFE_PAUSE 0.1
#define LONG_PAUSE 2.0

/* Leaves room to widen a piece to the recognised words. */
#define LONGEST_SPEECH (LONGEST_ROW_SECONDS - 6 * MARGIN)

/* In characters: so much that only one of the two texts has, in a row, is no recognition error. */
enum { UNHEARD_RUN = 20, UNWRITTEN_RUN = 10 };

/* The words from `first` to before `end`. */
typedef struct {
    size_t first, end;
    const char *doubt;
} WordRange;

static size_t length_of(const SpelledWord *word)
{
    return word->end - word->first;
}

/* The first heard word whose middle is at or after the time. */
static size_t heard_from(const SpelledText *heard, double time)
{
    size_t low = 0, high = heard->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (heard->words[middle].start_time + heard->words[middle].end_time >= 2 * time) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

static size_t heard_between(const SpelledText *heard, double start, double end)
{
    size_t characters = 0;
    for (size_t i = heard_from(heard, start), limit = heard_from(heard, end); i < limit; i++)
        characters += length_of(&heard->words[i]);
    return characters;
}

/* These look at the place before word `at`. */
static double pause_at(const Reference *reference, size_t at)
{
    return reference->words[at].start - reference->words[at - 1].end;
}

static bool must_cut(const Cutting *cutting, size_t at)
{
    const Reference *reference = cutting->reference;
    const Cue *before = reference->origins[at - 1].source, *after = reference->origins[at].source;
    return !cues_share_voice(before, after) || pause_at(reference, at) >= LONG_PAUSE ||
           heard_between(&reference->heard, reference->words[at - 1].end,
                         reference->words[at].start) >= UNWRITTEN_RUN;
}

/* In seconds of pause. The times of a word that was not heard are a guess. */
static double merit_of_cut(const Reference *reference, size_t at)
{
    const asr_word *before = &reference->words[at - 1], *after = before + 1;
    bool is_marked = !before->next || punctuation_after(before->text) != ENDS_NOTHING;
    return pause_at(reference, at) + (is_marked ? 0.3 : 0) +
           0.2 * fmin(before->probability, after->probability);
}

/* The end of the sentence that begins at `first`, or of its first part if it is too long. */
static size_t find_end(const Cutting *cutting, size_t first)
{
    const Reference *reference = cutting->reference;
    double start = reference->words[first].start, best_merit = -1;
    size_t best = 0;
    for (size_t at = first + 1;; at++) {
        if (reference_ends_sentence(reference, at - 1) || must_cut(cutting, at)) return at;
        if (reference->words[at - 1].end - start >= WANTED_SECONDS / 2 &&
            merit_of_cut(reference, at) > best_merit) {
            best_merit = merit_of_cut(reference, at);
            best = at;
        }
        if (reference->words[at].end - start > LONGEST_SPEECH) return best ? best : at;
    }
}

static const char *judge(const Cutting *cutting, size_t first, size_t end)
{
    const Reference *reference = cutting->reference;
    double matched = 0, written = 0;
    size_t run = 0, longest_run = 0;
    for (size_t i = first; i < end; i++) {
        size_t length = length_of(&reference->given.words[i]);
        written += (double)length;
        matched += reference->words[i].probability * (double)length;
        run = reference->words[i].probability > 0 ? 0 : run + length;
        if (run > longest_run) longest_run = run;
    }
    double heard = (double)heard_between(&reference->heard, reference->words[first].start,
                                         reference->words[end - 1].end);
    if (reference->words[first].start >= cutting->end || matched < cutting->least_match * written)
        return "too little of its text was heard";
    if (matched < cutting->least_match * heard) return "much was heard that is not in its text";
    return longest_run >= UNHEARD_RUN ? "several words in a row were not heard" : NULL;
}

static bool may_join(const Cutting *cutting, WordRange piece, WordRange next)
{
    const Reference *reference = cutting->reference;
    double start = reference->words[piece.first].start;
    if (piece.doubt != next.doubt || must_cut(cutting, next.first) ||
        reference->words[next.end - 1].end - start > LONGEST_SPEECH)
        return false;
    return reference->words[piece.end - 1].end - start < WANTED_SECONDS ||
           pause_at(reference, next.first) < SAFE_PAUSE;
}

/* Words that were not heard borrow time from their neighbours, so the edges are taken from the
 * heard words. Each then moves up to half way into its pause. */
static void find_edges(const Cutting *cutting, WordRange piece, double earliest, Cue *cue)
{
    const SpelledText *heard = &cutting->reference->heard;
    double start = cutting->reference->words[piece.first].start;
    double end = cutting->reference->words[piece.end - 1].end;
    size_t first = heard_from(heard, start), limit = heard_from(heard, end);
    if (first < limit) {
        start = fmin(start, heard->words[first].start_time);
        end = fmax(end, heard->words[limit - 1].end_time);
    }
    double before = first ? (start - heard->words[first - 1].end_time) / 2 : MARGIN;
    double after = limit < heard->count ? (heard->words[limit].start_time - end) / 2 : MARGIN;
    cue->start = fmax(earliest, round(1000 * (start - fmax(0, fmin(MARGIN, before)))) / 1000);
    cue->end = fmin(cutting->end, round(1000 * (end + fmax(0, fmin(MARGIN, after)))) / 1000);
}

/* `*reached` is the end of the last good piece. */
static bool add_piece(const Cutting *cutting, WordRange piece, double *reached, Cues *pieces,
                      Error *error)
{
    const Cue *source = cutting->reference->origins[piece.first].source;
    Cue cue = {.speaker = source->speaker,
               .doubt = piece.doubt,
               .line = source->line,
               .channel = source->channel};
    find_edges(cutting, piece, piece.doubt ? cutting->start : *reached, &cue);
    if (!piece.doubt) *reached = fmax(*reached, cue.end);
    Buffer text = {0};
    for (size_t i = piece.first; i < piece.end; i++)
        buffer_append_text(&text, cutting->reference->words[i].text);
    cue.text = (char *)buffer_text(&text);
    cue.text += *cue.text == ' ';
    bool ok = buffer_check(&text, error) && cues_add(pieces, cue, error);
    buffer_free(&text);
    return ok;
}

bool pieces_cut(const Cutting *cutting, Cues *pieces, Error *error)
{
    double reached = cutting->start;
    WordRange piece = {0};
    while (piece.end < cutting->reference->word_count) {
        WordRange next = {.first = piece.end, .end = find_end(cutting, piece.end)};
        next.doubt = judge(cutting, next.first, next.end);
        if (piece.end && may_join(cutting, piece, next)) {
            piece.end = next.end;
            continue;
        }
        if (piece.end && !add_piece(cutting, piece, &reached, pieces, error)) return false;
        piece = next;
    }
    return add_piece(cutting, piece, &reached, pieces, error);
}
