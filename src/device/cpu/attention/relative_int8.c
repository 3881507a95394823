/* Self-attention with relative positions, in int8. The distances are packed as a second set of
 * keys. A task is a whole head of a sequence, which it packs in its own scratch. */
#include "device/cpu/attention/attention.h"
#include "device/cpu/attention/packed_head.h"

/* The distances that SCORE_ROWS queries need, when they must begin with a whole panel. */
static int span_of(int length)
{
    return length + SCORE_ROWS + PANEL_COLUMNS;
}

static size_t scratch_size(int length, int size)
{
    return packed_head_size(length, size) + packed_keys_size(2 * length - 1, size) +
           2 * head_scratch_size(span_of(length), size);
}

static View head_of(Tensor tensor, int row, int column)
{
    return view_from(view_of(tensor.data, tensor.cols), row, column);
}

static void attend_head(const Cpu *cpu, const void *argument, int task, void *scratch)
{
    const AttentionCall *call = argument;
    const Kernels *kernels = &cpu->kernels;
    const RelativePositions *relative = &call->relative;
    int sequence = task / call->heads, length = sequence_length(call->query_sequences, sequence);
    if (!length) return;
    int size = call->out.cols / call->heads, column = task % call->heads * size;
    int first_row = call->query_sequences.offsets[sequence], reach = length - 1;

    char *next = scratch;
    PackedHead head = packed_head_at(next, length, size);
    PackedKeys distances =
        packed_keys_at(next += packed_head_size(length, size), 2 * reach + 1, size);
    HeadScratch by_content =
        head_scratch_at(next += packed_keys_size(distances.length, size), span_of(length), size);
    HeadScratch by_distance =
        head_scratch_at(next + head_scratch_size(span_of(length), size), span_of(length), size);
    packed_head_fill(kernels, head, head_of(call->keys, first_row, column),
                     head_of(call->values, first_row, column), by_content);
    /* Only the sequence's own, so that their scales do not depend on the batch. */
    packed_keys_fill(kernels, distances,
                     head_of(relative->distances, relative->distances.rows / 2 - reach, column),
                     by_distance);

    for (int at = 0; at < length; at += SCORE_ROWS) {
        int rows = MIN(SCORE_ROWS, length - at), row = first_row + at;
        int ahead = MIN(SCORE_ROWS, length - at - rows);
        fetch_rows(head_of(call->queries, row + rows, column), ahead, size);
        fetch_rows(head_of(relative->queries, row + rows, column), ahead, size);
        fetch_rows(head_of(call->out, row, column), rows, size);
        /* Query i meets key 0 at distance `reach` - i. */
        int first = (reach - (at + rows - 1)) / PANEL_COLUMNS * PANEL_COLUMNS;
        packed_keys_score(kernels, head.keys, 0, length, head_of(call->queries, row, column), rows,
                          by_content);
        packed_keys_score(kernels, distances, first, reach - at + length - first,
                          head_of(relative->queries, row, column), rows, by_distance);
        for (int r = 0; r < rows; r++) {
            add_floats(view_from(by_content.scores, r, 0).data,
                       view_from(by_distance.scores, r, reach - (at + r) - first).data, length);
        }
        packed_head_mix(kernels, head, rows, head_of(call->out, row, column), by_content);
    }
}

bool relative_attention_int8(Device *device, const AttentionCall *call)
{
    int longest = 1;
    for (int s = 0; s < call->query_sequences.count; s++)
        longest = MAX(longest, sequence_length(call->query_sequences, s));
    if (!cpu_reserve_scratch(device, scratch_size(longest, call->out.cols / call->heads)))
        return false;
    cpu_run(device, attend_head, call, call->query_sequences.count * call->heads);
    return true;
}
