/* OpenAI's verbose_json, on one line. The segments come first, so that they can leave at once. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/utf8.h"
#include "text/one_line.h"
#include "transcript/formats/fields.h"
#include "transcript/formats/writer.h"

/* Each of these writes `before`, which holds the punctuation and the key, and then the value. */

static void append_string(Buffer *out, const char *before, const char *text)
{
    Buffer valid = {0};
    utf8_append_repaired(&valid, text, strlen(text));
    json_t *string = json_string(buffer_text(&valid));
    char *quoted = json_to_text(string, JSON_ENCODE_ANY);
    if (quoted) buffer_printf(out, "%s%s", before, quoted);
    out->failed |= valid.failed || !quoted;
    free(quoted);
    json_decref(string);
    buffer_free(&valid);
}

static void append_trimmed(Buffer *out, const char *before, const char *text)
{
    Buffer line = {0};
    field_append_text(&line, text, NULL);
    append_string(out, before, buffer_text(&line));
    out->failed |= line.failed;
    buffer_free(&line);
}

static void append_number(Buffer *out, const char *before, double value)
{
    buffer_append_text(out, before);
    if (isfinite(value)) {
        buffer_printf(out, "%.6g", value);
    } else {
        buffer_append_text(out, "null");
    }
}

static void append_time(Buffer *out, const char *before, double seconds)
{
    buffer_printf(out, "%s%.3f", before, (double)field_milliseconds(seconds) / 1000);
}

static void append_span(Buffer *out, double start, double end)
{
    append_time(out, ",\"start\":", start);
    append_time(out, ",\"end\":", end);
}

static void append_alternatives(Buffer *out, const asr_alternative *first)
{
    buffer_append_text(out, ",\"alternatives\":[");
    for (const asr_alternative *other = first; other; other = other->next) {
        append_string(out, "{\"text\":", other->text);
        append_span(out, other->start, other->end);
        append_number(out, ",\"score\":", other->score);
        buffer_append_text(out, other->next ? "}," : "}]");
    }
}

static void append_voice(Buffer *out, int channel, const char *speaker)
{
    if (channel) buffer_printf(out, ",\"channel\":%d", channel);
    if (speaker) append_string(out, ",\"speaker\":", speaker);
}

static void defer_word(DeferredText *words, const asr_word *word, int channel, const char *speaker)
{
    append_trimmed(&words->text, words->count++ ? ",{\"word\":" : "{\"word\":", word->text);
    append_span(&words->text, word->start, word->end);
    append_number(&words->text, ",\"probability\":", word->probability);
    append_voice(&words->text, channel, speaker);
    buffer_append_text(&words->text, "}");
}

static void append_turns(Buffer *out, const asr_turn *turns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        append_string(out, i ? ",{\"speaker\":" : ",\"turns\":[{\"speaker\":", turns[i].speaker);
        append_span(out, turns[i].start, turns[i].end);
        buffer_append_text(out, i + 1 < count ? "}" : "}]");
    }
}

static void verbose_begin(TranscriptWriter *writer)
{
    append_string(&writer->out, "{\"file\":", writer->audio);
    if (writer->id) append_string(&writer->out, ",\"id\":", writer->id);
    buffer_append_text(&writer->out, ",\"segments\":[");
}

static void verbose_add(TranscriptWriter *writer, const asr_segment *segment)
{
    Buffer *out = &writer->out;
    buffer_printf(out, "%s{\"id\":%zu,\"seek\":%" PRId64, writer->segment_count ? "," : "",
                  writer->segment_count, segment->seek);
    append_span(out, segment->start, segment->end);
    append_voice(out, writer->channel, segment->speaker);
    append_string(out, ",\"text\":", segment->text);
    buffer_append_text(out, ",\"tokens\":[");
    for (size_t i = 0; i < segment->token_count; i++) {
        buffer_printf(out, "%s%" PRId32, i ? "," : "", segment->tokens[i]);
    }
    append_number(out, "],\"temperature\":", segment->temperature);
    append_number(out, ",\"avg_logprob\":", segment->avg_logprob);
    append_number(out, ",\"compression_ratio\":", segment->compression_ratio);
    append_number(out, ",\"no_speech_prob\":", segment->no_speech_prob);
    if (segment->language) append_string(out, ",\"language\":", segment->language);
    if (segment->alternatives) append_alternatives(out, segment->alternatives);
    buffer_append_text(out, "}");

    /* The channels share one text and one list of words. */
    WriterChannel *all = writer->channels;
    if (writer->is_new_voice) buffer_append_text(&all->segments.text, " ");
    buffer_append_text(&all->segments.text, segment->text);
    for (const asr_word *word = segment->words; word; word = word->next) {
        if (!one_line_is_blank(word->text))
            defer_word(&all->words, word, writer->channel, segment->speaker);
    }
}

static void verbose_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    Buffer *out = &writer->out;
    buffer_printf(out, "],\"words\":[%s]", buffer_text(&writer->channels->words.text));
    append_trimmed(out, ",\"text\":", buffer_text(&writer->channels->segments.text));
    if (summary->task) append_string(out, ",\"task\":", summary->task);
    append_string(out, ",\"language\":", summary->language ? summary->language : "unknown");
    append_time(out, ",\"duration\":", summary->duration);
    if (summary->model) append_string(out, ",\"model\":", summary->model);
    append_turns(out, summary->turns, summary->turn_count);
    for (size_t i = 0; i < summary->left_out_count; i++) {
        append_time(out,
                    i ? ",{\"start\":" : ",\"left_out\":[{\"start\":", summary->left_out[i].start);
        append_time(out, ",\"end\":", summary->left_out[i].end);
        buffer_append_text(out, i + 1 < summary->left_out_count ? "}" : "}]");
    }
    if (summary->fault) append_string(out, ",\"error\":", summary->fault);
    buffer_append_text(out, "}\n");
}

const Format format_json = {{"json", "json", .lists_failures = true},
                            .begin = verbose_begin,
                            .add = verbose_add,
                            .end = verbose_end};
