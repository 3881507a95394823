#include "transcribe/alignment.h"

#include <math.h>
#include <string.h>

#include "search/ctc_lattice.h"

enum { MEDIAN_RADIUS = 3 };

/* CTC marks a token with a short spike. The sound is taken to go on for up to so many frames. */
enum { CTC_HOLD = 20 };

/* The sum, over the alignment heads, of their filtered attention. */
typedef struct {
    int rows, columns;      /* tokens, and the encoder positions that hold real audio */
    int stride;             /* of a head's scores */
    float *sum;             /* [rows][columns] */
    float *means, *squares; /* [columns] */
} AttentionSum;

static void softmax(float *x, int count)
{
    float peak = x[0], total = 0;
    for (int i = 1; i < count; i++) peak = MAX(x[i], peak);
    for (int i = 0; i < count; i++) total += x[i] = expf(x[i] - peak);
    for (int i = 0; i < count; i++) x[i] /= total;
}

/* Of the seven values around `at`, with the row reflected at its ends. */
static float median_at(const float *row, int count, int at)
{
    if (count <= MEDIAN_RADIUS) return row[at];
    /* The smallest four, kept in order without branches. */
    float least[MEDIAN_RADIUS + 1] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int i = at - MEDIAN_RADIUS; i <= at + MEDIAN_RADIUS; i++) {
        float value = row[i < 0 ? -i : MIN(i, 2 * (count - 1) - i)];
        for (int j = 0; j <= MEDIAN_RADIUS; j++) {
            float smaller = MIN(least[j], value);
            value = MAX(least[j], value);
            least[j] = smaller;
        }
    }
    return least[MEDIAN_RADIUS];
}

/* Each frame's weights are standardised across the tokens, then smoothed over time. */
static void add_head(void *user, float *scores)
{
    AttentionSum *heads = user;
    int columns = heads->columns;
    memset(heads->means, 0, columns * sizeof(float));
    memset(heads->squares, 0, columns * sizeof(float));
    for (int r = 0; r < heads->rows; r++) {
        float *row = scores + r * heads->stride;
        softmax(row, columns);
        for (int t = 0; t < columns; t++) heads->means[t] += row[t] / (float)heads->rows;
    }
    for (int r = 0; r < heads->rows; r++) {
        float *row = scores + r * heads->stride;
        for (int t = 0; t < columns; t++) {
            row[t] -= heads->means[t];
            heads->squares[t] += row[t] * row[t] / (float)heads->rows;
        }
    }
    for (int r = 0; r < heads->rows; r++) {
        float *row = scores + r * heads->stride;
        for (int t = 0; t < columns; t++) row[t] /= sqrtf(heads->squares[t] + 1e-30f);
        for (int t = 0; t < columns; t++) heads->sum[r * columns + t] += median_at(row, columns, t);
    }
}

/* Moves to the best cell before this one. Unless another is strictly best, only the column moves.
 */
static void step_back(const float *totals, int columns, int *row, int *column)
{
    if (!*row || !*column) {
        --*(*row ? row : column);
        return;
    }
    const float *here = totals + *row * columns + *column;
    float both = here[-columns - 1], above = here[-columns], beside = here[-1];
    bool diagonal = both > above && both > beside, upward = above > both && above > beside;
    *row -= diagonal || upward;
    *column -= !upward;
}

void warp_path(float *gains, int rows, int columns, int *entries)
{
    for (int cell = 1; cell < rows * columns; cell++) {
        int row = cell / columns, column = cell % columns;
        step_back(gains, columns, &row, &column);
        gains[cell] += gains[row * columns + column];
    }
    for (int row = rows - 1, column = columns - 1; row || column;
         step_back(gains, columns, &row, &column)) {
        entries[row] = column;
    }
    entries[0] = 0;
}

