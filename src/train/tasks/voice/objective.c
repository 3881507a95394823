#include "train/tasks/voice/objective.h"

#include <math.h>
#include <string.h>

#include "base/random.h"
#include "models/voice/aligner.h"
#include "models/voice/autoregressive.h"
#include "models/voice/parallel.h"
#include "ops/regression.h"
#include "train/tasks/voice/alignment_search.h"

/* Beside a weight of 1 for a frame's mean error over its bands. None of these was tuned. */
#define CEPSTRUM_WEIGHT 0.3f
#define ALIGNMENT_WEIGHT 0.15f
#define PROSODY_WEIGHT 0.1f
#define VOICING_WEIGHT 0.05f
#define STOP_WEIGHT 1.0f
#define LAST_STEP_WEIGHT 6.0f /* since a sentence has one such step among about 50 */

/* In tokens. */
#define PATH_WIDTH 1.0f
#define PLACE_BLUR 0.5f

/* At first the prior all but shares the frames out evenly, as a flat start does in Kaldi. */
#define FIRST_PRIOR_WEIGHT 20

void voice_cosine_basis(float basis[VOICE_CEPSTRA][SPECTRUM_BANDS])
{
    for (int k = 0; k < VOICE_CEPSTRA; k++) {
        for (int band = 0; band < SPECTRUM_BANDS; band++) {
            basis[k][band] = (float)(sqrt((k ? 2.0 : 1.0) / SPECTRUM_BANDS) *
                                     cos(M_PI * k * (band + 0.5) / SPECTRUM_BANDS));
        }
    }
}

/* Unscaled, loudness would drown the formants, and fully whitened, noise would count as much as
 * they do. Half-way between, each variance becomes its root; then their mean becomes 1. */
void voice_scale_basis(float basis[VOICE_CEPSTRA][SPECTRUM_BANDS], const double *variances)
{
    double deviations[VOICE_CEPSTRA], mean = 0;
    for (int k = 0; k < VOICE_CEPSTRA; k++) {
        deviations[k] = sqrt(variances[k]) + 1e-3;
        mean += deviations[k] / VOICE_CEPSTRA;
    }
    for (int k = 0; k < VOICE_CEPSTRA; k++) {
        for (int band = 0; band < SPECTRUM_BANDS; band++)
            basis[k][band] /= (float)sqrt(deviations[k] * mean);
    }
}

typedef struct {
    Context *context;
    const VoiceNetwork *network;
    const VoiceObjective *objective;
    const VoiceBatch *batch;
    Losses *losses;
    int frames, tokens;
} VoicePass;

enum { UNLISTED = -1 };

/* The mean over x's columns. */
static void charge(const VoicePass *pass, int part, Tensor x, const float *targets, Regression kind,
                   float weight)
{
    double loss = op_regression(pass->context, x, targets, kind, weight / (float)x.cols) / x.cols;
    pass->losses->total += weight * loss;
    if (part != UNLISTED) pass->losses->parts[part] += loss;
}

/* So many values of each frame, from an offset in it. */
static float *columns_of(Context *context, const SpeechFrame *frames, int count, size_t offset,
                         int columns)
{
    float *values = context_push(context, sizeof *values * count * columns);
    for (int t = 0; values && t < count; t++)
        memcpy(values + (size_t)t * columns, (const char *)&frames[t] + offset,
               columns * sizeof *values);
    return values;
}

static Tensor cepstra_of(const VoicePass *pass, Tensor bands)
{
    Linear transform = {
        .weight.values = {(float *)pass->objective->basis, NULL, VOICE_CEPSTRA, SPECTRUM_BANDS}};
    return op_linear(pass->context, bands, &transform, (Then){0});
}

/* ---- Alignment ---- */

static void score_frames(const float *cepstra, int frames, const float *means, int tokens,
                         float *scores)
{
    for (int t = 0; t < frames; t++, cepstra += VOICE_CEPSTRA) {
        for (int i = 0; i < tokens; i++) {
            float sums[4] = {0};
            for (int k = 0; k < VOICE_CEPSTRA; k++) {
                float miss = cepstra[k] - means[i * VOICE_CEPSTRA + k];
                sums[k % 4] += miss * miss;
            }
            *scores++ = -(sums[0] + sums[1] + sums[2] + sums[3]) / 2;
        }
    }
}

/* A token that sees its neighbours could as well learn the sound of one of them, and the whole
 * alignment would settle a token early or late. So, as monophones come before triphones, context
 * has no say until the prior has faded, and then only half. */
