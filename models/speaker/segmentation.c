#include "models/speaker/segmentation.h"

#include <math.h>
#include <string.h>

#include "models/speaker/loader.h"
#include "models/speaker/steps.h"
#include "store/onnx_file.h"

enum { SINC_TAPS = 251, SINC_MIDDLE = SINC_TAPS / 2, SINC_STRIDE = 10, TAPS = 5, POOL = 3 };
enum { STAGES = 3, LSTM_LAYERS = 4, DIRECTIONS = 2, DENSE_LAYERS = 3 };

/* In ONNX's order. */
enum { GATE_INPUT, GATE_OUTPUT, GATE_FORGET, GATE_CELL, GATES };

/* Pooled rows at a time, so that a convolution's operands stay in the cache. */
enum { TILE = 50 };

#define LEAK 0.01f
#define NORM_EPSILON 1e-5f

const uint8_t segmentation_sets[SEGMENTATION_CLASSES] = {0, 1, 2, 4, 3, 5, 6};

const PinnedFile segmentation_source = {
    HUB_HUGGING_FACE,
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "onnx/model.onnx",
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
    5986908};

typedef struct {
    const float *gain, *bias;
} InstanceNorm;

/* The cell gate's rows are doubled, since tanh(x) = 2 sigmoid(2 x) - 1. */
typedef struct {
    Linear input, recurrent;
} LstmDirection;

struct Segmentation {
    InstanceNorm waveform_norm, norms[STAGES];
    /* Half of the sinc filters are even and half odd, so each needs half of its taps. */
    Linear even, odd;
    Linear convolutions[STAGES]; /* from 1 */
    LstmDirection lstms[LSTM_LAYERS][DIRECTIONS];
    Linear dense[DENSE_LAYERS];
};

/* ---- Loading ---- */

static InstanceNorm load_norm(SpeakerLoader *loader, TensorName name, int channels)
{
    const float *gain = loader_read(loader, tensor_name("%s.weight", name.text), SHAPE(channels));
    const float *bias = loader_read(loader, tensor_name("%s.bias", name.text), SHAPE(channels));
    return (InstanceNorm){loader_keep(loader, gain, channels), loader_keep(loader, bias, channels)};
}

/* In int8 the loud low frequencies would drown the rest. */
static Linear load_sinc_half(SpeakerLoader *loader, const float *filters, int count, float sign)
{
    enum { KEPT = SINC_MIDDLE + 1 };
    float *half = loader_zeros(loader, (size_t)count * KEPT);
    for (int i = 0; half && i < count * KEPT; i++) {
        const float *middle = filters + i / KEPT * SINC_TAPS + SINC_MIDDLE;
        int k = i % KEPT;
        half[i] = k ? middle[k] : middle[0] / 2;
        loader_require(loader, fabsf(middle[k] - sign * middle[-k]) < 1e-6f,
                       "its sinc filters are not symmetric");
    }
    return loader_linear(loader, half, NULL, count, KEPT, true);
}

static int load_sinc(SpeakerLoader *loader, Segmentation *network)
{
    TensorName name = {"/sincnet/conv1d.0/Concat_2_output_0"};
    int half = howmany(loader_length(loader, name, 0), 2);
    const float *filters = loader_read(loader, name, SHAPE(2 * half, 1, SINC_TAPS));
    if (!filters) return 1;
    network->even = load_sinc_half(loader, filters, half, 1);
    network->odd = load_sinc_half(loader, filters + half * SINC_TAPS, half, -1);
    return 2 * half;
}

static Linear load_convolution(SpeakerLoader *loader, int stage, int inputs)
{
    TensorName name = tensor_name("sincnet.conv1d.%d.weight", stage);
    int outputs = loader_length(loader, name, 0), depth = TAPS * inputs;
    const float *stored = loader_read(loader, name, SHAPE(outputs, inputs, TAPS));
    const float *bias =
        loader_read(loader, tensor_name("sincnet.conv1d.%d.bias", stage), SHAPE(outputs));
    float *weight = loader_zeros(loader, (size_t)outputs * depth);
    for (int i = 0; weight && i < outputs * depth; i++)
        weight[i / depth * depth + i % TAPS * inputs + i % depth / TAPS] = stored[i];
    return loader_linear(loader, weight, bias, outputs, depth, false);
}

static void double_cell_gate(float *rows, int width, int columns)
{
    for (int i = 0; i < width * columns; i++) rows[GATE_CELL * width * columns + i] *= 2;
}

