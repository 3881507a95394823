#include "decode/chunk_stream.h"

static int positions_ready(const TransformerConfig *config, int frames)
{
    return MAX(frames / transformer_stride(config) - 1, 0) / config->chunk * config->chunk;
}

int chunk_stream_ready(const ChunkStream *stream, const TransformerConfig *config, int frames)
{
    int positions = positions_ready(config, frames);
    return positions > stream->cache.position ? (positions + 1) * transformer_stride(config) : 0;
}

Tensor chunk_stream_encode(ChunkStream *stream, Context *context, const Transformer *model,
                           Tensor mel, bool ended)
{
    const TransformerConfig *config = &model->config;
    ChunkCache *cache = &stream->cache;
    if (!cache->tails)
        context_require_memory(context, chunk_cache_reset(cache, config->encoder.layers));
    int stride = transformer_stride(config),
        end = ended ? howmany(mel.rows, stride) : positions_ready(config, mel.rows);
    stream->frames = mel.rows;
    while (cache->position < end && context_ok(context)) {
        ArenaMark mark = context->arena.top;
        int count = MIN(config->chunk, end - cache->position), before = cache->position > 0;
        int first = (cache->position - before) * stride,
            last = MIN((cache->position + count + 1) * stride, mel.rows);
        Tensor states = transformer_encode_chunk(
            context, model, tensor_part(mel, first, last - first), before, count, cache);
        const float *values = op_output(context, states);
        if (values) buffer_append(&stream->states, values, tensor_size(states));
        context_require_memory(context, !stream->states.failed);
        arena_pop_to(&context->arena, mark);
    }
    return op_input(context, (const float *)stream->states.data, end, config->width);
}

void chunk_stream_free(ChunkStream *stream)
{
    chunk_cache_free(&stream->cache);
    buffer_free(&stream->states);
    *stream = (ChunkStream){0};
}