/* Returns the row that predicts the first token of the text. */
static int feed_text(Slot *slot, Batch *batch, const int32_t *tokens, int count)
{
    const Model *model = slot->model;
    const SpecialTokens *special = &model->tokens;
    Prompt prompt;
    model->family->prompt(model, NULL, 0, slot->window.language,
                          slot->window.settings->task == TASK_TRANSLATE, &prompt);
    if (special->no_timestamps != NO_TOKEN) prompt.tokens[prompt.length++] = special->no_timestamps;
    decoder_state_rewind(&slot->state);
    batch_clear(batch);
    batch_add_window(batch, &slot->state, slot->leash);
    int row = 0;
    for (int i = 0; i < prompt.length; i++) row = batch_add_token(batch, 0, i, prompt.tokens[i]);
    for (int i = 0; i < count; i++) {
        Query *query = batch_add_query(batch, row);
        *query = (Query){.watching = true, .watched = tokens[i]};
        bans_add_range(&query->bans, special->text_end, INT32_MAX);
        row = batch_add_token(batch, 0, row + 1, tokens[i]);
    }
    if (row + 1 < slot->state.positions) batch_add_token(batch, 0, row + 1, special->end);
    return prompt.length - 1;
}

static void align_by_attention(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    const Transformer *network = slot->model->network;
    int first_row = feed_text(slot, batch, alignment->tokens, alignment->count);
    int stride = transformer_stride(&network->config);
    int columns = MAX(1, slot->window.mel.count / stride);
    size_t size = sizeof(float) * (batch->row_count + 2) * columns;
    float *memory = context_push(context, size);
    if (!memory) return;
    memset(memory, 0, size);
    AttentionSum heads = {batch->row_count,     columns, slot->state.memories->length,
                          memory + 2 * columns, memory,  memory + columns};
    batch_run(batch, context, network,
              &(AttentionProbe){slot->model->alignment_heads, add_head, &heads});

    warp_path(heads.sum + first_row * columns, alignment->count + 1, columns, alignment->frames);
    for (int i = 0; i <= alignment->count; i++) alignment->frames[i] *= stride;
    for (int i = 0; i < alignment->count; i++) {
        alignment->probabilities[i] = expf(batch->queries[i].watched_logprob);
        alignment->gaps[i] = 0;
    }
}

/* A stop is one position, which the filter above would erase, and needs no warping. */
static void align_by_stops(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    const Transformer *network = slot->model->network;
    const int *stops = batch->reached + feed_text(slot, batch, alignment->tokens, alignment->count);
    batch_run(batch, context, network, NULL);
    int stride = transformer_stride(&network->config);
    for (int i = 0; i <= alignment->count; i++) alignment->frames[i] = stops[i] * stride;
    for (int i = 0; i < alignment->count; i++) {
        alignment->probabilities[i] = expf(batch->queries[i].watched_logprob);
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

void align_tokens(Slot *slot, Batch *batch, Context *context, Alignment *alignment)
{
    ArenaMark mark = context->arena.top;
    const TransformerConfig *config = &slot->model->network->config;
    if (!config->ctc || !align_by_ctc(slot, context, alignment)) {
        (cross_has_stops(&config->cross) ? align_by_stops : align_by_attention)(slot, batch,
                                                                                context, alignment);
    }
    arena_pop_to(&context->arena, mark);
}

typedef struct {
    int first_row, rows, columns, stride;
    int heads; /* seen so far */
    float *sum;
} PlainSum;

static void add_plain_head(void *user, float *scores)
{
    PlainSum *plain = user;
    for (int r = 0; r < plain->rows; r++) {
        float *row = scores + (plain->first_row + r) * plain->stride;
        softmax(row, plain->columns);
        for (int t = 0; t < plain->columns; t++) plain->sum[r * plain->columns + t] += row[t];
    }
    plain->heads++;
}

void average_attention(Slot *slot, Batch *batch, Context *context, const int32_t *tokens, int count,
                       int columns, float *out)
{
    int first_row = feed_text(slot, batch, tokens, count);
    PlainSum plain = {first_row, count + 1, columns, slot->state.memories->length, .sum = out};
    batch_run(batch, context, slot->model->network,
              &(AttentionProbe){slot->model->alignment_heads, add_plain_head, &plain});
    for (int i = 0; plain.heads && i < plain.rows * columns; i++) out[i] /= (float)plain.heads;
}
