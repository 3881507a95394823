#include "train/loop/sharing.h"

#include <stdlib.h>
#include <string.h>

#include "comm/comm.h"

/* MPI need not know the device's memory, since that goes by way of the host's. */
static void start_sum(Trainer *trainer, size_t first, size_t count)
{
    Device *device = trainer->context.device;
    float *own = trainer->gradients + first;
    float *summed = trainer->host_gradients ? trainer->host_gradients + first : own;
    if (summed != own) device->table->copy(device, summed, own, count * sizeof *own);
    comm_start_sum(summed, count);
}

/* Starts the buckets that lie wholly at or beyond `first`. Their bounds depend on the count alone.
 */
static void send_from(Trainer *trainer, size_t first)
{
    size_t size = howmany(trainer->count, COMM_MOST_SUMS);
    while (trainer->shared_count < trainer->count) {
        size_t end = trainer->count - trainer->shared_count, begin = end - MIN(size, end);
        if (begin < first) return;
        start_sum(trainer, begin, end - begin);
        trainer->shared_count += end - begin;
    }
}

/* Milestones are left by a Transformer's encoder, whose stem and positions come before every block.
 */
static bool lies_below(const Parameter *parameter, int block)
{
    static const char encoder[] = "model.encoder.", layers[] = "model.encoder.layers.";
    if (strncmp(parameter->name, layers, strlen(layers)) == 0)
        return strtol(parameter->name + strlen(layers), NULL, 10) < block;
    return strncmp(parameter->name, encoder, strlen(encoder)) == 0 &&
           !strstr(parameter->name, "layer_norm");
}

static void watch(void *user, int block)
{
    Trainer *trainer = user;
    comm_advance();
    if (block == NO_MILESTONE) return;
    const ParameterList *list = trainer->parameters;
    size_t unfinished = 0;
    for (const Parameter *one = list->items; one < list->items + list->count; one++) {
        Tensor values = one->weight->values;
        if (values.grad && lies_below(one, block))
            unfinished = MAX(unfinished,
                             (size_t)(tensor_grad_row(values, values.rows) - trainer->gradients));
    }
    send_from(trainer, unfinished);
}

void sharing_expect_last_pass(Trainer *trainer)
{
    if (comm_size() > 1) trainer->context.watcher = (Watcher){watch, trainer};
}

void sharing_finish(Trainer *trainer)
{
    send_from(trainer, 0);
    comm_finish_sums();
    Device *device = trainer->context.device;
    if (trainer->host_gradients)
        device->table->copy(device, trainer->gradients, trainer->host_gradients,
                            trainer->count * sizeof(float));
    trainer->shared_count = 0;
    trainer->context.watcher = (Watcher){0};
}

void sharing_sum_losses(Losses *losses, double *work)
{
    enum { TOTAL = LOSS_PARTS, TARGETS, CORRECT, SKIPPED, WORK, SUMS };
    double sums[SUMS] = {[TOTAL] = losses->total,
                         [TARGETS] = (double)losses->targets,
                         [CORRECT] = (double)losses->correct,
                         [SKIPPED] = (double)losses->skipped,
                         [WORK] = *work};
    memcpy(sums, losses->parts, sizeof losses->parts);
    comm_sum(sums, SUMS);
    *losses = (Losses){sums[TOTAL], .targets = (int64_t)sums[TARGETS],
                       .correct = (int64_t)sums[CORRECT], .skipped = (int64_t)sums[SKIPPED]};
    memcpy(losses->parts, sums, sizeof losses->parts);
    *work = sums[WORK];
}
