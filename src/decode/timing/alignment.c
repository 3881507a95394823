#include "decode/timing/alignment.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "decode/decoder.h"
#include "decode/timing/head_sums.h"
#include "kernels/scalar/ctc_lattice.h"

/* CTC marks a token with a short spike. The sound is taken to go on for up to so many frames. */
enum { CTC_HOLD = 20 };

/* Moves to the best cell before this one. In a tie with the cell beside it, only the column moves.
 */
static void step_back(const float *totals, int columns, int *row, int *column)
{
    if (!*row || !*column) {
        --*(*row ? row : column);
        return;
    }
    const float *here = totals + *row * columns + *column;
    float both = here[-columns - 1], above = here[-columns], beside = here[-1];
    bool diagonal = both >= above && both > beside, upward = above > both && above > beside;
    *row -= diagonal || upward;
    *column -= !upward;
}

void warp_path(float *gains, int rows, int columns, int *entries)
{
    for (int column = 1; column < columns; column++) gains[column] += gains[column - 1];
    for (float *here = gains + columns; here < gains + rows * columns; here += columns) {
        const float *above = here - columns;
        float total = here[0] += above[0];
        for (int t = 1; t < columns; t++)
            here[t] = total = here[t] + MAX(MAX(above[t - 1], above[t]), total);
    }
    for (int row = rows - 1, column = columns - 1; row || column;
         step_back(gains, columns, &row, &column)) {
        entries[row] = column;
    }
    entries[0] = 0;
}

/* Asks about the tokens from `first_scored` on. Returns the row that predicts the first token. */
static int feed_scored(Slot *slot, Batch *batch, const int32_t *tokens, int count, int first_scored)
{
    const Model *model = slot->model;
    const SpecialTokens *special = &model->tokens;
    Prompt prompt;
    model->family->prompt(model, NULL, 0, slot->window.language,
                          slot->window.settings->task == TASK_TRANSLATE, &prompt);
    if (special->no_timestamps != NO_TOKEN) prompt.tokens[prompt.length++] = special->no_timestamps;
    decoder_state_rewind(&slot->state);
    batch_clear(batch);
    batch_add_window(batch, &slot->state, slot->constraint);
    int row = 0;
    for (int i = 0; i < prompt.length; i++) row = batch_add_token(batch, 0, i, prompt.tokens[i]);
    for (int i = 0; i < count; i++) {
        if (i >= first_scored) {
            Query *query = batch_add_query(batch, row);
            *query = (Query){.watching = true, .watched = tokens[i]};
            bans_add_range(&query->bans, special->text_end, special->first_added);
        }
        row = batch_add_token(batch, 0, row + 1, tokens[i]);
    }
    if (row + 1 < slot->state.positions) batch_add_token(batch, 0, row + 1, special->end);
    return prompt.length - 1;
}

static int feed_text(Slot *slot, Batch *batch, const int32_t *tokens, int count)
{
    return feed_scored(slot, batch, tokens, count, slot->window.settings->word_times ? 0 : count);
}

void score_tokens(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                  int first, float *logprobs)
{
    feed_scored(slot, batch, tokens, count, first);
    batch_run(batch, context, slot->model->network, NULL);
    for (int i = first; i < count; i++)
        logprobs[i - first] = batch->queries[i - first].watched_logprob;
}

/* Of a token of that text; 0 without word times, which alone ask for it. */
static float fed_probability(const Batch *batch, int token)
{
    return token < batch->query_count ? expf(batch->queries[token].watched_logprob) : 0;
}

/* Finds the half second that holds most of a row's attention to speech, and the peak within it. */
static void find_focus(float *row, int columns, int stride, MelFrames mel, int *peak, float *focus)
{
    enum { HALF_SECOND = 50, SLACK = 15 };
    for (int t = 0; mel.marks && t < columns; t++) {
        int frame = t * stride;
        if (!mel.marks[frame].spoken && !mel.marks[MAX(frame - SLACK, 0)].spoken &&
            !mel.marks[MIN(frame + SLACK, mel.count - 1)].spoken)
            row[t] = 0;
    }
    int width = HALF_SECOND / stride, last = 0;
    float sum = *focus = 0;
    for (int t = 0; t < columns; t++) {
        sum += row[t] - (t < width ? 0 : row[t - width]);
        if (sum <= *focus) continue;
        *focus = sum;
        last = t;
    }
    int best = last;
    for (int t = MAX(last - width + 1, 0); t < last; t++) best = row[t] > row[best] ? t : best;
    *peak = best * stride;
}

void alignment_part(const Alignment *whole, int first, int end, FrameRange frames, Context *context,
                    Alignment *part)
{
    int count = end - first, stride = whole->stride,
        left = MIN(frames.begin / stride, whole->columns - 1);
    int columns = MAX(1, frames.end / stride - left);
    float *gains = context_push(context, sizeof *gains * (count + 1) * columns);
    if (!gains) return;
    for (int r = 0; r <= count; r++)
        memcpy(gains + r * columns, whole->gains + (first + r) * whole->columns + left,
               columns * sizeof *gains);
    warp_path(gains, count + 1, columns, part->frames);
    for (int i = 0; i <= count; i++) part->frames[i] *= stride;
    for (int i = 0; i < count; i++) {
        part->tokens[i] = whole->tokens[first + i];
        part->probabilities[i] = whole->probabilities[first + i];
        part->gaps[i] = 0;
        part->peaks[i] = whole->peaks[first + i] - frames.begin;
    }
    part->count = count;
    part->has_peaks = true;
}

