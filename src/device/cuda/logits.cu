/* What is asked of whole rows of logits, with a block for each: cross-entropy, and the search's
 * queries, so that only a few candidates leave the GPU. */
#include "device/cuda/kernel.cuh"

ON_GPU Best own_best(const float *x, int begin, int end)
{
    Best best = no_best();
    IN_BLOCK (i, begin, end) best = better(best, x[i], i);
    return best;
}

ON_GPU float largest(const float *x, int begin, int end)
{
    return block_max(own_best(x, begin, end).value);
}

ON_GPU float sum_of_terms(const float *x, int begin, int end, float peak)
{
    float total = 0;
    IN_BLOCK (i, begin, end) total += expf(x[i] - peak);
    return block_sum(total);
}

ON_GPU float log_sum_exp(const float *x, int begin, int end)
{
    float peak = largest(x, begin, end);
    return peak == -INFINITY ? peak : peak + logf(sum_of_terms(x, begin, end, peak));
}

/* With q the smoothed target: the loss is log-sum-exp - q . logits, and its gradient softmax - q.
 */
BOUNDED_KERNEL(cross_entropy_rows, CrossEntropyCall, WIDEST_BLOCK)
{
    size_t row = blockIdx.x;
    int count = call.logits.cols, target = call.targets[row];
    const float *logits = call.logits.data + row * count;
    Best best = block_best(own_best(logits, 0, count));
    float total = sum_of_terms(logits, 0, count, best.value), sum = 0;
    float even = call.smoothing / (float)count, on_target = 1 - call.smoothing;
    IN_BLOCK (i, 0, count) {
        sum += logits[i];
        if (!call.logits.grad) continue;
        float wanted = i == target ? even + on_target : even;
        call.logits.grad[row * count + i] +=
            call.weight * (expf(logits[i] - best.value) / total - wanted);
    }
    sum = block_sum(sum);
    if (threadIdx.x) return;
    call.losses[row] = best.value + logf(total) - on_target * logits[target] - even * sum;
    call.predictions[row] = MIN(best.index, count - 1);
}

bool cuda_cross_entropy(Device *device, const CrossEntropyCall *call)
{
    Gpu *gpu = (Gpu *)device;
    size_t rows = call->logits.rows;
    CrossEntropyCall staged = *call;
    staged.losses = (float *)gpu_scratch(gpu, 0, rows * sizeof(float));
    staged.predictions = (int32_t *)gpu_scratch(gpu, 1, rows * sizeof(int32_t));
    staged.targets = (const int32_t *)gpu_stage(gpu, call->targets, rows * sizeof(int32_t));
    LAUNCH(gpu, cross_entropy_rows, rows, threads_for_row(call->logits.cols), staged);
    return gpu_fetch(gpu, call->losses, staged.losses, rows * sizeof(float)) &&
           gpu_fetch(gpu, call->predictions, staged.predictions, rows * sizeof(int32_t));
}

/* ---- Queries: kernels/scalar/candidates.c has the rules. Only the first thread writes an answer.
 * ---- */

ON_GPU void discourage_repeats(const Bans *bans, float *logits)
{
    const int32_t *written = bans->written;
    int count = bans->written_count, before = bans->repeats.ngram - 1;
    float penalty = bans->repeats.penalty;
    IN_BLOCK (i, 0, count) {
        int earliest = 0;
        while (written[earliest] != written[i]) earliest++;
        float *logit = &logits[written[i]];
        if (penalty > 0 && earliest == i) *logit = *logit < 0 ? *logit * penalty : *logit / penalty;
    }
    __syncthreads();
    IN_BLOCK (i, 0, count) {
        int matched = 0;
        while (matched < MIN(before, i) && written[i - 1 - matched] == written[count - 1 - matched])
            matched++;
        if (matched == before) logits[written[i]] = -INFINITY;
    }
}

/* Returns the first token that may still be allowed. */
ON_GPU int apply_bans(const Bans *bans, float *logits, int vocabulary)
{
    discourage_repeats(bans, logits);
    int first = 0;
    for (int i = 0; i < bans->range_count; i++) {
        int end = MIN(bans->ranges[i].end, vocabulary);
        if (bans->ranges[i].begin == 0) first = MAX(first, end);
        IN_BLOCK (token, bans->ranges[i].begin, end) logits[token] = -INFINITY;
    }
    IN_BLOCK (i, 0, bans->token_count) logits[bans->tokens[i]] = -INFINITY;
    __syncthreads();
    if (bans->group <= first) return first;
    float together = log_sum_exp(logits, bans->group, vocabulary);
    return together > largest(logits, first, bans->group) ? bans->group : first;
}

ON_GPU void add_candidate(Query *query, int token, float logit)
{
    Candidate candidate = {token, logit};
    query->candidates[query->count++] = candidate;
}

/* Each thread knows the best of its own tokens. When that one is taken, the whole block finds the
 * thread's next, so a candidate costs no pass over the vocabulary. */