static int *find_durations(const VoicePass *pass, const float *cepstra, TokenMeans expected,
                           int64_t updates)
{
    Context *context = pass->context;
    Sequences sentences = pass->batch->texts.sentences, spans = pass->batch->spans;
    float *means = op_output(context, expected.alone);
    const float *in_context = op_output(context, expected.in_context);
    int *durations = context_push(context, pass->tokens * sizeof *durations);
    int fading = pass->objective->prior_updates;
    double left = updates < fading ? 1 - (double)updates / fading : 0;
    for (int i = 0; means && in_context && left == 0 && i < pass->tokens * VOICE_CEPSTRA; i++)
        means[i] = (means[i] + in_context[i]) / 2;
    ArenaMark mark = context->arena.top;
    for (int s = 0; s < spans.count; s++) {
        int frames = sequence_length(spans, s), tokens = sequence_length(sentences, s);
        float *scores = context_push(context, sizeof *scores * frames * tokens);
        if (!scores || !means || !durations) return NULL;
        score_frames(cepstra + (size_t)spans.offsets[s] * VOICE_CEPSTRA, frames,
                     means + (size_t)sentences.offsets[s] * VOICE_CEPSTRA, tokens, scores);
        if (left > 0)
            alignment_add_prior(scores, frames, tokens, (float)(FIRST_PRIOR_WEIGHT * pow(left, 3)));
        alignment_search(scores, frames, tokens, durations + sentences.offsets[s]);
        arena_pop_to(&context->arena, mark);
    }
    return durations;
}

/* Returns each token's duration, and charges the aligner for the frames that it was given. */
static const int *align(const VoicePass *pass, const float *cepstra, int64_t updates, int part)
{
    Context *context = pass->context;
    TokenMeans means = aligner_means(context, pass->network, pass->batch->texts);
    const int *durations = cepstra ? find_durations(pass, cepstra, means, updates) : NULL;
    int32_t *owners = context_push(context, pass->frames * sizeof *owners);
    if (!durations || !owners) return NULL;
    for (int i = 0, t = 0; i < pass->tokens; i++) {
        for (int end = t + durations[i]; t < end; t++) owners[t] = i;
    }
    charge(pass, part, op_gather(context, means.in_context, owners, pass->frames), cepstra,
           REGRESSION_SQUARED, ALIGNMENT_WEIGHT);
    charge(pass, UNLISTED, op_gather(context, means.alone, owners, pass->frames), cepstra,
           REGRESSION_SQUARED, ALIGNMENT_WEIGHT);
    return durations;
}

/* ---- With durations ---- */

/* Returns each token's pitch. */
static float *charge_prosody(const VoicePass *pass, Tensor encoded, const int *durations)
{
    float *lengths = context_push(pass->context, pass->tokens * sizeof *lengths);
    float *pitches = context_push(pass->context, pass->tokens * sizeof *pitches);
    if (!lengths || !pitches) return NULL;
    const SpeechFrame *frame = pass->batch->frames;
    for (int i = 0; i < pass->tokens; i++) {
        lengths[i] = (float)durations[i];
        pitches[i] = 0;
        for (int t = 0; t < durations[i]; t++) pitches[i] += frame++->pitch / lengths[i];
    }
    PredictedProsody predicted =
        parallel_predict(pass->context, pass->network, pass->batch->texts, encoded);
    charge(pass, VOICE_LOSS_TIMING, predicted.durations, lengths, REGRESSION_POISSON,
           PROSODY_WEIGHT);
    charge(pass, VOICE_LOSS_TIMING, predicted.pitches, pitches, REGRESSION_SQUARED, PROSODY_WEIGHT);
    return pitches;
}

