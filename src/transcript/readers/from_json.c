/* Our JSON, whose words are one list beside the segments. Other Whisper programs keep each
 * segment's words inside it, and that is read too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/seconds.h"
#include "text/one_line.h"
#include "transcript/fit_words.h"
#include "transcript/readers/sources.h"

/* How far words that spell a segment may lie outside it, in seconds. */
#define STRAY_SECONDS 1.0

/* Its texts lie in the JSON. */
typedef struct {
    asr_word *items;
    size_t count, taken;
} WordList;

/* NULL where the key is absent, null or blank. */
static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && !one_line_is_blank(text) ? text : NULL;
}

static double number_at(const json_t *object, const char *key, double otherwise)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : value ? NAN : otherwise;
}

/* 0 unless it lies from there to `most`. */
static int64_t count_at(const json_t *object, const char *key, int64_t most)
{
    double value = number_at(object, key, 0);
    return value > 0 && value <= (double)most && value == floor(value) ? (int64_t)value : 0;
}

static bool read_span(const json_t *item, double *start, double *end, Error *error)
{
    *start = number_at(item, "start", NAN);
    *end = number_at(item, "end", NAN);
    if (!(*start >= 0 && *start <= SECONDS_MAX && *end >= 0 && *end <= SECONDS_MAX)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "give it a \"start\" and an \"end\", in seconds from 0 to %.0f", SECONDS_MAX);
    }
    return *end >= *start ||
           FAIL(error, ASR_ERROR_FORMAT, "it ends at %g, before its start at %g; correct its times",
                *end, *start);
}

static bool fail_item(const char *list, size_t index, Error *error)
{
    error_prefix(error, "%s[%zu]", list, index);
    return false;
}

/* `*list` is NULL if there is none. */
static bool list_at(const json_t *object, const char *key, const json_t **list, Error *error)
{
    *list = json_object_get(object, key);
    return !*list || json_is_array(*list) || json_is_null(*list) ||
           FAIL(error, ASR_ERROR_FORMAT, "\"%s\" is not a list; put it in [ ]", key);
}

/* Those of one channel. A word with no times is left out, and so gets estimated ones. */
static bool read_words(const json_t *object, int channel, WordList *words, Error *error)
{
    const json_t *list = NULL;
    if (!list_at(object, "words", &list, error)) return false;
    words->items = allocate(json_array_size(list), sizeof *words->items, error);
    if (!words->items) return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        asr_word word = {.text = text_at(item, "word"),
                         .probability =
                             number_at(item, "probability", number_at(item, "score", NAN))};
        if (!word.text || !json_object_get(item, "start") ||
            number_at(item, "channel", channel) != channel)
            continue;
        if (!read_span(item, &word.start, &word.end, error)) return fail_item("words", i, error);
        words->items[words->count++] = word;
    }
    return true;
}

static size_t count_spelling(const asr_segment *segment, const WordList *words)
{
    const asr_word *first = words->items + words->taken;
    size_t count = words_spelling(segment->text, first, words->count - words->taken);
    return count && first->start <= segment->end + STRAY_SECONDS &&
                   first[count - 1].end >= segment->start - STRAY_SECONDS
               ? count
               : 0;
}

static bool next_lies_before(const WordList *words, size_t skipped, double time)
{
    size_t i = words->taken + skipped;
    return i < words->count && words->items[i].start + words->items[i].end < 2 * time;
}

/* Where a segment was corrected or removed by hand, its words are told by their times. */
static bool take_words(Segment *segment, WordList *words, Error *error)
{
    const asr_segment *own = &segment->public;
    size_t count = 0;
    while (!(count = count_spelling(own, words)) && next_lies_before(words, 0, own->start))
        words->taken++;
    if (!count) {
        while (next_lies_before(words, count, own->end)) count++;
    }
    words->taken += count;
    return !count || segment_fit_words(segment, words->items + words->taken - count, count, error);
}

