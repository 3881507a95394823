#include "train/tasks/recognition/warm_start.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "models/registry/locate.h"

static void add_to_fingerprint(WarmStart *start, const char *name, int64_t size)
{
    Error ignored;
    const StoredTensor *bias = checkpoint_require(start->checkpoint, name, 1, &size, &ignored);
    for (size_t i = 0; bias && i < bias->count; i++) {
        float value = 0;
        stored_tensor_read(bias, i, 1, &value);
        start->fingerprint = random_mix_bytes(start->fingerprint, &value, sizeof value);
    }
}

bool warm_start_open(WarmStart *start, const char *model, const TransformerConfig *shape,
                     Progress progress, Error *error)
{
    start->folder = model_locate(model, progress, error);
    if (start->folder) start->checkpoint = checkpoint_open(start->folder, error);
    if (!start->checkpoint || !checkpoint_verify(start->checkpoint, error)) return false;
    if (shape->source == SOURCE_TEXT) {
        add_to_fingerprint(start, "model.encoder.layers.0.fc2.bias", shape->width);
    } else {
        add_to_fingerprint(start, "model.encoder.conv1.bias",
                           shape->stem == STEM_2D ? shape->stem_channels : shape->width);
        add_to_fingerprint(start, "model.encoder.subsampling.layers.0.bias", shape->stem_channels);
    }
    /* Either side may lack the other's stem, or the other's kind of block. */
    if (is_conformer(shape) || shape->stem == STEM_SEPARABLE)
        add_to_fingerprint(start, "model.encoder.layers.0.self_attn.v_proj.bias", shape->width);
    return true;
}

void warm_start_close(WarmStart *start)
{
    checkpoint_close(start->checkpoint);
    free(start->folder);
    *start = (WarmStart){0};
}

static bool has_vocabulary(const WarmStart *start, const Buffer *vocabulary)
{
    Error ignored;
    Buffer theirs = {0};
    char *path = text_format(&ignored, "%s/tokenizer.json", start->folder);
    bool same = path && file_read(path, vocabulary->size, &theirs, &ignored) &&
                strcmp(buffer_text(&theirs), vocabulary->data) == 0;
    buffer_free(&theirs);
    free(path);
    return same;
}

static bool has_a_row_per_token(const Transformer *network, const Weight *weight)
{
    return weight == &network->tokens || weight == &network->output ||
           weight == &network->ctc.weight || weight == &network->ctc.bias ||
           weight == &network->source_tokens || weight == &network->transducer.output.weight ||
           weight == &network->transducer.output.bias;
}

bool warm_start_apply(const WarmStart *start, Trainer *trainer, const Buffer *vocabulary,
                      const Observer *observer, Error *error)
{
    const ParameterList *list = &trainer->network.parameters;
    bool same_tokens = has_vocabulary(start, vocabulary);
    size_t taken = 0;
    for (const Parameter *wanted = list->items; wanted < list->items + list->count; wanted++) {
        Error ignored;
        const StoredTensor *found = checkpoint_require(
            start->checkpoint, wanted->name, wanted->shape.rank, wanted->shape.sizes, &ignored);
        const char *obstacle = NULL;
        if (!checkpoint_has(start->checkpoint, wanted->name)) {
            obstacle = "it has no such tensor";
        } else if (!same_tokens && has_a_row_per_token(&trainer->network, wanted->weight)) {
            obstacle = "its vocabulary differs";
        } else if (!found) {
            obstacle = "its shape differs";
        } else if (!stored_tensor_read(found, 0, found->count, wanted->weight->values.data)) {
            return FAIL(error, ASR_ERROR_FORMAT, "%s: tensor %s holds NaN or infinity",
                        start->folder, wanted->name);
        }
        if (obstacle) NOTE(observer, "--init: %s starts at random: %s", wanted->name, obstacle);
        taken += !obstacle;
    }
    NOTE(observer, "%s--init: took %zu of %zu tensors from %s", taken ? "" : "warning: ", taken,
         list->count, start->folder);
    return true;
}