/* The numbers in the names are those of the published export. */
static int load_lstm(SpeakerLoader *loader, int layer, int inputs, LstmDirection *directions)
{
    int number = 783 + 43 * layer;
    TensorName names[3];
    for (int i = 0; i < 3; i++) names[i] = tensor_name("onnx::LSTM_%d", number + i);
    int width = loader_length(loader, names[2], 2), gates = GATES * width;
    float *bias = loader_read(loader, names[0], SHAPE(DIRECTIONS, 2 * gates));
    float *input = loader_read(loader, names[1], SHAPE(DIRECTIONS, gates, inputs));
    float *recurrent = loader_read(loader, names[2], SHAPE(DIRECTIONS, gates, width));
    for (int d = 0; d < DIRECTIONS && loader_ok(loader); d++) {
        step_add(bias, bias + gates, gates);
        double_cell_gate(bias, width, 1);
        double_cell_gate(input, width, inputs);
        double_cell_gate(recurrent, width, width);
        directions[d].input = loader_linear(loader, input, bias, gates, inputs, false);
        directions[d].recurrent = loader_linear(loader, recurrent, NULL, gates, width, false);
        bias += 2 * gates;
        input += (size_t)gates * inputs;
        recurrent += (size_t)gates * width;
    }
    return DIRECTIONS * width;
}

static Linear load_dense(SpeakerLoader *loader, int layer, int inputs)
{
    bool last = layer == DENSE_LAYERS - 1;
    TensorName name = tensor_name("onnx::MatMul_%d", 915 + layer);
    int outputs = last ? SEGMENTATION_CLASSES : loader_length(loader, name, 1);
    const float *stored = loader_read(loader, name, SHAPE(inputs, outputs));
    const float *bias = loader_read(
        loader, last ? tensor_name("classifier.bias") : tensor_name("linear.%d.bias", layer),
        SHAPE(outputs));
    float *weight = loader_zeros(loader, (size_t)outputs * inputs);
    for (int i = 0; weight && i < inputs * outputs; i++)
        weight[i % outputs * inputs + i / outputs] = stored[i];
    return loader_linear(loader, weight, bias, outputs, inputs, true);
}

static void load_layers(SpeakerLoader *loader, Segmentation *network)
{
    network->waveform_norm = load_norm(loader, tensor_name("sincnet.wav_norm1d"), 1);
    int width = load_sinc(loader, network);
    for (int i = 0; i < STAGES; i++) {
        if (i) {
            network->convolutions[i] = load_convolution(loader, i, width);
            width = network->convolutions[i].weight.values.rows;
        }
        network->norms[i] = load_norm(loader, tensor_name("sincnet.norm1d.%d", i), width);
    }
    for (int i = 0; i < LSTM_LAYERS; i++) {
        width = load_lstm(loader, i, width, network->lstms[i]);
        loader_forget(loader);
    }
    for (int i = 0; i < DENSE_LAYERS; i++) {
        network->dense[i] = load_dense(loader, i, width);
        width = network->dense[i].weight.values.rows;
    }
}

const Segmentation *segmentation_load(const char *path, bool int8, Arena *memory, Error *error)
{
    SpeakerLoader loader;
    loader_open(&loader, path, onnx_file_parse, int8, memory);
    Segmentation *network = loader_allocate(&loader, sizeof *network);
    if (network) load_layers(&loader, network);
    return loader_close(&loader, error) ? network : NULL;
}

/* ---- Running ---- */

/* Each column over all rows, in place. */
static Tensor normalize(Context *context, Tensor x, InstanceNorm norm)
{
    double *restrict sums = context_push(context, x.cols * sizeof *sums);
    double *restrict squares = context_push(context, x.cols * sizeof *squares);
    float *restrict scales = context_push(context, x.cols * sizeof *scales);
    float *restrict shifts = context_push(context, x.cols * sizeof *shifts);
    if (!sums || !squares || !scales || !shifts) return x;
    for (int c = 0; c < x.cols; c++) sums[c] = squares[c] = 0;
    for (int r = 0; r < x.rows; r++) {
        const float *row = tensor_row(x, r);
        for (int c = 0; c < x.cols; c++) {
            sums[c] += row[c];
            squares[c] += (double)row[c] * row[c];
        }
    }
    for (int c = 0; c < x.cols; c++) {
        double mean = sums[c] / x.rows, variance = fmax(squares[c] / x.rows - mean * mean, 0);
        scales[c] = (float)(norm.gain[c] / sqrt(variance + NORM_EPSILON));
        shifts[c] = (float)(norm.bias[c] - mean * scales[c]);
    }
    for (int r = 0; r < x.rows; r++) {
        float *row = tensor_row(x, r);
        for (int c = 0; c < x.cols; c++) row[c] = row[c] * scales[c] + shifts[c];
    }
    return x;
}

/* The largest of every three rows of x, into some columns of `out`. */
static void pool(Tensor x, Tensor out, int column)
{
    for (int r = 0; x.data && r < out.rows; r++) {
        const float *a = tensor_row(x, POOL * r), *b = a + x.cols, *c = b + x.cols;
        float *restrict row = tensor_row(out, r) + column;
        for (int i = 0; i < x.cols; i++) row[i] = MAX(MAX(a[i], b[i]), c[i]);
    }
}

