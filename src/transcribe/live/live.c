#include "transcribe/live/live.h"

#include <string.h>

#include "decode/decoder.h"
#include "transcribe/review/guard.h"

/* All in frames. */
enum {
    VAD_MEMORY = 300, /* heard again with each interval, and the last third marked again */
    LEAD = 32,        /* of the silence before speech */
    CLEARANCE = 100,  /* a token that attends nearer to the end may be of half a word */
    PAUSE = 100,
    LONG_PAUSE = 200,
    SCRAP = 15,            /* of speech, which is only the tail of a committed word */
    SURE_SPEECH = 100,     /* that must yield a token */
    LANGUAGE_SPEECH = 300, /* before the language is detected */
    /* The model does better with more context, and takes longer. */
    SHORTEST_CONTEXT = 800,
    LONGEST_CONTEXT = 1800,
};

/* A token that the audio does not hold draws little attention to any one place. */
#define LEAST_FOCUS 0.08f

static MelFrames held(const Live *live, int bins)
{
    return (MelFrames){(const float *)live->mel.data, (int)(live->marks.size / sizeof(FrameMark)),
                       bins, (const FrameMark *)live->marks.data};
}

static void forget(Live *live, int frames, int tokens, int bins)
{
    buffer_consume(&live->mel, sizeof(float) * frames * bins);
    buffer_consume(&live->marks, sizeof(FrameMark) * frames);
    live->token_count -= tokens;
    memmove(live->tokens, live->tokens + tokens, live->token_count * sizeof *live->tokens);
    live->committed_frames = MAX(live->committed_frames - frames, 0);
}

static void take_in(Live *live, int count, Context *context, const Transformer *vad, Frames *frames)
{
    enum { ROW = VAD_BINS * sizeof(float) };
    buffer_append(&live->before, frames->vad_queue.data, (size_t)count * ROW);
    buffer_append(&live->mel, frames->queue.data,
                  sizeof(float) * count * frames->settings.mel.bins);
    for (int t = 0; t < count; t++)
        buffer_append(&live->marks, &(FrameMark){.source = frames->first + t}, sizeof(FrameMark));
    frames_drop(frames, count);
    context_require_memory(context,
                           !live->before.failed && !live->mel.failed && !live->marks.failed);
    int judged = (int)(live->before.size / ROW), kept = held(live, 0).count;
    ArenaMark mark = context->arena.top;
    bool *spoken = context_push(context, judged * sizeof *spoken);
    const float *chances =
        spoken ? vad_probabilities(context, vad, (const float *)live->before.data, judged) : NULL;
    if (!chances) return;
    vad_decide(chances, judged, spoken);
    FrameMark *marks = (FrameMark *)live->marks.data;
    for (int back = MIN(count + VAD_MEMORY / 3, MIN(judged, kept)); back > 0; back--) {
        marks[kept - back].spoken = spoken[judged - back];
        marks[kept - back].chance = chances[judged - back];
    }
    arena_pop_to(&context->arena, mark);
    buffer_consume(&live->before, (size_t)MAX(judged - VAD_MEMORY, 0) * ROW);
}

static int most_committed(const Model *model)
{
    return model->family->token_limit(model, model->window_frames) * 3 / 4;
}

/* A window that is full is cut at a pause among its last frames. */
static int earliest_cut(int frames)
{
    return frames - MIN(LONG_PAUSE, frames / 2);
}

/* What the encoder has read cannot be left to the next stretch, so it waits where a cut may fall.
 */
static MelFrames stream_round(Live *live, const Model *model, MelFrames mel)
{
    int safe = MIN(live->frames, earliest_cut(model->window_frames));
    live->frames = live->closing ? MAX(live->frames, live->stream.frames)
                                 : chunk_stream_ready(&live->stream, &model->network->config, safe);
    return mel_part(mel, 0, live->frames);
}

MelFrames live_begin_round(Live *live, const Model *model, const Settings *settings,
                           bool knows_language, Context *context, const Transformer *vad,
                           Frames *frames)
{
    int bins = frames->settings.mel.bins, count = MIN(frames_queued(frames), settings->live_frames);
    if (count) take_in(live, count, context, vad, frames);
    if (!context_ok(context)) return (MelFrames){0};
    MelFrames mel = held(live, bins);
    int silence = 0, lead = 0;
    while (lead < mel.count && !mel.marks[lead].spoken) lead++;
    if (!live->token_count && !live->stream.frames) forget(live, MAX(lead - LEAD, 0), 0, bins);
    mel = held(live, bins);
    while (silence < mel.count && !mel.marks[mel.count - 1 - silence].spoken) silence++;

    bool rereads = settings->guarded, drained = count < settings->live_frames;
    bool full = mel.count > model->window_frames - rereads * settings->live_frames ||
                (rereads && live->token_count >= most_committed(model));
    int fresh = frames_spoken(mel, live->committed_frames, mel.count);
    bool breaks = full || silence >= (rereads ? LONG_PAUSE : PAUSE);
    /* Where the audio would be of no use as context, a flush is like its end. */
    live->guesses_language =
        drained && !frames_complete(frames) && !knows_language && fresh < LANGUAGE_SPEECH;
    bool ended =
        drained && (!rereads || breaks || live->guesses_language || frames_complete(frames));
    live->resting = drained;
    if (drained && (!ended || !mel.count)) live->flushing = false;
    live->closing = ended || breaks;
    live->paused = drained || breaks || silence >= PAUSE;
    live->may_end = live->token_count && fresh < SURE_SPEECH;
    live->most_tokens = 24 + (mel.count - live->committed_frames) / 3;
    live->frames = mel.count - MAX(silence - LEAD * (1 + rereads), 0);
    if (mel.count > model->window_frames || (full && !ended && silence < PAUSE)) {
        int last = MIN(mel.count, model->window_frames);
        live->frames = pause_within(mel, MAX(live->committed_frames, earliest_cut(last)), last);
    }
    if (!rereads && pause_after_turn(mel) < live->frames) {
        live->frames = pause_after_turn(mel);
        live->closing = true;
    }
    if (settings_stream_chunks(settings, model) && (fresh || live->stream.frames))
        return stream_round(live, model, mel);
    bool is_short_turn = drained && fresh && !mel.marks[live->committed_frames].spoken;
    if (fresh < (live->token_count && !is_short_turn ? SCRAP : 1)) {
        if (live->closing)
            forget(live, ended ? mel.count : MAX(mel.count - LEAD, 0), live->token_count, bins);
        return (MelFrames){0};
    }
    bool waits = rereads ? !knows_language && fresh < LANGUAGE_SPEECH : true;
    return waits && !drained && !live->closing ? (MelFrames){0} : mel_part(mel, 0, live->frames);
}

