/* Unfolding, and the convolution of each channel alone. A thread gathers what one cell is owed, so
 * that no two add to the same place. */
#include "device/cuda/kernel.cuh"

/* Over time alone there is one bin, and one tap across it. */
typedef struct {
    int bins, out_bins, bin_taps, channels;
} Folding;

ON_GPU Folding folding_of(const UnfoldCall *call)
{
    int bins = MAX(call->bins, 1);
    Folding folding = {bins, howmany(bins, call->stride), call->bins ? call->taps : 1,
                       call->x.cols / bins};
    return folding;
}

KERNEL(unfold_cells, UnfoldCall)
{
    Folding shape = folding_of(&call);
    BY_THREAD (i, cell_count(call.out)) {
        int row = (int)(i / call.out.cols), column = (int)(i % call.out.cols);
        int channel = call.bins ? column % shape.channels : column / call.taps;
        int tap = call.bins ? column / shape.channels : column % call.taps;
        int time = row / shape.out_bins, sequence = sequence_at(call.out_sequences, time);
        int frame = (time - call.out_sequences.offsets[sequence]) * call.stride +
                    tap / shape.bin_taps - call.taps / 2;
        int bin = row % shape.out_bins * call.stride + tap % shape.bin_taps - shape.bin_taps / 2;
        bool inside = frame >= 0 && frame < length_of(call.x_sequences, sequence) && bin >= 0 &&
                      bin < shape.bins;
        size_t from = (size_t)call.x_sequences.offsets[sequence] + frame;
        call.out.data[i] =
            inside ? call.x.data[from * call.x.cols + bin * shape.channels + channel] : 0;
    }
}

/* The output, of so many, that reads `place` with this tap; or -1. */
ON_GPU int reader_of(int place, int tap, int taps, int stride, int outputs)
{
    int centre = place - tap + taps / 2;
    return centre >= 0 && centre % stride == 0 && centre / stride < outputs ? centre / stride : -1;
}

KERNEL(fold_cells, UnfoldCall)
{
    Folding shape = folding_of(&call);
    BY_THREAD (i, cell_count(call.x)) {
        int row = (int)(i / call.x.cols), sequence = sequence_at(call.x_sequences, row);
        int bin = (int)(i % call.x.cols) / shape.channels, channel = (int)(i % shape.channels);
        int frame = row - call.x_sequences.offsets[sequence];
        int times = length_of(call.out_sequences, sequence);
        float sum = 0;
        for (int tap = 0; tap < call.taps * shape.bin_taps; tap++) {
            int time = reader_of(frame, tap / shape.bin_taps, call.taps, call.stride, times);
            int out_bin =
                reader_of(bin, tap % shape.bin_taps, shape.bin_taps, call.stride, shape.out_bins);
            if (time < 0 || out_bin < 0) continue;
            size_t out_row =
                ((size_t)call.out_sequences.offsets[sequence] + time) * shape.out_bins + out_bin;
            int column = call.bins ? tap * shape.channels + channel : channel * call.taps + tap;
            sum += call.out.grad[out_row * call.out.cols + column];
        }
        call.x.grad[i] += sum;
    }
}

static UnfoldCall stage_unfolding(Gpu *gpu, UnfoldCall call)
{
    call.x_sequences = gpu_stage_sequences(gpu, call.x_sequences);
    call.out_sequences = gpu_stage_sequences(gpu, call.out_sequences);
    return call;
}

void cuda_unfold(Device *device, const UnfoldCall *call)
{
    Gpu *gpu = (Gpu *)device;
    LAUNCH_THREADS(gpu, unfold_cells, count_cells(call->out), stage_unfolding(gpu, *call));
}

void cuda_unfold_backward(Device *device, const UnfoldCall *call)
{
    Gpu *gpu = (Gpu *)device;
    LAUNCH_THREADS(gpu, fold_cells, count_cells(call->x), stage_unfolding(gpu, *call));
}

/* ---- Depthwise ---- */

/* With a direction of -1 the filter is transposed. */
ON_GPU float filtered(const DepthwiseCall *call, const float *x, size_t i, int direction)
{
    size_t cols = call->x.cols, column = i % cols;
    int row = (int)(i / cols), taps = call->weight.rows;
    const int *rows = call->sequences.offsets + sequence_at(call->sequences, row);
    float sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        int other = row + direction * (tap - taps / 2);
        if (other >= rows[0] && other < rows[1])
            sum += call->weight.data[tap * cols + column] * x[other * cols + column];
    }
    return sum;
}

