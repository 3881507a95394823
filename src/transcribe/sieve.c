#include "transcribe/sieve.h"

#include <string.h>

/* In frames. The detector sees MARGIN on each side of a block, and PADDING is kept around speech.
 */
enum { BLOCK = 1600, MARGIN = 160, PADDING = 32, SHORTEST_PAUSE = 12, LEAST_SURE = 8 };

/* A run of possible speech counts if enough of it is sure. */
#define POSSIBLE 0.4f
#define SURE 0.65f

int sieve_lookahead(void)
{
    return BLOCK + MARGIN;
}

void sieve_decide(const float *probabilities, int count, bool *spoken)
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

void sieve_take(Sieve *sieve, Context *context, const Transformer *detector, Frames *frames)
{
    enum { ROW = DETECTOR_BINS * sizeof(float) };
    int before = (int)(sieve->before.size / ROW),
        queued = MIN(frames_queued(frames), BLOCK + MARGIN);
    int count = queued < BLOCK + MARGIN ? queued : BLOCK, heard = before + queued;
    buffer_append(&sieve->before, frames->detector_queue.data, (size_t)queued * ROW);
    context_require_memory(context, !sieve->before.failed);
    ArenaMark mark = context->arena.top;
    bool *spoken = context_push(context, heard * sizeof *spoken);
    const float *probabilities =
        detector_listen(context, detector, (const float *)sieve->before.data, heard);
    if (!probabilities) return;
    sieve_decide(probabilities, heard, spoken);

    size_t size = frames->settings.bins * sizeof(float);
    for (int t = 0; t < count; t++) {
        if (!is_near_speech(spoken, heard, before + t)) continue;
        buffer_append(&sieve->mel, frames->queue.data + t * size, size);
        buffer_append(
            &sieve->marks,
            &(FrameMark){frames->first + t, spoken[before + t], probabilities[before + t]},
            sizeof(FrameMark));
    }
    arena_pop_to(&context->arena, mark);
    context_require_memory(context, !sieve->mel.failed && !sieve->marks.failed);
    buffer_truncate(&sieve->before, (size_t)(before + count) * ROW);
    buffer_consume(&sieve->before, (size_t)MAX(before + count - MARGIN, 0) * ROW);
    frames_drop(frames, count);
}

MelFrames sieve_kept(const Sieve *sieve, int bins)
{
    return (MelFrames){(const float *)sieve->mel.data, (int)(sieve->marks.size / sizeof(FrameMark)),
                       bins, (const FrameMark *)sieve->marks.data};
}

void sieve_drop(Sieve *sieve, int count, int bins)
{
    buffer_consume(&sieve->mel, sizeof(float) * count * bins);
    buffer_consume(&sieve->marks, sizeof(FrameMark) * count);
}

void sieve_free(Sieve *sieve)
{
    buffer_free(&sieve->mel);
    buffer_free(&sieve->marks);
    buffer_free(&sieve->before);
}
