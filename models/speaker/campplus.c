/* CAM++ (Wang et al., 2023): a small ResNet over time and frequency, then densely connected
 * time-delay layers with context-aware masks, and statistics pooling.
 *
 * A convolution's three taps in time are three groups of a product's outputs, which are then
 * shifted and added. Each input is so rounded to 8 bits once, and not three times. */
#include <math.h>
#include <string.h>

#include "models/speaker/embedder.h"
#include "models/speaker/loader.h"
#include "models/speaker/steps.h"
#include "store/torch_file.h"

enum { RESIDUAL_BLOCKS = 4, HEAD_BANDS = FILTER_BANK_BANDS / 8, TAPS = 3, TDNN_TAPS = 5 };
enum { DENSE_BLOCKS = 3, MOST_DENSE_LAYERS = 32, CONTEXT_FRAMES = 100 };

#define NORM_EPSILON 1e-5f

/* A batch norm with its stored statistics: scale * x + shift. */
typedef struct {
    const float *scale, *shift;
} BatchNorm;

/* With its batch norm. The weight is [tap in time][output][tap in frequency][input]. */
typedef struct {
    Linear linear;
    const float *shift;
    int taps, stride; /* the stride is in frequency alone */
    int inputs, outputs;
} HeadConvolution;

typedef struct {
    BatchNorm norm;
    Linear bottleneck, local, squeeze, excite;
} DenseLayer;

typedef struct {
    DenseLayer layers[MOST_DENSE_LAYERS];
    int layer_count;
    BatchNorm norm;
    Linear transition;
} DenseBlock;

typedef struct {
    HeadConvolution first, last;
    struct {
        HeadConvolution first, second, shortcut; /* the shortcut has no taps where there is none */
    } residual[RESIDUAL_BLOCKS];
    Linear tdnn;
    DenseBlock blocks[DENSE_BLOCKS];
    BatchNorm norm;
    Linear projection;
} CamPlusPlus;

/* ---- Loading ---- */

static BatchNorm load_norm(SpeakerLoader *loader, TensorName name, int count, bool affine)
{
    const int *shape = SHAPE(count);
    float *shift = loader_read(loader, tensor_name("%s.running_mean", name.text), shape);
    float *scale = loader_read(loader, tensor_name("%s.running_var", name.text), shape);
    float *gain = affine ? loader_read(loader, tensor_name("%s.weight", name.text), shape) : NULL;
    float *bias = affine ? loader_read(loader, tensor_name("%s.bias", name.text), shape) : NULL;
    for (int i = 0; i < count && loader_ok(loader); i++) {
        loader_require(loader, scale[i] >= 0, "a variance is negative");
        scale[i] = (gain ? gain[i] : 1) / sqrtf(scale[i] + NORM_EPSILON);
        shift[i] = (bias ? bias[i] : 0) - shift[i] * scale[i];
    }
    return (BatchNorm){loader_keep(loader, scale, count), loader_keep(loader, shift, count)};
}

static HeadConvolution load_head(SpeakerLoader *loader, TensorName name, TensorName norm_name,
                                 HeadConvolution shape)
{
    int taps = shape.taps, inputs = shape.inputs, outputs = shape.outputs;
    const float *stored = loader_read(loader, name, SHAPE(outputs, inputs, taps, taps));
    BatchNorm norm = load_norm(loader, norm_name, outputs, true);
    int count = outputs * inputs * taps * taps;
    float *weight = loader_zeros(loader, count);
    for (int i = 0; weight && i < count; i++) {
        int time = i % taps, band = i / taps % taps, input = i / (taps * taps) % inputs,
            output = i / (taps * taps * inputs);
        weight[((time * outputs + output) * taps + band) * inputs + input] =
            stored[i] * norm.scale[output];
    }
    /* So short a sum gains nothing from int8. */
    bool exact = taps == 1 || inputs == 1;
    shape.linear = loader_linear(loader, weight, NULL, taps * outputs, taps * inputs, exact);
    shape.shift = norm.shift;
    return shape;
}

