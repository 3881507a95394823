/* CTC's loss and alignment; kernels/scalar/ctc_lattice.c has the formulas. The three sweeps over a
 * sequence's lattice do not depend on each other, and each has a warp. */
#include "device/cuda/kernel.cuh"

enum { SWEEP_BEFORE, SWEEP_AFTER, SWEEP_BEST, SWEEPS };

typedef struct {
    CtcCall ctc;
    const size_t *starts; /* of each sequence's [frames][states], in each sweep's table */
    size_t cells;
    double *tables, *wholes;
} CtcWork;

typedef struct {
    const float *logprobs;
    const int32_t *tokens;
    int frames, states, vocabulary;
    int32_t blank;
} Lattice;

ON_GPU Lattice lattice_of(const CtcCall *ctc, int sequence)
{
    Lattice lattice = {ctc->logits.data + (size_t)ctc->frames.offsets[sequence] * ctc->logits.cols,
                       ctc->tokens + ctc->texts.offsets[sequence],
                       length_of(ctc->frames, sequence),
                       2 * length_of(ctc->texts, sequence) + 1,
                       ctc->logits.cols,
                       ctc->blank};
    return lattice;
}

ON_GPU int32_t symbol(const Lattice *lattice, int state)
{
    return state % 2 ? lattice->tokens[state / 2] : lattice->blank;
}

ON_GPU double emission(const Lattice *lattice, int frame, int state)
{
    return lattice->logprobs[(size_t)frame * lattice->vocabulary + symbol(lattice, state)];
}

ON_GPU int longest_step_into(const Lattice *lattice, int state)
{
    if (state < 2) return state;
    return symbol(lattice, state) != symbol(lattice, state - 2) ? 2 : 1;
}

ON_GPU double join_paths(double a, double b, bool only_best)
{
    double gap = fabs(a - b), larger = a > b ? a : b;
    return !only_best && gap < 17 ? larger + logf(1 + expf((float)-gap)) : larger;
}

KERNEL(take_logprobs, Tensor)
{
    BY_WARP (index, (size_t)call.rows) {
        float *row = call.data + index * call.cols, peak = -INFINITY, total = 0;
        IN_WARP (v, 0, call.cols) peak = fmaxf(peak, row[v]);
        peak = warp_max(peak);
        IN_WARP (v, 0, call.cols) total += expf(row[v] - peak);
        float normaliser = peak + logf(warp_sum(total));
        IN_WARP (v, 0, call.cols) row[v] -= normaliser;
    }
}

/* The paths that end in each cell. Returns the whole. */
ON_GPU double sweep_forward(const Lattice *lattice, bool only_best, double *table)
{
    int states = lattice->states;
    if (!lattice->frames) return -INFINITY;
    IN_WARP (s, 0, states) table[s] = s < 2 ? emission(lattice, 0, s) : -INFINITY;
    __syncwarp();
    for (int t = 1; t < lattice->frames; t++, table += states) {
        IN_WARP (s, 0, states) {
            double paths = table[s];
            for (int step = longest_step_into(lattice, s); step; step--)
                paths = join_paths(paths, table[s - step], only_best);
            table[states + s] = paths + emission(lattice, t, s);
        }
        __syncwarp();
    }
    return states > 1 ? join_paths(table[states - 1], table[states - 2], only_best) : table[0];
}

/* The paths from each cell to the end, without its own emission. */
ON_GPU void sweep_backward(const Lattice *lattice, double *table)
{
    int states = lattice->states;
    for (int t = lattice->frames - 1; t >= 0; t--) {
        double *row = table + (size_t)t * states;
        IN_WARP (s, 0, states) {
            double paths = t == lattice->frames - 1 && s >= states - 2 ? 0 : -INFINITY;
            for (int next = s; t < lattice->frames - 1 && next < MIN(s + 3, states); next++) {
                if (next - s > longest_step_into(lattice, next)) continue;
                paths =
                    join_paths(paths, row[states + next] + emission(lattice, t + 1, next), false);
            }
            row[s] = paths;
        }
        __syncwarp();
    }
}

ON_GPU void trace_spans(const Lattice *lattice, const double *table, CtcSpan *spans)
{
    int state = lattice->states - 1, reach = lattice->states > 1;
    for (int t = lattice->frames - 1; t >= 0; t--) {
        const double *row = table + (size_t)t * lattice->states;
        for (int s = state - 1, last = state - reach; s >= last; s--) {
            if (row[s] > row[state]) state = s;
        }
        reach = longest_step_into(lattice, state);
        if (state % 2 == 0) continue;
        spans[state / 2].begin = t;
        if (!spans[state / 2].end) spans[state / 2].end = t + 1;
    }
}

