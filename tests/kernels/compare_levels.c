/* Compares kernel levels with portable C, on odd sizes and extreme values, and prints a line for
 * each. It needs no library, so that it can also be built for Arm or with emulated instructions. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/random.h"
#include "kernels/levels.h"
#include "tests/kernels/emulate_amx.h"

enum { MOST_ROWS = 11, MOST_COLUMNS = 83, LONGEST = 1500, PATTERNS = 7 };
static const int lengths[] = {1, 3, 15, 16, 17, 64, 80, 127, 128, 129, 240, 391, LONGEST};

static Kernels reference, below, level;
static const char *kernel;
static int failures;
static bool amx_is_emulated;

/* Exactly `count` long, so that a sanitizer sees any overrun. Patterns 1 and 2 put every product
 * at its largest with one sign, which is where 16-bit sums would saturate. */
static float *make(int count, int pattern)
{
    static uint64_t serial;
    float *x = malloc(count * sizeof *x);
    for (int i = 0; i < count; i++) {
        float u = (float)random_uniform(1, serial++) * 2 - 1;
        const float choices[PATTERNS] = {
            u * 3, i % 61 ? 5 : -5, i % 61 ? -5 : 5, 0, i % 37 ? u : u * 1e5f, u * 1e-30f, 100 + u};
        x[i] = choices[pattern];
    }
    return x;
}

static void expect_near(double got, double wanted, double margin, int length)
{
    if (got == wanted || fabs(got - wanted) <= margin) return;
    if (failures++ < 10) printf("%s, length %d: %g, not %g\n", kernel, length, got, wanted);
}

static void expect_all_near(const float *got, const float *wanted, int count, double margin)
{
    for (int i = 0; i < count; i++) {
        expect_near(got[i], wanted[i], margin * (1 + fabsf(wanted[i])), count);
    }
}

static void compare_row_kernels(const float *x, int count)
{
    float *a = make(count, 0), *b = make(count, 0), *got = make(count, 3), *wanted = make(count, 3);
    kernel = "maximum";
    float peak = reference.maximum(x, count);
    expect_near(level.maximum(x, count), peak, 0, count);

    kernel = "exponentiate";
    float sum = reference.exponentiate(x, count, peak, 0.7f, wanted);
    expect_near(level.exponentiate(x, count, peak, 0.7f, got), sum, 1e-5 * sum, count);
    expect_near(level.exponentiate(x, count, peak, 0.7f, NULL), sum, 1e-5 * sum, count);
    expect_all_near(got, wanted, count, 1e-6);

    kernel = "finish and its backward";
    for (int parts = 0; parts < 24; parts++) {
        Epilogue epilogue = {parts & 1 ? a : NULL,
                             parts & 2 ? b : NULL,
                             (Activation)(parts / 8),
                             {parts & 4 ? 1.5f : 0, UINT32_MAX - 20, UINT32_MAX / 3 * 2}};
        reference.finish(x, count, &epilogue, wanted);
        level.finish(x, count, &epilogue, got);
        expect_all_near(got, wanted, count, 2e-6);
        memcpy(got, a, count * sizeof *a);
        memcpy(wanted, a, count * sizeof *a);
        reference.finish_backward(wanted, x, count, epilogue);
        level.finish_backward(got, x, count, epilogue);
        expect_all_near(got, wanted, count, 2e-5);
    }

    kernel = "finish and its backward, with an unknown activation";
    Epilogue unknown = {.activation = (Activation)99};
    for (int own = 0; own < 2; own++) {
        const Kernels *table = own ? &level : &reference;
        table->finish(x, count, &unknown, got);
        memcpy(wanted, a, count * sizeof *a);
        table->finish_backward(wanted, x, count, unknown);
        for (int i = 0; i < count; i++) expect_near(isnan(got[i]) && isnan(wanted[i]), 1, 0, i);
    }

    kernel = "layer_norm";
    reference.layer_norm(x, count, a, b, 1e-5f, wanted);
    level.layer_norm(x, count, a, b, 1e-5f, got);
    expect_all_near(got, wanted, count, 5e-4);
    free(a), free(b), free(got), free(wanted);
}

static void compare_norm_gradients(const float *x, int count)
{
    kernel = "layer_norm_backward";
    float *gain = make(count, 0), *above = make(count, 0), *got = make(3 * count, 1),
          *wanted = make(3 * count, 1);
    reference.layer_norm_backward(x, count, gain, 0.1f, above,
                                  (NormGradients){wanted, wanted + count, wanted + 2 * count});
    level.layer_norm_backward(x, count, gain, 0.1f, above,
                              (NormGradients){got, got + count, got + 2 * count});
    expect_all_near(got, wanted, 3 * count, 5e-4);
    free(gain), free(above), free(got), free(wanted);
}

