/* The lattice keeps a few numbers for each cell. Logits are made for a strip of cells at a time,
 * and made again, with a tape, only for the cells that some likely path goes through. */
#include <math.h>

#include "kernels/scalar/tdt_lattice.h"
#include "ops/heads.h"

enum { LOGITS_AT_ONCE = 1 << 21 };

/* A cell with a smaller share of the paths gets no gradient. That is far below what rounding the
 * gradient of a likely cell to 8 bits loses. */
#define LEAST_SHARE 1e-5f

Tensor op_tdt_join(Context *context, Tensor audio, const int32_t *frames, Tensor text,
                   const Linear *output)
{
    Tensor sums = op_embed(context, &(Weight){.values = audio}, frames, text.rows, text);
    return op_linear(
        context, op_pointwise(context, sums, (Tensor){0}, (Then){.activation = ACTIVATION_RELU}),
        output, (Then){0});
}

/* Cells of any sequences, which wait to go through the joint together. */
typedef struct {
    const TdtProblem *problem;
    float weight;
    int count, room;
    int32_t *frames, *rows, *labels;
    float **cells;
} TdtStrip;

static void run_strip(Context *context, TdtStrip *strip)
{
    const Transduction *joint = &strip->problem->joint;
    ArenaMark mark = context->arena.top;
    Tensor text = op_gather(context, joint->text, strip->rows, strip->count);
    TdtCall call = {op_tdt_join(context, joint->audio, strip->frames, text, joint->output),
                    strip->problem->duration_count,
                    joint->blank,
                    strip->labels,
                    strip->cells,
                    strip->weight};
    const DeviceTable *table = context->device->table;
    if (context_ok(context) && !context->recording) table->tdt_scores(context->device, &call);
    if (context_ok(context) && call.logits.grad) table->tdt_gradient(context->device, &call);
    context_backward(context);
    arena_pop_to(&context->arena, mark);
    strip->count = 0;
}

static size_t cell_count(const Transduction *joint, int sequence)
{
    return (size_t)sequence_length(joint->frames, sequence) *
           (size_t)sequence_length(joint->texts, sequence);
}

/* Without a tape this scores every cell. With one, the cells hold their shares of the paths. */
static void run_cells(Context *context, TdtStrip *strip, float *cell)
{
    const Transduction *joint = &strip->problem->joint;
    int columns = TDT_FIRST_DURATION + strip->problem->duration_count;
    for (int s = 0; s < joint->frames.count; s++) {
        size_t width = (size_t)sequence_length(joint->texts, s);
        for (size_t at = 0; at < cell_count(joint, s); at++, cell += columns) {
            if (context->recording && !(cell[TDT_BLANK] + cell[TDT_LABEL] >= LEAST_SHARE)) continue;
            int row = joint->texts.offsets[s] + (int)(at % width);
            strip->frames[strip->count] = joint->frames.offsets[s] + (int)(at / width);
            strip->rows[strip->count] = row;
            strip->labels[strip->count] = joint->targets[row];
            strip->cells[strip->count++] = cell;
            if (strip->count == strip->room) run_strip(context, strip);
        }
    }
    if (strip->count) run_strip(context, strip);
}

/* A sequence that no path fits keeps its log-probabilities, which count as no share. */
static TdtLoss occupy(const TdtProblem *problem, float *cells, double *scratch)
{
    const Transduction *joint = &problem->joint;
    TdtLoss result = {0};
    for (int s = 0; s < joint->frames.count; s++) {
        TdtLattice lattice = {sequence_length(joint->frames, s),
                              sequence_length(joint->texts, s) - 1, problem->durations,
                              problem->duration_count};
        double loss = tdt_occupy(&lattice, cells, scratch);
        result.skipped += loss == INFINITY;
        result.loss += loss == INFINITY ? 0 : loss;
        cells += cell_count(joint, s) * (TDT_FIRST_DURATION + problem->duration_count);
    }
    return result;
}

TdtLoss op_tdt_loss(Context *context, const TdtProblem *problem, float weight)
{
    const Transduction *joint = &problem->joint;
    if (!context->device->table->tdt_scores && context_ok(context))
        error_set(&context->error, ASR_ERROR_DEVICE, LACKS_TDT_LOSS, context->device->name);
    ArenaMark mark = context->arena.top;
    size_t count = 0;
    for (int s = 0; s < joint->frames.count; s++) count += cell_count(joint, s);
    int room = (int)MIN((size_t)MAX(LOGITS_AT_ONCE / joint->output->weight.values.rows, 1), count);
    TdtStrip strip = {problem, weight, .room = room};
    strip.frames = context_push(context, room * sizeof(int32_t));
    strip.rows = context_push(context, room * sizeof(int32_t));
    strip.labels = context_push(context, room * sizeof(int32_t));
    strip.cells = (float **)context_push(context, room * sizeof(float *));
    float *cells = context_push(context, count * (TDT_FIRST_DURATION + problem->duration_count) *
                                             sizeof *cells);
    double *scratch = context_push(context, count * sizeof *scratch);
    if (!strip.frames || !strip.rows || !strip.labels || !strip.cells || !cells || !scratch)
        return (TdtLoss){0};

    TapeRecord *tape = context->tape;
    bool recording = context->recording;
    context->tape = NULL;
    context->recording = false;
    run_cells(context, &strip, cells);
    context->recording = recording;
    TdtLoss result = context_ok(context) ? occupy(problem, cells, scratch) : (TdtLoss){0};
    if (recording && context_ok(context)) run_cells(context, &strip, cells);
    context->tape = tape;
    arena_pop_to(&context->arena, mark);
    return result;
}
