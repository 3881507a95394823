/* Decoding with attention that carries on from where it was; device/cpu/attention/track.c describes
 * the trails. A warp takes one beam, or all the rows of a prompt, which follow from each other. */
#include "device/cuda/attention/maps.cuh"

typedef struct {
    const float *keys, *stop_keys; /* the values lie `length` rows after the keys */
    const float *before;           /* NULL for the first row of a text */
    float *trail;
    KeyWindow window;
    int length;
    int chain; /* the rows, from this one on, that its warp takes */
} TrackedRow;

typedef struct {
    const TrackedRow *rows;
    Tensor queries, stop_queries, filters, out;
    StopRules stops;
    int heads, longest;
    float *scratch; /* [rows][a head's weights, all heads' sums][longest] */
    int *reached;
    float *weights;
} Tracking;

typedef struct {
    const Tracking *call;
    TrackedRow own;
    int row, size;
    float *weights;
} GpuTrackStep;

ON_GPU void score_keys(const GpuTrackStep *step, int head, int begin, int end)
{
    size_t width = step->call->out.cols, column = (size_t)head * step->size;
    IN_WARP (j, begin, end) {
        step->weights[j] = end - begin == 1
                               ? 0
                               : dot(step->call->queries.data + step->row * width + column,
                                     step->own.keys + j * width + column, step->size) /
                                     sqrtf((float)step->size);
    }
}

/* Turns those scores into weights, and gives the head its result. */
ON_GPU void mix_values(const GpuTrackStep *step, int head, int begin, int end)
{
    const Tracking *call = step->call;
    size_t width = call->out.cols, length = step->own.length;
    softmax_in_warp(step->weights, begin, end);
    IN_WARP (i, head * step->size, (head + 1) * step->size) {
        float sum = 0;
        for (int j = begin; j < end; j++)
            sum += step->weights[j] * step->own.keys[(length + j) * width + i];
        call->out.data[step->row * width + i] = sum;
    }
    size_t shown = ((size_t)head * call->out.rows + step->row) * length;
    IN_WARP (j, begin, call->weights ? end : begin) call->weights[shown + j] = step->weights[j];
    __syncwarp();
}

/* ---- Stops ---- */

/* The first key from `first` on with an even chance or better of stopping, or the length. */
ON_GPU int scan_for_stop(const GpuTrackStep *step, int head, int first)
{
    size_t width = step->call->out.cols;
    int size = step->call->out.cols / step->call->stops.heads;
    const float *query = step->call->stop_queries.data + step->row * width + head * size;
    for (; first < step->own.length; first += WARP) {
        int key = first + lane();
        bool stops = key < step->own.length &&
                     dot(query, step->own.stop_keys + key * width + head * size, size) >=
                         -STOP_OFFSET * sqrtf((float)size);
        float earliest = -warp_max(stops ? -(float)key : -INFINITY);
        if (earliest < INFINITY) return (int)earliest;
    }
    return step->own.length;
}

ON_GPU int last_stop(const GpuTrackStep *step, int head)
{
    return step->own.before ? (int)step->own.before[head] : 0;
}

/* Returns the earliest stop. */
ON_GPU int find_stops(const GpuTrackStep *step)
{
    StopRules rules = step->call->stops;
    int length = step->own.length, earliest = length, latest = 0;
    for (int head = 0; head < rules.heads; head++) {
        int stop = scan_for_stop(step, head, last_stop(step, head));
        if (!lane()) step->own.trail[head] = (float)stop;
        earliest = MIN(earliest, stop);
        if (stop < length) latest = MAX(latest, stop);
    }
    for (int head = 0; !lane() && head < rules.heads; head++) {
        int stop = (int)step->own.trail[head];
        if (rules.spread && earliest < length)
            stop = MAX(MIN(MIN(stop, latest), earliest + rules.spread), last_stop(step, head));
        step->own.trail[head] = (float)MIN(stop, length - 1);
    }
    __syncwarp();
    return MIN(earliest, length - 1);
}

ON_GPU int attend_behind_stops(const GpuTrackStep *step)
{
    StopRules rules = step->call->stops;
    int earliest = find_stops(step), heads = step->call->heads;
    for (int head = 0; head < heads; head++) {
        int end = (int)step->own.trail[head / (heads / rules.heads)] + 1;
        score_keys(step, head, MAX(end - rules.width, 0), end);
        mix_values(step, head, MAX(end - rules.width, 0), end);
    }
    return earliest;
}

/* ---- Windows and filters ---- */

ON_GPU int window_end(KeyWindow window, int key, int length)
{
    for (int left = window.ahead; left && key < length; key++)
        left -= !window.pauses || !window.pauses[key];
    return key;
}

ON_GPU void attend_with_filter(const GpuTrackStep *step, int head, int begin, int end)
{
    int length = step->own.length;
    size_t kept = 1 + (size_t)head * length;
    const float *before = step->own.before ? step->own.before + kept : NULL;
    IN_WARP (j, begin, end)
        step->weights[j] += location_term(step->call->filters, head, before, length, j);
    mix_values(step, head, begin, end);
    IN_WARP (j, 0, length) step->own.trail[kept + j] = j >= begin && j < end ? step->weights[j] : 0;
    __syncwarp();
}

