/* NIST's formats, in which each line names its recording:
 *
 *     RTTM   SPEAKER recording channel start duration <NA> <NA> speaker <NA> <NA>
 *     CTM    recording channel start duration word [confidence]
 *     STM    recording channel speaker start end [<labels>] words
 *     UEM    recording channel start end */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text/seconds.h"
#include "text/interner.h"
#include "transcript/documents/parsers.h"

enum { LINES_TO_SAMPLE = 10 };

typedef struct {
    TextSpan recording, channel, speaker, text;
    double start, end;
} NistLine;

static bool next_line(Lines *lines, TextSpan *line)
{
    while (lines_next_filled(lines, line)) {
        if (!span_starts_with(*line, ";;") && !span_starts_with(*line, "# ")) return true;
    }
    return false;
}

static bool is_word(TextSpan span, const char *word)
{
    return span.size == strlen(word) && strncasecmp(span.data, word, span.size) == 0;
}

/* RTTM's other kinds of line, which say nothing of turns. */
static bool is_other_record(TextSpan type)
{
    static const char *const types[] = {
        "SPKR-INFO", "LEXEME", "NON-LEX", "NON-SPEECH", "SEGMENT", "NOSCORE", "NO_RT_METADATA",
        "FILLER",    "EDIT",   "IP",      "SU",         "CB",      "A/P"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (is_word(type, types[i])) return true;
    }
    return false;
}

static bool take_fields(TextSpan line, DocumentKind kind, NistLine *fields)
{
    *fields = (NistLine){0};
    if (kind == DOCUMENT_RTTM && !is_word(span_take_word(&line), "SPEAKER")) return false;
    fields->recording = span_take_word(&line);
    fields->channel = span_take_word(&line);
    if (kind == DOCUMENT_STM) fields->speaker = span_take_word(&line);
    TextSpan start = span_take_word(&line), end = span_take_word(&line);
    if (span_has_any(start, ":") || span_has_any(end, ":") ||
        !seconds_parse(start, true, &fields->start) || !seconds_parse(end, true, &fields->end))
        return false;
    if (kind == DOCUMENT_RTTM || kind == DOCUMENT_CTM) fields->end += fields->start;
    if (kind == DOCUMENT_RTTM) {
        for (int i = 0; i < 3; i++) fields->speaker = span_take_word(&line);
        /* A name with a space in it would make two people one. */
        TextSpan confidence = span_take_word(&line);
        return fields->speaker.size && (!confidence.size || strchr("<0.1", *confidence.data)) &&
               (span_take_word(&line), !line.size);
    }
    if (kind == DOCUMENT_CTM) return (fields->text = span_take_word(&line)).size;
    TextSpan words = line, labels = span_take_word(&words);
    bool has_labels = span_starts_with(labels, "<") && labels.data[labels.size - 1] == '>';
    fields->text = has_labels ? words : line;
    return fields->end >= fields->start && (kind == DOCUMENT_STM || !line.size);
}

/* An utterance may begin with a few numbers too, but they have no fractions. */
static bool looks_like(TextSpan line, DocumentKind kind)
{
    NistLine fields;
    if (!take_fields(line, kind, &fields)) return false;
    if (kind == DOCUMENT_RTTM) return true;
    TextSpan rest = line, time = {0};
    for (int i = 0; i < (kind == DOCUMENT_CTM ? 4 : 5); i++) time = span_take_word(&rest);
    span_take_word(&rest);
    return span_has_any(time, ".") && fields.channel.size <= 2 &&
           (kind == DOCUMENT_STM || !span_has_any(rest, " \t"));
}

