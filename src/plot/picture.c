#include "plot/picture.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/features/log_mel.h"

enum { USUAL_WIDTH = 1000, SPECTROGRAM_HEIGHT = 200, ATTENTION_HEIGHT = 400, GAP = 6 };
enum { SHADES = 128, WHITE = SHADES, TALLEST_ROW = 16 };

/* In log10 of power, below the peak. It is all that a model hears. */
#define DYNAMIC_RANGE 8.0f

PictureLayout picture_lay_out(const Plot *plot, int row_height)
{
    PictureLayout layout = {MAX(1, USUAL_WIDTH / plot->frames),
                            MAX(1, SPECTROGRAM_HEIGHT / plot->bins), .row_height = row_height};
    layout.attention_top = plot->bins * layout.bin_height + GAP;
    layout.width = plot->frames * layout.frame_width;
    layout.height = layout.attention_top + plot->rows * row_height;
    return layout;
}

/* From night blue through red to pale yellow, always growing lighter; then white. */
static void fill_palette(uint8_t palette[SHADES + 1][3])
{
    static const int stops[][3] = {
        {5, 5, 30}, {80, 25, 120}, {190, 55, 90}, {250, 145, 40}, {255, 250, 190}};
    int steps = COUNT_OF(stops) - 1;
    for (int shade = 0; shade < SHADES; shade++) {
        int stop = shade * steps / SHADES, part = shade * steps % SHADES;
        for (int c = 0; c < 3; c++) {
            palette[shade][c] =
                (uint8_t)(stops[stop][c] + (stops[stop + 1][c] - stops[stop][c]) * part / SHADES);
        }
    }
    memset(palette[WHITE], 255, 3);
}

/* One row of values, each `wide` by `high` pixels, from darkest at `least` to lightest at `most`.
 */
typedef struct {
    const float *values;
    float least, most;
    int wide, high;
} Stripe;

static void paint_stripe(Stripe stripe, int width, uint8_t *pixels)
{
    for (int x = 0; x < width; x++) {
        float share =
            (stripe.values[x / stripe.wide] - stripe.least) / (stripe.most - stripe.least);
        pixels[x] = (uint8_t)lroundf(fminf(fmaxf(share, 0), 1) * (SHADES - 1));
    }
    for (int y = 1; y < stripe.high; y++) memcpy(pixels + (size_t)y * width, pixels, width);
}

static void paint(const Plot *plot, PictureLayout layout, uint8_t *pixels)
{
    size_t width = layout.width;
    memset(pixels, WHITE, width * layout.height);
    float peak = log_mel_peak(plot->spectrogram, (size_t)plot->bins * plot->frames);
    for (int bin = 0; bin < plot->bins; bin++) {
        Stripe stripe = {plot->spectrogram + bin * plot->frames, peak - DYNAMIC_RANGE, peak,
                         layout.frame_width, layout.bin_height};
        paint_stripe(stripe, layout.width,
                     pixels + width * (plot->bins - 1 - bin) * layout.bin_height);
    }
    int column_width = layout.frame_width * transformer_stride(&plot->model->network->config);
    for (int row = 0; row < plot->rows; row++) {
        Stripe stripe = {plot->attention + row * plot->columns, 0, 0, column_width,
                         layout.row_height};
        for (int t = 0; t < plot->columns; t++) stripe.most = fmaxf(stripe.most, stripe.values[t]);
        paint_stripe(stripe, layout.width,
                     pixels + width * (layout.attention_top + row * layout.row_height));
    }
}

/* Frees the pixels. */
static bool write_pixels(uint8_t *pixels, int width, int height, Buffer *out, Error *error)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width,
                       .height = height,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = SHADES + 1};
    uint8_t palette[SHADES + 1][3];
    fill_palette(palette);
    size_t before = out->size;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *file = buffer_extend(out, size);
    bool ok = file && png_image_write_to_memory(&image, file, &size, 0, pixels, 0, palette);
    buffer_truncate(out, ok ? before + size : before);
    free(pixels);
    return ok || FAIL_MEMORY(error);
}

bool picture_write(const Plot *plot, PictureLayout layout, Buffer *out, Error *error)
{
    uint8_t *pixels = allocate(layout.height, layout.width, error);
    if (!pixels) return false;
    paint(plot, layout, pixels);
    return write_pixels(pixels, layout.width, layout.height, out, error);
}

bool picture_write_map(HeatMap map, Buffer *out, Error *error)
{
    uint8_t *pixels = allocate(map.rows, map.times, error);
    if (!pixels) return false;
    for (int row = 0; row < map.rows; row++) {
        for (int t = 0; t < map.times; t++) {
            Stripe cell = {map.values + (size_t)t * map.stride + row, map.least, map.most, 1, 1};
            paint_stripe(cell, 1, pixels + (size_t)(map.rows - 1 - row) * map.times + t);
        }
    }
    return write_pixels(pixels, map.times, map.rows, out, error);
}

bool plot_write_png(const Plot *plot, Buffer *out, Error *error)
{
    int row_height = MAX(1, MIN(TALLEST_ROW, ATTENTION_HEIGHT / plot->rows));
    return picture_write(plot, picture_lay_out(plot, row_height), out, error);
}