static int load_heads(SpeakerLoader *loader, CamPlusPlus *network)
{
    TensorName first = {"head.conv1.weight"};
    int width = loader_length(loader, first, 0);
    HeadConvolution plain = {.taps = TAPS, .stride = 1, .inputs = width, .outputs = width};
    HeadConvolution entry = plain, halving = plain, shortcut = plain;
    entry.inputs = shortcut.taps = 1;
    halving.stride = shortcut.stride = 2;
    network->first = load_head(loader, first, tensor_name("head.bn1"), entry);
    for (int i = 0; i < RESIDUAL_BLOCKS; i++) {
        TensorName block = tensor_name("head.layer%d.%d", i / 2 + 1, i % 2);
        const char *at = block.text;
        network->residual[i].first = load_head(loader, tensor_name("%s.conv1.weight", at),
                                               tensor_name("%s.bn1", at), i % 2 ? plain : halving);
        network->residual[i].second =
            load_head(loader, tensor_name("%s.conv2.weight", at), tensor_name("%s.bn2", at), plain);
        if (i % 2) continue;
        network->residual[i].shortcut = load_head(loader, tensor_name("%s.shortcut.0.weight", at),
                                                  tensor_name("%s.shortcut.1", at), shortcut);
    }
    network->last =
        load_head(loader, tensor_name("head.conv2.weight"), tensor_name("head.bn2"), halving);
    return width;
}

/* Our rows are [band][channel], and the checkpoint's [channel][band]. */
static Linear load_tdnn(SpeakerLoader *loader, int channels)
{
    TensorName name = {"xvector.tdnn.linear.weight"};
    int outputs = loader_length(loader, name, 0), inputs = channels * HEAD_BANDS;
    const float *stored = loader_read(loader, name, SHAPE(outputs, inputs, TDNN_TAPS));
    BatchNorm norm =
        load_norm(loader, tensor_name("xvector.tdnn.nonlinear.batchnorm"), outputs, true);
    int count = outputs * inputs * TDNN_TAPS;
    float *weight = loader_zeros(loader, count);
    for (int i = 0; weight && i < count; i++) {
        int tap = i % TDNN_TAPS, input = i / TDNN_TAPS % inputs, output = i / (TDNN_TAPS * inputs);
        weight[(output * TDNN_TAPS + tap) * inputs + input % HEAD_BANDS * channels +
               input / HEAD_BANDS] = stored[i] * norm.scale[output];
    }
    return loader_linear(loader, weight, norm.shift, outputs, TDNN_TAPS * inputs, false);
}

/* A convolution of one tap, and the batch norm after it if one is named. */
static Linear load_pointwise(SpeakerLoader *loader, TensorName layer, int inputs,
                             const char *norm_name)
{
    TensorName name = tensor_name("%s.weight", layer.text),
               bias = tensor_name("%s.bias", layer.text);
    int outputs = loader_length(loader, name, 0);
    float *weight = loader_read(loader, name, SHAPE(outputs, inputs, 1));
    const float *shift =
        loader_has(loader, bias) ? loader_read(loader, bias, SHAPE(outputs)) : NULL;
    if (norm_name) {
        bool affine = loader_has(loader, tensor_name("%s.weight", norm_name));
        BatchNorm norm = load_norm(loader, tensor_name("%s", norm_name), outputs, affine);
        for (int o = 0; o < outputs && loader_ok(loader); o++) {
            for (int i = 0; i < inputs; i++) weight[(size_t)o * inputs + i] *= norm.scale[o];
        }
        shift = norm.shift;
    }
    return loader_linear(loader, weight, shift, outputs, inputs, false);
}

static int outputs_of(const Linear *linear)
{
    return linear->weight.values.rows;
}

