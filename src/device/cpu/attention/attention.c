#include "device/cpu/attention/attention.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "device/cpu/attention/maps.h"

int tile_count(Sequences sequences, int heads)
{
    int count = 0;
    for (int s = 0; s < sequences.count; s++)
        count += howmany(sequence_length(sequences, s), QUERY_TILE);
    return count * heads;
}

TilePlace tile_place(Sequences sequences, int heads, int task)
{
    for (int s = 0;; s++) {
        int tiles = howmany(sequence_length(sequences, s), QUERY_TILE);
        if (tiles && task < tiles * heads) {
            int first = sequences.offsets[s] + task % tiles * QUERY_TILE;
            return (TilePlace){s, task / tiles, first,
                               MIN(QUERY_TILE, sequences.offsets[s + 1] - first)};
        }
        task -= tiles * heads;
    }
}

static float score_scale(const HeadTile *tile)
{
    return 1 / sqrtf((float)tile->size);
}

void weigh_samples(SampledKeys sampled, float scale, float *scores, int length)
{
    if (!sampled.stride) return;
    float gain = logf((float)sampled.stride) / scale;
    for (int t = sampled.first; t < length; t++) scores[t] += gain;
}

static void add_relative_scores(const Kernels *kernels, const HeadTile *tile, float *scores)
{
    View spare = view_of(scores + (size_t)tile->rows * tile->length, tile->length + RELATIVE_ROWS);
    for (int first = 0; first < tile->rows; first += RELATIVE_ROWS) {
        int rows = MIN(RELATIVE_ROWS, tile->rows - first);
        View distances = view_from(tile->distances, tile->rows - first - rows, 0);
        kernels->multiply_floats(
            &(Product){view_from(tile->relative_queries, first, 0), view_transpose(distances),
                       spare, rows, tile->length + rows - 1, tile->size, score_scale(tile), false});
        for (int r = 0; r < rows; r++) {
            add_floats(scores + (size_t)(first + r) * tile->length,
                       view_from(spare, r, rows - 1 - r).data, tile->length);
        }
    }
}

void head_tile_score(const Kernels *kernels, const HeadTile *tile, float *scores)
{
    kernels->multiply_floats(&(Product){tile->queries, view_transpose(tile->keys),
                                        view_of(scores, tile->length), tile->rows, tile->length,
                                        tile->size, score_scale(tile), false});
    if (tile->distances.data) add_relative_scores(kernels, tile, scores);
    for (int r = 0; r < tile->rows; r++)
        weigh_samples(tile->sampled, 1, scores + (size_t)r * tile->length, tile->length);
}

typedef struct {
    float *scores;
    int count;
} Seen;

/* Zeroes the scores that a row does not see, and returns the rest. */
static Seen mask_row(const HeadTile *tile, int row, float *scores)
{
    int begin = MAX(tile->first_begin + row, 0), end = MIN(tile->first_end + row, tile->length);
    memset(scores, 0, begin * sizeof *scores);
    memset(scores + end, 0, (tile->length - end) * sizeof *scores);
    return (Seen){scores + begin, end - begin};
}

void head_tile_attend(const Kernels *kernels, const HeadTile *tile, float *scores, View log_sums)
{
    float totals[QUERY_TILE];
    head_tile_score(kernels, tile, scores);
    for (int r = 0; r < tile->rows; r++) {
        Seen seen = mask_row(tile, r, scores + (size_t)r * tile->length);
        float peak = kernels->maximum(seen.scores, seen.count);
        totals[r] = kernels->exponentiate(seen.scores, seen.count, peak, 1, seen.scores);
        if (log_sums.data) *view_from(log_sums, r, 0).data = peak + logf(totals[r]);
    }
    kernels->multiply_floats(&(Product){view_of(scores, tile->length), tile->values, tile->out,
                                        tile->rows, tile->size, tile->length, 1, false});
    for (int r = 0; r < tile->rows; r++) {
        float *out = view_from(tile->out, r, 0).data;
        for (int i = 0; i < tile->size; i++) out[i] /= totals[r];
    }
}