ON_GPU void find_likeliest(Query *query, float *logits, int first, int end)
{
    int threads = (int)blockDim.x;
    Best own = own_best(logits, first, end);
    for (int found = 0; found < query->wanted; found++) {
        Best best = block_best(own), next = no_best();
        if (best.value == -INFINITY) return;
        if (!threadIdx.x) {
            add_candidate(query, best.index, best.value);
            logits[best.index] = -INFINITY;
        }
        __syncthreads();
        int owner = (best.index - first) % threads;
        IN_BLOCK (turn, 0, howmany(end - first - owner, threads))
            next = better(next, logits[first + owner + turn * threads],
                          first + owner + turn * threads);
        next = block_best(next);
        if ((int)threadIdx.x == owner) own = next;
    }
}

/* Each thread weighs a run of tokens, and the first then walks to the drawn one. */
ON_GPU void draw(Query *query, const float *logits, int first, int end)
{
    __shared__ float masses[WIDEST_BLOCK];
    Best best = block_best(own_best(logits, first, end));
    float scale = 1 / fmaxf(query->temperature, 1e-6f), mass = 0;
    int threads = (int)blockDim.x, run = howmany(end - first, threads);
    int own = first + (int)threadIdx.x * run;
    for (int token = own; token < MIN(own + run, end); token++)
        mass += expf(scale * (logits[token] - best.value));
    masses[threadIdx.x] = mass;
    __syncthreads();
    if (threadIdx.x) return;
    double left = 0;
    for (int i = 0; i < threads; i++) left += masses[i];
    left *= query->uniform;
    int token = first;
    for (int i = 0; i < threads && left >= masses[i]; i++, token += run) left -= masses[i];
    for (; token < end; token++) {
        left -= expf(scale * (logits[token] - best.value));
        if (left < 0) break;
    }
    /* Rounding can leave the draw just beyond the total. */
    if (token >= end) token = best.index;
    add_candidate(query, token, logits[token]);
}

ON_GPU float boost_of(Boost boost, int32_t token)
{
    int low = 0, high = boost.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (boost.tokens[middle] == token) return boost.amount;
        if (boost.tokens[middle] < token) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

typedef struct {
    Tensor logits;
    Query *queries; /* with empty answers */
} GpuQueryBatch;

BOUNDED_KERNEL(answer_rows, GpuQueryBatch, WIDEST_BLOCK)
{
    Query *query = &call.queries[blockIdx.x];
    int vocabulary = call.logits.cols;
    float *logits = call.logits.data + (size_t)blockIdx.x * vocabulary;
    int first = apply_bans(&query->bans, logits, vocabulary);
    float normaliser = log_sum_exp(logits, first, vocabulary);
    if (!(fabsf(normaliser) < INFINITY)) return;
    if (!threadIdx.x && query->watching && query->watched >= first)
        query->watched_logprob = logits[query->watched] - normaliser;
    if (!query->wanted) return;
    for (const Boost *boost = query->boosts; boost < query->boosts + MAX_BOOSTS; boost++) {
        __syncthreads();
        IN_BLOCK (i, 0, boost->count) logits[boost->tokens[i]] += boost->amount;
    }
    __syncthreads();
    if (query->temperature > 0) {
        draw(query, logits, first, vocabulary);
    } else {
        find_likeliest(query, logits, first, vocabulary);
    }
    if (threadIdx.x) return;
    for (Candidate *one = query->candidates; one < query->candidates + query->count; one++) {
        one->logprob -= normaliser;
        for (int i = 0; i < MAX_BOOSTS; i++) one->logprob -= boost_of(query->boosts[i], one->token);
    }
}

static const int32_t *stage_tokens(Gpu *gpu, const int32_t *tokens, int count)
{
    return (const int32_t *)gpu_stage(gpu, tokens, count * sizeof *tokens);
}

/* The lists are staged after the queries, so that their lengths do not change the step's graph. */
void cuda_answer_queries(Device *device, Tensor logits, Query *queries)
{
    Gpu *gpu = (Gpu *)device;
    Staged room = gpu_stage_room(gpu, logits.rows * sizeof *queries);
    Query *staged = (Query *)room.host;
    for (int row = 0; row < logits.rows; row++) {
        queries[row].count = 0;
        queries[row].watched_logprob = -INFINITY;
        if (!staged) continue;
        staged[row] = queries[row];
        Bans *bans = &staged[row].bans;
        bans->tokens = stage_tokens(gpu, bans->tokens, bans->token_count);
        bans->written = stage_tokens(gpu, bans->written, bans->written_count);
        for (Boost *boost = staged[row].boosts; boost < staged[row].boosts + MAX_BOOSTS; boost++)
            boost->tokens = stage_tokens(gpu, boost->tokens, boost->count);
    }
    GpuQueryBatch questions = {logits, (Query *)room.twin};
    LAUNCH(gpu, answer_rows, logits.rows, threads_for_row(logits.cols), questions);
    if (!staged || !gpu_fetch(gpu, staged, room.twin, logits.rows * sizeof *queries)) return;
    for (int row = 0; row < logits.rows; row++) {
        memcpy(queries[row].candidates, staged[row].candidates, sizeof queries->candidates);
        queries[row].count = staged[row].count;
        queries[row].watched_logprob = staged[row].watched_logprob;
    }
}