KERNEL(sweep_lattices, CtcWork)
{
    BY_WARP (index, (size_t)call.ctc.frames.count * SWEEPS) {
        int sequence = (int)(index / SWEEPS), sweep = (int)(index % SWEEPS);
        Lattice lattice = lattice_of(&call.ctc, sequence);
        double *table = call.tables + sweep * call.cells + call.starts[sequence];
        if (sweep == SWEEP_AFTER && call.ctc.logits.grad) sweep_backward(&lattice, table);
        if (sweep == SWEEP_AFTER || (sweep == SWEEP_BEST && !call.ctc.spans)) continue;
        double whole = sweep_forward(&lattice, sweep == SWEEP_BEST, table);
        if (lane()) continue;
        if (sweep == SWEEP_BEFORE) {
            call.wholes[sequence] = whole;
            call.ctc.losses[sequence] = (float)-whole;
        } else if (fabs(whole) < INFINITY) {
            trace_spans(&lattice, table, call.ctc.spans + call.ctc.texts.offsets[sequence]);
        }
    }
}

/* The gradient at a logit is its probability, less the share of the paths that emit it there. The
 * first state of each token sums the others', so that no two lanes add to one logit. */
KERNEL(ctc_gradient, CtcWork)
{
    const CtcCall *ctc = &call.ctc;
    BY_WARP (row, (size_t)ctc->frames.offsets[ctc->frames.count]) {
        int sequence = sequence_at(ctc->frames, (int)row);
        double whole = call.wholes[sequence];
        if (!(fabs(whole) < INFINITY)) continue;
        Lattice lattice = lattice_of(ctc, sequence);
        size_t at = call.starts[sequence] + (row - ctc->frames.offsets[sequence]) * lattice.states;
        const double *before = call.tables + at, *after = before + SWEEP_AFTER * call.cells;
        float *gradient = ctc->logits.grad + row * lattice.vocabulary;
        IN_WARP (v, 0, lattice.vocabulary)
            gradient[v] += ctc->weight * expf(ctc->logits.data[row * lattice.vocabulary + v]);
        __syncwarp();
        IN_WARP (state, 0, lattice.states) {
            int32_t own = symbol(&lattice, state);
            int s = 0;
            while (symbol(&lattice, s) != own) s++;
            if (s < state) continue;
            float share = 0;
            for (; s < lattice.states; s++) {
                if (symbol(&lattice, s) == own)
                    share += expf((float)(before[s] + after[s] - whole));
            }
            gradient[own] -= ctc->weight * share;
        }
    }
}

bool cuda_ctc(Device *device, const CtcCall *call)
{
    Gpu *gpu = (Gpu *)device;
    size_t count = call->frames.count, tokens = call->texts.offsets[count];
    Staged starts = gpu_stage_room(gpu, count * sizeof(size_t));
    CtcWork work = {.ctc = *call, .starts = (const size_t *)starts.twin};
    for (int s = 0; starts.host && s < call->frames.count; s++) {
        ((size_t *)starts.host)[s] = work.cells;
        work.cells +=
            (size_t)sequence_length(call->frames, s) * (2 * sequence_length(call->texts, s) + 1);
    }
    work.ctc.frames = gpu_stage_sequences(gpu, call->frames);
    work.ctc.texts = gpu_stage_sequences(gpu, call->texts);
    work.ctc.tokens = (const int32_t *)gpu_stage(gpu, call->tokens, tokens * sizeof(int32_t));
    size_t spans_size = call->spans ? tokens * sizeof(CtcSpan) : 0;
    work.tables = (double *)gpu_scratch(gpu, 0, SWEEPS * work.cells * sizeof(double));
    work.wholes = (double *)gpu_scratch(gpu, 1, count * sizeof(double));
    work.ctc.losses = (float *)gpu_scratch(gpu, 2, count * sizeof(float));
    work.ctc.spans = (CtcSpan *)gpu_scratch(gpu, 3, spans_size);
    cuda_clear(device, work.ctc.spans, spans_size);
    LAUNCH_WARPS(gpu, take_logprobs, call->logits.rows, call->logits);
    LAUNCH_WARPS(gpu, sweep_lattices, count * SWEEPS, work);
    if (call->logits.grad) LAUNCH_WARPS(gpu, ctc_gradient, call->logits.rows, work);
    return gpu_fetch(gpu, call->losses, work.ctc.losses, count * sizeof(float)) &&
           gpu_fetch(gpu, call->spans, work.ctc.spans, spans_size);
}
