/* An encoder that is limited to chunks, on audio that is still growing. It takes each chunk once.
 */
#ifndef ASR_DECODE_CHUNK_STREAM_H
#define ASR_DECODE_CHUNK_STREAM_H

#include "models/layers/transformer.h"

/* Start from {0}. */
typedef struct {
    ChunkCache cache;
    Buffer states; /* floats, [cache.position][width] */
    int frames;    /* that it has read */
} ChunkStream;

/* How many of so many frames can be used while more may come: those of whole chunks, and of the one
 * position after them that the stem reads. 0 if that is no new chunk. */
int chunk_stream_ready(const ChunkStream *stream, const TransformerConfig *config, int frames);

/* `mel` has all the features so far. Returns all the states so far, which at the end are those that
 * encoding it in one piece gives. */
Tensor chunk_stream_encode(ChunkStream *stream, Context *context, const Transformer *model,
                           Tensor mel, bool ended);

/* Leaves it ready for other audio. */
void chunk_stream_free(ChunkStream *stream);

#endif