ON_GPU int attend_nearby(const GpuTrackStep *step)
{
    KeyWindow window = step->own.window;
    const float *before = step->own.before;
    int length = step->own.length, centre = before ? (int)before[0] : 0;
    int begin = window.ahead ? MAX(centre - window.behind, 0) : 0;
    int end = window.ahead && before ? window_end(window, centre, length) : length;
    float *sums = step->weights + step->call->longest;
    for (int head = 0; head < step->call->heads; head++) {
        score_keys(step, head, begin, end);
        if (step->call->filters.data) {
            attend_with_filter(step, head, begin, end);
        } else {
            mix_values(step, head, begin, end);
        }
        IN_WARP (j, begin, end) sums[j] = (head ? sums[j] : 0) + step->weights[j];
    }
    Best peak = {-INFINITY, begin};
    IN_WARP (j, begin, end) peak = better(peak, sums[j], j);
    float paced = before ? before[0] + window.pace : 0;
    float place = fminf(fmaxf((float)warp_best(peak).index, paced), (float)(length - 1));
    if (!lane()) step->own.trail[0] = place;
    __syncwarp();
    return (int)place;
}

KERNEL(track_rows, Tracking)
{
    BY_WARP (first, (size_t)call.out.rows) {
        for (int row = (int)first; row < (int)first + call.rows[first].chain; row++) {
            GpuTrackStep step = {&call, call.rows[row], row, call.out.cols / call.heads,
                                 call.scratch + 2 * first * call.longest};
            int reached = call.stops.heads ? attend_behind_stops(&step) : attend_nearby(&step);
            if (!lane()) call.reached[row] = reached;
        }
    }
}

static float *trail_at(const CacheView *view, int layer, int position)
{
    const KvCache *cache = &view->layers[layer];
    return cache->trails + (size_t)(view->history[position] % TRAIL_ENTRIES) * cache->trail_size;
}

static void describe_rows(Gpu *gpu, const TrackCall *call, int sequence, TrackedRow *rows)
{
    const CrossKv *kv = &call->cross_kvs[sequence][call->layer];
    KeyWindow window = {0, 0, 0, NULL};
    if (call->windows) window = call->windows[sequence];
    if (!call->stops.heads && !call->filters.data && !window.ahead) return;
    window.pauses = (const bool *)gpu_stage(gpu, window.pauses, kv->length * sizeof(bool));
    int first = call->sequences.offsets[sequence], end = call->sequences.offsets[sequence + 1];
    bool beams = true;
    for (int row = first; row < end; row++)
        beams &= call->views[row].position == call->views[first].position;
    for (int row = first; row < end; row++) {
        const CacheView *view = &call->views[row];
        TrackedRow own = {(const float *)kv->data,
                          kv->stop_keys,
                          view->position ? trail_at(view, call->layer, view->position - 1) : NULL,
                          trail_at(view, call->layer, view->position),
                          window,
                          kv->length,
                          beams ? 1 : (row == first) * (end - first)};
        rows[row] = own;
    }
}

bool cuda_track(Device *device, const TrackCall *call)
{
    Gpu *gpu = (Gpu *)device;
    const CrossKv *first = &call->cross_kvs[0][call->layer];
    size_t rows = call->out.rows;
    size_t shown = call->weights ? sizeof(float) * first->heads * rows * first->length : 0;
    Tracking work = {.queries = call->queries,
                     .stop_queries = call->stop_queries,
                     .filters = call->filters,
                     .out = call->out,
                     .stops = call->stops,
                     .heads = first->heads};
    for (int s = 0; s < call->sequences.count; s++)
        work.longest = MAX(work.longest, call->cross_kvs[s][call->layer].length);
    work.scratch = (float *)gpu_scratch(gpu, 0, 2 * sizeof(float) * rows * work.longest);
    work.weights = (float *)gpu_scratch(gpu, 1, shown);
    Staged table = gpu_stage_room(gpu, rows * sizeof(TrackedRow));
    Staged reached = gpu_stage_room(gpu, rows * sizeof(int));
    if (!table.host || !reached.host) return gpu_ok(gpu);
    memset(table.host, 0, rows * sizeof(TrackedRow));
    if (call->reached) memcpy(reached.host, call->reached, rows * sizeof(int));
    for (int s = 0; s < call->sequences.count; s++)
        describe_rows(gpu, call, s, (TrackedRow *)table.host);
    work.rows = (const TrackedRow *)table.twin;
    work.reached = (int *)reached.twin;
    cuda_clear(device, work.weights, shown);
    LAUNCH_WARPS(gpu, track_rows, rows, work);
    if (call->reached) gpu_fetch(gpu, call->reached, work.reached, rows * sizeof(int));
    if (shown) gpu_fetch(gpu, call->weights, work.weights, shown);
    return gpu_ok(gpu);
}
