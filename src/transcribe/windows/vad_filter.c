#include "transcribe/windows/vad_filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In frames. The detector sees MARGIN on each side of a block. */
enum { BLOCK = 1600, MARGIN = 160, SHORTEST_PAUSE = 12, LEAST_SURE = 8 };

/* A run of possible speech counts if enough of it is sure. */
#define POSSIBLE 0.4f
#define SURE 0.65f

/* Rejected sound gets a second look if a block has so many frames of it. The rest are in log10 of
 * power, and only save time: they pass over hiss, hum and what is 15 dB under the speech. */
enum { SHORTEST_LOOK = 80 };
#define FAINTEST_LEVEL (-5.5f)
#define FAINTER_THAN_SPEECH 1.5f
#define LEAST_MODULATION 0.8f

_Static_assert((int)VAD_WIDE_PADDING <= (int)MARGIN, "speech beyond the margin is not seen");

int vad_padding(double pause, bool wide)
{
    if (isnan(pause)) return wide ? VAD_WIDE_PADDING : VAD_PADDING;
    return (int)lround(pause * MEL_FRAMES_PER_SECOND / 2);
}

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

static bool is_near_speech(const bool *spoken, int count, int frame, int padding)
{
    int first = MAX(frame - padding, 0);
    return memchr(spoken + first, true, MIN(frame + padding + 1, count) - first);
}

/* Of the frames before a block, the block, and those after it. */
typedef struct {
    bool *spoken;
    float *probabilities;
    int before, count;
} Decisions;

/* In log10 of power, between about 200 Hz and 4 kHz. */
static float speech_band_level(const float *frame)
{
    enum { END_BIN = 31 };
    return log_mel_peak(frame + VAD_LOWEST_BIN, END_BIN - VAD_LOWEST_BIN);
}

static int compare_levels(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Steady noise is no speech, and nor is what is faint beside the speech of this recording. */
static bool is_worth_a_look(float *levels, int count, float speech_level)
{
    if (count < SHORTEST_LOOK) return false;
    qsort(levels, count, sizeof *levels, compare_levels);
    float loud = levels[count - SHORTEST_LOOK / 2];
    return loud > MAX(speech_level - FAINTER_THAN_SPEECH, FAINTEST_LEVEL) &&
           loud - levels[count / 10] > LEAST_MODULATION;
}

static void look_again(VadFilter *filter, VadRunner vad, const Frames *frames, int count,
                       Decisions decisions)
{
    int bins = frames->settings.mel.bins, rejected = 0, spoken = 0;
    float *mel = context_push(vad.context, sizeof *mel * count * bins);
    float *levels = context_push(vad.context, sizeof *levels * count), sum = 0;
    FrameMark *marks = context_push(vad.context, sizeof *marks * count);
    bool *found = context_push(vad.context, count);
    if (!mel || !levels || !marks || !found) return;
    for (int t = 0; t < count; t++) {
        float level = speech_band_level((const float *)frames->vad_queue.data + t * VAD_BINS);
        if (decisions.spoken[decisions.before + t]) {
            sum += level;
            spoken++;
        }
        if (is_near_speech(decisions.spoken, decisions.count, decisions.before + t, VAD_PADDING))
            continue;
        memcpy(mel + rejected * bins, (const float *)frames->queue.data + t * bins,
               sizeof *mel * bins);
        levels[rejected] = level;
        marks[rejected++] = (FrameMark){frames->first + t, true, 1};
    }
    if (spoken >= SHORTEST_LOOK) filter->speech_level = sum / (float)spoken - FAINTEST_LEVEL;
    if (!is_worth_a_look(levels, rejected, filter->speech_level + FAINTEST_LEVEL)) return;
    memset(found, 0, rejected);
    vad.look_again(vad.user, (MelFrames){mel, rejected, bins, marks}, found);
    for (int i = 0; i < rejected; i++) {
        if (!found[i]) continue;
        int64_t at = decisions.before + marks[i].source - frames->first;
        decisions.spoken[at] = true;
        decisions.probabilities[at] = SURE;
    }
}

void vad_filter_take(VadFilter *vad_filter, VadRunner vad, Frames *frames)
{
    Context *context = vad.context;
    enum { ROW = VAD_BINS * sizeof(float) };
    int before = (int)(vad_filter->before.size / ROW),
        queued = MIN(frames_queued(frames), BLOCK + MARGIN);
    int count = queued < BLOCK + MARGIN ? queued : BLOCK, judged = before + queued;
    buffer_append(&vad_filter->before, frames->vad_queue.data, (size_t)queued * ROW);
    context_require_memory(context, !vad_filter->before.failed);
    ArenaMark mark = context->arena.top;
    bool *spoken = context_push(context, judged * sizeof *spoken);
    float *probabilities =
        vad_probabilities(context, vad.network, (const float *)vad_filter->before.data, judged);
    if (!probabilities) return;
    vad_decide(probabilities, judged, spoken);
    if (vad.look_again)
        look_again(vad_filter, vad, frames, count,
                   (Decisions){spoken, probabilities, before, judged});

    size_t size = frames->settings.mel.bins * sizeof(float);
    for (int t = 0; t < count; t++) {
        if (!is_near_speech(spoken, judged, before + t, vad.padding)) continue;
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
