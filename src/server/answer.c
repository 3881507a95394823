#include "server/answer.h"

#include <stdlib.h>

#include "transcript/formats/fields.h"

static bool wants_srt(const ResponseShape *shape)
{
    return shape->format == RESPONSE_SRT || shape->with_srt;
}

static bool wants_vtt(const ResponseShape *shape)
{
    return shape->format == RESPONSE_VTT || shape->with_vtt;
}

/* The format of a response that is a document, apart from the two that can also be included. */
static const Format *other_format(const ResponseShape *shape)
{
    if (shape->format == RESPONSE_ASS) return &format_ass;
    if (shape->format == RESPONSE_MD) return &format_md;
    if (shape->format == RESPONSE_DOCX) return &format_docx;
    return shape->format == RESPONSE_VERBOSE_JSON && !shape->stream ? &format_json : NULL;
}

bool shape_is_document(const ResponseShape *shape)
{
    return shape->format == RESPONSE_SRT || shape->format == RESPONSE_VTT || other_format(shape);
}

bool shape_needs_word_times(const ResponseShape *shape)
{
    return shape->words || wants_srt(shape) || wants_vtt(shape) || shape->format == RESPONSE_ASS;
}

const char *shape_content_type(const ResponseShape *shape)
{
    if (shape->stream) return "text/event-stream; charset=utf-8";
    if (shape->format == RESPONSE_VTT) return "text/vtt; charset=utf-8";
    if (shape->format == RESPONSE_MD) return "text/markdown; charset=utf-8";
    if (shape->format == RESPONSE_DOCX)
        return "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
    bool is_json = shape->format == RESPONSE_JSON || shape->format == RESPONSE_VERBOSE_JSON ||
                   shape->format == RESPONSE_DIARIZED_JSON;
    return is_json ? "application/json" : "text/plain; charset=utf-8";
}

Answer answer_create(ResponseShape shape, const char *file_name, const KnownSpeakers *known)
{
    return (Answer){
        .shape = shape,
        .known = known,
        .diarized = shape.format == RESPONSE_DIARIZED_JSON ? json_array() : NULL,
        .srt = {.format = wants_srt(&shape) ? &format_srt : NULL, .layout = DEFAULT_LAYOUT},
        .vtt = {.format = wants_vtt(&shape) ? &format_vtt : NULL, .layout = DEFAULT_LAYOUT},
        .other = {.format = other_format(&shape), .audio = file_name, .layout = DEFAULT_LAYOUT},
    };
}

/* Takes over the value, which is NULL if memory ran out. */
static void append_json(Buffer *out, const char *before, json_t *value, const char *after)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    if (text) buffer_printf(out, "%s%s%s", before, text, after);
    out->failed |= !text;
    free(text);
    json_decref(value);
}

static void append_event(Buffer *out, json_t *event)
{
    append_json(out, "data: ", event, "\n\n");
}

/* Takes over both, and is NULL if either is. */
static json_t *joined(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0) return object;
    json_decref(object);
    return NULL;
}

static double rounded(double seconds)
{
    return (double)field_milliseconds(seconds) / 1000;
}

static json_t *describe_words(const asr_word *words)
{
    json_t *list = json_array();
    Buffer text = {0};
    for (const asr_word *word = words; list && word; word = word->next) {
        if (field_is_blank(word->text)) continue;
        buffer_truncate(&text, 0);
        field_append_text(&text, word->text, NULL);
        json_t *item =
            json_pack("{ss sf sf sf}", "word", buffer_text(&text), "start", rounded(word->start),
                      "end", rounded(word->end), "probability", word->probability);
        if (json_array_append_new(list, item) == 0 && !text.failed) continue;
        json_decref(list);
        list = NULL;
    }
    buffer_free(&text);
    return list;
}