static DenseLayer load_dense_layer(SpeakerLoader *loader, const char *at, int inputs)
{
    DenseLayer layer;
    layer.norm = load_norm(loader, tensor_name("%s.nonlinear1.batchnorm", at), inputs, true);
    layer.bottleneck = load_pointwise(loader, tensor_name("%s.linear1", at), inputs,
                                      tensor_name("%s.nonlinear2.batchnorm", at).text);
    int width = outputs_of(&layer.bottleneck);
    layer.squeeze = load_pointwise(loader, tensor_name("%s.cam_layer.linear1", at), width, NULL);
    layer.excite = load_pointwise(loader, tensor_name("%s.cam_layer.linear2", at),
                                  outputs_of(&layer.squeeze), NULL);
    int growth = outputs_of(&layer.excite), count = growth * width;
    const float *stored = loader_read(loader, tensor_name("%s.cam_layer.linear_local.weight", at),
                                      SHAPE(growth, width, TAPS));
    float *weight = loader_zeros(loader, (size_t)TAPS * count);
    for (int i = 0; weight && i < TAPS * count; i++)
        weight[i % TAPS * count + i / TAPS] = stored[i];
    layer.local = loader_linear(loader, weight, NULL, TAPS * growth, width, false);
    return layer;
}

static int load_dense_block(SpeakerLoader *loader, int number, int width, DenseBlock *block)
{
    for (;;) {
        TensorName layer = tensor_name("xvector.block%d.tdnnd%d", number, block->layer_count + 1);
        if (block->layer_count == MOST_DENSE_LAYERS ||
            !loader_has(loader, tensor_name("%s.linear1.weight", layer.text)))
            break;
        block->layers[block->layer_count] = load_dense_layer(loader, layer.text, width);
        width += outputs_of(&block->layers[block->layer_count++].excite);
        loader_forget(loader);
    }
    block->norm = load_norm(loader, tensor_name("xvector.transit%d.nonlinear.batchnorm", number),
                            width, true);
    block->transition =
        load_pointwise(loader, tensor_name("xvector.transit%d.linear", number), width, NULL);
    return outputs_of(&block->transition);
}

static const void *load(const char *path, bool int8, Arena *memory, int *dimensions, Error *error)
{
    SpeakerLoader loader;
    loader_open(&loader, path, torch_file_parse, int8, memory);
    CamPlusPlus *network = loader_allocate(&loader, sizeof *network);
    if (network) {
        network->tdnn = load_tdnn(&loader, load_heads(&loader, network));
        int width = outputs_of(&network->tdnn);
        for (int i = 0; i < DENSE_BLOCKS; i++)
            width = load_dense_block(&loader, i + 1, width, &network->blocks[i]);
        network->norm =
            load_norm(&loader, tensor_name("xvector.out_nonlinear.batchnorm"), width, true);
        network->projection = load_pointwise(&loader, tensor_name("xvector.dense.linear"),
                                             2 * width, "xvector.dense.nonlinear.batchnorm");
        *dimensions = outputs_of(&network->projection);
    }
    return loader_close(&loader, error) ? network : NULL;
}

/* ---- Running ---- */

/* Rows of x and `out` are [band][channel]. Adds to `out`, and rectifies it if asked. */
static void convolve_onto(Context *context, const HeadConvolution *layer, Tensor x, Tensor out,
                          bool rectify)
{
    int width = layer->outputs, bands = out.cols / width, reach = layer->taps / 2;
    ArenaMark mark = context->arena.top;
    for (int t = 0; t < x.rows && context_ok(context); t++) {
        Tensor frame = {tensor_row(x, t), NULL, x.cols / layer->inputs, layer->inputs};
        Tensor unfolded = step_unfold(context, frame, -reach, bands, layer->taps, layer->stride);
        Tensor sums = op_linear(context, unfolded, &layer->linear, (Then){0});
        for (int tap = 0; sums.data && tap < layer->taps; tap++) {
            int target = t + reach - tap;
            for (int b = 0; target >= 0 && target < x.rows && b < bands; b++) {
                step_add(tensor_row(out, target) + b * width, tensor_row(sums, b) + tap * width,
                         width);
            }
        }
        if (rectify && t) step_rectify(tensor_part(out, t - 1, 1), 0);
        arena_pop_to(&context->arena, mark);
    }
    if (rectify) step_rectify(tensor_part(out, x.rows - 1, 1), 0);
}

