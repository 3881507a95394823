#include "diarize/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_SAMPLES = WINDOW_STEP * SEGMENTATION_HOP, WINDOWS_AT_ONCE = MOST_SPEAKER_WORKERS };

/* In seconds. Overlapped speech is embedded only if there is less than this without it. */
#define ENOUGH_ALONE 0.3f

/* Shorter speech is repeated to this many of the filter bank's frames. */
enum { FEWEST_FRAMES = 100 };

/* Quieter speech is raised to this RMS, to keep it clear of the filter bank's floor. */
#define LOWEST_LEVEL 0.03

VoiceAnalysis analysis_start(SpeakerNetworks *networks)
{
    return (VoiceAnalysis){networks, .evidence = {.dimensions = networks->dimensions,
                                                  .scale = networks->embedder->scale}};
}

static int64_t samples_end(const VoiceAnalysis *analysis)
{
    return analysis->first_sample + (int64_t)(analysis->samples.size / sizeof(float));
}

static const float *sample_at(const VoiceAnalysis *analysis, int64_t number)
{
    return (const float *)analysis->samples.data + (number - analysis->first_sample);
}

static int64_t windows_done(const VoiceAnalysis *analysis)
{
    return (int64_t)(analysis->evidence.windows.size / sizeof(LocalSpeakers));
}

/* Only the last is shorter than a whole window. */
static int64_t windows_in(int64_t samples, bool ended)
{
    if (samples < SEGMENTATION_WINDOW) return ended && samples >= SEGMENTATION_FIELD;
    return 1 + (samples - SEGMENTATION_WINDOW + (ended ? STEP_SAMPLES - 1 : 0)) / STEP_SAMPLES;
}

bool analysis_ready(const VoiceAnalysis *analysis, bool ended)
{
    return !analysis->finished &&
           (ended || analysis->samples.failed ||
            windows_in(samples_end(analysis), false) >= windows_done(analysis) + WINDOWS_AT_ONCE);
}

/* ---- Segmenting ---- */

typedef struct {
    const VoiceAnalysis *analysis;
    int frames[WINDOWS_AT_ONCE];
    float logits[WINDOWS_AT_ONCE][WINDOW_FRAMES * SEGMENTATION_CLASSES];
} WindowRound;

static void segment_window(void *user, int task, SpeakerWorker *worker)
{
    WindowRound *round = user;
    const VoiceAnalysis *analysis = round->analysis;
    int64_t first = (windows_done(analysis) + task) * STEP_SAMPLES;
    int count = (int)MIN(SEGMENTATION_WINDOW, samples_end(analysis) - first);
    Tensor logits = segmentation_run(&worker->context, analysis->networks->segmentation,
                                     sample_at(analysis, first), count);
    round->frames[task] = logits.rows;
    if (logits.data) memcpy(round->logits[task], logits.data, tensor_size(logits));
}

static bool segment_windows(VoiceAnalysis *analysis, int count, Error *error)
{
    WindowRound *round = allocate(1, sizeof *round, error);
    if (!round) return false;
    round->analysis = analysis;
    bool ok = speaker_networks_run(analysis->networks, segment_window, round, count, error);
    for (int i = 0; ok && i < count; i++) {
        int64_t window = windows_done(analysis);
        Tensor logits = {round->logits[i], NULL, round->frames[i], SEGMENTATION_CLASSES};
        LocalSpeakers local;
        activity_add_window(&analysis->activity, window * WINDOW_STEP,
                            sample_at(analysis, window * STEP_SAMPLES), logits, &local);
        buffer_append(&analysis->evidence.windows, &local, sizeof local);
        ok = buffer_check(&analysis->activity.frames, error) &&
             buffer_check(&analysis->evidence.windows, error);
    }
    free(round);
    return ok;
}

/* ---- Embedding ---- */

static void raise_level(float *samples, int count)
{
    double power = 1e-20;
    for (int i = 0; i < count; i++) power += (double)samples[i] * samples[i];
    float gain = (float)fmax(LOWEST_LEVEL / sqrt(power / count), 1);
    for (int i = 0; i < count; i++) samples[i] *= gain;
}

