#include "edit/draft.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/seconds.h"
#include "edit/turns.h"
#include "edit/typed.h"
#include "text/one_line.h"
#include "transcript/formats/fields.h"
#include "transcript/readers/sources.h"

/* ---- What the page sees ---- */

static double to_millisecond(double seconds)
{
    return (double)field_milliseconds(seconds) / 1000;
}

/* Takes over both, and is NULL if either is. */
static json_t *appended(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *describe_words(const TranscriptDraft *draft, const asr_word *word)
{
    json_t *list = json_array();
    for (; word; word = word->next) {
        /* Jansson makes nothing of a NaN, which so becomes null. */
        list =
            appended(list, json_pack("{ss sf sf so? so*}", "text", word->text, "start",
                                     to_millisecond(word->start), "end", to_millisecond(word->end),
                                     "probability", json_real(word->probability), "typed",
                                     typed_has(draft->typed, word) ? json_true() : NULL));
    }
    return list;
}

json_t *draft_describe(const TranscriptDraft *draft)
{
    const TranscriptSummary *summary = &draft->transcript.summary;
    json_t *segments = json_array(), *left_out = json_array();
    for (const Segment *at = draft->transcript.segments.first; at; at = at->next) {
        const asr_segment *segment = &at->public;
        segments = appended(
            segments,
            json_pack("{sf sf ss ss? si ss? si so}", "start", to_millisecond(segment->start), "end",
                      to_millisecond(segment->end), "text", segment->text, "speaker",
                      segment->speaker, "channel", segment->channel, "language", segment->language,
                      "rank", segment->id, "words", describe_words(draft, segment->words)));
    }
    for (size_t i = 0; i < summary->left_out_count; i++) {
        left_out = appended(left_out, json_pack("{sf sf}", "start", summary->left_out[i].start,
                                                "end", summary->left_out[i].end));
    }
    return json_pack("{so so sf ss? ss? sb}", "segments", segments, "left_out", left_out,
                     "duration", to_millisecond(summary->duration), "language", summary->language,
                     "task", summary->task, "is_subtitles", draft->transcript.is_subtitles);
}

/* ---- Changes ---- */

static bool read_span(const json_t *object, double *start, double *end, const char **text,
                      Error *error)
{
    return (json_unpack((json_t *)object, "{sF sF ss}", "start", start, "end", end, "text", text) ==
                0 &&
            *start >= 0 && *end >= *start && *end <= SECONDS_MAX) ||
           FAIL(error, ASR_ERROR_USAGE, "each segment and word needs a text, a start and an end");
}

static bool read_words(const json_t *list, asr_word *words, Error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *probability = json_object_get(item, "probability");
        if (!read_span(item, &words[i].start, &words[i].end, &words[i].text, error)) return false;
        words[i].probability = json_is_number(probability) ? json_number_value(probability) : NAN;
        if (i) words[i - 1].next = &words[i];
    }
    return true;
}

static bool read_segment(const json_t *item, SegmentQueue *segments, Error *error)
{
    const json_t *list = json_object_get(item, "words");
    json_int_t channel = json_integer_value(json_object_get(item, "channel"));
    asr_word *words = allocate(json_array_size(list), sizeof *words, error);
    asr_segment given = {.id = (int)json_integer_value(json_object_get(item, "rank")),
                         .temperature = NAN,
                         .avg_logprob = NAN,
                         .compression_ratio = NAN,
                         .no_speech_prob = NAN,
                         .words = json_array_size(list) ? words : NULL,
                         .language = json_string_value(json_object_get(item, "language")),
                         .speaker = json_string_value(json_object_get(item, "speaker"))};
    bool ok =
        words && read_span(item, &given.start, &given.end, &given.text, error) &&
        read_words(list, words, error) &&
        (!one_line_is_blank(given.text) || FAIL(error, ASR_ERROR_USAGE, "a segment is blank")) &&
        ((channel >= 0 && channel <= TRANSCRIPT_MAX_CHANNELS) ||
         FAIL(error, ASR_ERROR_USAGE, "a channel must be from 0 to %d", TRANSCRIPT_MAX_CHANNELS));
    Segment *segment = ok ? segment_copy(&given, error) : NULL;
    free(words);
    if (!segment) return false;
    segment->public.channel = (int)channel;
    segments_push(segments, segment);
    return true;
}

static bool read_segments(const json_t *change, const char *key, SegmentQueue *segments,
                          Error *error)
{
    const json_t *list = json_object_get(change, key);
    bool ok = json_is_array(list) || FAIL(error, ASR_ERROR_USAGE, "'%s' must be a list", key);
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = read_segment(json_array_get(list, i), segments, error);
    return ok;
}

/* Spaces do not count, since a writer or a reader may change them. */
static bool same_text(const char *a, const char *b)
{
    for (a = a ? a : "", b = b ? b : "";; a++, b++) {
        while (isspace((unsigned char)*a)) a++;
        while (isspace((unsigned char)*b)) b++;
        if (*a != *b || !*a) return *a == *b;
    }
}

static bool same_time(double a, double b)
{
    return fabs(a - b) < 0.001 && field_milliseconds(a) == field_milliseconds(b);
}

static bool same_segment(const Segment *a, const Segment *b)
{
    return same_time(a->public.start, b->public.start) && same_time(a->public.end, b->public.end) &&
           a->public.channel == b->public.channel &&
           same_text(a->public.speaker, b->public.speaker) &&
           same_text(a->public.text, b->public.text);
}