static void align_by_attention(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    const Transformer *network = slot->model->network;
    int first_row = feed_text(slot, batch, alignment->tokens, alignment->count);
    int stride = transformer_stride(&network->config);
    int columns = MAX(1, slot->window.mel.count / stride);
    HeadSums heads;
    if (!head_sums_start(&heads, context, batch->row_count, columns, slot->state.cross_kvs->length))
        return;
    batch_run(batch, context, network,
              &(AttentionProbe){slot->model->alignment_heads, head_sums_add, &heads});
    if (!context_ok(context)) return;
    for (int i = 0; i < alignment->count; i++) {
        find_focus(heads.weights + (first_row + i) * columns, columns, stride, slot->window.mel,
                   &alignment->peaks[i], &alignment->focus[i]);
        alignment->focus[i] /= (float)heads.count;
        alignment->probabilities[i] = fed_probability(batch, i);
    }
    alignment->gains = heads.gains + first_row * columns;
    alignment->columns = columns;
    alignment->stride = stride;
    alignment_part(alignment, 0, alignment->count, (FrameRange){0, slot->window.mel.count}, context,
                   alignment);
}

/* A stop is one position, which a median filter would erase, and needs no warping. */
static void align_by_stops(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    const Transformer *network = slot->model->network;
    const int *stops = batch->reached + feed_text(slot, batch, alignment->tokens, alignment->count);
    batch_run(batch, context, network, NULL);
    int stride = transformer_stride(&network->config);
    for (int i = 0; i <= alignment->count; i++) alignment->frames[i] = stops[i] * stride;
    for (int i = 0; i < alignment->count; i++) {
        alignment->probabilities[i] = fed_probability(batch, i);
        alignment->gaps[i] = MAX(0, (stops[i + 1] - stops[i] - 1) * stride - CTC_HOLD);
    }
}

static float peak_probability(const CtcOutput *output, int32_t token, CtcSpan span)
{
    float peak = -INFINITY;
    for (int t = span.begin; t < span.end; t++)
        peak = fmaxf(peak, output->logprobs[(size_t)t * output->vocabulary + token]);
    return expf(peak);
}

/* False if the tokens do not fit in CTC's frames. */
static bool align_by_ctc(const Slot *slot, Context *context, Alignment *alignment)
{
    const CtcOutput *output = &slot->ctc.output;
    int count = alignment->count, stride = transformer_stride(&slot->model->network->config);
    CtcProblem problem = {output->logprobs,  output->frames, output->vocabulary,
                          alignment->tokens, count,          output->blank};
    CtcSpan spans[MAX_HYPOTHESIS_LENGTH];
    void *scratch = context_push(context, ctc_lattice_size(output->frames, count));
    if (!scratch) return true;
    if (!ctc_align(&problem, scratch, spans)) return false;
    alignment->frames[count] = output->frames * stride;
    for (int i = count - 1; i >= 0; i--) {
        alignment->frames[i] = spans[i].begin * stride;
        alignment->gaps[i] = MAX(0, alignment->frames[i + 1] - spans[i].end * stride - CTC_HOLD);
        alignment->probabilities[i] = peak_probability(output, alignment->tokens[i], spans[i]);
    }
    return true;
}

void alignment_mark_pauses(Alignment *alignment, int stride)
{
    for (int i = 0; i < alignment->count; i++)
        alignment->gaps[i] =
            MAX(0, alignment->frames[i + 1] - alignment->frames[i] - stride - CTC_HOLD);
}

/* Tokens before those of the search, which live text has committed, lie at the start. */
void align_by_emissions(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    (void)batch, (void)context;
    int count = alignment->count, before = count - slot->result.hypotheses[0].length;
    int stride = transformer_stride(&slot->model->network->config);
    alignment->frames[count] = slot->window.mel.count;
    for (int i = count - 1; i >= 0; i--) {
        alignment->frames[i] = i < before ? 0 : slot->emissions.frames[i - before] * stride;
        alignment->probabilities[i] = i < before ? 0 : slot->emissions.probabilities[i - before];
    }
    alignment_mark_pauses(alignment, stride);
}

void align_by_decoder(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    bool has_stops = cross_has_stops(&slot->model->network->config.cross);
    (has_stops ? align_by_stops : align_by_attention)(slot, batch, context, alignment);
}

void align_tokens(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    const Settings *settings = slot->window.settings;
    if (!slot->model->network->config.ctc || settings_stream_chunks(settings, slot->model) ||
        !align_by_ctc(slot, context, alignment))
        settings->decoder->time_tokens(slot, batch, context, alignment);
}

void average_attention(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                       int columns, float *out)
{
    int first_row = feed_text(slot, batch, tokens, count);
    HeadSums heads;
    ArenaMark mark = context->arena.top;
    if (!head_sums_start(&heads, context, batch->row_count, columns, slot->state.cross_kvs->length))
        return;
    batch_run(batch, context, slot->model->network,
              &(AttentionProbe){slot->model->alignment_heads, head_sums_add, &heads});
    for (int r = 0; heads.count && r <= count; r++) {
        const float *row = heads.weights + (first_row + r) * columns;
        float total = FLT_MIN;
        for (int t = 0; t < columns; t++) total += row[t];
        for (int t = 0; t < columns; t++) out[r * columns + t] = row[t] / total;
    }
    arena_pop_to(&context->arena, mark);
}