KERNEL(filter_cells, DepthwiseCall)
{
    BY_THREAD (i, cell_count(call.x))
        call.out.data[i] = call.bias.data[i % call.x.cols] + filtered(&call, call.x.data, i, 1);
}

KERNEL(filter_cells_back, DepthwiseCall)
{
    BY_THREAD (i, cell_count(call.x)) call.x.grad[i] += filtered(&call, call.out.grad, i, -1);
}

typedef struct {
    DepthwiseCall filter;
    Parts parts;
    float *weight_parts, *bias_parts;
} FilterBackward;

/* dweight[tap] += x[t + shift] dout[t]. The first tap's thread also sums the bias's gradient. */
KERNEL(filter_parameter_parts, FilterBackward)
{
    const DepthwiseCall *filter = &call.filter;
    size_t cols = filter->x.cols;
    int taps = filter->weight.rows;
    BY_THREAD (i, call.parts.count * cell_count(filter->weight)) {
        int part = (int)(i / cols / taps), tap = (int)(i / cols % taps);
        int first = part * call.parts.rows, sequence = sequence_at(filter->sequences, first);
        const int *rows = filter->sequences.offsets + sequence;
        float of_weight = 0, of_bias = 0;
        for (int row = first; row < MIN(first + call.parts.rows, filter->x.rows); row++) {
            while (row >= rows[1]) rows++;
            int other = row + tap - taps / 2;
            float above = filter->out.grad[row * cols + i % cols];
            if (other >= rows[0] && other < rows[1])
                of_weight += above * filter->x.data[other * cols + i % cols];
            of_bias += above;
        }
        call.weight_parts[i] = of_weight;
        if (!tap) call.bias_parts[part * cols + i % cols] = of_bias;
    }
}

void cuda_depthwise(Device *device, const DepthwiseCall *call)
{
    Gpu *gpu = (Gpu *)device;
    DepthwiseCall staged = *call;
    staged.sequences = gpu_stage_sequences(gpu, call->sequences);
    LAUNCH_THREADS(gpu, filter_cells, count_cells(call->x), staged);
}

void cuda_depthwise_backward(Device *device, const DepthwiseCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Parts parts = gpu_parts(call->x.rows);
    FilterBackward back = {*call, parts,
                           (float *)gpu_scratch(gpu, 0, parts.count * tensor_size(call->weight)),
                           (float *)gpu_scratch(gpu, 1, parts.count * tensor_size(call->bias))};
    back.filter.sequences = gpu_stage_sequences(gpu, call->sequences);
    if (call->x.grad) LAUNCH_THREADS(gpu, filter_cells_back, count_cells(call->x), back.filter);
    int cells = (int)count_cells(call->weight);
    LAUNCH_THREADS(gpu, filter_parameter_parts, (size_t)parts.count * cells, back);
    gpu_add_parts(gpu, call->weight.grad, back.weight_parts, parts.count, cells);
    gpu_add_parts(gpu, call->bias.grad, back.bias_parts, parts.count, call->x.cols);
}

/* ---- Depthwise over time and frequency ---- */

/* What a tap reads for cell i of the result, which is zero beyond its sequence. */
ON_GPU float planar_input(const Depthwise2dCall *call, int sequence, size_t i, int tap)
{
    int channels = call->weight.cols, column = (int)(i % call->out.cols);
    int time = (int)(i / call->out.cols) - call->out_sequences.offsets[sequence];
    int frame = 2 * time + tap / PLANAR_TAPS - PLANAR_TAPS / 2;
    int bin = column / channels * 2 + tap % PLANAR_TAPS - PLANAR_TAPS / 2;
    if (frame < 0 || frame >= length_of(call->x_sequences, sequence) || bin < 0 ||
        bin >= call->x.cols / channels)
        return 0;
    size_t row = (size_t)call->x_sequences.offsets[sequence] + frame;
    return call->x.data[row * call->x.cols + bin * channels + column % channels];
}

