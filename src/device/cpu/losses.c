#include <math.h>

#include "device/cpu/cpu.h"
#include "kernels/scalar/tdt_lattice.h"

/* With q the smoothed target: the loss is log-sum-exp - q . logits, and its gradient softmax - q.
 */
static void cross_entropy_row(const Kernels *kernels, const CrossEntropyCall *call, int row,
                              float *terms)
{
    int count = call->logits.cols, target = call->targets[row], best = 0;
    const float *logits = tensor_row(call->logits, row);
    float peak = kernels->maximum(logits, count),
          total = kernels->exponentiate(logits, count, peak, 1, terms);
    float even = call->smoothing / (float)count, on_target = 1 - call->smoothing;
    double sum = 0;
    for (int i = 0; i < count; i++) sum += logits[i];
    while (best < count - 1 && logits[best] != peak) best++;
    call->losses[row] = peak + logf(total) - on_target * logits[target] - even * (float)sum;
    call->predictions[row] = best;
    if (!call->logits.grad) return;
    float *gradient = tensor_grad_row(call->logits, row), inverse = 1 / total;
    for (int i = 0; i < count; i++) gradient[i] += call->weight * (terms[i] * inverse - even);
    gradient[target] -= call->weight * on_target;
}

static void cross_entropy_rows(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const CrossEntropyCall *call = argument;
    for (int r = task * ROWS_PER_TASK; r < task_end(task, call->logits.rows); r++)
        cross_entropy_row(&cpu->kernels, call, r, scratch);
}

bool cpu_cross_entropy(Device *device, const CrossEntropyCall *call)
{
    if (!cpu_reserve_scratch(device, call->logits.cols * sizeof(float))) return false;
    cpu_run(device, cross_entropy_rows, call, howmany(call->logits.rows, ROWS_PER_TASK));
    return true;
}

static void ctc_sequence(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    const CtcCall *call = argument;
    int first_row = call->frames.offsets[sequence], first_token = call->texts.offsets[sequence];
    CtcProblem problem = {tensor_row(call->logits, first_row),
                          sequence_length(call->frames, sequence),
                          call->logits.cols,
                          call->tokens + first_token,
                          sequence_length(call->texts, sequence),
                          call->blank};
    for (int t = 0; t < problem.frames; t++) {
        float *row = tensor_row(call->logits, first_row + t),
              peak = cpu->kernels.maximum(row, problem.vocabulary);
        float normaliser =
            peak + logf(cpu->kernels.exponentiate(row, problem.vocabulary, peak, 1, NULL));
        for (int v = 0; v < problem.vocabulary; v++) row[v] -= normaliser;
    }
    float *gradient = call->logits.grad ? tensor_grad_row(call->logits, first_row) : NULL;
    call->losses[sequence] = (float)ctc_loss(&problem, scratch, call->weight, gradient);
    if (call->spans) ctc_align(&problem, scratch, call->spans + first_token);
}

bool cpu_ctc(Device *device, const CtcCall *call)
{
    for (int s = 0; s < call->frames.count; s++) {
        if (!cpu_reserve_scratch(device, ctc_lattice_size(sequence_length(call->frames, s),
                                                          sequence_length(call->texts, s))))
            return false;
    }
    cpu_run(device, ctc_sequence, call, call->frames.count);
    return true;
}

static float log_sum_exp(const Kernels *kernels, const float *logits, int count)
{
    float peak = kernels->maximum(logits, count);
    return peak + logf(kernels->exponentiate(logits, count, peak, 1, NULL));
}

static void score_cell(const Cpu *cpu, const void *argument, int row, void *scratch)
{
    (void)scratch;
    const TdtCall *call = argument;
    int tokens = call->logits.cols - call->duration_count;
    const float *logits = tensor_row(call->logits, row);
    float *cell = call->cells[row], total = log_sum_exp(&cpu->kernels, logits, tokens);
    cell[TDT_BLANK] = logits[call->blank] - total;
    cell[TDT_LABEL] = logits[call->labels[row]] - total;
    if (!call->duration_count) return;
    total = log_sum_exp(&cpu->kernels, logits + tokens, call->duration_count);
    for (int i = 0; i < call->duration_count; i++)
        cell[TDT_FIRST_DURATION + i] = logits[tokens + i] - total;
}

void cpu_tdt_scores(Device *device, const TdtCall *call)
{
    cpu_run(device, score_cell, call, call->logits.rows);
}

/* Terms that would be subnormal, and slow every product after them, become 0. */
static void scaled_softmax(const Kernels *kernels, const float *logits, int count, float scale,
                           float *out)
{
    scale /= kernels->exponentiate(logits, count, kernels->maximum(logits, count), 1, out);
    for (int i = 0; i < count; i++) out[i] = (out[i] > 1e-12f ? out[i] : 0) * scale;
}

/* A logit's gradient is its probability times the cell's share, less the share of its own arcs. */
static void cell_gradient(const Cpu *cpu, const void *argument, int row, void *scratch)
{
    (void)scratch;
    const TdtCall *call = argument;
    int tokens = call->logits.cols - call->duration_count;
    const float *logits = tensor_row(call->logits, row), *cell = call->cells[row];
    float *gradient = tensor_grad_row(call->logits, row);
    float share = call->weight * (cell[TDT_BLANK] + cell[TDT_LABEL]);
    scaled_softmax(&cpu->kernels, logits, tokens, share, gradient);
    gradient[call->blank] -= call->weight * cell[TDT_BLANK];
    gradient[call->labels[row]] -= call->weight * cell[TDT_LABEL];
    if (!call->duration_count) return;
    scaled_softmax(&cpu->kernels, logits + tokens, call->duration_count, share, gradient + tokens);
    for (int i = 0; i < call->duration_count; i++)
        gradient[tokens + i] -= call->weight * cell[TDT_FIRST_DURATION + i];
}

void cpu_tdt_gradient(Device *device, const TdtCall *call)
{
    cpu_run(device, cell_gradient, call, call->logits.rows);
}
