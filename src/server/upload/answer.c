#include "server/upload/answer.h"

#include <stdlib.h>
#include <string.h>

#include "server/shapes.h"

bool shape_needs_word_times(const ResponseShape *shape)
{
    return shape->words || shape->logprobs || shape->with_srt || shape->with_vtt ||
           (shape->document && asr_format_needs_word_times(shape->document, NULL));
}

const char *shape_content_type(const ResponseShape *shape)
{
    static const char *const types[][2] = {
        {"vtt", "text/vtt; charset=utf-8"},
        {"md", "text/markdown; charset=utf-8"},
        {"docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
    };
    if (shape->stream) return "text/event-stream; charset=utf-8";
    for (size_t i = 0; shape->document && i < COUNT_OF(types); i++) {
        if (strcmp(shape->document->name, types[i][0]) == 0) return types[i][1];
    }
    return shape->document || shape->format == RESPONSE_TEXT ? "text/plain; charset=utf-8"
                                                             : "application/json";
}

/* Takes over the value, which is NULL if memory ran out. */
static void append_json(Buffer *out, const char *before, json_t *value, const char *after)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    if (text) buffer_printf(out, "%s%s%s", before, text, after);
    out->failed |= !text;
    free(text);
    json_decref(value);
}

static void append_event(Buffer *out, json_t *event)
{
    append_json(out, "data: ", event, "\n\n");
}

/* ---- Segments ---- */

static json_t *describe_delta(const ResponseShape *shape, const char *delta,
                              const asr_segment *segment, double duration)
{
    json_t *event = json_pack("{ss ss so*}", "type", "transcript.text.delta", "delta", delta,
                              "channel", segment->channel ? json_integer(segment->channel) : NULL);
    if (shape->format == RESPONSE_VERBOSE_JSON) {
        event =
            shape_join(event, json_pack("{sf sf sf ss*}", "start", shape_seconds(segment->start),
                                        "end", shape_seconds(segment->end), "duration",
                                        shape_seconds(duration), "speaker", segment->speaker));
    } else if (shape->format == RESPONSE_DIARIZED_JSON) {
        event = shape_join(event,
                           json_pack("{so}", "segment_id", json_sprintf(SEGMENT_ID, segment->id)));
    }
    if (shape->logprobs)
        return shape_join(event, json_pack("{so}", "logprobs", shape_logprobs(segment->words)));
    if (!shape->words) return event;
    return shape_join(event, json_pack("{so}", "words", shape_words(segment->words)));
}

static bool changes_voice(const asr_segment *last, const asr_segment *next)
{
    return last &&
           (last->channel != next->channel ||
            strcmp(last->speaker ? last->speaker : "", next->speaker ? next->speaker : "") != 0);
}

static json_t *items_of(Answer *answer)
{
    if (!answer->items) answer->items = json_array();
    return answer->items;
}

void answer_add(Answer *answer, const asr_segment *segment, double duration)
{
    const ResponseShape *shape = &answer->shape;
    const char *delta =
        shape_append_text(&answer->text, segment->text, changes_voice(answer->last, segment));
    answer->last = segment;
    if (shape->stream) append_event(&answer->out, describe_delta(shape, delta, segment, duration));
    if (shape->logprobs) {
        json_t *logprobs = shape_logprobs(segment->words);
        answer->out.failed |= json_array_extend(items_of(answer), logprobs) != 0;
        json_decref(logprobs);
    }
    if (shape->format != RESPONSE_DIARIZED_JSON) return;
    json_t *described = diarized_segment(segment, answer->known);
    if (shape->stream) {
        append_event(&answer->out, described);
    } else {
        answer->out.failed |= json_array_append_new(items_of(answer), described) != 0;
    }
}

/* ---- The end ---- */

static bool append_document(Buffer *out, const asr_transcript *transcript, const char *name,
                            Error *error)
{
    const asr_format *format = NULL;
    char *bytes = NULL;
    size_t size = 0;
    bool ok = !asr_format_find(name, &format, error) &&
              !asr_transcript_write(transcript, format, NULL, &bytes, &size, error);
    if (ok) buffer_append(out, bytes, size);
    free(bytes);
    return ok && buffer_check(out, error);
}

static bool append_done(Answer *answer, const asr_transcript *transcript, json_t *common,
                        Error *error)
{
    const ResponseShape *shape = &answer->shape;
    const asr_summary *summary = asr_transcript_summary(transcript);
    Buffer srt = {0}, vtt = {0};
    bool ok = (!shape->with_srt || append_document(&srt, transcript, "srt", error)) &&
              (!shape->with_vtt || append_document(&vtt, transcript, "vtt", error));
    json_t *event = shape_join(json_pack("{ss}", "type", "transcript.text.done"), common);
    event = shape_join(event, json_pack("{ss* ss*}", "srt", srt.data, "vtt", vtt.data));
    if (shape->format == RESPONSE_VERBOSE_JSON) {
        event = shape_join(event, json_pack("{ss sf}", "language",
                                            summary->language ? summary->language : "unknown",
                                            "duration", shape_seconds(summary->duration)));
    }
    if (ok) append_event(&answer->out, json_incref(event));
    json_decref(event);
    buffer_free(&srt);
    buffer_free(&vtt);
    return ok;
}

/* The warning goes in as the object's last field. */
static bool append_verbose(Buffer *out, const asr_transcript *transcript, const char *warning,
                           Error *error)
{
    if (!append_document(out, transcript, "json", error)) return false;
    const char *end = strrchr(buffer_text(out), '}');
    if (!warning || !end) return true;
    buffer_truncate(out, (size_t)(end - out->data));
    append_json(out, ",\"warning\":", json_string(warning), "}\n");
    return true;
}

static json_t *describe_text(Answer *answer, const char *warning)
{
    return json_pack("{ss sO* ss*}", "text", buffer_text(&answer->text), "logprobs",
                     answer->shape.logprobs ? items_of(answer) : NULL, "warning", warning);
}

static json_t *describe_diarized(Answer *answer, const asr_summary *summary, const char *warning)
{
    return json_pack("{ss sf ss sO so ss*}", "task", summary->task, "duration",
                     shape_seconds(summary->duration), "text", buffer_text(&answer->text),
                     "segments", items_of(answer), "usage", diarized_usage(summary->duration),
                     "warning", warning);
}

bool answer_end(Answer *answer, const asr_transcript *transcript, const char *warning, Error *error)
{
    const ResponseShape *shape = &answer->shape;
    Buffer *out = &answer->out;
    bool ok = buffer_check(&answer->text, error);
    if (shape->stream) {
        ok = ok && append_done(answer, transcript, describe_text(answer, warning), error);
    } else if (shape->document) {
        ok = ok && append_document(out, transcript, shape->document->name, error);
    } else if (shape->format == RESPONSE_VERBOSE_JSON) {
        ok = ok && append_verbose(out, transcript, warning, error);
    } else if (shape->format == RESPONSE_DIARIZED_JSON) {
        append_json(out, "", describe_diarized(answer, asr_transcript_summary(transcript), warning),
                    "\n");
    } else if (shape->format == RESPONSE_TEXT) {
        buffer_printf(out, "%s\n", buffer_text(&answer->text));
    } else {
        append_json(out, "", describe_text(answer, warning), "\n");
    }
    return ok && buffer_check(out, error);
}

void answer_add_fault(Answer *answer, const Fault *fault)
{
    append_event(&answer->out,
                 json_pack("{ss so}", "type", "error", "error", fault_describe(fault)));
}

void answer_free(Answer *answer)
{
    buffer_free(&answer->out);
    buffer_free(&answer->text);
    json_decref(answer->items);
}
