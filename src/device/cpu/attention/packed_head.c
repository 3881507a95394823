#include "device/cpu/attention/packed_head.h"

#include <math.h>
#include <string.h>

enum { KEYS_AHEAD = 12, PACKING_ROWS = PANEL_COLUMNS + 2 };

size_t packed_keys_size(int length, int size)
{
    return packed_size(length, size) + roundup(size * sizeof(float), 64);
}

size_t packed_head_size(int length, int size)
{
    return packed_keys_size(length, size) + packed_size(size, length);
}

PackedKeys packed_keys_at(void *storage, int length, int size)
{
    return (PackedKeys){length, size, storage,
                        (float *)((char *)storage + packed_size(length, size))};
}

PackedHead packed_head_at(void *storage, int length, int size)
{
    return (PackedHead){packed_keys_at(storage, length, size),
                        (char *)storage + packed_keys_size(length, size)};
}

size_t head_scratch_size(int length, int size)
{
    size_t floats = (size_t)SCORE_ROWS * roundup(length, PANEL_COLUMNS) +
                    (size_t)PACKING_ROWS * roundup(size, PANEL_COLUMNS);
    size_t blocks = (size_t)SCORE_ROWS * block_count(MAX(length, size));
    return roundup(floats * sizeof(float) + blocks * sizeof(RowBlock), 64);
}

HeadScratch head_scratch_at(void *scratch, int length, int size)
{
    HeadScratch space = {.scores = view_of(scratch, roundup(length, PANEL_COLUMNS))};
    space.out = view_of(view_from(space.scores, SCORE_ROWS, 0).data, roundup(size, PANEL_COLUMNS));
    space.rows = (RowBlock *)view_from(space.out, PACKING_ROWS, 0).data;
    return space;
}

/* Subtracting the mean key moves all of a query's scores alike, so the softmax is unchanged and
 * the keys' range is smaller. Dimensions of unusual spread then share their excess with the
 * queries, so that they do not cost the others their precision. */
void packed_keys_fill(const Kernels *kernels, PackedKeys packed, View keys, HeadScratch space)
{
    int size = packed.size;
    float *restrict mean = space.out.data, *restrict inverse = mean + size,
                    *restrict panel = inverse + size;
    memset(mean, 0, 2 * sizeof(float) * size);
    for (int t = 0; t < packed.length; t++) {
        const float *key = view_from(keys, t, 0).data;
        if (t + KEYS_AHEAD < packed.length) fetch_rows(view_from(keys, t + KEYS_AHEAD, 0), 1, size);
        for (int i = 0; i < size; i++) {
            mean[i] += key[i];
            inverse[i] += key[i] * key[i];
        }
    }
    for (int i = 0; i < size; i++) {
        mean[i] /= (float)packed.length;
        float mean_square = inverse[i] / (float)packed.length;
        float variance = fmaxf(mean_square - mean[i] * mean[i], 1e-4f * mean_square);
        packed.scales[i] = sqrtf(sqrtf(variance + SMALLEST_RANGE));
        inverse[i] = 1 / packed.scales[i];
    }
    for (int first = 0; first < packed.length; first += PANEL_COLUMNS) {
        int count = MIN(PANEL_COLUMNS, packed.length - first);
        fetch_rows(view_from(keys, first + count, 0),
                   MIN(PANEL_COLUMNS, packed.length - first - count), size);
        for (int t = 0; t < count; t++) {
            const float *key = view_from(keys, first + t, 0).data;
            for (int i = 0; i < size; i++) panel[t * size + i] = (key[i] - mean[i]) * inverse[i];
        }
        kernels->pack(&(PanelSource){panel, size, 1, count, size, false},
                      packed.panels + packed_size(first, size));
    }
}

void packed_head_fill(const Kernels *kernels, PackedHead head, View keys, View values,
                      HeadScratch space)
{
    int length = head.keys.length, size = head.keys.size;
    packed_keys_fill(kernels, head.keys, keys, space);
    for (int first = 0; first < size; first += PANEL_COLUMNS) {
        PanelSource source = {
            values.data + first, 1, values.stride, MIN(PANEL_COLUMNS, size - first), length, true};
        kernels->pack(&source, head.values + packed_size(first, length));
    }
}

void packed_keys_score(const Kernels *kernels, PackedKeys keys, int first, int count, View queries,
                       int rows, HeadScratch space)
{
    for (int r = 0; r < rows; r++) {
        const float *query = view_from(queries, r, 0).data;
        for (int i = 0; i < keys.size; i++) space.out.data[i] = query[i] * keys.scales[i];
        kernels->quantize(space.out.data, keys.size, space.rows + r * block_count(keys.size));
    }
    kernels->multiply(space.rows, rows, keys.panels + packed_size(first, keys.size),
                      howmany(count, PANEL_COLUMNS), keys.size, space.scores.data,
                      space.scores.stride);
}

void packed_head_mix(const Kernels *kernels, PackedHead head, int rows, View out, HeadScratch space)
{
    int length = head.keys.length, size = head.keys.size;
    for (int r = 0; r < rows; r++) {
        kernels->quantize_softmax(view_from(space.scores, r, 0).data, length,
                                  1 / sqrtf((float)size), space.rows + r * block_count(length));
    }
    kernels->multiply(space.rows, rows, head.values, howmany(size, PANEL_COLUMNS), length,
                      space.out.data, space.out.stride);
    for (int r = 0; r < rows; r++)
        memcpy(view_from(out, r, 0).data, view_from(space.out, r, 0).data, size * sizeof(float));
}
