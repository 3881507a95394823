#include "transcribe/segments/segments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "decode/timing/timestamps.h"
#include "frontend/features/log_mel.h"

char *text_of_tokens(const Model *model, const int32_t *tokens, int count, Error *error)
{
    Buffer bytes = {0}, text = {0};
    model_append_bytes(model, tokens, count, &bytes);
    utf8_append_repaired(&text, bytes.data, bytes.size);
    text.failed |= bytes.failed;
    buffer_free(&bytes);
    return buffer_take(&text, error);
}

static char *text_in_window(const Model *model, const Window *window, const int32_t *tokens,
                            int count, Error *error)
{
    if (!window->source) return text_of_tokens(model, tokens, count, error);
    Buffer text = {0};
    stand_ins_decode(&window->source->stand_ins, model->tokenizer, tokens, count, &text);
    return buffer_take(&text, error);
}

/* A timestamp can lie on the far side of a pause, and much audio may have been left out there. This
 * moves an edge past a pause that begins at it or very near, towards the other edge. */
static int pass_pause(const FrameMark *marks, int edge, int other, int step)
{
    enum { NEAR = 20 };
    int frame = edge;
    while (frame != other && marks[frame].spoken && abs(frame - edge) < NEAR) frame += step;
    if (marks[frame].spoken) return edge;
    while (frame != other && !marks[frame].spoken) frame += step;
    return marks[frame].spoken ? frame : edge;
}

bool segments_add(const Model *model, const Window *window, const DecodeResult *result,
                  const int32_t *tokens, int count, SegmentQueue *queue, Error *error)
{
    Segment *segment = allocate(1, sizeof *segment + count * sizeof *tokens, error);
    char *text = segment ? text_in_window(model, window, tokens, count, error) : NULL;
    if (!text || !text[strspn(text, " \t\n\v\f\r")]) {
        bool blank = text != NULL;
        free(text);
        free(segment);
        return blank;
    }
    memcpy(segment->tokens, tokens, count * sizeof *tokens);
    /* The model often overshoots the end of the audio. */
    int start = MAX(0, MIN(timestamp_frame(model, tokens[0]), window->mel.count)),
        end = timestamp_frame(model, tokens[count - 1]);
    if (end < 0 || end > window->mel.count) end = window->mel.count;
    if (window->mel.marks && start < end) {
        start = pass_pause(window->mel.marks, start, end - 1, 1);
        end = pass_pause(window->mel.marks, end - 1, start, -1) + 1;
    }
    segment->public = (asr_segment){
        .seek = llround(window_time(window, 0) * MEL_FRAMES_PER_SECOND),
        .start = window_time(window, start),
        .end = fmax(window_end_time(window, end), window_time(window, start)),
        .text = text,
        .tokens = segment->tokens,
        .token_count = count,
        .temperature = result->temperature,
        .avg_logprob = result->avg_logprob,
        .compression_ratio = result->compression_ratio,
        .no_speech_prob = result->no_speech_prob,
        .language = model_language_code(model, window->language),
    };
    segments_append(queue, &(SegmentQueue){segment, segment});
    return true;
}

static bool is_listed(const asr_alternative *list, const char *text)
{
    while (list && strcmp(list->text, text) != 0) list = list->next;
    return list;
}

/* Hypotheses that differ only in their timestamps count once. */
bool segments_list_alternatives(const Model *model, const Window *window,
                                const DecodeResult *result, Coverage coverage, SegmentQueue *queue,
                                Error *error)
{
    if (!queue->first || window->settings->nbest == 1) return true;
    asr_segment *segment = &queue->first->public;
    const asr_alternative **link = &segment->alternatives;
    for (int i = 0, listed = 0; i < result->count && listed < window->settings->nbest; i++) {
        const Hypothesis *hypothesis = &result->hypotheses[i];
        char *text = text_in_window(model, window, hypothesis->tokens,
                                    i ? hypothesis->length : coverage.tokens, error);
        if (!text) return false;
        if (is_listed(segment->alternatives, text)) {
            free(text);
            continue;
        }
        asr_alternative *alternative = allocate(1, sizeof *alternative, error);
        if (!alternative) {
            free(text);
            return false;
        }
        *alternative =
            (asr_alternative){NULL, text, window_time(window, 0),
                              window_end_time(window, coverage.frames), hypothesis->score};
        *link = alternative;
        link = &alternative->next;
        listed++;
    }
    return true;
}

bool segments_from_result(const Model *model, const Window *window, const DecodeResult *result,
                          Coverage coverage, SegmentQueue *queue, Error *error)
{
    const int32_t *tokens = result->hypotheses[0].tokens;
    for (int first = 0, end = 1; end <= coverage.tokens; end++) {
        if (end < coverage.tokens && !timestamp_opens(model, tokens, end)) continue;
        if (!segments_add(model, window, result, tokens + first, end - first, queue, error))
            return false;
        first = end;
    }
    return segments_list_alternatives(model, window, result, coverage, queue, error);
}
