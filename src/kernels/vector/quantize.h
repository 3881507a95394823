/* Kernels that make the int8 operands. */
#ifndef ASR_KERNELS_VECTOR_QUANTIZE_H
#define ASR_KERNELS_VECTOR_QUANTIZE_H

#include "kernels/vector/basics.h"

/* A short last block is completed in `spare`, so that the loops below have one length. */
INLINE const float *whole_block(const float *x, int depth, int b, float fill, float *spare)
{
    int count = block_depth(depth, b);
    x += b * BLOCK_DEPTH;
    if (count == BLOCK_DEPTH) return x;
    for (int i = 0; i < BLOCK_DEPTH; i += LANES) {
        store(spare + i, i < count ? load_some(x + i, count - i, fill) : splat(fill));
    }
    return spare;
}

/* The largest of sign * x, in four chains that hide the latency. */
INLINE float block_extreme(const float *x, int sign)
{
    Floats v[4];
    UNROLL
    for (int i = 0; i < BLOCK_DEPTH / LANES; i++) {
        Floats next = load(x + i * LANES);
        v[i % 4] = i < 4      ? next
                   : sign > 0 ? vector_max(next, v[i % 4])
                              : vector_min(next, v[i % 4]);
    }
    if (sign > 0) return across_max(vector_max(vector_max(v[0], v[1]), vector_max(v[2], v[3])));
    return across_max(-vector_min(vector_min(v[0], v[1]), vector_min(v[2], v[3])));
}

KERNEL void quantize(const float *x, int depth, RowBlock *row)
{
    float spare[BLOCK_DEPTH];
    for (int b = 0; b < block_count(depth); b++) {
        const float *block = whole_block(x, depth, b, x[depth - 1], spare);
        float low = -block_extreme(block, -1), range = block_extreme(block, 1) - low;
        range = MAX(range, SMALLEST_RANGE);
        float inverse = 255 / range;
        for (int i = 0; i < BLOCK_DEPTH; i += 4 * LANES) {
            Ints values[4];
            UNROLL
            for (int j = 0; j < 4; j++)
                values[j] = vector_round((load(block + i + j * LANES) - low) * inverse);
            store_bytes(row[b].values + i, values);
        }
        row[b].scale = range / 255;
        row[b].extra = low;
    }
}

KERNEL void quantize_softmax(const float *scores, int depth, float scale, RowBlock *row)
{
    /* 255 * 2^x to within 0.2%, which is all that a byte holds. */
    static const float coefficients[] = {255, 255 * 0.702936398f, 255 * 0.239855707f};
    float spare[BLOCK_DEPTH], peak = -INFINITY, total = 0;
    scale *= LOG2_E;
    for (int b = 0; b < block_count(depth); b++) {
        row[b].scale = block_extreme(whole_block(scores, depth, b, -INFINITY, spare), 1);
        peak = MAX(row[b].scale, peak);
    }
    for (int b = 0; b < block_count(depth); b++) {
        const float *block = block_depth(depth, b) < BLOCK_DEPTH ? spare : scores + b * BLOCK_DEPTH;
        float block_peak = row[b].scale;
        Ints sum = {0};
        for (int i = 0; i < BLOCK_DEPTH; i += 4 * LANES) {
            Ints values[4];
            UNROLL
            for (int j = 0; j < 4; j++) {
                Floats exponent = (load(block + i + j * LANES) - block_peak) * scale;
                values[j] = vector_round(power_of_two(exponent, coefficients, 2));
                sum = (Ints)((Bits)sum + (Bits)values[j]);
            }
            store_bytes(row[b].values + i, values);
        }
        row[b].scale = vector_exp2(splat((block_peak - peak) * scale))[0];
        row[b].extra = row[b].scale * across_sum(to_floats(sum));
        total += row[b].extra;
    }
    float inverse = 1 / total;
    for (int b = 0; b < block_count(depth); b++) {
        row[b].scale *= inverse;
        row[b].extra *= inverse;
    }
}

/* One block of LANES columns, a column to a lane, and zero up to the next DEPTH_STEP. */
INLINE void gather_columns(const PanelSource *source, int first, int b, Floats *x)
{
    int count = block_depth(source->depth, b), columns = MIN(source->columns - first, LANES);
    const float *data = source->data + b * BLOCK_DEPTH * source->depth_stride;
    if (source->column_stride == 1 && columns == LANES) {
        for (int i = 0; i < count; i++) x[i] = load(data + first + i * source->depth_stride);
    } else {
        if (columns < LANES) memset(x, 0, count * sizeof *x);
        for (int c = 0; c < columns; c++) {
            const float *column = data + (first + c) * source->column_stride;
            UNROLL_PARTLY for (int i = 0; i < count; i++)
            {
                memcpy((float *)&x[i] + c, column + i * source->depth_stride, sizeof(float));
            }
        }
    }
    for (int i = count; i % DEPTH_STEP; i++) x[i] = splat(0);
}

INLINE Floats largest_group_sums(const Floats *x, int count)
{
    Floats largest = splat(SMALLEST_RANGE);
    for (int step = 0; step < count; step += DEPTH_STEP) {
        UNROLL
        for (int pair = 0; pair < 4; pair += 2) {
            Floats positive = {0}, negative = {0};
            UNROLL
            for (int i = 0; i < DEPTH_STEP / 2; i++) {
                Floats value = x[step + pair + i / 2 * 4 + i % 2];
                positive += vector_max(value, splat(0));
                negative -= vector_min(value, splat(0));
            }
            largest = vector_max(largest, vector_max(positive, negative));
        }
    }
    return largest;
}

KERNEL void pack_columns(const PanelSource *source, int first, int b, PanelBlock *block)
{
    int count = block_depth(source->depth, b);
    Floats x[BLOCK_DEPTH], mean = {0};
    gather_columns(source, first, b, x);
    if (source->centred) {
        for (int i = 0; i < count; i++) mean += x[i];
        mean /= (float)count;
        for (int i = 0; i < count; i++) x[i] -= mean;
    }
    Floats range = largest_group_sums(x, count), inverse = (float)GROUP_LIMIT / range;
    Bits sum = {0};
    for (int i = 0; i < roundup(count, DEPTH_STEP); i += 4) {
        Bits bytes = {0};
        UNROLL
        for (int j = 0; j < 4; j++) {
            Bits value = (Bits)vector_round(x[i + j] * inverse);
            bytes |= (value & 255) << 8 * j;
            sum += value;
        }
        memcpy(&block->values[i / 4][first], &bytes, sizeof bytes);
    }
    Floats scale = range / (float)GROUP_LIMIT;
    store(block->scale + first, scale);
    store(block->extra + first, source->centred ? mean : scale * to_floats((Ints)sum));
}

KERNEL void pack(const PanelSource *source, void *panel)
{
    for (int b = 0; b < block_count(source->depth); b++) {
        for (int c = 0; c < PANEL_COLUMNS; c += LANES)
            pack_columns(source, c, b, panel_block(panel, b));
    }
}

static void install_quantizers(Kernels *kernels)
{
    kernels->quantize = quantize;
    kernels->quantize_softmax = quantize_softmax;
    kernels->pack = pack;
}

#endif
