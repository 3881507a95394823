/* Plain C: what runs on any CPU, and the reference for every other level. */
#include <math.h>
#include <string.h>

#include "kernels/levels.h"
#include "kernels/scalar/epilogue.h"

static float maximum(const float *x, int count)
{
    float peak = -INFINITY;
    for (int i = 0; i < count; i++) peak = MAX(x[i], peak);
    return peak;
}

static float exponentiate(const float *x, int count, float peak, float scale, float *out)
{
    double sum = 0;
    for (int i = 0; i < count; i++) {
        float term = expf(scale * (x[i] - peak));
        if (out) out[i] = term;
        sum += term;
    }
    return (float)sum;
}

static void quantize(const float *x, int depth, RowBlock *row)
{
    for (int b = 0; b < block_count(depth); b++, x += BLOCK_DEPTH) {
        int count = block_depth(depth, b);
        float low = x[0];
        for (int i = 1; i < count; i++) low = MIN(x[i], low);
        float range = fmaxf(maximum(x, count) - low, SMALLEST_RANGE), inverse = 255 / range;
        row[b] = (RowBlock){.scale = range / 255, .extra = low};
        for (int i = 0; i < count; i++) row[b].values[i] = (uint8_t)lrintf((x[i] - low) * inverse);
    }
}

static void quantize_softmax(const float *scores, int depth, float scale, RowBlock *row)
{
    float peak = maximum(scores, depth), total = 0;
    for (int b = 0; b < block_count(depth); b++, scores += BLOCK_DEPTH) {
        int count = block_depth(depth, b), sum = 0;
        float block_peak = maximum(scores, count);
        row[b] = (RowBlock){.scale = expf(scale * (block_peak - peak))};
        for (int i = 0; i < count; i++) {
            row[b].values[i] = (uint8_t)lrintf(255 * expf(scale * (scores[i] - block_peak)));
            sum += row[b].values[i];
        }
        row[b].extra = row[b].scale * (float)sum;
        total += row[b].extra;
    }
    for (int b = 0; b < block_count(depth); b++) {
        row[b].scale /= total;
        row[b].extra /= total;
    }
}

/* The largest sum of like-signed values in any group that shares a 16-bit accumulator. */
static float largest_group_sum(const float *x, int count)
{
    float largest = SMALLEST_RANGE;
    for (int step = 0; step < count; step += DEPTH_STEP) {
        for (int pair = 0; pair < 4; pair += 2) {
            float positive = 0, negative = 0;
            for (int i = step + pair; i < step + DEPTH_STEP; i += i % 2 ? 3 : 1) {
                positive += MAX(x[i], 0);
                negative -= MIN(x[i], 0);
            }
            largest = MAX(largest, MAX(positive, negative));
        }
    }
    return largest;
}

static void pack_column(const PanelSource *source, int column, int b, PanelBlock *block)
{
    int count = block_depth(source->depth, b), sum = 0;
    float x[BLOCK_DEPTH] = {0}, mean = 0;
    for (int i = 0; i < count && column < source->columns; i++) {
        x[i] = source->data[column * source->column_stride +
                            (b * BLOCK_DEPTH + i) * source->depth_stride];
        mean += x[i];
    }
    mean /= (float)count;
    for (int i = 0; i < count && source->centred; i++) x[i] -= mean;
    float range = largest_group_sum(x, count), inverse = GROUP_LIMIT / range;
    for (int i = 0; i < roundup(count, DEPTH_STEP); i++) {
        block->values[i / 4][column][i % 4] = (int8_t)lrintf(x[i] * inverse);
        sum += block->values[i / 4][column][i % 4];
    }
    block->scale[column] = range / GROUP_LIMIT;
    block->extra[column] = source->centred ? mean : block->scale[column] * (float)sum;
}

static void pack(const PanelSource *source, void *panel)
{
    for (int b = 0; b < block_count(source->depth); b++) {
        for (int c = 0; c < PANEL_COLUMNS; c++) pack_column(source, c, b, panel_block(panel, b));
    }
}

void unpack_column(const void *panels, int column, int depth, float *out)
{
    const char *panel = (const char *)panels + (size_t)(column / PANEL_COLUMNS) * panel_size(depth);
    int c = column % PANEL_COLUMNS;
    for (int i = 0; i < depth; i++) {
        const PanelBlock *block = panel_block(panel, i / BLOCK_DEPTH);
        int8_t value = block->values[i % BLOCK_DEPTH / 4][c][i % 4];
        out[i] = block->scale[c] * (float)value;
    }
}