KERNEL(filter_planes, Depthwise2dCall)
{
    size_t channels = call.weight.cols;
    BY_THREAD (i, cell_count(call.out)) {
        int sequence = sequence_at(call.out_sequences, (int)(i / call.out.cols));
        float sum = call.bias.data[i % channels];
        for (int tap = 0; tap < call.weight.rows; tap++)
            sum += call.weight.data[tap * channels + i % channels] *
                   planar_input(&call, sequence, i, tap);
        call.out.data[i] = sum;
    }
}

KERNEL(filter_planes_back, Depthwise2dCall)
{
    int channels = call.weight.cols;
    BY_THREAD (i, cell_count(call.x)) {
        int row = (int)(i / call.x.cols), sequence = sequence_at(call.x_sequences, row);
        int bin = (int)(i % call.x.cols) / channels, channel = (int)(i % channels);
        int frame = row - call.x_sequences.offsets[sequence];
        int times = length_of(call.out_sequences, sequence);
        float sum = 0;
        for (int tap = 0; tap < call.weight.rows; tap++) {
            int time = reader_of(frame, tap / PLANAR_TAPS, PLANAR_TAPS, 2, times);
            int out_bin =
                reader_of(bin, tap % PLANAR_TAPS, PLANAR_TAPS, 2, call.out.cols / channels);
            if (time < 0 || out_bin < 0) continue;
            size_t out_row = (size_t)call.out_sequences.offsets[sequence] + time;
            sum += call.weight.data[tap * channels + channel] *
                   call.out.grad[out_row * call.out.cols + out_bin * channels + channel];
        }
        call.x.grad[i] += sum;
    }
}

typedef struct {
    Depthwise2dCall filter;
    Parts parts; /* of the result's times */
    float *weight_parts, *bias_parts;
} PlanarBackward;

KERNEL(planar_parameter_parts, PlanarBackward)
{
    const Depthwise2dCall *filter = &call.filter;
    size_t channels = filter->weight.cols, cols = filter->out.cols;
    int taps = filter->weight.rows;
    BY_THREAD (i, call.parts.count * cell_count(filter->weight)) {
        int part = (int)(i / channels / taps), tap = (int)(i / channels % taps);
        int first = part * call.parts.rows;
        float of_weight = 0, of_bias = 0;
        for (int time = first; time < MIN(first + call.parts.rows, filter->out.rows); time++) {
            int sequence = sequence_at(filter->out_sequences, time);
            for (size_t at = time * cols + i % channels; at < (time + 1) * cols; at += channels) {
                of_weight += filter->out.grad[at] * planar_input(filter, sequence, at, tap);
                of_bias += filter->out.grad[at];
            }
        }
        call.weight_parts[i] = of_weight;
        if (!tap) call.bias_parts[part * channels + i % channels] = of_bias;
    }
}

static Depthwise2dCall stage_planes(Gpu *gpu, Depthwise2dCall call)
{
    call.x_sequences = gpu_stage_sequences(gpu, call.x_sequences);
    call.out_sequences = gpu_stage_sequences(gpu, call.out_sequences);
    return call;
}

void cuda_depthwise_2d(Device *device, const Depthwise2dCall *call)
{
    Gpu *gpu = (Gpu *)device;
    LAUNCH_THREADS(gpu, filter_planes, count_cells(call->out), stage_planes(gpu, *call));
}

void cuda_depthwise_2d_backward(Device *device, const Depthwise2dCall *call)
{
    Gpu *gpu = (Gpu *)device;
    Parts parts = gpu_parts(call->out.rows);
    PlanarBackward back = {*call, parts,
                           (float *)gpu_scratch(gpu, 0, parts.count * tensor_size(call->weight)),
                           (float *)gpu_scratch(gpu, 1, parts.count * tensor_size(call->bias))};
    back.filter = stage_planes(gpu, *call);
    if (call->x.grad) LAUNCH_THREADS(gpu, filter_planes_back, count_cells(call->x), back.filter);
    int cells = (int)count_cells(call->weight);
    LAUNCH_THREADS(gpu, planar_parameter_parts, (size_t)parts.count * cells, back);
    gpu_add_parts(gpu, call->weight.grad, back.weight_parts, parts.count, cells);
    gpu_add_parts(gpu, call->bias.grad, back.bias_parts, parts.count, call->weight.cols);
}
