/* Into a map and out of it, and the guide's charge on one. */
#include "device/cpu/attention/maps.h"

#include <math.h>

static View view_at(float *data, int stride, int row, int column)
{
    return data ? view_from(view_of(data, stride), row, column) : (View){0};
}

HeadMap head_map(const AttentionMap *map, int sequence, int head)
{
    int row = map->queries.offsets[sequence], column = head * map_longest(map);
    return (HeadMap){view_at(map->cells.data, map->cells.cols, row, column),
                     view_at(map->cells.grad, map->cells.cols, row, column),
                     row,
                     sequence_length(map->queries, sequence),
                     map->keys.offsets[sequence],
                     sequence_length(map->keys, sequence)};
}

void softmax_row(const Kernels *kernels, float *scores, int length)
{
    float total =
        kernels->exponentiate(scores, length, kernels->maximum(scores, length), 1, scores);
    for (int j = 0; j < length; j++) scores[j] /= total;
}

/* One head's columns of a tensor, from a row on. */
typedef struct {
    View values, grad;
    int size;
} HeadPart;

static HeadPart head_part(Tensor tensor, int heads, int row, int head)
{
    int size = tensor.cols / heads;
    return (HeadPart){view_at(tensor.data, tensor.cols, row, head * size),
                      view_at(tensor.grad, tensor.cols, row, head * size), size};
}

static void multiply(const Cpu *cpu, Product product)
{
    if (product.out.data && product.rows) cpu->kernels.multiply_floats(&product);
}

static int task_count(const AttentionMap *map)
{
    return map->queries.count * map->heads;
}

/* With S = Q K^T, dQ = dS K and dK = dS^T Q, all times the scale. */
static void score_head(const Cpu *cpu, const ScoreCall *call, int task, bool backward)
{
    int heads = call->map.heads, head = task % heads;
    HeadMap map = head_map(&call->map, task / heads, head);
    HeadPart queries = head_part(call->queries, heads, map.first_row, head);
    HeadPart keys = head_part(call->keys, heads, map.first_key, head);
    float scale = 1 / sqrtf((float)keys.size);
    if (!backward) {
        multiply(cpu, (Product){queries.values, view_transpose(keys.values), map.values, map.rows,
                                map.length, keys.size, scale, false});
        return;
    }
    multiply(cpu, (Product){map.grad, keys.values, queries.grad, map.rows, keys.size, map.length,
                            scale, true});
    multiply(cpu, (Product){view_transpose(map.grad), queries.values, keys.grad, map.length,
                            keys.size, map.rows, scale, true});
}

static void score_forward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    (void)scratch;
    score_head(cpu, call, task, false);
}

static void score_backward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    (void)scratch;
    score_head(cpu, call, task, true);
}

void cpu_score(Device *device, const ScoreCall *call)
{
    cpu_run(device, score_forward, call, task_count(&call->map));
}

void cpu_score_backward(Device *device, const ScoreCall *call)
{
    cpu_run(device, score_backward, call, task_count(&call->map));
}

/* With O = P V, dP = dO V^T and dV = P^T dO, all times the scale. */
static void mix_head(const Cpu *cpu, const MixCall *call, int task, bool backward)
{
    int heads = call->map.heads, head = task % heads;
    HeadMap map = head_map(&call->map, task / heads, head);
    HeadPart out = head_part(call->out, heads, map.first_row, head);
    HeadPart values = head_part(call->values, heads, map.first_key, head);
    float scale = call->head_scales ? call->head_scales[head] : 1;
    if (!backward) {
        multiply(cpu, (Product){map.values, values.values, out.values, map.rows, out.size,
                                map.length, scale, false});
        return;
    }
    multiply(cpu, (Product){out.grad, view_transpose(values.values), map.grad, map.rows, map.length,
                            out.size, scale, true});
    multiply(cpu, (Product){view_transpose(map.values), out.grad, values.grad, map.length, out.size,
                            map.rows, scale, true});
}

static void mix_forward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    (void)scratch;
    mix_head(cpu, call, task, false);
}

static void mix_backward(const Cpu *cpu, const void *call, int task, void *scratch)
{
    (void)scratch;
    mix_head(cpu, call, task, true);
}

void cpu_mix(Device *device, const MixCall *call)
{
    cpu_run(device, mix_forward, call, task_count(&call->map));
}

void cpu_mix_backward(Device *device, const MixCall *call)
{
    cpu_run(device, mix_backward, call, task_count(&call->map));
}

void guide_penalties(const Kernels *kernels, const Guide *guide, int row, int length, float *out)
{
    float centre = guide->centres[row], inverse = 1 / guide->widths[row];
    for (int j = 0; j < length; j++) {
        float distance = ((float)j - centre) * inverse;
        out[j] = -0.5f * distance * distance;
    }
    kernels->exponentiate(out, length, 0, 1, out);
    for (int j = 0; j < length; j++) out[j] = 1 - out[j];
}

static void guide_head(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const MapGuideCall *call = argument;
    int head = task % call->guide.heads;
    HeadMap map = head_map(&call->map, task / call->guide.heads, head);
    float *penalties = scratch;
    for (int r = 0; r < map.rows; r++) {
        guide_penalties(&cpu->kernels, &call->guide, map.first_row + r, map.length, penalties);
        float charge = 0;
        for (int j = 0; j < map.length; j++) charge += row_of(map.values, r)[j] * penalties[j];
        tensor_row(call->charges, map.first_row + r)[head] = charge;
        for (int j = 0; map.grad.data && j < map.length; j++)
            row_of(map.grad, r)[j] += call->guide.weight * penalties[j];
    }
}

bool cpu_map_guide(Device *device, const MapGuideCall *call)
{
    if (!cpu_reserve_scratch(device, map_longest(&call->map) * sizeof(float))) return false;
    cpu_run(device, guide_head, call, call->map.queries.count * call->guide.heads);
    return true;
}
