#include "models/layers/padding.h"

#include <sys/param.h>

/* In encoder positions. The second after the audio and the end of the window are unlike the rest of
 * the padding, so they are kept whole. */
enum { MARGIN = 50, CLOSING = 16, STRIDE = 8, FEWEST_SAMPLES = 4, SHORT_CONTEXT_MARGIN = 16 };

/* The stem gives the same row all through the padding, and another at its very end. Those two
 * follow the rows that are kept whole. */
enum { SPARE_ROWS = 2 };

Padding padding_plan(const TransformerConfig *config, PaddingKind kind, int frames)
{
    int all = config->encoder.positions, filled = howmany(frames, STEM_STRIDE);
    if (kind == PADDING_NONE)
        return (Padding){.frames = MIN(filled + SHORT_CONTEXT_MARGIN, all) * STEM_STRIDE};
    int samples = (all - filled - MARGIN - CLOSING) / STRIDE;
    if (kind == PADDING_FULL || samples < FEWEST_SAMPLES)
        return (Padding){.frames = all * STEM_STRIDE};
    int first = all - samples * STRIDE;
    return (Padding){(first - CLOSING + SPARE_ROWS) * STEM_STRIDE, {first, STRIDE}};
}

static int expanded_length(const TransformerConfig *config, SampledKeys sampled, int length)
{
    if (!sampled.stride) return length;
    return sampled.first + (config->encoder.positions - sampled.first) / sampled.stride;
}

/* The audio and its margin come first, then the window's close, then the samples between them. */
static int position_of(const TransformerConfig *config, SampledKeys sampled, int row)
{
    int whole = sampled.first - CLOSING;
    if (!sampled.stride || row < whole) return row;
    if (row < sampled.first) return config->encoder.positions - (sampled.first - row);
    return whole + (row - sampled.first) * sampled.stride + sampled.stride / 2;
}

Tensor padding_expand(Context *context, const TransformerConfig *config, Tensor x,
                      const SampledKeys *sampled, Sequences *sequences, int32_t **positions)
{
    int *offsets = context_push(context, (sequences->count + 1) * sizeof *offsets);
    *positions = NULL;
    if (!offsets) return x;
    offsets[0] = 0;
    for (int s = 0; s < sequences->count; s++) {
        offsets[s + 1] =
            offsets[s] + expanded_length(config, sampled ? sampled[s] : (SampledKeys){0},
                                         sequence_length(*sequences, s));
    }
    int rows = offsets[sequences->count];
    int32_t *places = context_push(context, 2 * sizeof *places * rows);
    if (!places) return x;
    int32_t *sources = places + rows;
    for (int s = 0; s < sequences->count; s++) {
        int last = sequence_length(*sequences, s) - 1;
        for (int row = offsets[s]; row < offsets[s + 1]; row++) {
            int place =
                position_of(config, sampled ? sampled[s] : (SampledKeys){0}, row - offsets[s]);
            places[row] = place;
            sources[row] = sequences->offsets[s] + place;
            if (sampled && sampled[s].stride && place >= last)
                sources[row] =
                    sequences->offsets[s] + last - (place < config->encoder.positions - 1);
        }
    }
    *positions = places;
    sequences->offsets = offsets;
    return sampled ? op_gather(context, x, sources, rows) : x;
}
