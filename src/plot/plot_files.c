/* A plot as SVG and as NumPy's .npy. Numbers are printed as integers, which no locale changes. */
#include <math.h>
#include <string.h>

#include "base/text/markup.h"
#include "frontend/features/log_mel.h"
#include "plot/picture.h"

enum { LABEL_HEIGHT = 14, LEFT_MARGIN = 110, MARGIN = 24, TICK_SPACING = 60 };

static void label_tokens(const Plot *plot, PictureLayout layout, Buffer *out)
{
    buffer_printf(out,
                  "<g text-anchor='end'>\n<text x='-6' y='11'>8 kHz</text>\n"
                  "<text x='-6' y='%d'>0</text>\n",
                  plot->bins * layout.bin_height);
    for (int row = 0; row < plot->rows; row++) {
        buffer_printf(out, "<text x='-6' y='%d'>",
                      layout.attention_top + (row + 1) * layout.row_height - 3);
        size_t size = 0;
        const char *bytes = tokenizer_bytes(plot->model->tokenizer, plot->tokens[row], &size);
        if (size && *bytes == ' ') {
            buffer_append_text(out, "\u00B7");
            bytes++, size--;
        }
        if (row == plot->rows - 1) {
            buffer_append_text(out, "(end)");
        } else {
            markup_append_text(out, bytes, size);
        }
        buffer_append_text(out, "</text>\n");
    }
    buffer_append_text(out, "</g>\n");
}

static void label_times(const Plot *plot, PictureLayout layout, Buffer *out)
{
    static const int steps[] = {10, 20, 50, MEL_FRAMES_PER_SECOND};
    const int *step = steps;
    while (*step < MEL_FRAMES_PER_SECOND && *step * layout.frame_width < TICK_SPACING) step++;
    long long first = llround(plot->start * MEL_FRAMES_PER_SECOND);
    buffer_append_text(out, "<g text-anchor='middle'>\n");
    for (long long frame = roundup(first, *step); frame <= first + plot->frames; frame += *step) {
        long long x = (frame - first) * layout.frame_width, tenths = frame / 10;
        buffer_printf(out,
                      "<path d='M%lld 0v-4' stroke='black'/>"
                      "<text x='%lld' y='-8'>%lld.%lld s</text>\n",
                      x, x, tenths / 10, tenths % 10);
    }
    buffer_append_text(out, "</g>\n");
}

bool plot_write_svg(const Plot *plot, Buffer *out, Error *error)
{
    PictureLayout layout = picture_lay_out(plot, LABEL_HEIGHT);
    Buffer png = {0};
    bool ok = picture_write(plot, layout, &png, error);
    buffer_printf(out,
                  "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                  "font-family='sans-serif' font-size='12'>\n"
                  "<rect width='100%%' height='100%%' fill='white'/>\n"
                  "<g transform='translate(%d %d)'>\n<image width='%d' height='%d' href='",
                  LEFT_MARGIN + layout.width + MARGIN, layout.height + 2 * MARGIN, LEFT_MARGIN,
                  MARGIN, layout.width, layout.height);
    markup_append_png(out, &png);
    buffer_append_text(out, "'/>\n");
    label_tokens(plot, layout, out);
    label_times(plot, layout, out);
    buffer_append_text(out, "</g>\n</svg>\n");
    buffer_free(&png);
    return ok && buffer_check(out, error);
}

/* One record, whose fields are the arrays. */
bool plot_write_npy(const Plot *plot, Buffer *out, Error *error)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the header says little-endian");
    enum { PREAMBLE = 10, HEADER = 256 - PREAMBLE };
    char fields[HEADER];
    snprintf(fields, sizeof fields,
             "{'descr': [('start', '<f8'), ('spectrogram', '<f4', (%d, %d)), "
             "('attention', '<f4', (%d, %d)), ('tokens', '<i4', (%d,))], "
             "'fortran_order': False, 'shape': ()}",
             plot->bins, plot->frames, plot->rows, plot->columns, plot->rows);
    buffer_append(out, (uint8_t[PREAMBLE]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER}, PREAMBLE);
    buffer_printf(out, "%-*s\n", HEADER - 1, fields);
    buffer_append(out, &plot->start, sizeof plot->start);
    buffer_append(out, plot->spectrogram, sizeof(float) * plot->bins * plot->frames);
    buffer_append(out, plot->attention, sizeof(float) * plot->rows * plot->columns);
    buffer_append(out, plot->tokens, sizeof(int32_t) * plot->rows);
    return buffer_check(out, error);
}
