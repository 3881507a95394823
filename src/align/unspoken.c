#include "align/unspoken.h"

#include <math.h>
#include <string.h>

#include "transcript/formats/fields.h"
#include "transcript/subtitles/punctuation.h"

/* In letters, or about five words. Recognisers pass over shorter replies, and people who transcribe
 * leave as much out. Tried on three role-played consultations. */
enum { PASSAGE_LETTERS = 25 };

/* So few letters match by chance, in the middle of a passage that was not spoken. */
enum { STRAY_LETTERS = 12 };

/* Of a quotation in a note. */
enum { QUOTED_WORDS = 8, QUOTED_BYTES = 120, LISTED_LINES = 12 };

static void set_fate(Reference *reference, size_t first, size_t end, WordFate fate)
{
    for (size_t i = first; i < end; i++) {
        WordOrigin *origin = &reference->origins[i];
        if (origin->fate != FATE_ASIDE) origin->fate = fate;
        origin->first = origin->end = 0;
        reference->words[i].probability = 0;
    }
}

/* The end of the words that have the line and the role of the one at `first`, or of its remark. */
static size_t end_of_part(const Reference *reference, size_t first)
{
    const WordOrigin *origins = reference->origins;
    size_t end = first + 1;
    while (end < reference->word_count && origins[end].role == origins[first].role &&
           origins[end].source == origins[first].source &&
           (origins[end].role != WORD_REMARK || !origins[end].seam))
        end++;
    return end;
}

/* "Interviewer: Jane Doe" is like a turn, but it is no sentence and comes before all the speech. */
static void mark_front_matter(Reference *reference)
{
    bool has_sentences = false;
    for (size_t i = 0; i + 1 < reference->word_count; i++)
        has_sentences |= reference_ends_sentence(reference, i);
    for (size_t first = 0, end = 0; has_sentences && end < reference->word_count; first = end) {
        end = end_of_part(reference, first);
        if (reference_matched_letters(reference, first, end) > 0 &&
            reference->origins[first].role == WORD_SPEECH)
            return;
        bool is_field = end < reference->word_count && reference->origins[end].seam == SEAM_LINE &&
                        punctuation_after(reference->words[end - 1].text) == ENDS_NOTHING;
        for (size_t i = first; is_field && i < end; i++) {
            if (reference->origins[i].role == WORD_SPEECH)
                reference->origins[i].role = WORD_HEADING;
        }
    }
}

/* The end of the unmatched words from `first`, or of the matched ones. */
static size_t end_of_run(const Reference *reference, size_t first, bool is_matched)
{
    while (first < reference->word_count && (reference->origins[first].end > 0) == is_matched)
        first++;
    return first;
}

static void drop_strays(Reference *reference)
{
    for (size_t first = 0; first < reference->word_count;) {
        size_t stray = end_of_run(reference, first, false),
               end = end_of_run(reference, stray, true);
        if (reference_matched_letters(reference, stray, end) < STRAY_LETTERS &&
            kept_letters(reference, first, stray) >= PASSAGE_LETTERS &&
            kept_letters(reference, end, end_of_run(reference, end, false)) >= PASSAGE_LETTERS)
            set_fate(reference, stray, end, FATE_SPOKEN);
        first = end;
    }
}

/* By characters, since the number in "Chapter 12" is heard as a word. */
static bool was_heard(const Reference *reference, size_t first, size_t end)
{
    double surplus = 0;
    for (size_t i = first; i < end; i++) {
        const SpelledWord *word = &reference->given.words[i];
        surplus += (reference->words[i].probability - 0.5) * (double)(word->end - word->first);
    }
    return surplus >= 0 || reference_matched_letters(reference, first, end) >= PASSAGE_LETTERS;
}

void unspoken_drop_asides(Reference *reference)
{
    mark_front_matter(reference);
    for (size_t first = 0, end = 0; end < reference->word_count; first = end) {
        end = end_of_part(reference, first);
        WordRole role = reference->origins[first].role;
        if (role == WORD_NOTE ||
            (role != WORD_SPEECH && reference->belongs && !was_heard(reference, first, end)))
            set_fate(reference, first, end, FATE_ASIDE);
    }
    if (reference->belongs) drop_strays(reference);
}

/* Narrows a run of unmatched words to whole sentences. A short rest of a line that was spoken is
 * more likely to have been passed over by the recogniser. */
static void narrow_to_passage(const Reference *reference, size_t *first, size_t *end)
{
    const WordOrigin *origins = reference->origins;
    size_t count = reference->word_count, line_first = *first, line_end = *end;
    while (line_first < *end && origins[line_first].seam < SEAM_LINE) line_first++;
    while (line_end > *first && line_end < count && origins[line_end].seam < SEAM_LINE) line_end--;
    if (kept_letters(reference, *first, line_first) < PASSAGE_LETTERS) *first = line_first;
    if (kept_letters(reference, line_end, *end) < PASSAGE_LETTERS) *end = line_end;
    while (*first < *end && !origins[*first].seam) ++*first;
    while (*first < *end && *end < count && !origins[*end].seam) --*end;
}

/* Text for which about as much was said may be in an accent or a noise that the model fails on. */
void unspoken_judge(Reference *reference, const TextGap *gap)
{
    size_t first = gap->first, end = gap->end;
    narrow_to_passage(reference, &first, &end);
    if (!reference->belongs || kept_letters(reference, first, end) < PASSAGE_LETTERS) return;
    double said = text_gap_speech_letters(reference, gap);
    double written = (double)kept_letters(reference, gap->first, gap->end);
    set_fate(reference, first, end,
             2 * said >= written && said <= 2 * written ? FATE_MISHEARD : FATE_UNSPOKEN);
}

