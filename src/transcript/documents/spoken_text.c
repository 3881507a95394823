#include "transcript/documents/spoken_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/lines.h"
#include "base/text/utf8.h"
#include "text/interner.h"
#include "transcript/documents/labels.h"
#include "transcript/readers/cue_markup.h"

/* Captions that roll up follow one another at once, and some last only a moment. */
#define ROLLING_SECONDS 0.05

typedef struct {
    Cleaning cleaning;
    Interner seen, repeated; /* of what may be speakers' tags */
    Buffer last_line;        /* of the cue before */
    double last_end;
    bool is_named; /* it begins with a speaker's tag, and each holds until the next */
    Buffer holder; /* that speaker */
} Cleaner;

/* Zero-width spaces and joiners are left alone, since some scripts are spelled with them. */
static bool is_invisible(int32_t code)
{
    return code == 0xad || code == 0x200e || code == 0x200f || code == 0x2060 || code == 0xfeff ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Appends the words, with one space before each unless `out` is empty. */
static void append_words(Buffer *out, TextSpan text)
{
    bool spaced = true;
    for (size_t at = 0, size = 0; at < text.size; at += size) {
        int32_t code = 0;
        size = utf8_next(text.data + at, text.size - at, &code);
        utf8proc_category_t kind = utf8proc_category(code);
        if (kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_CC) {
            spaced = true;
        } else if (!is_invisible(code)) {
            if (spaced && out->size) buffer_append_text(out, " ");
            buffer_append(out, text.data + at, size);
            spaced = false;
        }
    }
}

static TextSpan span_of(const char *text)
{
    return (TextSpan){(char *)text, strlen(text)};
}

/* Frees `*text`, and empties the buffer into its place. */
static bool replace(char **text, Buffer *with, Error *error)
{
    char *taken = buffer_take(with, error);
    buffer_free(with);
    if (!taken) return false;
    free(*text);
    *text = taken;
    return true;
}

/* Until the cue is finished, its speaker is a line for each name. */
static bool strip_cue(Cue *cue, Cleaning cleaning, Error *error)
{
    Buffer text = {0}, voices = {0};
    if (cue->speaker) append_words(&voices, span_of(cue->speaker));
    buffer_append_text(&voices, "\n");
    bool ok = true;
    if (cleaning.is_subtitle) {
        strip_markup(cue->text, &text, &voices, &cue->doubt);
        ok = replace(&cue->text, &text, error);
    }
    if (ok && !cleaning.verbatim) {
        strip_notes(cue->text, cleaning.is_subtitle, &text, &cue->doubt);
        ok = replace(&cue->text, &text, error);
    }
    ok = ok && replace(&cue->speaker, &voices, error);
    buffer_free(&voices);
    return ok;
}

/* Drops a dash or >> for a new speaker, or the colon of a tag that was in brackets. */
static bool take_turn_sign(TextSpan *line)
{
    static const char *const signs[] = {">>>", ">>", "--", "-", "–", "—", ":"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (!span_starts_with(*line, signs[i])) continue;
        TextSpan rest = {line->data + strlen(signs[i]), line->size - strlen(signs[i])};
        if (rest.size && *rest.data >= '0' && *rest.data <= '9') return false; /* a minus */
        *line = span_trim(rest);
        return true;
    }
    return false;
}

/* Counts the tags, and finds whether the file is named. */
static bool survey_tags(Cleaner *cleaner, const Cues *cues, Error *error)
{
    SpeakerLabel first = {0};
    bool has_text = false, has_generic = false;
    for (size_t i = 0; i < cues->count; i++) {
        for (TextSpan lines = span_of(cues->items[i].text); lines.data;) {
            TextSpan line = span_trim(span_take_cell(&lines, '\n'));
            take_turn_sign(&line);
            SpeakerLabel label = label_find(line, LABEL_COLON);
            if (!has_text) first = label;
            has_text |= line.size > 0;
            TextSpan tag = label.name;
            if (!tag.size || !label_is_like_name(tag)) continue;
            has_generic |= label_is_generic(tag);
            bool is_new = interner_find(&cleaner->seen, tag.data, tag.size) < 0;
            if (interner_add(is_new ? &cleaner->seen : &cleaner->repeated, tag.data, tag.size,
                             error) < 0)
                return false;
        }
    }
    /* Captions for the deaf use capitals, and name only those who cannot be seen. */
    cleaner->is_named = first.name.size && (has_generic || cleaner->repeated.count) &&
                        (label_is_generic(first.name) || !span_is_in_capitals(first.name));
    return !cleaner->is_named ||
           interner_add(&cleaner->repeated, first.name.data, first.name.size, error) >= 0;
}

/* "Remember: ..." is speech, so a tag must come again, stand out in capitals, or be a label. */
static bool is_speaker(const Cleaner *cleaner, SpeakerLabel label)
{
    TextSpan tag = label.name;
    if (!tag.size) return false;
    if (interner_find(&cleaner->repeated, tag.data, tag.size) >= 0)
        return cleaner->is_named || !span_begins_small(tag);
    return label_is_generic(tag) || (span_is_in_capitals(tag) && !span_is_in_capitals(label.rest));
}

/* Someone may speak only once, among others who are named. Channels are all numbered. */
static bool may_be_speaker(const Cleaner *cleaner, SpeakerLabel label)
{
    TextSpan holder = span_of(buffer_text(&cleaner->holder));
    return holder.size && !label_is_generic(holder) && label.name.size &&
           label_is_like_name(label.name);
}

/* Whether the line is one that was already shown, and has only moved up. */
static bool has_rolled(const Cleaner *cleaner, const Cue *cue, TextSpan line, TextSpan later_lines)
{
    return cleaner->cleaning.is_subtitle &&
           fabs(cue->start - cleaner->last_end) < ROLLING_SECONDS &&
           span_equals(line, span_of(buffer_text(&cleaner->last_line))) &&
           (span_has_word(later_lines) || cue->end - cue->start < ROLLING_SECONDS);
}

/* Adds a line to `voices` for each tag, and "?" for a turn that has none. */
static void join_lines(Cleaner *cleaner, Cue *cue, Buffer *text, Buffer *voices)
{
    TextSpan last = span_of("");
    bool is_named = span_has_word(span_of(buffer_text(voices)));
    Buffer *holder = &cleaner->holder;
    for (TextSpan lines = span_of(cue->text); lines.data;) {
        TextSpan line = span_trim(span_take_cell(&lines, '\n'));
        if (!line.size) continue;
        bool is_repeat = !last.size && has_rolled(cleaner, cue, line, lines);
        last = line;
        if (is_repeat) continue;
        if (!cleaner->cleaning.verbatim) {
            bool is_turn = take_turn_sign(&line);
            SpeakerLabel label = label_find(line, LABEL_COLON);
            if (is_speaker(cleaner, label)) {
                if (text->size && !is_named) buffer_append_text(voices, "?\n");
                is_named = true;
                buffer_printf(voices, "%.*s\n", (int)label.name.size, label.name.data);
                buffer_truncate(holder, 0);
                if (cleaner->is_named) buffer_append(holder, label.name.data, label.name.size);
                line = label.rest;
            } else if (is_turn) {
                if (text->size) buffer_append_text(voices, "?\n");
                buffer_truncate(holder, 0);
            } else if (may_be_speaker(cleaner, label)) {
                cue->doubt = "it may begin with a speaker's name";
                buffer_truncate(holder, 0);
            } else if (holder->size && !is_named) {
                is_named = true;
                buffer_printf(voices, "%s\n", holder->data);
            }
        }
        if (span_has_word(line) || text->size) append_words(text, line);
    }
    buffer_truncate(&cleaner->last_line, 0);
    buffer_append(&cleaner->last_line, last.data, last.size);
    cleaner->last_end = cue->end;
}

/* Leaves `speaker` empty unless all the names agree. */
static void choose_speaker(TextSpan voices, Buffer *speaker)
{
    TextSpan only = {0};
    while (voices.data) {
        TextSpan name = span_trim(span_take_cell(&voices, '\n'));
        if (!name.size) continue;
        if (only.size && !span_equals(only, name)) return;
        only = name;
    }
    if (span_has_word(only)) append_words(speaker, only);
}

static bool finish_cue(Cleaner *cleaner, Cue *cue, Error *error)
{
    Buffer text = {0}, voices = {0}, speaker = {0};
    buffer_append_text(&voices, cue->speaker);
    join_lines(cleaner, cue, &text, &voices);
    choose_speaker(span_of(buffer_text(&voices)), &speaker);
    free(cue->speaker);
    cue->speaker = NULL;
    if (!cue->channel) cue->channel = label_channel(span_of(buffer_text(&speaker)));
    bool ok = buffer_check(&voices, error) && buffer_check(&cleaner->last_line, error) &&
              buffer_check(&cleaner->holder, error) && buffer_check(&speaker, error) &&
              replace(&cue->text, &text, error) &&
              (!speaker.size || replace(&cue->speaker, &speaker, error));
    buffer_free(&text);
    buffer_free(&voices);
    buffer_free(&speaker);
    return ok;
}

static void remove_wordless(Cues *cues)
{
    size_t kept = 0;
    for (size_t i = 0; i < cues->count; i++) {
        if (span_has_word(span_of(cues->items[i].text))) {
            cues->items[kept++] = cues->items[i];
        } else {
            cue_free(&cues->items[i]);
        }
    }
    cues->count = kept;
}

bool cues_keep_spoken(Cues *cues, Cleaning cleaning, Error *error)
{
    Cleaner cleaner = {.cleaning = cleaning};
    bool ok = true;
    for (size_t i = 0; ok && i < cues->count; i++) ok = strip_cue(&cues->items[i], cleaning, error);
    ok = ok && survey_tags(&cleaner, cues, error);
    for (size_t i = 0; ok && i < cues->count; i++)
        ok = finish_cue(&cleaner, &cues->items[i], error);
    if (ok) remove_wordless(cues);
    interner_free(&cleaner.seen);
    interner_free(&cleaner.repeated);
    buffer_free(&cleaner.last_line);
    buffer_free(&cleaner.holder);
    return ok;
}