/* Moves the first that is the same, if there is one, to another queue. */
static bool take_out(SegmentQueue *segments, const Segment *like, SegmentQueue *taken)
{
    Segment *before = NULL, *segment = segments->first;
    for (; segment && !same_segment(segment, like); segment = segment->next) before = segment;
    if (!segment) return false;
    *(before ? &before->next : &segments->first) = segment->next;
    if (segments->last == segment) segments->last = before;
    segments_push(taken, segment);
    return true;
}

static bool comes_before(const asr_segment *a, const asr_segment *b)
{
    return same_time(a->start, b->start) ? a->id < b->id : a->start < b->start;
}

static void put_in_order(SegmentQueue *segments, Segment *segment)
{
    if (!segments->first || !comes_before(&segment->public, &segments->last->public)) {
        segments_push(segments, segment);
        return;
    }
    Segment **link = &segments->first;
    while (!comes_before(&segment->public, &(*link)->public)) link = &(*link)->next;
    segment->next = *link;
    *link = segment;
}

/* While its text stands, a segment keeps what the decoder said of it. */
static Segment *with_decoding(const Segment *segment, const SegmentQueue *removed, Error *error)
{
    const asr_segment *given = &segment->public;
    const Segment *old = removed->first;
    while (old && !(fabs(old->public.start - given->start) < 0.001 &&
                    same_text(old->public.text, given->text)))
        old = old->next;
    asr_segment merged = old ? old->public : *given;
    merged.id = given->id;
    merged.end = given->end;
    merged.text = given->text;
    merged.words = given->words;
    merged.speaker = given->speaker;
    merged.channel = given->channel;
    return segment_copy(&merged, error);
}

static bool add_segment(TranscriptDraft *draft, const Segment *segment, const json_t *words,
                        const SegmentQueue *removed, Error *error)
{
    Segment *copy = with_decoding(segment, removed, error);
    if (!copy) return false;
    Transcript *transcript = &draft->transcript;
    if (copy->public.channel > transcript->channel_count)
        transcript->channel_count = copy->public.channel;
    put_in_order(&transcript->segments, copy);
    size_t index = 0;
    for (const asr_word *word = copy->public.words; word; word = word->next) {
        const json_t *typed = json_object_get(json_array_get(words, index++), "typed");
        if (!typed_mark(&draft->typed, word, json_is_true(typed), error)) return false;
    }
    return true;
}

bool draft_change(TranscriptDraft *draft, const json_t *change, bool *clashed, Error *error)
{
    SegmentQueue *segments = &draft->transcript.segments;
    SegmentQueue unwanted = {0}, wanted = {0}, removed = {0};
    bool ok = read_segments(change, "remove", &unwanted, error) &&
              read_segments(change, "add", &wanted, error);
    for (const Segment *segment = unwanted.first; ok && segment; segment = segment->next)
        take_out(segments, segment, &removed);
    ok = ok && turns_follow(&draft->transcript, &removed, &wanted, error);
    for (const Segment *segment = wanted.first; ok && segment; segment = segment->next)
        take_out(segments, segment, &removed);
    *clashed = unwanted.first && wanted.first && !removed.first;
    size_t index = 0;
    for (const Segment *segment = wanted.first; ok && segment; segment = segment->next) {
        const json_t *item = json_array_get(json_object_get(change, "add"), index++);
        ok = add_segment(draft, segment, json_object_get(item, "words"), &removed, error);
    }
    segments_free(&unwanted);
    segments_free(&wanted);
    segments_free(&removed);
    return ok;
}

/* ---- The key "edited" ---- */

bool draft_recall(TranscriptDraft *draft, const json_t *document, Error *error)
{
    const json_t *edited = json_object_get(document, "edited");
    const json_t *words = json_object_get(edited, "words");
    const char *origin = json_string_value(json_object_get(edited, "origin"));
    if (origin && strlen(origin) < sizeof draft->origin)
        memcpy(draft->origin, origin, strlen(origin) + 1);
    for (size_t i = 0; i < json_array_size(words); i++) {
        asr_word word = {0};
        bool is_whole = json_unpack(json_array_get(words, i), "{ss sF}", "word", &word.text,
                                    "start", &word.start) == 0;
        if (is_whole && !typed_mark(&draft->typed, &word, true, error)) return false;
    }
    return true;
}

json_t *draft_phrases(const TranscriptDraft *draft)
{
    return typed_phrases(draft->typed, &draft->transcript);
}

bool draft_write(const TranscriptDraft *draft, const Format *format, const Layout *layout,
                 Buffer *out, Error *error)
{
    if (!transcript_write(&draft->transcript, format, layout, out, error)) return false;
    if (format != &format_json) return true;
    json_t *edited =
        json_pack("{ss* so* so so}", "origin", *draft->origin ? draft->origin : NULL, "subtitles",
                  draft->transcript.is_subtitles ? json_true() : NULL, "words",
                  typed_list(draft->typed, &draft->transcript), "phrases", draft_phrases(draft));
    char *text = edited ? json_to_text(edited, JSON_COMPACT | JSON_REAL_PRECISION(11)) : NULL;
    json_decref(edited);
    if (!text) return FAIL_MEMORY(error);
    buffer_truncate(out, out->size - strlen("}\n"));
    buffer_printf(out, ",\"edited\":%s}\n", text);
    free(text);
    return buffer_check(out, error);
}

void draft_free(TranscriptDraft *draft)
{
    transcript_free(&draft->transcript);
    json_decref(draft->typed);
    *draft = (TranscriptDraft){0};
}