static void parallel_objective(const VoicePass *pass, int64_t updates, Buffer *alignment)
{
    Context *context = pass->context;
    const VoiceBatch *batch = pass->batch;
    int count = pass->frames;
    const float *bands = columns_of(context, batch->frames, count, 0, SPECTRUM_BANDS);
    const float *contour =
        columns_of(context, batch->frames, count, offsetof(SpeechFrame, pitch), 1);
    const float *voicing =
        columns_of(context, batch->frames, count, offsetof(SpeechFrame, voicing), 1);
    const float *cepstra =
        op_output(context, cepstra_of(pass, op_input(context, bands, count, SPECTRUM_BANDS)));
    const int *durations = align(pass, cepstra, updates, VOICE_LOSS_ALIGNMENT);
    if (!durations) return;

    context->dropout = (float)pass->objective->dropout;
    Tensor encoded = voice_encode(context, pass->network, batch->texts);
    const float *pitches = charge_prosody(pass, encoded, durations);
    if (!pitches) return;
    context->dropout = (float)pass->objective->decoder_dropout;
    ParallelFrames decoded = parallel_write(context, pass->network, batch->texts, encoded,
                                            (Prosody){durations, pitches, contour});
    if (!decoded.owners) return;
    charge(pass, VOICE_LOSS_SPECTRUM, decoded.bands, bands, REGRESSION_ABSOLUTE, 1);
    charge(pass, UNLISTED, cepstra_of(pass, decoded.bands), cepstra, REGRESSION_ABSOLUTE,
           CEPSTRUM_WEIGHT);
    charge(pass, VOICE_LOSS_TIMING, decoded.voicing, voicing, REGRESSION_LOGISTIC, VOICING_WEIGHT);
    for (int cell = 0; alignment && cell < count * pass->tokens; cell++) {
        float weight = decoded.owners[cell / pass->tokens] == cell % pass->tokens;
        buffer_append(alignment, &weight, sizeof weight);
    }
}

/* ---- Autoregressive ---- */

/* Teacher forcing. A sentence's last step may write beyond its frames. */
typedef struct {
    int *offsets;
    SpeechFrame *previous;
    float *stops, *centres, *widths;
    float *places;    /* NULL unless the guide is a path */
    int32_t *written; /* for each frame, its place among those that the steps write */
} ForcedSteps;

static bool force_steps(const VoicePass *pass, ForcedSteps *forced)
{
    Context *context = pass->context;
    Sequences spans = pass->batch->spans;
    int each = pass->network->config->shape.frames_per_step;
    int *offsets = strided_offsets(context, spans, each);
    size_t count = offsets ? offsets[spans.count] : 0;
    float *floats = context_push(context, 3 * count * sizeof *floats);
    SpeechFrame *previous = context_push(context, count * sizeof *previous);
    int32_t *written = context_push(context, pass->frames * sizeof *written);
    if (!offsets || !floats || !previous || !written) return false;
    *forced =
        (ForcedSteps){offsets, previous, floats, floats + count, floats + 2 * count, NULL, written};
    for (int s = 0; s < spans.count; s++) {
        int steps = offsets[s + 1] - offsets[s];
        float tokens = (float)sequence_length(pass->batch->texts.sentences, s);
        for (int i = 0, at = offsets[s]; i < steps; i++, at++) {
            previous[at] =
                i ? pass->batch->frames[spans.offsets[s] + i * each - 1] : (SpeechFrame){0};
            forced->stops[at] = i == steps - 1 ? LAST_STEP_WEIGHT : 0;
            forced->centres[at] = ((float)i + 0.5f) / (float)steps * tokens - 0.5f;
            forced->widths[at] = (float)pass->objective->guide_width * tokens;
        }
        for (int t = 0; t < sequence_length(spans, s); t++)
            written[spans.offsets[s] + t] = offsets[s] * each + t;
    }
    return true;
}

/* Centres each step's guide on the mean token of the frames that it writes, and tells the
 * step where the one before it was. That is blurred, as its own attention will be in speaking. */
static void follow_path(const VoicePass *pass, const int *durations, ForcedSteps *forced)
{
    uint64_t key = context_next_key(pass->context);
    int count = forced->offsets[pass->batch->spans.count];
    forced->places = context_push(pass->context, count * sizeof *forced->places);
    Sequences sentences = pass->batch->texts.sentences, spans = pass->batch->spans;
    int each = pass->network->config->shape.frames_per_step;
    for (int s = 0; forced->places && s < spans.count; s++) {
        float *centres = forced->centres + forced->offsets[s];
        for (int i = 0, t = 0; i < sequence_length(sentences, s); i++) {
            for (int end = t + durations[sentences.offsets[s] + i]; t < end; t++) {
                int before = t % each;
                centres[t / each] =
                    (centres[t / each] * (float)before + (float)i) / (float)(before + 1);
            }
        }
        for (int step = 0, at = forced->offsets[s]; at < forced->offsets[s + 1]; step++, at++) {
            float blur = (float)(2 * random_uniform(key, at) - 1) * PLACE_BLUR;
            forced->places[at] = step ? centres[step - 1] + blur : FIRST_PLACE;
            forced->widths[at] = PATH_WIDTH;
        }
    }
}