/* Columns are first laid out whole, which turns the sums into loops that compilers vectorise. */
static void multiply_block(const RowBlock *rows, int row_count, int row_blocks,
                           const PanelBlock *block, int count, float *out, size_t stride)
{
    int16_t columns[PANEL_COLUMNS][BLOCK_DEPTH] = {{0}};
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < PANEL_COLUMNS; c++)
            columns[c][i] = (int16_t)block->values[i / 4][c][i % 4];
    }
    for (int r = 0; r < row_count; r++, rows += row_blocks, out += stride) {
        int16_t row[BLOCK_DEPTH];
        for (int i = 0; i < BLOCK_DEPTH; i++) row[i] = rows->values[i];
        for (int c = 0; c < PANEL_COLUMNS; c++) {
            int32_t sum = 0;
            for (int i = 0; i < BLOCK_DEPTH; i++) sum += row[i] * columns[c][i];
            out[c] += rows->scale * block->scale[c] * (float)sum + rows->extra * block->extra[c];
        }
    }
}

static void multiply(const RowBlock *rows, int row_count, const void *panels, int panel_count,
                     int depth, float *out, size_t stride)
{
    for (int r = 0; r < row_count; r++) {
        memset(out + r * stride, 0, (size_t)panel_count * PANEL_COLUMNS * sizeof *out);
    }
    for (int p = 0; p < panel_count; p++) {
        const char *panel = (const char *)panels + p * panel_size(depth);
        for (int b = 0; b < block_count(depth); b++) {
            multiply_block(rows + b, row_count, block_count(depth), panel_block(panel, b),
                           block_depth(depth, b), out + p * PANEL_COLUMNS, stride);
        }
    }
}

static void finish(const float *sums, int count, const Epilogue *epilogue, float *out)
{
    for (int i = 0; i < count; i++) {
        float x = sums[i] + (epilogue->bias ? epilogue->bias[i] : 0);
        x = activate(x, epilogue->activation);
        out[i] = x * dropout_factor(epilogue->dropout, i) +
                 (epilogue->residual ? epilogue->residual[i] : 0);
    }
}

static void finish_backward(float *gradient, const float *before, int count, Epilogue epilogue)
{
    for (int i = 0; i < count; i++) {
        gradient[i] *= dropout_factor(epilogue.dropout, i);
        if (epilogue.activation != ACTIVATION_NONE)
            gradient[i] *= activation_slope(before[i], epilogue.activation);
    }
}

/* Returns one over the deviation. */
static float measure_row(const float *x, int count, float epsilon, float *mean)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) sum += x[i];
    *mean = (float)(sum / count);
    for (int i = 0; i < count; i++) squares += (x[i] - *mean) * (x[i] - *mean);
    return 1 / sqrtf((float)(squares / count) + epsilon);
}

static void layer_norm(const float *x, int count, const float *gain, const float *bias,
                       float epsilon, float *out)
{
    float mean = 0, inverse = measure_row(x, count, epsilon, &mean);
    for (int i = 0; i < count; i++) out[i] = (x[i] - mean) * inverse * gain[i] + bias[i];
}

/* With z the standardised row and g = gain * above: dx = (g - mean(g) - z mean(g z)) / deviation,
 * dgain = above z, and dbias = above. */
static void layer_norm_backward(const float *x, int count, const float *gain, float epsilon,
                                const float *above, NormGradients out)
{
    float mean = 0, inverse = measure_row(x, count, epsilon, &mean);
    double mean_g = 0, mean_gz = 0;
    for (int i = 0; i < count; i++) {
        double g = (double)gain[i] * above[i] / count;
        mean_g += g;
        mean_gz += g * (x[i] - mean) * inverse;
    }
    for (int i = 0; i < count; i++) {
        float z = (x[i] - mean) * inverse;
        out.x[i] += (float)(gain[i] * above[i] - mean_g - z * mean_gz) * inverse;
        out.gain[i] += above[i] * z;
        out.bias[i] += above[i];
    }
}

/* Scaling by 2^112 moves a half's exponent bias to a float's. That would round a subnormal twice,
 * so those are counted in their unit. Values beyond the largest half become it, not infinity. */
static uint16_t half_from_float(float x)
{
    uint32_t sign = signbit(x) ? 0x8000 : 0, bits = 0;
    if (fabsf(x) < 0x1p-14f) return (uint16_t)(lrintf(fabsf(x) * 0x1p24f) | sign);
    float scaled = fminf(fabsf(x), LARGEST_HALF) * 0x1p-112f;
    memcpy(&bits, &scaled, sizeof bits);
    bits += 0xfff + (bits >> 13 & 1);
    return (uint16_t)(bits >> 13 | sign);
}

