/* The expected alignment of hard monotonic attention (Raffel et al., 2017). */
#include <math.h>

#include "base/random.h"
#include "device/cpu/attention/maps.h"

typedef struct {
    HeadMap energies, out, chances, arrivals;
    int head;
} StopHead;

static StopHead stop_head(const StopCall *call, int task)
{
    int sequence = task / call->out.heads, head = task % call->out.heads;
    return (StopHead){
        head_map(&call->energies, sequence, head), head_map(&call->out, sequence, head),
        head_map(&call->chances, sequence, head), head_map(&call->arrivals, sequence, head), head};
}

/* Box and Muller's transform. */
static float normal(uint64_t key, uint64_t index)
{
    float radius = sqrtf(-2 * logf((float)(1 - random_uniform(key, 2 * index))));
    return radius * cosf((float)(2 * M_PI * random_uniform(key, 2 * index + 1)));
}

/* The keys from `begin` on are to be passed, up to `stop`. */
typedef struct {
    int begin, stop, end;
} StopTarget;

static StopTarget target_of(const StopCall *call, HeadMap map, int row)
{
    const int *targets = call->training.targets;
    if (!targets || targets[map.first_row + row] < 0) return (StopTarget){0};
    int stop = targets[map.first_row + row];
    return (StopTarget){row ? MAX(targets[map.first_row + row - 1], 0) : 0, stop,
                        MIN(stop + 1, map.length)};
}

/* Returns the row's cross-entropy with its target. */
static float find_chances(const StopCall *call, const StopHead *head, int row)
{
    const StopTraining *training = &call->training;
    uint64_t key = random_mix(training->key,
                              (uint64_t)(head->out.first_row + row) * call->out.heads + head->head);
    StopTarget target = target_of(call, head->out, row);
    float charge = 0;
    for (int j = 0; j < head->out.length; j++) {
        float logit = row_of(head->energies.values, row)[j] + STOP_OFFSET;
        if (training->noise > 0) logit += training->noise * normal(key, j);
        row_of(head->chances.values, row)[j] = flush(1 / (1 + expf(-logit)));
        if (j < target.begin || j >= target.end) continue;
        charge += fmaxf(j == target.stop ? -logit : logit, 0) + log1pf(expf(-fabsf(logit)));
    }
    return charge;
}

/* With p the chances: arrival[j] = (1 - p[j - 1]) arrival[j - 1] + before[j], and
 * out[j] = p[j] arrival[j]. The usual parallel form divides by a running product of 1 - p, and
 * loses its mass once that underflows. Returns what passes the last key. */
static float scan_row(const StopHead *head, int row, float passed_before)
{
    int length = head->out.length;
    const float *chances = row_of(head->chances.values, row);
    const float *before = row ? row_of(head->out.values, row - 1) : NULL;
    float *arrivals = row_of(head->arrivals.values, row), *out = row_of(head->out.values, row);
    float moving = before ? 0 : 1;
    for (int j = 0; j < length; j++) {
        arrivals[j] = moving + (before ? before[j] : 0);
        /* What ran off the end stays there. */
        if (j == length - 1) arrivals[j] = fmaxf(arrivals[j] - passed_before, 0);
        out[j] = flush(chances[j] * arrivals[j]);
        moving = flush((1 - chances[j]) * arrivals[j]);
    }
    out[length - 1] += moving + passed_before;
    return moving + passed_before;
}

static void expect_head(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu, (void)scratch;
    const StopCall *call = argument;
    StopHead head = stop_head(call, task);
    float passed = 0;
    for (int r = 0; r < head.out.rows; r++) {
        float *charges = tensor_row(call->charges, head.out.first_row + r) + 2 * head.head;
        charges[1] = find_chances(call, &head, r);
        passed = scan_row(&head, r, passed);
        charges[0] = r < head.out.rows - 1 ? passed : 0;
    }
}

void cpu_expect_stops(Device *device, const StopCall *call)
{
    cpu_run(device, expect_head, call, call->out.queries.count * call->out.heads);
}

/* A row sums to 1, so what passes the last key is 1 less the stops, and its gradient comes off
 * theirs. With g that total, and s[j] = g[j] p[j] + (1 - p[j]) s[j + 1] the gradient of arrival[j]:
 * dp[j] = arrival[j] (g[j] - s[j + 1]), and s goes to the row before. */
static void expect_head_backward(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    (void)cpu;
    const StopCall *call = argument;
    StopHead head = stop_head(call, task);
    int length = head.out.length;
    float *carried = scratch;
    for (int j = 0; j < length; j++) carried[j] = 0;
    for (int r = head.out.rows - 1; r >= 0; r--) {
        const float *chances = row_of(head.chances.values, r), *above = row_of(head.out.grad, r);
        const float *arrivals = row_of(head.arrivals.values, r);
        float *slopes = row_of(head.energies.grad, r), onward = 0;
        float of_passed =
            above[length - 1] + (r < head.out.rows - 1 ? call->training.quantity_weight : 0);
        for (int j = length - 1; j >= 0; j--) {
            float p = chances[j], g = above[j] - of_passed + carried[j];
            slopes[j] += flush(arrivals[j] * (g - onward)) * p * (1 - p);
            carried[j] = onward = flush(g * p + (1 - p) * onward);
        }
        StopTarget target = target_of(call, head.out, r);
        for (int j = target.begin; j < target.end; j++)
            slopes[j] += call->training.target_weight * (chances[j] - (float)(j == target.stop));
    }
}

bool cpu_expect_stops_backward(Device *device, const StopCall *call)
{
    if (!cpu_reserve_scratch(device, map_longest(&call->out) * sizeof(float))) return false;
    cpu_run(device, expect_head_backward, call, call->out.queries.count * call->out.heads);
    return true;
}