static Tensor filter_half(Context *context, const Linear *filters, float sign, const float *samples,
                          int rows)
{
    Tensor folded = context_tensor(context, rows, SINC_MIDDLE + 1, false);
    for (int r = 0; folded.data && r < rows; r++) {
        const float *middle = samples + r * SINC_STRIDE + SINC_MIDDLE;
        float *restrict row = tensor_row(folded, r);
        for (int k = 0; k <= SINC_MIDDLE; k++) row[k] = middle[k] + sign * middle[-k];
    }
    /* A slope of -1 gives the absolute value. */
    return step_rectify(op_linear(context, folded, filters, (Then){0}), -1);
}

/* A convolution, pooling, a norm and leaky ReLU. */
static Tensor run_stage(Context *context, const Segmentation *network, int stage, Tensor x)
{
    const Linear *convolution = stage ? &network->convolutions[stage] : NULL;
    int half = network->even.weight.values.rows;
    int convolved = convolution ? x.rows - TAPS + 1 : (x.rows - SINC_TAPS) / SINC_STRIDE + 1;
    Tensor out = context_tensor(context, convolved / POOL,
                                convolution ? convolution->weight.values.rows : 2 * half, false);
    ArenaMark mark = context->arena.top;
    for (int first = 0; first < out.rows && context_ok(context); first += TILE) {
        Tensor part = tensor_part(out, first, MIN(TILE, out.rows - first));
        int rows = POOL * part.rows;
        if (convolution) {
            Tensor unfolded = step_unfold(context, x, POOL * first, rows, TAPS, 1);
            pool(op_linear(context, unfolded, convolution, (Then){0}), part, 0);
        } else {
            const float *samples = x.data + POOL * first * SINC_STRIDE;
            pool(filter_half(context, &network->even, 1, samples, rows), part, 0);
            pool(filter_half(context, &network->odd, -1, samples, rows), part, half);
        }
        arena_pop_to(&context->arena, mark);
    }
    return step_rectify(normalize(context, out, network->norms[stage]), LEAK);
}

/* `cell` holds twice the cell's state, which is what its tanh needs. */
static void step_lstm(Context *context, const Linear *recurrent, Tensor input, Tensor hidden,
                      Tensor cell)
{
    Then squash = {.activation = ACTIVATION_SIGMOID};
    int width = cell.cols;
    Tensor sums = op_linear(context, hidden, recurrent, (Then){.residual = input});
    const float *restrict gates = op_pointwise(context, sums, (Tensor){0}, squash).data;
    if (!gates) return;
    for (int i = 0; i < width; i++) {
        cell.data[i] = gates[GATE_FORGET * width + i] * cell.data[i] +
                       gates[GATE_INPUT * width + i] * (4 * gates[GATE_CELL * width + i] - 2);
    }
    const float *restrict squashed = op_pointwise(context, cell, (Tensor){0}, squash).data;
    for (int i = 0; squashed && i < width; i++)
        hidden.data[i] = gates[GATE_OUTPUT * width + i] * (2 * squashed[i] - 1);
}

static Tensor run_lstm(Context *context, const LstmDirection *directions, Tensor x)
{
    int width = directions->recurrent.weight.values.cols;
    Tensor out = context_tensor(context, x.rows, DIRECTIONS * width, false);
    ArenaMark start = context->arena.top;
    for (int d = 0; d < DIRECTIONS; d++) {
        Tensor inputs = op_linear(context, x, &directions[d].input, (Then){0});
        Tensor state = context_tensor(context, 2, width, false);
        if (!state.data) break;
        memset(state.data, 0, tensor_size(state));
        ArenaMark mark = context->arena.top;
        for (int i = 0; i < x.rows; i++) {
            int t = d ? x.rows - 1 - i : i;
            step_lstm(context, &directions[d].recurrent, tensor_part(inputs, t, 1),
                      tensor_part(state, 0, 1), tensor_part(state, 1, 1));
            memcpy(tensor_row(out, t) + d * width, state.data, width * sizeof(float));
            arena_pop_to(&context->arena, mark);
        }
        arena_pop_to(&context->arena, start);
    }
    return out;
}

Tensor segmentation_run(Context *context, const Segmentation *network, const float *samples,
                        int count)
{
    ArenaMark mark = context->arena.top;
    Tensor x = normalize(context, op_input(context, samples, count, 1), network->waveform_norm);
    for (int i = 0; i < STAGES; i++) x = run_stage(context, network, i, x);
    for (int i = 0; i < LSTM_LAYERS; i++)
        x = context_keep_only(context, mark, run_lstm(context, network->lstms[i], x));
    for (int i = 0; i < DENSE_LAYERS; i++) {
        x = op_linear(context, x, &network->dense[i], (Then){0});
        if (i < DENSE_LAYERS - 1) step_rectify(x, LEAK);
    }
    return x;
}