static float float_from_half(uint16_t half)
{
    uint32_t bits = (half & 0x7fffU) << 13 | (half & 0x8000U) << 16;
    float scaled = 0;
    memcpy(&scaled, &bits, sizeof scaled);
    return scaled * 0x1p112f;
}

static void to_halves(const float *x, int count, uint16_t *out)
{
    for (int i = 0; i < count; i++) out[i] = half_from_float(x[i]);
}

static void attend_halves(const float *query, const HalfHistory *past, float scale, float *weights,
                          float *out)
{
    for (int t = 0; t < past->length; t++) {
        const uint16_t *key = past->keys + past->history[t] * past->stride;
        weights[t] = 0;
        for (int i = 0; i < past->size; i++) weights[t] += query[i] * float_from_half(key[i]);
    }
    float total =
        exponentiate(weights, past->length, maximum(weights, past->length), scale, weights);
    memset(out, 0, past->size * sizeof *out);
    for (int t = 0; t < past->length; t++) {
        const uint16_t *value = past->values + past->history[t] * past->stride;
        for (int i = 0; i < past->size; i++)
            out[i] += weights[t] / total * float_from_half(value[i]);
    }
}

/* A tile of sums stays in whatever vector registers the compiler has, and a strip stays in the
 * first cache. */
enum { SUM_ROWS = 4, STRIP_COLUMNS = 8, STRIP_DEPTH = 256, BAND_ROWS = 128 };
typedef float PortableLanes __attribute__((vector_size(16)));

/* `part` has at most one tile. Rows past its end repeat the last, so the loops have one shape. */
static void sum_tile(const Product *part, const float *strip)
{
    PortableLanes sums[SUM_ROWS][2] = {0};
    const float *rows[SUM_ROWS];
    for (int r = 0; r < SUM_ROWS; r++) rows[r] = view_from(part->a, MIN(r, part->rows - 1), 0).data;
    size_t along = part->a.transposed ? part->a.stride : 1;
    for (int k = 0; k < part->depth; k++, strip += STRIP_COLUMNS) {
        PortableLanes left, right;
        memcpy(&left, strip, sizeof left);
        memcpy(&right, strip + 4, sizeof right);
        for (int r = 0; r < SUM_ROWS; r++) {
            sums[r][0] += rows[r][k * along] * left;
            sums[r][1] += rows[r][k * along] * right;
        }
    }
    for (int r = 0; r < part->rows; r++) {
        float *out = view_from(part->out, r, 0).data;
        for (int c = 0; c < part->columns; c++)
            out[c] = part->scale * sums[r][c / 4][c % 4] + (part->add ? out[c] : 0);
    }
}

/* `part` has at most one strip of the right operand. */
static void multiply_strip(const Product *part)
{
    float strip[STRIP_DEPTH][STRIP_COLUMNS];
    if (part->columns < STRIP_COLUMNS) memset(strip, 0, sizeof strip);
    for (int c = 0; c < part->columns; c++) {
        for (int k = 0; k < part->depth; k++) strip[k][c] = *view_from(part->b, k, c).data;
    }
    for (int row = 0; row < part->rows; row += SUM_ROWS) {
        Product tile = *part;
        tile.a = view_from(part->a, row, 0);
        tile.out = view_from(part->out, row, 0);
        tile.rows = MIN(SUM_ROWS, part->rows - row);
        sum_tile(&tile, (const float *)strip);
    }
}

static void multiply_floats(const Product *whole)
{
    for (int k = 0; k < whole->depth; k += STRIP_DEPTH) {
        for (int row = 0; row < whole->rows; row += BAND_ROWS) {
            for (int column = 0; column < whole->columns; column += STRIP_COLUMNS) {
                multiply_strip(&(Product){
                    view_from(whole->a, row, k), view_from(whole->b, k, column),
                    view_from(whole->out, row, column), MIN(BAND_ROWS, whole->rows - row),
                    MIN(STRIP_COLUMNS, whole->columns - column), MIN(STRIP_DEPTH, whole->depth - k),
                    whole->scale, whole->add || k > 0});
            }
        }
    }
}

static bool supported(void)
{
    return true;
}

static void install(Kernels *kernels)
{
    *kernels = (Kernels){.quantize = quantize,
                         .quantize_softmax = quantize_softmax,
                         .pack = pack,
                         .multiply = multiply,
                         .multiply_floats = multiply_floats,
                         .finish = finish,
                         .layer_norm = layer_norm,
                         .finish_backward = finish_backward,
                         .layer_norm_backward = layer_norm_backward,
                         .maximum = maximum,
                         .exponentiate = exponentiate,
                         .to_halves = to_halves,
                         .attend_halves = attend_halves};
}

const KernelLevel portable_level = {"portable", supported, install};