static void add_shifts(const HeadConvolution *layer, Tensor out)
{
    size_t count = out.data ? (size_t)out.rows * out.cols : 0;
    for (size_t i = 0; i < count; i += layer->outputs)
        step_add(out.data + i, layer->shift, layer->outputs);
}

static Tensor convolve(Context *context, const HeadConvolution *layer, Tensor x, bool rectify)
{
    int bands = x.cols / layer->inputs / layer->stride;
    Tensor out = context_tensor(context, x.rows, bands * layer->outputs, false);
    if (out.data) memset(out.data, 0, tensor_size(out));
    add_shifts(layer, out);
    convolve_onto(context, layer, x, out, rectify);
    return out;
}

static Tensor run_head(Context *context, const CamPlusPlus *network, Tensor x)
{
    ArenaMark mark = context->arena.top;
    x = convolve(context, &network->first, x, true);
    for (int i = 0; i < RESIDUAL_BLOCKS; i++) {
        const HeadConvolution *second = &network->residual[i].second;
        const HeadConvolution *shortcut = &network->residual[i].shortcut;
        Tensor inner = convolve(context, &network->residual[i].first, x, true);
        if (shortcut->taps) x = convolve(context, shortcut, x, false);
        add_shifts(second, x);
        convolve_onto(context, second, inner, x, true);
        x = context_keep_only(context, mark, x);
    }
    return convolve(context, &network->last, x, true);
}

/* ReLU of the batch norm of x's first columns. */
static Tensor activate(Context *context, Tensor x, int columns, BatchNorm norm)
{
    Tensor out = context_tensor(context, x.rows, columns, false);
    for (int t = 0; out.data && t < x.rows; t++) {
        const float *from = tensor_row(x, t);
        float *restrict to = tensor_row(out, t);
        for (int c = 0; c < columns; c++) {
            float value = from[c] * norm.scale[c] + norm.shift[c];
            to[c] = MAX(value, 0);
        }
    }
    return out;
}

/* For each run of CONTEXT_FRAMES, its mean plus the mean of all. */
static Tensor pool_contexts(Context *context, Tensor x)
{
    int runs = howmany(x.rows, CONTEXT_FRAMES);
    Tensor out = context_tensor(context, runs, x.cols, false);
    float *total = context_push(context, x.cols * sizeof *total);
    if (!total) return out;
    for (int r = 0, t = 0; r < runs; r++, t += CONTEXT_FRAMES)
        step_sum_rows(x, t, MIN(CONTEXT_FRAMES, x.rows - t), tensor_row(out, r));
    step_sum_rows(out, 0, runs, total);
    for (int r = 0, t = 0; r < runs; r++, t += CONTEXT_FRAMES) {
        float *row = tensor_row(out, r), length = (float)MIN(CONTEXT_FRAMES, x.rows - t);
        for (int c = 0; c < x.cols; c++) row[c] = row[c] / length + total[c] / (float)x.rows;
    }
    return out;
}

