/* Self-attention while decoding. */
#include <math.h>
#include <string.h>

#include "device/cpu/cpu.h"

/* More rows than this are a text that is fed at once, whose entries are still in the cache. */
enum { MOST_FETCHING_ROWS = 48 };

static void store_row(const Kernels *kernels, const CacheAttentionCall *call, int row)
{
    const CacheView *view = &call->views[row];
    const KvCache *cache = &view->layers[call->layer];
    const float *parts[] = {tensor_row(call->keys, row), tensor_row(call->values, row)};
    for (int part = 0; part < 2; part++) {
        size_t at = ((size_t)view->history[view->position] * 2 + part) * cache->width;
        if (cache->halves) {
            kernels->to_halves(parts[part], cache->width, (uint16_t *)cache->data + at);
        } else {
            memcpy((float *)cache->data + at, parts[part], cache->width * sizeof(float));
        }
    }
}

static void attend_floats(const Kernels *kernels, const float *query, const float *keys, int width,
                          const CacheView *view, int size, float *weights, float *out)
{
    int length = view->position + 1;
    for (int t = 0; t < length; t++) {
        const float *key = keys + (size_t)view->history[t] * 2 * width;
        float score = 0;
        for (int i = 0; i < size; i++) score += query[i] * key[i];
        weights[t] = score;
    }
    float total = kernels->exponentiate(weights, length, kernels->maximum(weights, length),
                                        1 / sqrtf((float)size), weights);
    memset(out, 0, size * sizeof *out);
    for (int t = 0; t < length; t++) {
        const float *value = keys + ((size_t)view->history[t] * 2 + 1) * width;
        float weight = weights[t] / total;
        for (int i = 0; i < size; i++) out[i] += weight * value[i];
    }
}

static void attend_row(const Cpu *cpu, const void *argument, int row, void *scratch)
{
    const CacheAttentionCall *call = argument;
    CacheView recent = call->views[row], *view = &recent;
    if (call->context && recent.position > call->context) {
        recent.history += recent.position - call->context;
        recent.position = call->context;
    }
    const KvCache *cache = &view->layers[call->layer];
    int width = cache->width, size = width / call->heads;
    /* Heads read short runs far apart, and memory is much quicker with whole entries. */
    for (int t = 0; cache->halves && call->out.rows <= MOST_FETCHING_ROWS && t <= view->position;
         t++)
        fetch_rows(view_of((float *)cache->data + (size_t)view->history[t] * width, 0), 1, width);
    for (int column = 0; column < width; column += size) {
        const float *query = tensor_row(call->queries, row) + column;
        float *out = tensor_row(call->out, row) + column;
        if (cache->halves) {
            const uint16_t *keys = (const uint16_t *)cache->data + column;
            HalfHistory past = {keys,          keys + width,       (size_t)2 * width,
                                view->history, view->position + 1, size};
            cpu->kernels.attend_halves(query, &past, 1 / sqrtf((float)size), scratch, out);
        } else {
            attend_floats(&cpu->kernels, query, (const float *)cache->data + column, width, view,
                          size, scratch, out);
        }
    }
}

bool cpu_cache_attention(Device *device, const CacheAttentionCall *call)
{
    /* All rows are stored first, since those of a prompt see each other. */
    for (int row = 0; row < call->out.rows; row++) {
        if (!cpu_reserve_scratch(device, (call->views[row].position + 1) * sizeof(float)))
            return false;
        store_row(&((Cpu *)device)->kernels, call, row);
    }
    cpu_run(device, attend_row, call, call->out.rows);
    return true;
}
