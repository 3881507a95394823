/* Divides the user's text into words and segments, and changes nothing but its white space. */
#include "cli/align/script.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/utf8.h"
#include "data/lines.h"
#include "formats/punctuation.h"
#include "text/words.h"

/* In characters. A longer line has a segment for each sentence. */
enum { LONG_LINE = 160 };

static bool is_unspaced_script(int32_t code)
{
    static const int32_t ranges[][2] = {
        {0x0e00, 0x109f},   /* Thai, Lao, Tibetan and Myanmar */
        {0x1780, 0x17ff},   /* Khmer */
        {0x3005, 0x312f},   /* kana and Bopomofo */
        {0x3400, 0x9fff},   /* Han */
        {0xf900, 0xfaff},   /* Han's compatibility forms */
        {0xff66, 0xff9d},   /* half-width kana */
        {0x20000, 0x3ffff}, /* rarer Han */
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (code >= ranges[i][0] && code <= ranges[i][1]) return true;
    }
    return false;
}

/* The size of the first word. Punctuation goes with the word before it, unless it opens something
 * or is joined to the next. */
static size_t measure_word(const char *text, size_t size)
{
    size_t cut = 0; /* where the next word would begin, if not at its first letter */
    bool has_letter = false, stands_apart = false, spaced = false, opened = false;
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = 0;
        length = utf8_next(text + at, size - at, &code);
        utf8proc_category_t category = utf8proc_category(code);
        if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) continue;
        if (word_character_size(text + at)) {
            bool unspaced = is_unspaced_script(code);
            if (has_letter && (spaced || stands_apart || unspaced)) return cut ? cut : at;
            has_letter = true;
            stands_apart = unspaced;
            spaced = opened = false;
            cut = 0;
        } else if (code == ' ') {
            if (!opened) cut = at;
            spaced = true;
        } else if (category == UTF8PROC_CATEGORY_PS || category == UTF8PROC_CATEGORY_PI) {
            if (!cut) cut = at;
            opened = spaced;
        }
    }
    return size;
}

static bool add_word(Script *script, const char *text, size_t size, Error *error)
{
    if (!array_reserve(&script->words, &script->word_capacity, script->word_count + 1,
                       sizeof *script->words, error))
        return false;
    char *word = text_format(error, "%.*s", (int)size, text);
    if (!word) return false;
    script->words[script->word_count++] = (asr_word){.text = word};
    return spelling_add(&script->given, word, 0, 0, error);
}

static bool ends_sentence(const asr_word *word, const asr_word *following)
{
    const char *text = following->text + (following->text[0] == ' ');
    int32_t initial = 0;
    utf8_next(text, strlen(text), &initial);
    return punctuation_after(word->text) == ENDS_SENTENCE &&
           utf8proc_category(initial) != UTF8PROC_CATEGORY_LL;
}

/* Appends to `ends` the count of words at the end of each of the line's segments. */
static bool add_line(Script *script, Span line, Buffer *ends, Error *error)
{
    Buffer text = {0};
    while (line.size) {
        Span piece = span_take_word(&line);
        buffer_append_text(&text, " ");
        buffer_append(&text, piece.data, piece.size);
    }
    size_t first_word = script->word_count, first_character = script->given.length;
    bool ok = buffer_check(&text, error);
    for (size_t at = 0, size = 0; ok && at < text.size; at += size) {
        size = measure_word(text.data + at, text.size - at);
        ok = add_word(script, text.data + at, size, error);
    }
    buffer_free(&text);
    bool is_long = script->given.length - first_character > LONG_LINE;
    for (size_t end = first_word + 1; ok && end <= script->word_count; end++) {
        const asr_word *word = &script->words[end - 1];
        if (end == script->word_count || (is_long && ends_sentence(word, word + 1)))
            buffer_append(ends, &end, sizeof end);
    }
    return ok && buffer_check(ends, error);
}

/* Only once every word is there, since their array moves as it grows. */
static bool make_segments(Script *script, const size_t *ends, size_t count, Error *error)
{
    script->segments = allocate(count, sizeof *script->segments, error);
    if (!script->segments) return false;
    for (size_t i = 0, first = 0; i < count; first = ends[i++]) {
        Buffer text = {0};
        for (size_t k = first; k < ends[i]; k++) {
            buffer_append_text(&text, script->words[k].text);
            if (k + 1 < ends[i]) script->words[k].next = &script->words[k + 1];
        }
        script->segments[script->segment_count++] = (asr_segment){
            .text = buffer_take(&text, error),
            .words = &script->words[first],
            .temperature = NAN,
            .avg_logprob = NAN,
            .compression_ratio = NAN,
            .no_speech_prob = NAN,
        };
        if (!script->segments[i].text) return false;
    }
    return true;
}

bool script_read(Script *script, const char *path, Error *error)
{
    Lines lines;
    char *content = lines_load(path, &lines, error);
    if (!content) return false;
    Buffer ends = {0};
    bool ok = true;
    for (Span line; ok && lines_next_filled(&lines, &line);) {
        ok = add_line(script, line, &ends, error);
        if (!ok) error_prefix(error, "%s:%zu", lines.path, lines.number);
    }
    if (ok && !script->given.length) {
        ok = FAIL(error, ASR_ERROR_FORMAT, "%s: holds no words; give the recording's transcript",
                  lines.path);
    }
    ok = ok && make_segments(script, (const size_t *)ends.data, ends.size / sizeof(size_t), error);
    buffer_free(&ends);
    free(content);
    return ok;
}

void script_hear(Script *script, const asr_segment *segment)
{
    for (const asr_word *word = segment->words; word; word = word->next) {
        /* Gibberish that the normaliser refuses would match nothing anyway. */
        Error error;
        if (!spelling_add(&script->heard, word->text, word->start, word->end, &error))
            script->out_of_memory |= error.status == ASR_ERROR_MEMORY;
    }
}

void script_free(Script *script)
{
    for (size_t i = 0; i < script->word_count; i++) free((char *)script->words[i].text);
    for (size_t i = 0; i < script->segment_count; i++) free((char *)script->segments[i].text);
    free(script->words);
    free(script->segments);
    spelling_free(&script->given);
    spelling_free(&script->heard);
}