/* Reads the columns of x that are there so far, and writes the next. */
static void run_dense_layer(Context *context, const DenseLayer *layer, int dilation, Tensor x)
{
    ArenaMark mark = context->arena.top;
    int known = layer->bottleneck.weight.values.cols, growth = outputs_of(&layer->excite);
    Tensor hidden = activate(context, x, known, layer->norm);
    hidden = step_rectify(op_linear(context, hidden, &layer->bottleneck, (Then){0}), 0);
    Tensor mask = op_linear(context, pool_contexts(context, hidden), &layer->squeeze, (Then){0});
    mask = op_linear(context, step_rectify(mask, 0), &layer->excite,
                     (Then){.activation = ACTIVATION_SIGMOID});
    Tensor sums = op_linear(context, hidden, &layer->local, (Then){0});
    for (int t = 0; sums.data && t < x.rows; t++) {
        float *restrict out = tensor_row(x, t) + known;
        const float *gates = tensor_row(mask, t / CONTEXT_FRAMES);
        memcpy(out, tensor_row(sums, t) + growth, growth * sizeof *out);
        if (t >= dilation) step_add(out, tensor_row(sums, t - dilation), growth);
        if (t + dilation < x.rows)
            step_add(out, tensor_row(sums, t + dilation) + 2 * growth, growth);
        for (int c = 0; c < growth; c++) out[c] *= gates[c];
    }
    arena_pop_to(&context->arena, mark);
}

static Tensor run_dense_block(Context *context, const DenseBlock *block, int dilation, Tensor x)
{
    Tensor all = context_tensor(context, x.rows, block->transition.weight.values.cols, false);
    for (int t = 0; all.data && t < x.rows; t++)
        memcpy(tensor_row(all, t), tensor_row(x, t), x.cols * sizeof(float));
    for (int i = 0; i < block->layer_count; i++)
        run_dense_layer(context, &block->layers[i], dilation, all);
    return op_linear(context, activate(context, all, all.cols, block->norm), &block->transition,
                     (Then){0});
}

/* Takes each column's mean out of x, and returns the means and then the deviations. */
static Tensor centre(Context *context, Tensor x)
{
    Tensor statistics = context_tensor(context, 1, 2 * x.cols, false);
    if (!statistics.data) return statistics;
    float *restrict means = statistics.data, *restrict deviations = statistics.data + x.cols;
    step_sum_rows(x, 0, x.rows, means);
    for (int c = 0; c < x.cols; c++) {
        means[c] /= (float)x.rows;
        deviations[c] = 0;
    }
    for (int t = 0; t < x.rows; t++) {
        float *row = tensor_row(x, t);
        for (int c = 0; c < x.cols; c++) {
            row[c] -= means[c];
            deviations[c] += row[c] * row[c];
        }
    }
    for (int c = 0; c < x.cols; c++) deviations[c] = sqrtf(deviations[c] / (float)(x.rows - 1));
    return statistics;
}

static Tensor embed(Context *context, const void *weights, Tensor features)
{
    const CamPlusPlus *network = weights;
    ArenaMark mark = context->arena.top;
    centre(context, features);
    Tensor x = run_head(context, network, features);
    x = step_unfold(context, x, -(TDNN_TAPS / 2), howmany(x.rows, 2), TDNN_TAPS, 2);
    x = step_rectify(op_linear(context, x, &network->tdnn, (Then){0}), 0);
    for (int i = 0; i < DENSE_BLOCKS; i++) {
        x = context_keep_only(context, mark, x);
        x = run_dense_block(context, &network->blocks[i], i ? 2 : 1, x);
    }
    Tensor statistics = centre(context, activate(context, x, x.cols, network->norm));
    return op_linear(context, statistics, &network->projection, (Then){0});
}

const Embedder campplus_embedder = {
    .source = {HUB_MODELSCOPE, "iic/speech_campplus_sv_zh_en_16k-common_advanced", "master",
               "campplus_cn_en_common.pt",
               "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199", 28044640},
    /* For the data, see diarize/cluster.h. A wrong name is worse than none. */
    .scale = {.ceiling = 0.9f, .half_seconds = 0.8f, .same_voice = 0.78f, .known_voice = 0.7f},
    .load = load,
    .embed = embed,
};
