#include "data/corpus/assembly.h"

#include "data/corpus/copy_drills.h"
#include "frontend/features/augment.h"

#define BUFFERS_OF(assembly)                                                                       \
    {                                                                                              \
        &(assembly)->mel, &(assembly)->frame_offsets, &(assembly)->tokens,                         \
            &(assembly)->token_offsets, &(assembly)->places, &(assembly)->sources                  \
    }

/* A word strays from the diagonal by a fifth of a second, however short its row is. */
enum { LEAST_SCALE = 160 };

static void mark_offsets(Assembly *assembly, int bins)
{
    int frames = (int)(assembly->mel.size / sizeof(float) / (size_t)bins +
                       assembly->sources.size / sizeof(int32_t));
    int tokens = (int)(assembly->tokens.size / sizeof(int32_t));
    buffer_append(&assembly->frame_offsets, &frames, sizeof frames);
    buffer_append(&assembly->token_offsets, &tokens, sizeof tokens);
}

/* Returns the copy, or NULL if the buffer has failed. */
static int32_t *append_row(Buffer *buffer, const TokenRows *all, size_t row)
{
    Phrase own = token_row(all, row);
    size_t at = buffer->size;
    buffer_append(buffer, own.tokens, own.length * sizeof *own.tokens);
    return buffer->failed ? NULL : (int32_t *)(buffer->data + at);
}

static bool add_text(Assembly *assembly, const LoaderSettings *settings, const Chain *chain,
                     const RowTokens *tokens)
{
    size_t row = chain->pieces->row;
    int32_t *source = append_row(&assembly->sources, &tokens->sources, row),
            *text = append_row(&assembly->tokens, &tokens->texts, row);
    FrameRange whole = {0, token_row(&tokens->sources, row).length};
    diagonal_place(tokens, row, (SpeechPace){.token = 1}, whole, 1, &assembly->places);
    mark_offsets(assembly, settings->bins);
    if (source && text && settings->augment && settings->copies)
        drill_hide_rare_tokens(tokens, settings->copy_rarity, chain->key, source, whole.end, text,
                               token_row(&tokens->texts, row).length);
    return source && text;
}

/* Every word's tokens begin with its space, so joining tokens joins the texts with one. */
static bool add_chain(Assembly *assembly, const Epoch *epoch, const Chain *chain,
                      const RowTokens *tokens, SpeechPace pace, FeatureStore *store, Error *error)
{
    const LoaderSettings *settings = epoch->settings;
    size_t start = assembly->mel.size;
    int frames = 0;
    for (const ChainLink *piece = chain->pieces; piece < chain->pieces + chain->count; piece++) {
        Features features;
        if (!feature_store_get(store, *piece, &features, error)) return false;
        buffer_append(&assembly->mel, features.mel,
                      (size_t)features.frames * (size_t)settings->bins * sizeof(float));
        append_row(&assembly->tokens, &tokens->texts, piece->row);
        FrameRange speech = {frames + features.speech.begin, frames + features.speech.end};
        diagonal_place(tokens, piece->row, pace, speech, LEAST_SCALE, &assembly->places);
        frames += features.frames;
    }
    mark_offsets(assembly, settings->bins);
    if (!buffer_check(&assembly->mel, error)) return false;
    MaskPolicy policy = {settings->frequency_masks, settings->frequency_mask_width,
                         settings->time_masks_per_second, settings->time_mask_width};
    if (settings->augment)
        augment_mask((float *)(assembly->mel.data + start), frames, settings->bins, &policy,
                     chain->key);
    return true;
}

bool assembly_fill(Assembly *assembly, const Epoch *epoch, size_t batch, const RowTokens *tokens,
                   SpeechPace pace, FeatureStore *store, Error *error)
{
    Buffer *buffers[] = BUFFERS_OF(assembly);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_truncate(buffers[i], 0);
    mark_offsets(assembly, epoch->settings->bins);
    size_t count = 0;
    const Chain *chains = epoch_batch(epoch, batch, &count);
    const LoaderSettings *settings = epoch->settings;
    bool ok = true, from_text = tokens->sources.tokens.size;
    for (size_t i = 0; ok && i < count; i++) {
        ok = from_text ? add_text(assembly, settings, &chains[i], tokens) || FAIL_MEMORY(error)
                       : add_chain(assembly, epoch, &chains[i], tokens, pace, store, error);
    }
    for (size_t i = 0; ok && i < COUNT_OF(buffers); i++) ok = buffer_check(buffers[i], error);
    assembly->examples = (Examples){.count = (int)count,
                                    .bins = epoch->settings->bins,
                                    .mel = (float *)assembly->mel.data,
                                    .frame_offsets = (int *)assembly->frame_offsets.data,
                                    .tokens = (int32_t *)assembly->tokens.data,
                                    .token_offsets = (int *)assembly->token_offsets.data,
                                    .places = (TokenPlace *)assembly->places.data,
                                    .sources = (int32_t *)assembly->sources.data};
    if (!ok || from_text || !settings->copies) return ok;
    phrase_tree_free(&assembly->phrases);
    assembly->examples.phrases = &assembly->phrases;
    return drill_draw_phrases(tokens, &assembly->examples, settings->copy_distractors, chains->key,
                              &assembly->phrases, error);
}

void assembly_free(Assembly *assembly)
{
    Buffer *buffers[] = BUFFERS_OF(assembly);
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    phrase_tree_free(&assembly->phrases);
}
