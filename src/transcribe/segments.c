#include "transcribe/segments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "frontend/log_mel.h"
#include "models/whisper/own_languages.h"

/* Less than this is not worth a window of its own, and invites invented words. */
enum { SHORTEST_REMAINDER = MEL_FRAMES_PER_SECOND };

void segments_append(SegmentQueue *queue, SegmentQueue *more)
{
    if (!more->first) return;
    *(queue->first ? &queue->last->next : &queue->first) = more->first;
    queue->last = more->last;
    *more = (SegmentQueue){0};
}

Segment *segments_pop(SegmentQueue *queue)
{
    Segment *segment = queue->first;
    if (segment) queue->first = segment->next;
    return segment;
}

void segment_free(Segment *segment)
{
    if (!segment) return;
    for (const asr_word *word = segment->public.words, *next = NULL; word; word = next) {
        next = word->next;
        free((void *)word->text);
        free((void *)word);
    }
    for (const asr_alternative *other = segment->public.alternatives, *next = NULL; other;
         other = next) {
        next = other->next;
        free((void *)other->text);
        free((void *)other);
    }
    free((void *)segment->public.text);
    free(segment);
}

void segments_free(SegmentQueue *queue)
{
    while (queue->first) segment_free(segments_pop(queue));
}

double window_time(const Window *window, int frame)
{
    if (window->source) return 0;
    int within = MIN(frame, window->mel.count - 1);
    int64_t source = window->mel.marks ? window->mel.marks[within].source + frame - within
                                       : window->first_frame + frame;
    return window->settings->start + (double)source / MEL_FRAMES_PER_SECOND;
}

double window_end_time(const Window *window, int frame)
{
    if (!window->mel.marks || !frame) return window_time(window, frame);
    int64_t last = window->mel.marks[MIN(frame, window->mel.count) - 1].source;
    return window->settings->start + (double)(last + 1) / MEL_FRAMES_PER_SECOND;
}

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

/* The frame that a timestamp names, or -1 for any other token. */
static int frame_of(const Model *model, int32_t token)
{
    int32_t first = model->tokens.first_time;
    return token < first || model_is_text(model, token)
               ? -1
               : (token - first) * transformer_stride(&model->network->config);
}

static bool opens_after_close(const Model *model, const int32_t *tokens, int at)
{
    return at > 0 && frame_of(model, tokens[at]) >= 0 && frame_of(model, tokens[at - 1]) >= 0;
}

/* With no timestamp to go on from, a window that ran out of tokens is decoded again in halves. */
static bool needs_halving(const Model *model, const Window *window, const Reading *reading)
{
    enum { MOST_HALVINGS = 2, SHORTEST_HALVED = 600, SHORTEST_ROW = 100 };
    const Settings *settings = window->settings;
    if (!model->family->is_whisper) {
        return reading_is_cut(window, reading) && !window->source &&
               window->mel.count >= SHORTEST_ROW &&
               !(settings->validating && settings_search_by_token(settings));
    }
    return reading->unfinished && !settings->reference && window->attempt < MOST_HALVINGS &&
           window->mel.count >= SHORTEST_HALVED;
}

/* A segment that is opened and never closed says that speech goes on from the last close. */
Coverage reading_coverage(const Model *model, const Window *window, const Reading *reading)
{
    if (reading_is_silence(reading)) return (Coverage){0, .frames = window->mel.count};
    const Hypothesis *best = &reading->hypotheses[0];
    Coverage whole = {best->length, .frames = window->mel.count};
    int opening = best->length - 1;
    while (opening > 0 && !opens_after_close(model, best->tokens, opening)) opening--;
    bool closed =
        opening < best->length - 1 && frame_of(model, best->tokens[best->length - 1]) >= 0;
    if (closed && reading->unfinished && !window->settings->reference) {
        int end = frame_of(model, best->tokens[best->length - 1]);
        if (end > 0 && end <= whole.frames - SHORTEST_REMAINDER)
            return (Coverage){best->length, .frames = end};
    }
    if (opening <= 0 && needs_halving(model, window, reading)) {
        int half = pause_within(window->mel, whole.frames / 3, whole.frames * 2 / 3);
        return (Coverage){.frames = half, .skipped = {0, half}};
    }
    if (opening <= 0 || closed) return whole;

    int frames = frame_of(model, best->tokens[opening - 1]);
    if (!window->settings->reference && frames > whole.frames - SHORTEST_REMAINDER) return whole;
    return (Coverage){opening, .frames = MIN(frames, whole.frames)};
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

bool segments_add(const Model *model, const Window *window, const Reading *reading,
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
    int start = MAX(0, MIN(frame_of(model, tokens[0]), window->mel.count)),
        end = frame_of(model, tokens[count - 1]);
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
        .temperature = reading->temperature,
        .avg_logprob = reading->avg_logprob,
        .compression_ratio = reading->compression_ratio,
        .no_speech_prob = reading->no_speech_prob,
        .language = window->language >= 0 && window->language != LANGUAGE_UNLISTED &&
                            !model_borrows(model, window->language)
                        ? model_language(model, window->language).code
                        : NULL,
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
bool segments_list_alternatives(const Model *model, const Window *window, const Reading *reading,
                                Coverage coverage, SegmentQueue *queue, Error *error)
{
    if (!queue->first || window->settings->nbest == 1) return true;
    asr_segment *segment = &queue->first->public;
    const asr_alternative **link = &segment->alternatives;
    for (int i = 0, listed = 0; i < reading->count && listed < window->settings->nbest; i++) {
        const Hypothesis *hypothesis = &reading->hypotheses[i];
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

bool segments_from_reading(const Model *model, const Window *window, const Reading *reading,
                           Coverage coverage, SegmentQueue *queue, Error *error)
{
    const int32_t *tokens = reading->hypotheses[0].tokens;
    for (int first = 0, end = 1; end <= coverage.tokens; end++) {
        if (end < coverage.tokens && !opens_after_close(model, tokens, end)) continue;
        if (!segments_add(model, window, reading, tokens + first, end - first, queue, error))
            return false;
        first = end;
    }
    return segments_list_alternatives(model, window, reading, coverage, queue, error);
}
