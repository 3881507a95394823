#include "kernels/scalar/log_add.h"
#include "kernels/scalar/transducer_lattice.h"
#include "ops/heads.h"

enum { VALUES_AT_ONCE = 1 << 18 };

Tensor op_join(Context *context, Tensor audio, const int32_t *frames, Tensor text,
               const Linear *output)
{
    Tensor sums = op_embed(context, &(Weight){.values = audio}, frames, text.rows, text);
    return op_linear(
        context, op_pointwise(context, sums, (Tensor){0}, (Then){.activation = ACTIVATION_GELU}),
        output, (Then){0});
}

/* Some frames of one sequence, with every row of its text. */
typedef struct {
    const Transduction *problem;
    int first_frame, first_row, rows;
    int cells;
    Arcs *arcs;
} Strip;

static Tensor strip_logits(Context *context, Strip strip)
{
    int32_t *frames = context_push(context, 2 * sizeof *frames * strip.cells);
    if (!frames) return (Tensor){0};
    int32_t *rows = frames + strip.cells;
    for (int cell = 0; cell < strip.cells; cell++) {
        frames[cell] = strip.first_frame + cell / strip.rows;
        rows[cell] = strip.first_row + cell % strip.rows;
    }
    const Transduction *problem = strip.problem;
    return op_join(context, problem->audio, frames,
                   op_gather(context, problem->text, rows, strip.cells), problem->output);
}

/* Without a tape this scores the arcs. With one, they hold their shares of the paths, and a logit's
 * gradient is its probability times both shares, less the share of its own arc. */
static void run_strip(Context *context, Strip strip, float weight)
{
    ArenaMark mark = context->arena.top;
    Tensor logits = strip_logits(context, strip);
    float *values = op_output(context, logits);
    for (int cell = 0; values && cell < strip.cells; cell++) {
        float *row = values + (size_t)cell * logits.cols, total = log_total(row, logits.cols);
        int32_t blank = strip.problem->blank,
                label = strip.problem->targets[strip.first_row + cell % strip.rows];
        Arcs *arcs = &strip.arcs[cell];
        if (!context->recording) {
            *arcs = (Arcs){row[blank] - total, row[label] - total};
            continue;
        }
        /* Most cells lie far from any likely path, and their gradients would be subnormal. */
        if (arcs->blank + arcs->label < 1e-12) *arcs = (Arcs){0};
        for (int v = 0; v < logits.cols; v++)
            row[v] = (float)(arcs->blank + arcs->label) * expf(fmaxf(row[v] - total, -30));
        row[blank] -= (float)arcs->blank;
        row[label] -= (float)arcs->label;
    }
    op_add_gradient(context, logits, values, weight);
    context_backward(context);
    arena_pop_to(&context->arena, mark);
}

static void run_sequence(Context *context, const Transduction *problem, int sequence, Arcs *arcs,
                         float weight)
{
    int frames = sequence_length(problem->frames, sequence),
        rows = sequence_length(problem->texts, sequence);
    Tensor output = problem->output->weight.values;
    int step = MAX(VALUES_AT_ONCE / MAX(output.rows, output.cols) / rows, 1);
    for (int t = 0; t < frames; t += step) {
        run_strip(context,
                  (Strip){problem, problem->frames.offsets[sequence] + t,
                          problem->texts.offsets[sequence], rows, MIN(step, frames - t) * rows,
                          arcs + (size_t)t * rows},
                  weight);
    }
}

double op_transducer(Context *context, const Transduction *problem, float weight)
{
    TapeRecord *tape = context->tape;
    bool recording = context->recording;
    context->tape = NULL;
    double loss = 0;
    for (int s = 0; context_ok(context) && s < problem->frames.count; s++) {
        ArenaMark mark = context->arena.top;
        int frames = sequence_length(problem->frames, s), rows = sequence_length(problem->texts, s);
        Arcs *arcs = context_push(context, sizeof *arcs * frames * rows);
        double *scratch = context_push(context, sizeof *scratch * frames * rows);
        if (!arcs || !scratch) break;
        context->recording = false;
        run_sequence(context, problem, s, arcs, weight);
        context->recording = recording;
        if (context_ok(context)) loss += transducer_occupy(arcs, frames, rows - 1, scratch);
        if (recording) run_sequence(context, problem, s, arcs, weight);
        arena_pop_to(&context->arena, mark);
    }
    context->tape = tape;
    return loss;
}