static void compare_half_kernels(const float *x, int size)
{
    enum { ENTRIES = 5 };
    static const int32_t history[] = {3, 0, 4, 4, 1, 2, 0, 3, 1};
    uint16_t *halves = calloc((size_t)(ENTRIES + 1) * size, sizeof *halves);
    kernel = "to_halves";
    reference.to_halves(x, size, halves);
    level.to_halves(x, size, halves + ENTRIES * size);
    for (int i = 0; i < size; i++) expect_near(halves[ENTRIES * size + i], halves[i], 0, size);

    kernel = "attend_halves";
    float *entries = make((ENTRIES + 1) * size, 0), *query = make(size, 0);
    float *got = make(size, 3), *wanted = make(size, 3), weights[COUNT_OF(history)];
    reference.to_halves(entries, (ENTRIES + 1) * size, halves);
    HalfHistory past = {halves, halves + size, size, history, COUNT_OF(history), size};
    reference.attend_halves(query, &past, 1 / sqrtf((float)size), weights, wanted);
    level.attend_halves(query, &past, 1 / sqrtf((float)size), weights, got);
    expect_all_near(got, wanted, size, 1e-4);
    free(halves), free(entries), free(query), free(got), free(wanted);
}

/* Halfway between two halves and just either side, among the subnormal ones too. */
static void compare_half_rounding(void)
{
    enum { COUNT = 3 * 8 };
    kernel = "to_halves, near ties";
    for (int exponent = -25; exponent < 18; exponent++) {
        float x[COUNT];
        uint16_t got[COUNT], wanted[COUNT];
        for (int i = 0; i < COUNT; i += 3) {
            x[i] =
                i < COUNT / 2 ? ldexpf(1 + 2 * i, exponent) : ldexpf(-2049 - 2 * i, exponent - 11);
            x[i + 1] = nextafterf(x[i], -INFINITY);
            x[i + 2] = nextafterf(x[i], INFINITY);
        }
        reference.to_halves(x, COUNT, wanted);
        level.to_halves(x, COUNT, got);
        for (int i = 0; i < COUNT; i++) expect_near(got[i], wanted[i], 0, COUNT);
    }
}

static void compare_quantizers(const float *x, int depth)
{
    RowBlock *got = calloc(block_count(depth), sizeof *got);
    RowBlock *wanted = calloc(block_count(depth), sizeof *wanted);
    for (int softmax = 0; softmax < 2; softmax++) {
        kernel = softmax ? "quantize_softmax" : "quantize";
        if (softmax) {
            reference.quantize_softmax(x, depth, 0.8f, wanted);
            level.quantize_softmax(x, depth, 0.8f, got);
        } else {
            reference.quantize(x, depth, wanted);
            level.quantize(x, depth, got);
        }
        for (int i = 0; i < depth; i++) {
            const RowBlock *g = &got[i / BLOCK_DEPTH], *w = &wanted[i / BLOCK_DEPTH];
            expect_near(g->values[i % BLOCK_DEPTH], w->values[i % BLOCK_DEPTH], softmax, depth);
            expect_near(g->scale, w->scale, softmax * (0.01 * w->scale + 1e-20), depth);
            expect_near(g->extra, w->extra, softmax * (0.01 * w->extra + 1e-20), depth);
        }
    }
    free(got), free(wanted);
}

/* Packing gives the same bytes at every level, which lets them share one cache. */
static char *compare_packing(const float *x, int columns, int depth, bool centred)
{
    kernel = "pack";
    size_t size = packed_size(columns, depth);
    char *got = aligned_alloc(64, size), *wanted = aligned_alloc(64, size);
    for (int first = 0; first < columns; first += PANEL_COLUMNS) {
        PanelSource source = {x + first * (centred ? 1 : depth),
                              centred ? 1 : depth,
                              centred ? columns : 1,
                              MIN(columns - first, PANEL_COLUMNS),
                              depth,
                              centred};
        reference.pack(&source, wanted + packed_size(first, depth));
        level.pack(&source, got + packed_size(first, depth));
    }
    expect_near(memcmp(got, wanted, size) != 0, 0, 0, depth);
    free(got);
    return wanted;
}