/* The tile of the call's values, or the same tile of their gradients. */
static HeadTile locate(const AttentionCall *call, TilePlace place, bool gradients)
{
    int size = call->out.cols / call->heads,
        first_key = call->key_sequences.offsets[place.sequence];
    HeadTile tile = {.rows = place.rows,
                     .length = sequence_length(call->key_sequences, place.sequence),
                     .size = size};
    int position = place.first_row - call->query_sequences.offsets[place.sequence];
    tile.first_begin = call->context ? position - call->context : -QUERY_TILE;
    tile.first_end = call->context ? position + 1 + call->context : tile.length;
    if (call->causal) tile.first_end = position + 1;
    if (call->sampled) tile.sampled = call->sampled[place.sequence];
    const RelativePositions *relative = &call->relative;
    const struct {
        Tensor tensor;
        View *view;
        int row;
    } parts[] = {
        {call->queries, &tile.queries, place.first_row},
        {call->out, &tile.out, place.first_row},
        {call->keys, &tile.keys, first_key},
        {call->values, &tile.values, first_key},
        {relative->queries, &tile.relative_queries, place.first_row},
        {relative->distances, &tile.distances,
         relative->distances.rows / 2 - (position + place.rows - 1)},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Tensor tensor = parts[i].tensor;
        View whole = view_of(gradients ? tensor.grad : tensor.data, tensor.cols);
        if (whole.data) *parts[i].view = view_from(whole, parts[i].row, place.head * size);
    }
    return tile;
}

static View log_sums_at(const AttentionCall *call, TilePlace place)
{
    View whole = view_of(call->log_sums.data, call->heads);
    return whole.data ? view_from(whole, place.first_row, place.head) : whole;
}

static size_t scores_size(const AttentionCall *call)
{
    int longest = 0;
    for (int s = 0; s < call->key_sequences.count; s++)
        longest = MAX(longest, sequence_length(call->key_sequences, s));
    return sizeof(float) * (QUERY_TILE + 1) * longest + relative_scratch(longest);
}

/* `weights` are a tile's, not yet divided by their sums, and have a spare row after them. */
static void charge_tile(const Kernels *kernels, const AttentionCall *call, TilePlace place,
                        int length, float *weights)
{
    float *penalties = weights + (size_t)place.rows * length;
    for (int row = place.first_row; row < place.first_row + place.rows; row++, weights += length) {
        guide_penalties(kernels, &call->guide, row, length, penalties);
        float charge = 0, total = 0;
        for (int j = 0; j < length; j++) {
            charge += weights[j] * penalties[j];
            total += weights[j];
        }
        tensor_row(call->charges, row)[place.head] = charge / total;
    }
}

static void attend_tile(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const AttentionCall *call = argument;
    TilePlace place = tile_place(call->query_sequences, call->heads, task);
    HeadTile tile = locate(call, place, false);
    head_tile_attend(&cpu->kernels, &tile, scratch, log_sums_at(call, place));
    if (guide_charges(&call->guide, place.head))
        charge_tile(&cpu->kernels, call, place, tile.length, scratch);
}

bool cpu_attention(Device *device, const AttentionCall *call)
{
    if (call->quantized) return relative_attention_int8(device, call);
    if (!cpu_reserve_scratch(device, scores_size(call))) return false;
    cpu_run(device, attend_tile, call, tile_count(call->query_sequences, call->heads));
    return true;
}

static void add_product(const Kernels *kernels, View out, View a, View b, int rows, int columns,
                        int depth, float scale)
{
    if (out.data)
        kernels->multiply_floats(&(Product){a, b, out, rows, columns, depth, scale, true});
}

/* Undoes add_relative_scores: each row of `slopes` goes back to its own distances. */
static void relative_backward(const Kernels *kernels, const HeadTile *tile, const HeadTile *grad,
                              View slopes, float *scratch)
{
    View spare = view_of(scratch, tile->length + RELATIVE_ROWS);
    for (int first = 0; first < tile->rows; first += RELATIVE_ROWS) {
        int rows = MIN(RELATIVE_ROWS, tile->rows - first), span = tile->length + rows - 1;
        int earliest = tile->rows - first - rows;
        memset(scratch, 0, relative_scratch(tile->length));
        for (int r = 0; r < rows; r++) {
            memcpy(view_from(spare, r, rows - 1 - r).data, view_from(slopes, first + r, 0).data,
                   tile->length * sizeof *scratch);
        }
        if (grad->relative_queries.data)
            add_product(kernels, view_from(grad->relative_queries, first, 0), spare,
                        view_from(tile->distances, earliest, 0), rows, tile->size, span,
                        score_scale(tile));
        if (grad->distances.data)
            add_product(kernels, view_from(grad->distances, earliest, 0), view_transpose(spare),
                        view_from(tile->relative_queries, first, 0), span, tile->size, rows,
                        score_scale(tile));
    }
}

/* The weights P come back from each row's log-sum-exp. Then dV = P^T dO, and with
 * dS = P (dP - rowsum(P dP)), dQ = dS K and dK = dS^T Q, both times the scale. Here dP = dO V^T, so
 * that rowsum(P dP) = rowsum(dO O); a guide adds its penalties to the one and its charge to the
 * other. */