/* The heard words of the gap that no word of the text was laid over. */
static TextGap narrow_to_unscripted(const Reference *reference, TextGap gap)
{
    const SpelledWord *heard = reference->heard.words;
    double from = gap.from, to = gap.to, reached = gap.from, longest = -1;
    for (size_t i = gap.first; i <= gap.end; i++) {
        if (i < gap.end && (!reference_keeps(reference, i) || reference->origins[i].fate)) continue;
        double next = i < gap.end ? reference->words[i].start : gap.to;
        if (next - reached > longest) {
            longest = next - reached;
            from = reached;
            to = next;
        }
        if (i < gap.end) reached = reference->words[i].end;
    }
    while (gap.heard_first < gap.heard_end && heard[gap.heard_first].end_time <= from)
        gap.heard_first++;
    while (gap.heard_first < gap.heard_end && heard[gap.heard_end - 1].start_time >= to)
        gap.heard_end--;
    return gap;
}

bool unscripted_speech(const Reference *reference, const TextGap *gap, asr_range *span)
{
    const SpelledText *heard = &reference->heard;
    TextGap rest = narrow_to_unscripted(reference, *gap);
    if (!reference->belongs ||
        spelling_letters(heard, rest.heard_first, rest.heard_end) < PASSAGE_LETTERS)
        return false;
    *span = (asr_range){heard->words[rest.heard_first].start_time,
                        heard->words[rest.heard_end - 1].end_time};
    return true;
}

typedef struct {
    char text[QUOTED_BYTES + 8];
} Quotation;

static Quotation quote(const SpelledText *spelling, size_t first, size_t end)
{
    size_t start = first ? spelling->words[first - 1].text_end : 0, shown = first + 1;
    while (shown < end && spelling->words[shown].text_end - start <= QUOTED_BYTES &&
           spelling_letters(spelling, first, shown) < 5 * (size_t)QUOTED_WORDS)
        shown++;
    start += spelling->text.data[start] == ' ';
    size_t size = spelling->words[shown - 1].text_end - start;
    Quotation quotation;
    snprintf(quotation.text, sizeof quotation.text, "%.*s%s",
             (int)(size < QUOTED_BYTES ? size : QUOTED_BYTES), spelling->text.data + start,
             shown < end ? " ..." : "");
    return quotation;
}

static size_t line_of(const Reference *reference, size_t index)
{
    const Cue *source = reference->origins[index].source;
    return source ? source->line : 0;
}

static void report_text(const Reference *reference, const TextGap *gap, const char *text,
                        Notes notes)
{
    size_t first = gap->end, end = 0, count = 0;
    for (size_t i = gap->first; i < gap->end; i++) {
        WordFate fate = reference->origins[i].fate;
        if (fate != FATE_MISHEARD && fate != FATE_UNSPOKEN) continue;
        if (!count++) first = i;
        end = i + 1;
    }
    if (!count) return;
    char last[32] = "";
    if (line_of(reference, end - 1) > line_of(reference, first))
        snprintf(last, sizeof last, "-%zu", line_of(reference, end - 1));
    const char *outcome =
        reference->origins[first].fate == FATE_MISHEARD ? "not recognised, so its times are guesses"
        : document_has_cues(reference->kind) ? "not spoken, so it moves with its neighbours"
                                             : "not spoken, so left out";
    Error note;
    error_set(&note, ASR_OK, "%s:%zu%s: %s (%zu words): %s", text, line_of(reference, first), last,
              outcome, count, quote(&reference->given, first, end).text);
    notes_report(notes, &note);
}

static void report_speech(const Reference *reference, const TextGap *gap, const char *audio,
                          Notes notes)
{
    asr_range span;
    if (!unscripted_speech(reference, gap, &span)) return;
    TextGap rest = narrow_to_unscripted(reference, *gap);
    Buffer times = {0};
    field_append_clock(&times, field_milliseconds(span.start));
    buffer_append_text(&times, " to ");
    field_append_clock(&times, field_milliseconds(ceil(span.end)));
    Error note;
    error_set(&note, ASR_OK, "%s: %s is not in the text: %s", audio, buffer_text(&times),
              quote(&reference->heard, rest.heard_first, rest.heard_end).text);
    notes_report(notes, &note);
    buffer_free(&times);
}

static void report_asides(const Reference *reference, const char *text, Notes notes)
{
    Buffer lines = {0};
    size_t count = 0, last = 0;
    for (size_t i = 0; i < reference->word_count; i++) {
        if (reference->origins[i].fate != FATE_ASIDE || line_of(reference, i) == last) continue;
        last = line_of(reference, i);
        if (++count <= LISTED_LINES) buffer_printf(&lines, "%s%zu", count > 1 ? ", " : "", last);
    }
    if (count > LISTED_LINES) buffer_printf(&lines, " and %zu more", count - LISTED_LINES);
    Error note;
    error_set(&note, ASR_OK, "%s: left out headings or directions on line%s %s", text,
              count > 1 ? "s" : "", buffer_text(&lines));
    if (count) notes_report(notes, &note);
    buffer_free(&lines);
}

void unspoken_report(const Reference *reference, const char *text, const char *audio, Notes notes)
{
    for (TextGap gap = {0}; text_gap_next(reference, INFINITY, &gap);) {
        report_text(reference, &gap, text, notes);
        report_speech(reference, &gap, audio, notes);
    }
    if (!document_has_cues(reference->kind)) report_asides(reference, text, notes);
}