static double largest_size(const float *x, int count)
{
    float largest = 0;
    for (int i = 0; i < count; i++) largest = MAX(fabsf(x[i]), largest);
    return largest;
}

/* A copy that ends at an unreadable page, because no sanitizer sees into inline assembly or QEMU.
 */
typedef struct {
    void *data, *pages;
    size_t mapped;
} Fenced;

static Fenced fence(const void *data, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = roundup(size, page);
    char *pages =
        mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + room, page, PROT_NONE) != 0) abort();
    return (Fenced){memcpy(pages + room - size, data, size), pages, room + page};
}

static void multiply_fenced(const RowBlock *rows, int row_count, const char *panels,
                            int panel_count, int depth, float *out, size_t stride)
{
    size_t out_size = ((row_count - 1) * stride + panel_count * PANEL_COLUMNS) * sizeof *out;
    Fenced copies[] = {fence(rows, sizeof *rows * row_count * block_count(depth)),
                       fence(panels, panel_count * panel_size(depth)), fence(out, out_size)};
    level.multiply(copies[0].data, row_count, copies[1].data, panel_count, depth, copies[2].data,
                   stride);
    memcpy(out, copies[2].data, out_size);
    for (size_t i = 0; i < COUNT_OF(copies); i++) munmap(copies[i].pages, copies[i].mapped);
}

static void expect_same_bits(const void *got, const void *wanted, size_t size, int length)
{
    expect_near(memcmp(got, wanted, size) != 0, 0, 0, length);
}

static void compare_products(const float *weights, int depth, int pattern, int row_count,
                             int columns)
{
    int panel_count = howmany(columns, PANEL_COLUMNS), stride = panel_count * PANEL_COLUMNS + 3;
    float *x = make(row_count * depth, pattern == 2 ? 1 : pattern);
    free(compare_packing(weights, columns, depth, true));
    char *panels = compare_packing(weights, columns, depth, false);
    RowBlock *rows = calloc((size_t)row_count * block_count(depth), sizeof *rows);
    for (int r = 0; r < row_count; r++)
        level.quantize(x + r * depth, depth, rows + r * block_count(depth));

    kernel = "multiply";
    float *got = make(row_count * stride, 1), *wanted = make(row_count * stride, 1);
    reference.multiply(rows, row_count, panels, panel_count, depth, wanted, stride);
    multiply_fenced(rows, row_count, panels, panel_count, depth, got, stride);
    double largest_term =
        largest_size(x, row_count * depth) * largest_size(weights, columns * depth);
    for (int i = 0; i < row_count * stride; i++) {
        expect_near(got[i], wanted[i], 1e-6 * depth * largest_term + 1e-35, depth);
    }

    kernel = "multiply, one row and one panel at a time";
    for (int i = 0; i < row_count * panel_count; i++) {
        int r = i / panel_count, p = i % panel_count;
        float alone[PANEL_COLUMNS];
        level.multiply(rows + r * block_count(depth), 1, panels + p * panel_size(depth), 1, depth,
                       alone, 0);
        expect_same_bits(alone, got + r * stride + p * PANEL_COLUMNS, sizeof alone, depth);
    }

    kernel = "multiply, against the vector level below";
    if (below.multiply != reference.multiply) {
        below.multiply(rows, row_count, panels, panel_count, depth, wanted, stride);
        expect_same_bits(got, wanted, sizeof *got * row_count * stride, depth);
    }
    free(x), free(panels), free(rows), free(got), free(wanted);
}

/* Enough work for the matrix instructions: rows that fill their groups or do not, panels left over,
 * and a last block of every kind. */
static void compare_large_products(void)
{
    static const int shapes[][3] = {{50, 128, 128}, {16, 400, 64},  {32, 256, 50}, {8, 64, 768},
                                    {17, 150, 192}, {10, 64, 1500}, {33, 64, 250}, {47, 130, 129},
                                    {25, 80, 336},  {49, 64, 240}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        int rows = shapes[i][0], columns = shapes[i][1], depth = shapes[i][2];
        int pattern = i < 8 ? 0 : (int)i - 7;
        float *weights = make(columns * depth, pattern);
        long before = emulated_amx_products();
        compare_products(weights, depth, pattern, rows, columns);
        kernel = "multiply, using and releasing AMX";
        if (amx_is_emulated)
            expect_near(emulated_amx_products() > before && !emulated_amx_is_held(), 1, 0, depth);
        free(weights);
    }
}

/* Rounding adds most to a group's sum when all its values are just past a half. Each column has
 * seven equal values and an eighth that is a little larger than in the column before. */
