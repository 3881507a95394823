#include "transcribe/windows/vad_filter.h"

#include <string.h>

/* In frames. The detector sees MARGIN on each side of a block, and PADDING is kept around speech.
 */
enum { BLOCK = 1600, MARGIN = 160, PADDING = 32, SHORTEST_PAUSE = 12, LEAST_SURE = 8 };

/* A run of possible speech counts if enough of it is sure. */
#define POSSIBLE 0.4f
#define SURE 0.65f

int vad_filter_lookahead(void)
{
    return BLOCK + MARGIN;
}

void vad_decide(const float *probabilities, int count, bool *spoken)
{
    memset(spoken, 0, count * sizeof *spoken);
    for (int begin = 0; begin < count; begin++) {
        if (probabilities[begin] < POSSIBLE) continue;
        int end = begin, sure = 0;
        for (int t = begin; t < count && t < end + SHORTEST_PAUSE; t++) {
            if (probabilities[t] >= POSSIBLE) end = t + 1;
            sure += probabilities[t] >= SURE;
        }
        if (sure >= LEAST_SURE) memset(spoken + begin, true, end - begin);
        begin = end;
    }
}

static bool is_near_speech(const bool *spoken, int count, int frame)
{
    int first = MAX(frame - PADDING, 0);
    return memchr(spoken + first, true, MIN(frame + PADDING + 1, count) - first);
}

void vad_filter_take(VadFilter *vad_filter, Context *context, const Transformer *vad,
                     Frames *frames)
{
    enum { ROW = VAD_BINS * sizeof(float) };
    int before = (int)(vad_filter->before.size / ROW),
        queued = MIN(frames_queued(frames), BLOCK + MARGIN);
    int count = queued < BLOCK + MARGIN ? queued : BLOCK, judged = before + queued;
    buffer_append(&vad_filter->before, frames->vad_queue.data, (size_t)queued * ROW);
    context_require_memory(context, !vad_filter->before.failed);
    ArenaMark mark = context->arena.top;
    bool *spoken = context_push(context, judged * sizeof *spoken);
    const float *probabilities =
        vad_probabilities(context, vad, (const float *)vad_filter->before.data, judged);
    if (!probabilities) return;
    vad_decide(probabilities, judged, spoken);

    size_t size = frames->settings.mel.bins * sizeof(float);
    for (int t = 0; t < count; t++) {
        if (!is_near_speech(spoken, judged, before + t)) continue;
        buffer_append(&vad_filter->mel, frames->queue.data + t * size, size);
        buffer_append(
            &vad_filter->marks,
            &(FrameMark){frames->first + t, spoken[before + t], probabilities[before + t]},
            sizeof(FrameMark));
    }
    arena_pop_to(&context->arena, mark);
    context_require_memory(context, !vad_filter->mel.failed && !vad_filter->marks.failed);
    buffer_truncate(&vad_filter->before, (size_t)(before + count) * ROW);
    buffer_consume(&vad_filter->before, (size_t)MAX(before + count - MARGIN, 0) * ROW);
    frames_drop(frames, count);
}

MelFrames vad_filter_kept(const VadFilter *vad_filter, int bins)
{
    return (MelFrames){(const float *)vad_filter->mel.data,
                       (int)(vad_filter->marks.size / sizeof(FrameMark)), bins,
                       (const FrameMark *)vad_filter->marks.data};
}

void vad_filter_drop(VadFilter *vad_filter, int count, int bins)
{
    buffer_consume(&vad_filter->mel, sizeof(float) * count * bins);
    buffer_consume(&vad_filter->marks, sizeof(FrameMark) * count);
}

void vad_filter_free(VadFilter *vad_filter)
{
    buffer_free(&vad_filter->mel);
    buffer_free(&vad_filter->marks);
    buffer_free(&vad_filter->before);
}