/* Both append to an empty buffer. */
static bool read_tokens(const json_t *item, Buffer *tokens, Error *error)
{
    const json_t *list = json_object_get(item, "tokens");
    for (size_t i = 0; i < json_array_size(list); i++) {
        int32_t token = (int32_t)json_integer_value(json_array_get(list, i));
        buffer_append(tokens, &token, sizeof token);
    }
    return buffer_check(tokens, error);
}

static bool read_alternatives(const json_t *item, Buffer *alternatives, Error *error)
{
    const json_t *list = json_object_get(item, "alternatives");
    size_t count = json_array_size(list);
    if (!count) return true;
    asr_alternative *others = buffer_extend(alternatives, count * sizeof *others);
    if (!others) return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        const json_t *other = json_array_get(list, i);
        const char *text = text_at(other, "text");
        others[i] = (asr_alternative){i + 1 < count ? &others[i + 1] : NULL, text ? text : "",
                                      .score = number_at(other, "score", NAN)};
        if (!read_span(other, &others[i].start, &others[i].end, error))
            return fail_item("alternatives", i, error);
    }
    return true;
}

static bool check_segment(const json_t *item, Error *error)
{
    const json_t *speaker = json_object_get(item, "speaker");
    if (!json_is_string(json_object_get(item, "text")))
        return FAIL(error, ASR_ERROR_FORMAT, "give it a \"text\", in quotes");
    if (speaker && !json_is_string(speaker) && !json_is_null(speaker))
        return FAIL(error, ASR_ERROR_FORMAT, "put its \"speaker\" in quotes");
    return !json_object_get(item, "channel") ||
           count_at(item, "channel", TRANSCRIPT_MAX_CHANNELS) ||
           FAIL(error, ASR_ERROR_FORMAT, "give it a \"channel\" from 1 to %d",
                TRANSCRIPT_MAX_CHANNELS);
}

static int channel_of(const json_t *item)
{
    return (int)count_at(item, "channel", TRANSCRIPT_MAX_CHANNELS);
}

static bool read_segment(const json_t *item, WordList *all, Transcript *transcript, Error *error)
{
    asr_segment segment = {.seek = count_at(item, "seek", INT32_MAX),
                           .text = text_at(item, "text"),
                           .temperature = number_at(item, "temperature", 0),
                           .avg_logprob = number_at(item, "avg_logprob", 0),
                           .compression_ratio = number_at(item, "compression_ratio", 0),
                           .no_speech_prob = number_at(item, "no_speech_prob", 0),
                           .language = text_at(item, "language"),
                           .speaker = text_at(item, "speaker")};
    if (!check_segment(item, error) || !read_span(item, &segment.start, &segment.end, error))
        return false;
    if (!segment.text) return true;
    Buffer tokens = {0}, alternatives = {0};
    WordList own = {0};
    bool ok = read_tokens(item, &tokens, error) && read_alternatives(item, &alternatives, error) &&
              read_words(item, channel_of(item), &own, error);
    segment.tokens = (const int32_t *)tokens.data;
    segment.token_count = tokens.size / sizeof(int32_t);
    segment.alternatives = (const asr_alternative *)alternatives.data;
    ok = ok && transcript_add(transcript, &segment, channel_of(item), error) &&
         (own.count ? segment_fit_words(transcript->segments.last, own.items, own.count, error)
                    : take_words(transcript->segments.last, all, error));
    buffer_free(&tokens);
    buffer_free(&alternatives);
    free(own.items);
    return ok;
}

static bool read_segments(const json_t *root, Transcript *transcript, Error *error)
{
    const json_t *list = json_object_get(root, "segments");
    if (!json_is_array(list)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "has no list of \"segments\"; give the JSON of 'asr transcribe -f json', or a "
                    "server's verbose_json");
    }
    /* Channels overlap, so times would not tell one's words from another's. */
    WordList channels[1 + TRANSCRIPT_MAX_CHANNELS] = {0};
    bool ok = read_words(root, 0, channels, error);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        WordList *words = &channels[channel_of(item)];
        ok = (words->items || read_words(root, channel_of(item), words, error)) &&
             (read_segment(item, words, transcript, error) || fail_item("segments", i, error));
    }
    for (size_t i = 0; i < COUNT_OF(channels); i++) free(channels[i].items);
    return ok;
}

