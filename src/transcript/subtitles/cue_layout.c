/* Cues, and then the lines of each, are the cheapest division of the words. A part costs the square
 * of how full it is, which evens the parts out, and a break costs least after punctuation. */
#include "transcript/subtitles/cue_layout.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "transcript/formats/fields.h"
#include "transcript/subtitles/punctuation.h"

#define LONGEST_PAUSE_SECONDS 1.0 /* within a cue */

/* Halving a cue saves at most 0.5, so one that fits stays whole. Lines are as few as they can be.
 */
#define CUE_COST 0.6
#define LINE_COST 1e6

/* The cheapest division of the words before a place. */
typedef struct {
    double cost;
    size_t last_part; /* where it starts */
} Division;

typedef struct {
    Layout limits;
    size_t indent;
    Division *best; /* scratch, with one more than there are words */
} Divider;

static size_t measure(const char *text, bool *failed)
{
    Buffer line = {0};
    field_append_text(&line, text, NULL);
    size_t width = 0;
    for (size_t at = 0; at < line.size;) {
        int32_t code = 0;
        at += utf8_next(line.data + at, line.size - at, &code);
        width += (size_t)utf8proc_charwidth(code);
    }
    *failed |= line.failed;
    buffer_free(&line);
    return width;
}

static double break_cost(const PlacedWord *before, const PlacedWord *after)
{
    static const double costs[] = {
        [ENDS_NOTHING] = 0.35, [ENDS_CLAUSE] = 0.15, [ENDS_SENTENCE] = 0};
    /* As in "well" and "-known", which is one word to a reader. Scripts without spaces pay too, but
     * for every break that has no punctuation. */
    const double unspaced = 0.3;
    Closure closure = punctuation_after(before->word->text);
    return costs[closure] + (closure == ENDS_NOTHING && !after->is_spaced ? unspaced : 0);
}

/* Tries each part of up to `lines` lines that starts at `first`. */
static void offer_parts(const Divider *layout, const PlacedWord *words, size_t count, size_t first,
                        bool of_cues)
{
    size_t length = (size_t)layout->limits.line_length;
    size_t lines = of_cues ? (size_t)layout->limits.line_count : 1, line = 1;
    size_t column = of_cues || !first ? layout->indent : 0, width = column;
    double before = layout->best[first].cost + (of_cues ? CUE_COST : LINE_COST) +
                    (first ? break_cost(&words[first - 1], &words[first]) : 0);
    for (size_t i = first; i < count; i++) {
        size_t step = words[i].width + (i > first && words[i].is_spaced);
        column += step;
        width += step;
        if (i > first && column > length) {
            if (++line > lines) return;
            column = words[i].width;
        }
        double fullness = fmin(1, (double)width / (double)(length * lines));
        double cost = before + fullness * fullness;
        if (cost < layout->best[i + 1].cost) layout->best[i + 1] = (Division){cost, first};
    }
}

/* Marks the end of each cue, or of each line. */
static void divide(const Divider *layout, PlacedWord *words, size_t count, bool of_cues)
{
    for (size_t i = 0; i <= count; i++) layout->best[i] = (Division){.cost = i ? INFINITY : 0};
    for (size_t first = 0; first < count; first++)
        offer_parts(layout, words, count, first, of_cues);
    for (size_t end = count; end; end = layout->best[end].last_part) {
        words[end - 1].ends_line = true;
        words[end - 1].ends_cue |= of_cues;
    }
}

/* Divides each stretch of words that has been marked as a cue. */
static void divide_each(const Divider *layout, PlacedWord *words, size_t count, bool of_cues)
{
    for (size_t first = 0, i = 0; i < count; i++) {
        if (!words[i].ends_cue) continue;
        divide(layout, words + first, i + 1 - first, of_cues);
        first = i + 1;
    }
}

PlacedWord *cue_layout(const asr_word *words, Layout limits, size_t indent, size_t *count)
{
    Error ignored;
    size_t most = 0;
    for (const asr_word *word = words; word; word = word->next) most++;
    PlacedWord *placed = allocate(most, sizeof *placed, &ignored);
    Divider layout = {limits, indent, allocate(most + 1, sizeof(Division), &ignored)};
    bool failed = !placed || !layout.best, after_blank = false;
    *count = 0;
    for (const asr_word *word = words; word && !failed; word = word->next) {
        bool is_spaced = after_blank || field_starts_with_gap(word->text);
        after_blank = field_is_blank(word->text);
        if (after_blank) continue;
        placed[(*count)++] = (PlacedWord){
            .word = word, .is_spaced = is_spaced, .width = measure(word->text, &failed)};
    }
    for (size_t i = 0; !failed && i < *count; i++) {
        placed[i].ends_line = placed[i].ends_cue =
            i + 1 == *count ||
            placed[i + 1].word->start - placed[i].word->end > LONGEST_PAUSE_SECONDS;
    }
    if (!failed && limits.line_length) {
        if (limits.line_count) divide_each(&layout, placed, *count, true);
        divide_each(&layout, placed, *count, false);
    }
    free(layout.best);
    if (!failed) return placed;
    free(placed);
    return NULL;
}