static void tile_backward(const Kernels *kernels, const AttentionCall *call, TilePlace place,
                          float *scratch)
{
    HeadTile values = locate(call, place, false), gradients = locate(call, place, true);
    const HeadTile *tile = &values, *grad = &gradients;
    View log_sums = log_sums_at(call, place);
    assert(log_sums.data);
    int rows = tile->rows, length = tile->length, size = tile->size;
    View weights = view_of(scratch, length), slopes = view_from(weights, rows, 0);
    head_tile_score(kernels, tile, weights.data);
    kernels->multiply_floats(
        &(Product){grad->out, view_transpose(tile->values), slopes, rows, length, size, 1, false});
    for (int r = 0; r < rows; r++) {
        float *p = view_from(weights, r, 0).data, *slope = view_from(slopes, r, 0).data;
        Seen seen = mask_row(tile, r, p);
        kernels->exponentiate(seen.scores, seen.count, *view_from(log_sums, r, 0).data, 1,
                              seen.scores);
        const float *out = view_from(tile->out, r, 0).data,
                    *above = view_from(grad->out, r, 0).data;
        float expected = 0;
        for (int i = 0; i < size; i++) expected += out[i] * above[i];
        if (guide_charges(&call->guide, place.head)) {
            float *penalties = view_from(slopes, rows, 0).data, weight = call->guide.weight;
            guide_penalties(kernels, &call->guide, place.first_row + r, length, penalties);
            for (int j = 0; j < length; j++) slope[j] += weight * penalties[j];
            expected += weight * tensor_row(call->charges, place.first_row + r)[place.head];
        }
        for (int j = 0; j < length; j++) slope[j] = p[j] * (slope[j] - expected);
    }
    add_product(kernels, grad->values, view_transpose(weights), grad->out, length, size, rows, 1);
    add_product(kernels, grad->queries, slopes, tile->keys, rows, size, length, score_scale(tile));
    add_product(kernels, grad->keys, view_transpose(slopes), tile->queries, length, size, rows,
                score_scale(tile));
    if (tile->distances.data)
        relative_backward(kernels, tile, grad, slopes, view_from(slopes, rows, 0).data);
}

/* All sequences share the distances, so each sums its gradient of them apart. */
typedef struct {
    const AttentionCall *call;
    float *distance_parts; /* two rows for each query; optional */
} AttentionBackward;

/* The rows of the distances that occur in a sequence. */
static Tensor distances_within(const AttentionCall *call, int sequence)
{
    Tensor all = call->relative.distances;
    int reach = MAX(sequence_length(call->query_sequences, sequence) - 1, 0);
    int first = all.rows / 2 - reach;
    return (Tensor){tensor_row(all, first), tensor_grad_row(all, first), 2 * reach + 1, all.cols};
}

static float *distance_part(const AttentionBackward *back, int sequence)
{
    const AttentionCall *call = back->call;
    return back->distance_parts +
           (size_t)2 * call->query_sequences.offsets[sequence] * call->out.cols;
}

/* A task is a whole head, since all its tiles add to the same keys and values. */
static void head_backward(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const AttentionBackward *back = argument;
    AttentionCall call = *back->call;
    TilePlace place = {.sequence = task / call.heads, .head = task % call.heads};
    if (back->distance_parts) {
        call.relative.distances = distances_within(back->call, place.sequence);
        call.relative.distances.grad = distance_part(back, place.sequence);
    }
    const int *rows = call.query_sequences.offsets + place.sequence;
    for (place.first_row = rows[0]; place.first_row < rows[1]; place.first_row += QUERY_TILE) {
        place.rows = MIN(QUERY_TILE, rows[1] - place.first_row);
        tile_backward(&cpu->kernels, &call, place, scratch);
    }
}

bool cpu_attention_backward(Device *device, const AttentionCall *call)
{
    if (!cpu_reserve_scratch(device, 2 * scores_size(call))) return false;
    AttentionBackward back = {call, NULL};
    if (call->relative.distances.grad &&
        !(back.distance_parts = calloc(2, tensor_size(call->out) + 1)))
        return false;
    cpu_run(device, head_backward, &back, call->query_sequences.count * call->heads);
    for (int s = 0; back.distance_parts && s < call->query_sequences.count; s++) {
        Tensor own = distances_within(call, s);
        if (sequence_length(call->query_sequences, s))
            add_floats(own.grad, distance_part(&back, s), own.rows * own.cols);
    }
    free(back.distance_parts);
    return true;
}