static bool read_left_out(const json_t *root, Buffer *ranges, Error *error)
{
    const json_t *list = NULL;
    if (!list_at(root, "left_out", &list, error)) return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        asr_range range;
        if (!read_span(json_array_get(list, i), &range.start, &range.end, error))
            return fail_item("left_out", i, error);
        buffer_append(ranges, &range, sizeof range);
    }
    return buffer_check(ranges, error);
}

/* Turns that lack a segment's speaker are from before a renaming, and are dropped. */
static bool read_turns(const json_t *root, const Transcript *transcript, Buffer *turns,
                       Error *error)
{
    const json_t *list = NULL;
    json_t *names = json_object();
    bool ok = names ? list_at(root, "turns", &list, error) : FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        asr_turn turn = {.speaker = text_at(item, "speaker")};
        ok = (read_span(item, &turn.start, &turn.end, error) &&
              (turn.speaker || FAIL(error, ASR_ERROR_FORMAT, "give it a \"speaker\"")) &&
              (json_object_set_new(names, turn.speaker, json_null()) == 0 || FAIL_MEMORY(error))) ||
             fail_item("turns", i, error);
        buffer_append(turns, &turn, sizeof turn);
    }
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next) {
        const char *speaker = segment->public.speaker;
        if (speaker && turns->size && !json_object_get(names, speaker)) buffer_truncate(turns, 0);
    }
    json_decref(names);
    return ok && buffer_check(turns, error);
}

static bool read_summary(const json_t *root, Transcript *transcript, Error *error)
{
    Buffer left_out = {0}, turns = {0};
    bool ok = read_left_out(root, &left_out, error) && read_turns(root, transcript, &turns, error);
    const char *language = text_at(root, "language");
    double duration = number_at(root, "duration", 0);
    TranscriptSummary summary = {.task = text_at(root, "task"),
                                 .language =
                                     language && strcmp(language, "unknown") != 0 ? language : NULL,
                                 .duration = duration > 0 && duration <= SECONDS_MAX ? duration : 0,
                                 .fault = text_at(root, "error"),
                                 .left_out = (const asr_range *)left_out.data,
                                 .left_out_count = left_out.size / sizeof(asr_range),
                                 .model = text_at(root, "model"),
                                 .turns = (const asr_turn *)turns.data,
                                 .turn_count = turns.size / sizeof(asr_turn)};
    ok = ok && transcript_end(transcript, &summary, error) &&
         transcript_set_source(transcript, text_at(root, "file"), text_at(root, "id"), error);
    transcript->is_subtitles =
        json_is_true(json_object_get(json_object_get(root, "edited"), "subtitles"));
    buffer_free(&left_out);
    buffer_free(&turns);
    return ok;
}

static size_t line_of(const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++) line += *text == '\n';
    return line;
}

/* `asr stream` writes a line for each segment, and nothing around them. */
static bool is_streamed(const json_t *root)
{
    return json_object_get(root, "audio_seconds") && !json_object_get(root, "segments");
}

bool transcript_from_json(const char *text, const char **at, const char *name,
                          Transcript *transcript, Error *error)
{
    for (bool goes_on = true; goes_on && **at;) {
        const char *start = *at;
        json_error_t cause;
        json_t *root = json_loads(start, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, &cause);
        if (!root) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s: invalid JSON at line %zu, column %d: %s",
                        name, line_of(text, start) + (size_t)cause.line - 1, cause.column,
                        cause.text);
        }
        *at += cause.position;
        *at += strspn(*at, " \t\r\n");
        goes_on = is_streamed(root);
        asr_word none = {0};
        bool ok = goes_on ? read_segment(root, &(WordList){.items = &none}, transcript, error)
                          : read_segments(root, transcript, error) &&
                                read_summary(root, transcript, error);
        json_decref(root);
        if (ok) continue;
        if (start > text) error_prefix(error, "line %zu", line_of(text, start));
        error_prefix(error, "%s", name);
        return false;
    }
    return true;
}