static void append_attention(const VoicePass *pass, Tensor queries, Tensor keys, Buffer *alignment)
{
    const float *scores = autoregressive_scores(pass->context, queries, keys);
    int each = pass->network->config->shape.frames_per_step;
    for (int t = 0; scores && t < pass->frames; t++) {
        const float *row = scores + (size_t)(t / each) * keys.rows;
        float peak = row[0];
        for (int i = 1; i < keys.rows; i++) peak = fmaxf(peak, row[i]);
        for (int i = 0; i < keys.rows; i++)
            buffer_append(alignment, &(float){expf(row[i] - peak)}, sizeof(float));
    }
}

/* Some columns, from an even one on. They are moved in pairs. */
static Tensor slice(Context *context, Tensor x, int first, int columns)
{
    int32_t *pairs = context_push(context, sizeof *pairs * x.rows * columns / 2);
    for (int i = 0; pairs && i < x.rows * columns / 2; i++)
        pairs[i] = (i / (columns / 2) * x.cols + first) / 2 + i % (columns / 2);
    return tensor_reshape(op_gather(context, tensor_reshape(x, 2), pairs, x.rows * columns / 2),
                          columns);
}

static void autoregressive_objective(const VoicePass *pass, int64_t updates, Buffer *alignment)
{
    Context *context = pass->context;
    const VoiceObjective *objective = pass->objective;
    const VoiceBatch *batch = pass->batch;
    int count = pass->frames, each = pass->network->config->shape.frames_per_step;
    const float *bands = columns_of(context, batch->frames, count, 0, SPECTRUM_BANDS);
    const float *source =
        columns_of(context, batch->frames, count, offsetof(SpeechFrame, pitch), 2);
    const float *cepstra =
        op_output(context, cepstra_of(pass, op_input(context, bands, count, SPECTRUM_BANDS)));
    ForcedSteps forced;
    if (!force_steps(pass, &forced)) return;
    if (objective->guide == VOICE_GUIDE_PATH) {
        const int *durations = align(pass, cepstra, updates, UNLISTED);
        if (!durations) return;
        follow_path(pass, durations, &forced);
    }

    context->dropout = (float)objective->dropout;
    TextMemory memory = autoregressive_remember(context, pass->network, batch->texts);
    context->dropout = (float)objective->decoder_dropout;
    double strayed = 0;
    Guide guide = {objective->guide ? 1 : 0, forced.centres, forced.widths,
                   .weight = (float)objective->guide_weight * (float)each};
    DecoderSteps steps = {
        forced.previous, {batch->spans.count, forced.offsets}, true, guide, &strayed, NULL,
        forced.places};
    StepResults results = autoregressive_decode(context, pass->network, memory, &steps);
    pass->losses->total += guide.weight * strayed;
    pass->losses->parts[VOICE_LOSS_ALIGNMENT] += each * strayed;

    Tensor frames =
        op_gather(context, tensor_reshape(results.frames, FRAME_VALUES), forced.written, count);
    Tensor written = slice(context, frames, 0, SPECTRUM_BANDS);
    charge(pass, VOICE_LOSS_SPECTRUM, written, bands, REGRESSION_ABSOLUTE, 1);
    charge(pass, UNLISTED, cepstra_of(pass, written), cepstra, REGRESSION_ABSOLUTE,
           CEPSTRUM_WEIGHT);
    charge(pass, UNLISTED, slice(context, frames, SPECTRUM_BANDS, 2), source, REGRESSION_ABSOLUTE,
           PROSODY_WEIGHT);
    charge(pass, VOICE_LOSS_TIMING, results.stops, forced.stops, REGRESSION_LOGISTIC, STOP_WEIGHT);
    if (alignment) append_attention(pass, results.queries, memory.keys, alignment);
}

void voice_objective(Context *context, const VoiceNetwork *network, const VoiceObjective *objective,
                     const VoiceBatch *batch, int64_t updates, Losses *losses, Buffer *alignment)
{
    VoicePass pass = {context,
                      network,
                      objective,
                      batch,
                      losses,
                      batch->spans.offsets[batch->spans.count],
                      voice_token_count(batch->texts)};
    losses->targets += pass.frames;
    if (network->config->shape.design == DESIGN_PARALLEL) {
        parallel_objective(&pass, updates, alignment);
    } else {
        autoregressive_objective(&pass, updates, alignment);
    }
}