static json_t *describe_delta(const ResponseShape *shape, const char *delta,
                              const asr_segment *segment, double duration)
{
    json_t *event = json_pack("{ss ss}", "type", "transcript.text.delta", "delta", delta);
    if (shape->format == RESPONSE_VERBOSE_JSON) {
        event = joined(event, json_pack("{sf sf sf ss*}", "start", rounded(segment->start), "end",
                                        rounded(segment->end), "duration", rounded(duration),
                                        "speaker", segment->speaker));
    } else if (shape->format == RESPONSE_DIARIZED_JSON) {
        event =
            joined(event, json_pack("{so}", "segment_id", json_sprintf(SEGMENT_ID, segment->id)));
    }
    if (!shape->words) return event;
    return joined(event, json_pack("{so}", "words", describe_words(segment->words)));
}

void answer_add(Answer *answer, const asr_segment *segment, double duration)
{
    TranscriptWriter *documents[] = {&answer->srt, &answer->vtt, &answer->other};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (documents[i]->format) writer_add(documents[i], segment, 0);
    }
    /* Some scripts put no space between segments. */
    size_t before = answer->text.size;
    if (before && field_starts_with_gap(segment->text)) buffer_append_text(&answer->text, " ");
    field_append_text(&answer->text, segment->text, NULL);
    if (answer->shape.stream) {
        const char *delta = buffer_text(&answer->text) + before;
        append_event(&answer->out, describe_delta(&answer->shape, delta, segment, duration));
    }
    if (answer->shape.format != RESPONSE_DIARIZED_JSON) return;
    json_t *described = diarized_segment(segment, answer->known);
    if (answer->shape.stream) {
        append_event(&answer->out, described);
    } else {
        answer->out.failed |= json_array_append_new(answer->diarized, described) != 0;
    }
}

static json_t *describe_done(const Answer *answer, const TranscriptSummary *summary)
{
    const ResponseShape *shape = &answer->shape;
    json_t *event = json_pack("{ss ss ss* ss*}", "type", "transcript.text.done", "text",
                              buffer_text(&answer->text), "srt",
                              shape->with_srt ? buffer_text(&answer->srt.out) : NULL, "vtt",
                              shape->with_vtt ? buffer_text(&answer->vtt.out) : NULL);
    if (shape->format != RESPONSE_VERBOSE_JSON) return event;
    return joined(event, json_pack("{ss sf}", "language",
                                   summary->language ? summary->language : "unknown", "duration",
                                   rounded(summary->duration)));
}

bool answer_end(Answer *answer, const TranscriptSummary *summary, Error *error)
{
    TranscriptWriter *documents[] = {&answer->srt, &answer->vtt, &answer->other};
    Buffer *out = &answer->out;
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (!documents[i]->format) continue;
        writer_end(documents[i], summary);
        if (!writer_check(documents[i], error)) return false;
        if (!answer->shape.stream)
            buffer_append(out, buffer_text(&documents[i]->out), documents[i]->out.size);
    }
    if (!buffer_check(&answer->text, error)) return false;
    if (answer->shape.stream) {
        append_event(out, describe_done(answer, summary));
    } else if (answer->shape.format == RESPONSE_JSON) {
        append_json(out, "", json_pack("{ss}", "text", buffer_text(&answer->text)), "\n");
    } else if (answer->shape.format == RESPONSE_DIARIZED_JSON) {
        append_json(out, "",
                    json_pack("{ss sf ss sO so}", "task", summary->task, "duration",
                              rounded(summary->duration), "text", buffer_text(&answer->text),
                              "segments", answer->diarized, "usage",
                              diarized_usage(summary->duration)),
                    "\n");
    } else if (answer->shape.format == RESPONSE_TEXT) {
        buffer_printf(out, "%s\n", buffer_text(&answer->text));
    }
    return buffer_check(out, error);
}

void answer_append_fault(Buffer *out, const Fault *fault)
{
    append_event(out, json_pack("{ss so}", "type", "error", "error", fault_describe(fault)));
}

void answer_free(Answer *answer)
{
    buffer_free(&answer->out);
    buffer_free(&answer->text);
    json_decref(answer->diarized);
    writer_free(&answer->srt);
    writer_free(&answer->vtt);
    writer_free(&answer->other);
}
