#include "tests/support/synthetic.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "text/tokenizer/vocabulary.h"

void synthetic_parameters(const Trainer *trainer)
{
    const ParameterList *parameters = &trainer->network.parameters;
    for (size_t p = 0; p < parameters->count; p++) {
        const Parameter *parameter = &parameters->items[p];
        Tensor values = parameter->weight->values;
        uint64_t key = 0;
        for (const char *letter = parameter->name; *letter; letter++)
            key = random_mix(key, (unsigned char)*letter);
        double centre = parameter->role == ROLE_GAIN;
        double reach = parameter->shape.rank > 1 ? sqrt(3.0 / values.cols) : 0.25;
        for (int i = 0; i < values.rows * values.cols; i++)
            values.data[i] = (float)(centre + reach * (2 * random_uniform(key, i) - 1));
    }
}

static void *zeros(int count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) abort();
    return memory;
}

static int *offsets_of(const int *lengths, int count)
{
    int *offsets = zeros(count + 1, sizeof *offsets);
    for (int s = 0; s < count; s++) offsets[s + 1] = offsets[s] + lengths[s];
    return offsets;
}

Examples synthetic_batch(const TransformerConfig *config, uint64_t key, int count,
                         const int *frames, const int *counts)
{
    int bins = config->mel_bins, letters = config->vocabulary - FIRST_TEXT_TOKEN;
    Examples batch = {count, bins, .frame_offsets = offsets_of(frames, count),
                      .token_offsets = offsets_of(counts, count)};
    batch.mel = zeros(batch.frame_offsets[count] * bins, sizeof *batch.mel);
    batch.tokens = zeros(batch.token_offsets[count], sizeof *batch.tokens);
    batch.places = zeros(batch.token_offsets[count], sizeof *batch.places);
    for (int s = 0; s < count; s++) {
        float *mel = batch.mel + batch.frame_offsets[s] * bins;
        for (int i = 0; i < frames[s] * bins; i++)
            mel[i] = (float)(2 * random_uniform(random_mix(key + s, 0), i) - 1);
        int begin = frames[s] / 5, end = frames[s] - frames[s] / 8;
        float length = (float)(end - begin);
        for (int i = 0; i < counts[s]; i++) {
            batch.places[batch.token_offsets[s] + i] =
                (TokenPlace){(float)begin + length * ((float)i + 0.5f) / (float)counts[s], length};
            batch.tokens[batch.token_offsets[s] + i] =
                FIRST_TEXT_TOKEN + (int)(random_uniform(random_mix(key + s, 1), i) * letters);
        }
    }
    return batch;
}

void synthetic_batch_free(Examples *batch)
{
    free(batch->mel);
    free(batch->frame_offsets);
    free(batch->tokens);
    free(batch->token_offsets);
    free(batch->places);
    *batch = (Examples){0};
}