DocumentKind nist_recognise(Lines lines)
{
    static const DocumentKind kinds[] = {DOCUMENT_RTTM, DOCUMENT_CTM, DOCUMENT_STM};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Lines ahead = lines;
        int seen = 0, alike = 0;
        for (TextSpan line; seen < LINES_TO_SAMPLE && next_line(&ahead, &line);) {
            if (span_starts_with(line, "SPKR-INFO")) continue;
            seen++;
            alike += looks_like(line, kinds[i]);
        }
        if (2 * alike > seen) return kinds[i];
    }
    return DOCUMENT_TEXT;
}

static bool fail_fields(Lines lines, DocumentKind kind, Error *error)
{
    const char *form = kind == DOCUMENT_RTTM
                           ? "SPEAKER RECORDING 1 START DURATION <NA> <NA> NAME <NA> <NA>"
                       : kind == DOCUMENT_CTM ? "RECORDING 1 START DURATION WORD"
                       : kind == DOCUMENT_STM ? "RECORDING 1 NAME START END WORDS"
                                              : "RECORDING 1 START END";
    return FAIL_LINE(error, lines.path, lines.number,
                     "cannot read this line; write it as '%s', with times in seconds and no spaces "
                     "within a name",
                     form);
}

static int channel_of(TextSpan name)
{
    if (is_word(name, "A") || is_word(name, "B")) return is_word(name, "A") ? 1 : 2;
    return name.size <= 2 ? abs((int)strtol(name.data, NULL, 10)) : 0;
}

static bool add_line(Document *document, DocumentKind kind, NistLine fields, size_t line,
                     Error *error)
{
    if (is_word(fields.text, "IGNORE_TIME_SEGMENT_IN_SCORING") ||
        is_word(fields.speaker, "inter_segment_gap"))
        return true;
    Cue cue = {fields.start, fields.end, .line = line};
    if (kind == DOCUMENT_CTM) cue.channel = channel_of(fields.channel);
    if (fields.speaker.size) cue.speaker = span_text(fields.speaker);
    if (document->lacks_text) return cues_add(&document->turns, cue, error);
    cue.text = fields.text.size ? span_text(fields.text) : "";
    return cues_add(&document->texts, cue, error);
}

/* Every line has a channel, so they tell speakers apart only where there are several. */
static void settle_channels(Cues *words)
{
    for (size_t i = 1; i < words->count; i++) {
        if (words->items[i].channel != words->items[0].channel) return;
    }
    for (size_t i = 0; i < words->count; i++) words->items[i].channel = 0;
}

bool nist_parse(Lines lines, DocumentKind kind, Documents *documents, Error *error)
{
    Interner names = {0};
    size_t first = documents->count;
    bool ok = true;
    for (TextSpan line; ok && next_line(&lines, &line);) {
        NistLine fields;
        if (!take_fields(line, kind, &fields)) {
            ok = (kind == DOCUMENT_RTTM && is_other_record(span_take_word(&line))) ||
                 fail_fields(lines, kind, error);
            continue;
        }
        int32_t number = interner_add(&names, fields.recording.data, fields.recording.size, error);
        size_t place = first + (size_t)number;
        ok = number >= 0 &&
             (place < documents->count || documents_add(documents, span_text(fields.recording),
                                                        NULL, lines.path, lines.number, error));
        if (!ok) break;
        documents->items[place].lacks_text = kind == DOCUMENT_RTTM || kind == DOCUMENT_UEM;
        ok = add_line(&documents->items[place], kind, fields, lines.number, error);
        if (!ok) error_prefix(error, "%s:%zu", lines.path, lines.number);
    }
    interner_free(&names);
    for (size_t i = first; ok && i < documents->count; i++) {
        settle_channels(&documents->items[i].texts);
        cues_sort_by_start(&documents->items[i].texts);
    }
    if (!ok || documents->count > first) return ok;
    /* A recording with no speech leaves an empty file. */
    Document *silent = documents_add(documents, NULL, NULL, lines.path, 1, error);
    if (silent) silent->lacks_text = kind == DOCUMENT_RTTM || kind == DOCUMENT_UEM;
    return silent != NULL;
}
