/* Decoding with attention that carries on from where it was. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "device/cpu/attention/maps.h"

typedef struct {
    const Cpu *cpu;
    const TrackCall *call;
    const CrossKv *kv;
    int row;
    const float *before; /* the trail of the row before; NULL for the first of a text */
    float *trail;
    float *weights; /* scratch for one head: [length] */
} TrackStep;

static float *trail_at(const CacheView *view, int layer, int position)
{
    const KvCache *cache = &view->layers[layer];
    return cache->trails + (size_t)(view->history[position] % TRAIL_ENTRIES) * cache->trail_size;
}

static int head_size(const TrackStep *step)
{
    return step->kv->width / step->kv->heads;
}

/* A head's part of the keys from `first` on. Their values lie `length` rows later. */
static View keys_from(const TrackStep *step, int head, int first)
{
    return view_from(view_of(step->kv->data, step->kv->width), first, head * head_size(step));
}

static void score_keys(const TrackStep *step, int head, int begin, int end)
{
    int size = head_size(step);
    if (end - begin == 1) {
        step->weights[begin] = 0;
        return;
    }
    step->cpu->kernels.multiply_floats(&(Product){
        view_of(tensor_row(step->call->queries, step->row) + head * size, size),
        view_transpose(keys_from(step, head, begin)), view_of(step->weights + begin, end - begin),
        1, end - begin, size, 1 / sqrtf((float)size), false});
}

/* Turns those scores into weights, and gives the head its result. */
static void mix_values(const TrackStep *step, int head, int begin, int end)
{
    const TrackCall *call = step->call;
    int size = head_size(step), length = step->kv->length;
    float *weights = step->weights + begin;
    softmax_row(&step->cpu->kernels, weights, end - begin);
    step->cpu->kernels.multiply_floats(
        &(Product){view_of(weights, end - begin), keys_from(step, head, length + begin),
                   view_of(tensor_row(call->out, step->row) + head * size, size), 1, size,
                   end - begin, 1, false});
    if (!call->weights) return;
    memcpy(call->weights + ((size_t)head * call->out.rows + step->row) * length + begin, weights,
           (end - begin) * sizeof *weights);
}

/* ---- Stops: the trail has each head's ---- */

/* The first key from `key` on with an even chance or better of stopping, or the length. */
static int scan(const TrackStep *step, int head, int key)
{
    const CrossKv *kv = step->kv;
    int size = kv->width / step->call->stops.heads;
    const float *query = tensor_row(step->call->stop_queries, step->row) + head * size;
    float least = -STOP_OFFSET * sqrtf((float)size);
    for (; key < kv->length; key++) {
        const float *stop_key = kv->stop_keys + (size_t)key * kv->width + head * size;
        float energy = 0;
        for (int i = 0; i < size; i++) energy += query[i] * stop_key[i];
        if (energy >= least) break;
    }
    return key;
}

static int last_stop(const TrackStep *step, int head)
{
    return step->before ? (int)step->before[head] : 0;
}

/* Head-synchronous search (Inaguma et al., 2020) keeps a head that misses its stop from running off
 * the end alone. Returns the earliest stop. */
static int find_stops(const TrackStep *step)
{
    StopRules rules = step->call->stops;
    int length = step->kv->length, earliest = length, latest = 0;
    for (int head = 0; head < rules.heads; head++) {
        int stop = scan(step, head, last_stop(step, head));
        step->trail[head] = (float)stop;
        earliest = MIN(earliest, stop);
        if (stop < length) latest = MAX(latest, stop);
    }
    for (int head = 0; head < rules.heads; head++) {
        int stop = (int)step->trail[head];
        if (rules.spread && earliest < length)
            stop = MAX(MIN(MIN(stop, latest), earliest + rules.spread), last_stop(step, head));
        step->trail[head] = (float)MIN(stop, length - 1);
    }
    return MIN(earliest, length - 1);
}

static int attend_behind_stops(const TrackStep *step)
{
    StopRules rules = step->call->stops;
    int earliest = find_stops(step), heads = step->kv->heads;
    for (int head = 0; head < heads; head++) {
        int end = (int)step->trail[head / (heads / rules.heads)] + 1;
        score_keys(step, head, MAX(end - rules.width, 0), end);
        mix_values(step, head, MAX(end - rules.width, 0), end);
    }
    return earliest;
}

/* ---- Windows and filters: the trail has the furthest key attended to most, then each head's
 * weights ---- */

static int window_end(KeyWindow window, int key, int length)
{
    for (int left = window.ahead; left && key < length; key++)
        left -= !window.pauses || !window.pauses[key];
    return key;
}

static int attend_nearby(const TrackStep *step, KeyWindow window)
{
    Tensor filters = step->call->filters;
    int length = step->kv->length, centre = step->before ? (int)step->before[0] : 0;
    int begin = window.ahead ? MAX(centre - window.behind, 0) : 0;
    int end = window.ahead && step->before ? window_end(window, centre, length) : length;
    float *sums = memset(step->weights + length, 0, length * sizeof *sums);
    for (int head = 0; head < step->kv->heads; head++) {
        size_t kept = 1 + (size_t)head * length;
        memset(step->weights, 0, length * sizeof *sums);
        score_keys(step, head, begin, end);
        if (filters.data) {
            add_location(tensor_row(filters, head), filters.cols,
                         step->before ? step->before + kept : NULL, length, step->weights);
            memset(step->trail + kept, 0, length * sizeof *sums);
        }
        mix_values(step, head, begin, end);
        add_floats(sums + begin, step->weights + begin, end - begin);
        if (filters.data)
            add_floats(step->trail + kept + begin, step->weights + begin, end - begin);
    }
    int peak = begin;
    for (int j = begin; j < end; j++) peak = sums[j] > sums[peak] ? j : peak;
    float paced = step->before ? step->before[0] + window.pace : 0;
    step->trail[0] = fminf(fmaxf((float)peak, paced), (float)(length - 1));
    return (int)step->trail[0];
}

/* In order, since the rows of a prompt carry on from each other. */
static void track_sequence(const Cpu *cpu, const void *argument, int sequence, void *scratch)
{
    const TrackCall *call = argument;
    KeyWindow window = call->windows ? call->windows[sequence] : (KeyWindow){0};
    if (!call->stops.heads && !call->filters.data && !window.ahead) return;
    const int *rows = call->sequences.offsets + sequence;
    for (int row = rows[0]; row < rows[1]; row++) {
        const CacheView *view = &call->views[row];
        TrackStep step = {cpu,
                          call,
                          &call->cross_kvs[sequence][call->layer],
                          row,
                          view->position ? trail_at(view, call->layer, view->position - 1) : NULL,
                          trail_at(view, call->layer, view->position),
                          scratch};
        assert(step.trail);
        int reached = call->stops.heads ? attend_behind_stops(&step) : attend_nearby(&step, window);
        if (call->reached) call->reached[row] = reached;
    }
}

bool cpu_track(Device *device, const TrackCall *call)
{
    for (int s = 0; s < call->sequences.count; s++) {
        if (!cpu_reserve_scratch(device,
                                 2 * sizeof(float) * call->cross_kvs[s][call->layer].length))
            return false;
    }
    cpu_run(device, track_sequence, call, call->sequences.count);
    return true;
}
