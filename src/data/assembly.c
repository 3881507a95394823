#include "data/assembly.h"

#include "frontend/augment.h"

#define BUFFERS_OF(assembly)                                                                       \
    {                                                                                              \
        &(assembly)->mel, &(assembly)->frame_offsets, &(assembly)->tokens,                         \
            &(assembly)->token_offsets, &(assembly)->speech                                        \
    }

static void mark_offsets(Assembly *assembly, int bins)
{
    int frames = (int)(assembly->mel.size / sizeof(float) / (size_t)bins);
    int tokens = (int)(assembly->tokens.size / sizeof(int32_t));
    buffer_append(&assembly->frame_offsets, &frames, sizeof frames);
    buffer_append(&assembly->token_offsets, &tokens, sizeof tokens);
}

/* Every word's tokens begin with its space, so joining tokens joins the texts with one. */
static bool add_chain(Assembly *assembly, const Epoch *epoch, const Chain *chain,
                      const int32_t *tokens, FeatureStore *store, Error *error)
{
    const LoaderSettings *settings = epoch->settings;
    size_t start = assembly->mel.size;
    FrameRange speech = {0};
    int frames = 0;
    for (const Piece *piece = chain->pieces; piece < chain->pieces + chain->count; piece++) {
        Features features;
        if (!feature_store_get(store, *piece, &features, error)) return false;
        buffer_append(&assembly->mel, features.mel,
                      (size_t)features.frames * (size_t)settings->bins * sizeof(float));
        const size_t *offset = &epoch->token_offsets[piece->row];
        buffer_append(&assembly->tokens, tokens + offset[0],
                      (offset[1] - offset[0]) * sizeof *tokens);
        if (piece == chain->pieces) speech.begin = features.speech.begin;
        speech.end = frames + features.speech.end;
        frames += features.frames;
    }
    buffer_append(&assembly->speech, &speech, sizeof speech);
    mark_offsets(assembly, settings->bins);
    if (!buffer_check(&assembly->mel, error)) return false;
    MaskPolicy policy = {settings->frequency_masks, settings->frequency_mask_width,
                         settings->time_masks_per_second, settings->time_mask_width};
    if (settings->augment)
        augment_mask((float *)(assembly->mel.data + start), frames, settings->bins, &policy,
                     chain->key);
    return true;
}

bool assembly_fill(Assembly *assembly, const Epoch *epoch, size_t batch, const int32_t *tokens,
                   FeatureStore *store, Error *error)
{
    Buffer *buffers[] = BUFFERS_OF(assembly);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_truncate(buffers[i], 0);
    mark_offsets(assembly, epoch->settings->bins);
    size_t count = 0;
    const Chain *chains = epoch_batch(epoch, batch, &count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_chain(assembly, epoch, &chains[i], tokens, store, error);
    for (size_t i = 0; ok && i < COUNT_OF(buffers); i++) ok = buffer_check(buffers[i], error);
    assembly->examples = (Examples){.count = (int)count,
                                    .bins = epoch->settings->bins,
                                    .mel = (float *)assembly->mel.data,
                                    .frame_offsets = (int *)assembly->frame_offsets.data,
                                    .tokens = (int32_t *)assembly->tokens.data,
                                    .token_offsets = (int *)assembly->token_offsets.data,
                                    .speech = (FrameRange *)assembly->speech.data};
    return ok;
}

void assembly_free(Assembly *assembly)
{
    Buffer *buffers[] = BUFFERS_OF(assembly);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}