LivePrefix live_prefix(Live *live)
{
    return (LivePrefix){live->tokens,  live->token_count, live->committed_frames,
                        live->may_end, &live->stream,     live->closing};
}

int live_choose(const Live *live, const Alignment *alignment, MelFrames mel, double no_speech_prob)
{
    int places[MAX_HYPOTHESIS_LENGTH], count = live->token_count;
    int trusted = guard_find_loop(alignment, count, places);
    if (guard_doubts(alignment, trusted, mel, no_speech_prob)) trusted = 0;
    int limit = live->paused ? mel.count : mel.count - CLEARANCE;
    while (count < trusted && places[count] < limit) count++;
    /* A word is whole only once the next has begun. */
    if (count == alignment->count && !live->paused) count--;
    for (bool doubted = true; doubted;) {
        while (count > live->token_count && count < alignment->count &&
               alignment->continues_word[count])
            count--;
        int word = count;
        doubted = count > live->token_count;
        while (doubted &&
               (word == count || (word > live->token_count && alignment->continues_word[word])))
            doubted = alignment->focus[--word] < LEAST_FOCUS;
        if (doubted) count = word;
    }
    return MAX(count, live->token_count);
}

/* The word before which to cut: where attention makes its longest jump, leaving enough. Or 0. */
static int find_break(const Alignment *alignment, int count, int latest)
{
    int best = 0;
    for (int i = 1, widest = 0; i < count && alignment->frames[i] <= latest; i++) {
        int gap = MIN(alignment->peaks[i], alignment->frames[i + 1]) -
                  MAX(alignment->peaks[i - 1], alignment->frames[i - 1]);
        if (alignment->continues_word[i] || alignment->frames[i] < latest / 3 || gap < widest)
            continue;
        widest = gap;
        best = i;
    }
    return best;
}

void live_end_round(Live *live, const Model *model, const Alignment *alignment, int count,
                    MelFrames mel)
{
    int most = most_committed(model);
    if (live->closing) {
        forget(live, live->frames, live->token_count, mel.bins);
        live->frames = 0; /* since a window that is halved ends several times */

        return;
    }
    if (count > live->token_count)
        live->committed_frames =
            MAX(live->committed_frames,
                count < alignment->count ? alignment->frames[count] : mel.count);
    int first = 0;
    if (count > most * 2 / 3 || mel.count > LONGEST_CONTEXT)
        first = find_break(alignment, count, MAX(mel.count - SHORTEST_CONTEXT, mel.count / 2));
    if (count - first > most) {
        forget(live, live->committed_frames, live->token_count, mel.bins);
        return;
    }
    live->token_count = count - first;
    memcpy(live->tokens, alignment->tokens + first, live->token_count * sizeof *live->tokens);
    if (!first) return;
    int before = MAX(alignment->peaks[first - 1], alignment->frames[first - 1]);
    forget(live,
           pause_within(mel, before, MIN(alignment->peaks[first], alignment->frames[first + 1])), 0,
           mel.bins);
}

int live_choose_streamed(const Live *live, const Model *model, const Alignment *alignment)
{
    if (live->closing && !alignment->unfinished) return alignment->count;
    /* A monotonic head that finds no stop waits at the last position, and may loop there. */
    int last = (live->stream.cache.position - 1) * transformer_stride(&model->network->config);
    int count = live->token_count;
    while (live->closing && count < alignment->count && alignment->frames[count] < last) count++;
    if (live->closing) return count;
    int most = MIN(model->family->token_limit(model, model->window_frames) - 1, MAX_EARLIER_TOKENS);
    for (int i = count + 1; i <= most && i < alignment->count && alignment->frames[i] < last; i++) {
        if (!alignment->continues_word[i]) count = i;
    }
    return count;
}

void live_end_streamed_round(Live *live, const Model *model, const Alignment *alignment, int count)
{
    if (live->closing) {
        forget(live, live->frames, live->token_count, model->network->config.mel_bins);
        live->committed_frames = 0;
        chunk_stream_free(&live->stream);
    } else if (count > live->token_count) {
        live->committed_frames = alignment->frames[count];
        live->token_count = count;
        memcpy(live->tokens, alignment->tokens, count * sizeof *live->tokens);
    }
}

int64_t live_frames_done(const Live *live, int64_t next)
{
    return next - held(live, 0).count + live->committed_frames;
}

void live_free(Live *live)
{
    buffer_free(&live->mel);
    buffer_free(&live->marks);
    buffer_free(&live->before);
    chunk_stream_free(&live->stream);
}