static Tensor features_of(const VoiceAnalysis *analysis, const Subsegment *speech,
                          SpeakerWorker *worker)
{
    int count = (int)(speech->end - speech->begin) * SEGMENTATION_HOP;
    int frames = filter_bank_frames(count), kept = 0;
    const float *heard = sample_at(analysis, speech->begin * SEGMENTATION_HOP + FIRST_FRAME_SAMPLE);
    float *samples = op_input(&worker->context, heard, 1, count).data;
    Tensor features =
        context_tensor(&worker->context, MAX(frames, FEWEST_FRAMES), FILTER_BANK_BANDS, false);
    if (!features.data) return features;
    raise_level(samples, count);
    for (int t = 0; t < frames; t++) {
        int64_t frame =
            speech->begin + (t * FILTER_BANK_HOP + FILTER_BANK_FRAME / 2) / SEGMENTATION_HOP;
        if (speech->alone < ENOUGH_ALONE || !activity_overlaps(&analysis->activity, frame)) {
            filter_bank_run(&worker->bank, samples + t * FILTER_BANK_HOP, 1,
                            tensor_row(features, kept++));
        }
    }
    features.rows = MAX(kept, FEWEST_FRAMES);
    for (int t = kept; t < features.rows; t++)
        memcpy(tensor_row(features, t), tensor_row(features, t - kept),
               sizeof(float) * features.cols);
    return features;
}

typedef struct {
    const VoiceAnalysis *analysis;
    size_t first;
} EmbeddingRound;

static void embed_subsegment(void *user, int task, SpeakerWorker *worker)
{
    const EmbeddingRound *round = user;
    const Evidence *evidence = &round->analysis->evidence;
    const SpeakerNetworks *networks = round->analysis->networks;
    size_t index = round->first + task;
    Tensor features = features_of(round->analysis, evidence_at(evidence, index), worker);
    Tensor found =
        networks->embedder->embed(&worker->context, networks->embedder_network, features);
    if (!found.data) return;
    double squares = 0;
    for (int i = 0; i < found.cols; i++) squares += (double)found.data[i] * found.data[i];
    float *embedding = evidence_embedding(evidence, index);
    for (int i = 0; i < found.cols; i++)
        embedding[i] = isnormal(squares) ? (float)(found.data[i] / sqrt(squares)) : 0;
}

static bool embed_settled(VoiceAnalysis *analysis, int64_t settled, Error *error)
{
    Evidence *evidence = &analysis->evidence;
    EmbeddingRound round = {analysis, evidence_count(evidence)};
    activity_cut(&analysis->activity, settled, &evidence->subsegments);
    size_t count = evidence_count(evidence) - round.first;
    buffer_extend(&evidence->embeddings, count * evidence->dimensions * sizeof(float));
    return buffer_check(&evidence->subsegments, error) &&
           buffer_check(&evidence->embeddings, error) &&
           speaker_networks_run(analysis->networks, embed_subsegment, &round, (int)count, error);
}

/* ---- Steps ---- */

static int compare_beginnings(const void *left, const void *right)
{
    const Subsegment *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return a->embedding < b->embedding ? -1 : a->embedding > b->embedding;
}

static void drop_audio(VoiceAnalysis *analysis)
{
    buffer_free(&analysis->samples);
    buffer_free(&analysis->activity.frames);
}

/* A caller may push hours at once, so what is left is moved only once it is the lesser part. */
static void forget(VoiceAnalysis *analysis)
{
    activity_forget(&analysis->activity);
    int64_t needed = analysis->activity.first * SEGMENTATION_HOP;
    if (needed - analysis->first_sample < samples_end(analysis) - needed) return;
    buffer_consume(&analysis->samples, (needed - analysis->first_sample) * sizeof(float));
    analysis->first_sample = needed;
}

bool analysis_step(VoiceAnalysis *analysis, bool ended, Error *error)
{
    Evidence *evidence = &analysis->evidence;
    int64_t left = windows_in(samples_end(analysis), ended) - windows_done(analysis);
    bool last = ended && left <= WINDOWS_AT_ONCE;
    if (!buffer_check(&analysis->samples, error) ||
        !segment_windows(analysis, (int)MIN(left, WINDOWS_AT_ONCE), error) ||
        !embed_settled(analysis, last ? INT64_MAX : windows_done(analysis) * WINDOW_STEP, error)) {
        analysis->failed = true;
        return false;
    }
    analysis->finished = last;
    if (!last) {
        forget(analysis);
        return true;
    }
    drop_audio(analysis);
    if (evidence_count(evidence)) {
        qsort(evidence->subsegments.data, evidence_count(evidence), sizeof(Subsegment),
              compare_beginnings);
    }
    return true;
}

void analysis_stop_at(VoiceAnalysis *analysis, double seconds)
{
    int64_t end = MAX(llround(seconds * ASR_SAMPLE_RATE), windows_done(analysis) * STEP_SAMPLES) +
                  SEGMENTATION_WINDOW;
    if (end < samples_end(analysis))
        buffer_truncate(&analysis->samples, (end - analysis->first_sample) * sizeof(float));
}

void analysis_free(VoiceAnalysis *analysis)
{
    drop_audio(analysis);
    evidence_free(&analysis->evidence);
}