static void compare_fullest_groups(void)
{
    enum { COLUMNS = 256, DEPTH = 2 * DEPTH_STEP };
    static float weights[COLUMNS][DEPTH];
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int c = 0; c < COLUMNS; c++) {
            for (int i = 0; i < DEPTH; i++) weights[c][i] = sign * (i % DEPTH_STEP ? 1 : c / 64.0f);
        }
        compare_products(weights[0], DEPTH, 1, 1, COLUMNS);
    }
}

/* Against doubles. Each operand ends where its allocation does, and `out` has a margin that must
 * stay as it is. */
static void compare_float_product(int rows, int columns, int depth, int variant)
{
    kernel = "multiply_floats";
    bool a_turned = variant & 1, b_turned = variant & 2, add = variant & 4;
    int a_stride = roundup(a_turned ? rows : depth, variant & 8 ? 512 : 1), stride = columns + 2;
    float *a = make(a_turned ? (depth - 1) * a_stride + rows : (rows - 1) * a_stride + depth, 0);
    float *b = make(depth * columns, 0), *out = make(rows * stride, 1),
          *old = make(rows * stride, 1);
    Product product = {{a, a_stride, a_turned},
                       {b, b_turned ? depth : columns, b_turned},
                       view_of(out, stride),
                       rows,
                       columns,
                       depth,
                       0.5f,
                       add};
    level.multiply_floats(&product);
    for (int i = 0; i < rows * stride; i++) {
        int r = i / stride, c = i % stride;
        double wanted = add || c >= columns ? old[i] : 0;
        for (int k = 0; k < depth && c < columns; k++)
            wanted += 0.5 * *view_from(product.a, r, k).data * *view_from(product.b, k, c).data;
        expect_near(out[i], wanted, 2e-6 * (depth + 1), depth);
    }
    free(a), free(b), free(out), free(old);
}

static void compare_float_products(void)
{
    static const int shapes[][3] = {{1, 1, 1},   {13, 37, 7},  {5, 32, 193},
                                    {149, 8, 9}, {8, 19, 391}, {3, 80, 4}};
    for (size_t i = 0; i < 16 * COUNT_OF(shapes); i++)
        compare_float_product(shapes[i / 16][0], shapes[i / 16][1], shapes[i / 16][2], (int)i % 16);
}

static void compare_other_kernels(void)
{
    compare_half_rounding();
    compare_float_products();
    for (size_t i = 0; i < COUNT_OF(lengths) * PATTERNS; i++) {
        int length = lengths[i / PATTERNS];
        float *x = make(length, (int)i % PATTERNS);
        compare_row_kernels(x, length);
        compare_norm_gradients(x, length);
        compare_half_kernels(x, length);
        compare_quantizers(x, length);
        free(x);
    }
}

static void compare_level(void)
{
    Kernels others = level;
    others.multiply = below.multiply;
    if (memcmp(&others, &below, sizeof below) != 0) compare_other_kernels();
    compare_fullest_groups();
    compare_large_products();
    for (int turn = 0; turn < (int)COUNT_OF(lengths) * PATTERNS; turn++) {
        int length = lengths[turn / PATTERNS], columns = 1 + turn * 29 % MOST_COLUMNS;
        float *weights = make(columns * length, turn % PATTERNS);
        compare_products(weights, length, turn % PATTERNS, 1 + turn % MOST_ROWS, columns);
        free(weights);
    }
}

static bool can_run(const KernelLevel *next)
{
#ifdef ASR_EMULATE
    bool emulated = true;
#else
    bool emulated = false;
#endif
#ifdef HAVE_X86_LEVELS
    if (next == &amx_level && !next->supported()) {
        amx_is_emulated = (emulated || avx512_vnni_level.supported()) && emulate_amx();
        return amx_is_emulated;
    }
#endif
    return emulated || next->supported();
}

/* Given a level's name, it compares only that one. */
int main(int count, char **words)
{
    portable_level.install(&reference);
    level = reference;
    if (count == 1) compare_float_products();
    for (const KernelLevel *const *next = kernel_levels + 1; *next; next++) {
        const char *name = (*next)->name;
        bool runs = can_run(*next);
        below = level;
        if (runs) (*next)->install(&level);
        if (count > 1 && strcmp(words[1], name) != 0) continue;
        int before = failures;
        if (runs) compare_level();
        printf("%s %s\n", name,
               !runs                ? "is not supported"
               : failures == before ? "agrees"
                                    : "DIFFERS");
    }
    return failures != 0;
}
