#include "train/tasks/finetune/utterances.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "models/layers/tdt.h"
#include "train/loop/sharing.h"

/* For four hours of speech, at Parakeet's width. */
#define MOST_KEPT_BYTES ((size_t)768 << 20)

/* A pass takes utterances until its tape would be larger. A longer one is recomputed. */
#define MOST_TAPE_BYTES ((size_t)1200 << 20)

enum { MOST_IN_A_PASS = 32, MOST_POSITIONS = 400 };

static const TransformerConfig *shape_of(const UtteranceLoss *loss)
{
    return &loss->tuned->trainer.network.config;
}

static int frames_of(const PackedWindow *window)
{
    return (int)(window->samples / MEL_HOP);
}

static int positions_of(const UtteranceLoss *loss, const PackedWindow *window)
{
    return howmany(frames_of(window), transformer_stride(shape_of(loss)));
}

/* Counted from the tensors that a block with adapters records, and their gradients. */
static int positions_on_a_tape(const UtteranceLoss *loss)
{
    const TransformerConfig *shape = shape_of(loss);
    size_t each = sizeof(float) * (56 * shape->width + 10 * shape->encoder.hidden);
    return (int)(MOST_TAPE_BYTES / each / MAX(shape->encoder.layers - loss->tuned->first_block, 1));
}

bool utterances_check_device(const TunedNetwork *tuned, Error *error)
{
    const Device *device = tuned->trainer.context.device;
    return tuned->trainer.network.config.ctc || device->table->tdt_scores ||
           FAIL(error, ASR_ERROR_DEVICE, LACKS_TDT_LOSS, device->name);
}

/* ---- The frozen blocks ---- */

static bool masks_any(const MaskPolicy *masks)
{
    return masks->frequency_masks || masks->time_masks_per_second > 0;
}

/* Where a clip's states are kept; NULL if they vary, or if there is no memory for the list. */
static float **place_of(UtteranceLoss *loss, const Clip *clip, const MaskPolicy *masks)
{
    if (clip->speed != 1 || masks_any(masks)) return NULL;
    int i = 0;
    while (i < UTTERANCE_SOURCES - 1 && loss->kept[i].source &&
           loss->kept[i].source != clip->source)
        i++;
    loss->kept[i].source = clip->source;
    if (!loss->kept[i].states)
        loss->kept[i].states =
            (float **)calloc(clip->source->corpus->manifest.count, sizeof(float *));
    return loss->kept[i].states ? &loss->kept[i].states[clip->row] : NULL;
}

static void keep(UtteranceLoss *loss, float **place, Tensor states)
{
    size_t size = tensor_size(states);
    Context *context = &loss->tuned->trainer.context;
    if (!place || *place || loss->kept_bytes + size > MOST_KEPT_BYTES || !context_ok(context) ||
        !(*place = malloc(size)))
        return;
    context->device->table->copy(context->device, *place, states.data, size);
    loss->kept_bytes += size;
}

/* Fills in `below`, which has a sequence for each window. */
static bool encode_below(UtteranceLoss *loss, const PackedWindow *windows, const MaskPolicy *masks,
                         Encoding below, Error *error)
{
    Trainer *trainer = &loss->tuned->trainer;
    Context *context = &trainer->context;
    ArenaMark mark = context->arena.top;
    int fresh[MOST_IN_A_PASS], offsets[MOST_IN_A_PASS + 1] = {0}, count = 0;
    Tensor parts[MOST_IN_A_PASS];
    for (int s = 0; s < below.sequences.count; s++) {
        parts[s] = tensor_part(below.states, below.sequences.offsets[s],
                               sequence_length(below.sequences, s));
        float **place = place_of(loss, windows[s].clips, masks);
        if (place && *place) {
            op_copy(context, parts[s], (Tensor){.data = *place});
        } else {
            offsets[count + 1] = offsets[count] + frames_of(&windows[s]);
            fresh[count++] = s;
        }
    }
    if (!count) return true;
    Tensor mel = context_tensor(context, offsets[count], shape_of(loss)->mel_bins, false);
    for (int i = 0; i < count; i++) {
        if (!example_set_audio(loss->example, &windows[fresh[i]], masks, error)) return false;
        op_copy(context, tensor_part(mel, offsets[i], offsets[i + 1] - offsets[i]),
                (Tensor){.data = loss->example->features});
    }
    bool recording = context->recording;
    context->recording = false;
    Encoding made = transformer_encode_below(context, &trainer->network, mel,
                                             (Sequences){count, offsets}, loss->tuned->first_block);
    context->recording = recording;
    for (int i = 0, row = 0; i < count; row += parts[fresh[i++]].rows) {
        Tensor part = parts[fresh[i]];
        op_copy(context, part, tensor_part(made.states, row, part.rows));
        keep(loss, place_of(loss, windows[fresh[i]].clips, masks), part);
    }
    arena_pop_to(&context->arena, mark);
    return true;
}

double utterances_kept_share(const UtteranceLoss *loss, double seconds)
{
    const LoaderSettings *loader = &loss->config->common.loader;
    if (loader->speed > 0 || loader->frequency_masks || loader->time_masks_per_second > 0) return 0;
    double positions = seconds * MEL_FRAMES_PER_SECOND / transformer_stride(shape_of(loss));
    return fmin(1, (double)MOST_KEPT_BYTES / (positions * shape_of(loss)->width * sizeof(float)));
}

void utterances_forget(UtteranceLoss *loss)
{
    for (int i = 0; i < UTTERANCE_SOURCES; i++) {
        float **states = loss->kept[i].states;
        for (size_t row = 0; states && row < loss->kept[i].source->corpus->manifest.count; row++)
            free(states[row]);
        free((void *)states);
    }
    *loss = (UtteranceLoss){loss->tuned, loss->example, .config = loss->config};
}

/* ---- The loss ---- */

static CtcLoss ctc_loss_of(Context *context, const Transformer *network, Encoding encoding,
                           const int32_t *targets, Sequences texts, int32_t blank)
{
    int32_t *tokens = context_push(context, texts.offsets[texts.count] * sizeof *tokens);
    int *offsets = context_push(context, (texts.count + 1) * sizeof *offsets);
    if (!tokens || !offsets) return (CtcLoss){0};
    for (int s = 0; s <= texts.count; s++) offsets[s] = texts.offsets[s] - s;
    for (int s = 0; s < texts.count; s++)
        memcpy(tokens + offsets[s], targets + texts.offsets[s],
               (offsets[s + 1] - offsets[s]) * sizeof *tokens);
    return op_ctc(context, transformer_ctc_logits(context, network, encoding.states),
                  encoding.sequences, tokens, (Sequences){texts.count, offsets}, blank, 1, NULL);
}

void utterances_add_loss(Context *context, const Transformer *network, Encoding encoding,
                         const int32_t *targets, Sequences texts, int32_t blank, Losses *losses)
{
    Losses own = {.targets = texts.offsets[texts.count]};
    if (network->config.ctc) {
        CtcLoss result = ctc_loss_of(context, network, encoding, targets, texts, blank);
        own.total = result.loss;
        own.skipped = result.skipped;
    } else {
        TdtLoss result = tdt_loss(context, network, encoding, targets, texts, blank);
        own.total = result.loss;
        own.skipped = result.skipped;
    }
    context_backward(context);
    losses_add(losses, &own);
}

static bool run_pass(UtteranceLoss *loss, const PackedWindow *windows, int count,
                     const MaskPolicy *masks, uint64_t key, Losses *losses, Error *error)
{
    Trainer *trainer = &loss->tuned->trainer;
    Context *context = &trainer->context;
    int32_t blank = loss->tuned->original->tokens.blank;
    int positions[MOST_IN_A_PASS + 1] = {0}, texts[MOST_IN_A_PASS + 1] = {0};
    Buffer targets = {0};
    for (int s = 0; s < count; s++) {
        int length = 0;
        const int32_t *tokens = clip_tokens(windows[s].clips, &length);
        if (length) buffer_append(&targets, tokens, length * sizeof *tokens);
        buffer_append(&targets, &blank, sizeof blank);
        texts[s + 1] = texts[s] + length + 1;
        positions[s + 1] = positions[s] + positions_of(loss, &windows[s]);
    }
    Encoding encoding = {context_tensor(context, positions[count], shape_of(loss)->width, false),
                         .sequences = {count, positions}};
    bool ok = buffer_check(&targets, error) && encode_below(loss, windows, masks, encoding, error);
    if (ok && context_ok(context)) {
        if (loss->config->recompute == RECOMPUTE_AUTO)
            context->recomputes = positions[count] > positions_on_a_tape(loss);
        context->dropout = (float)loss->config->common.objective.dropout;
        context->random_key = key;
        encoding =
            transformer_encode_from(context, &trainer->network, encoding, loss->tuned->first_block);
        if (context_ok(context))
            utterances_add_loss(context, &trainer->network, encoding, (const int32_t *)targets.data,
                                (Sequences){count, texts}, blank, losses);
    }
    buffer_free(&targets);
    if (!ok) context_reset(context);
    return ok && trainer_end_pass(context, error);
}

bool utterances_run(UtteranceLoss *loss, const PackedWindow *windows, size_t count,
                    const MaskPolicy *masks, TrainStep step, Losses *losses, Error *error)
{
    int most = MIN(positions_on_a_tape(loss), MOST_POSITIONS);
    for (size_t first = 0, end = 0; first < count; first = end) {
        int positions = positions_of(loss, &windows[end++]);
        while (end < count && end - first < MOST_IN_A_PASS &&
               (positions += positions_of(loss, &windows[end])) <= most)
            end++;
        if (step.last && end == count) sharing_expect_last_pass(&loss->tuned->trainer);
        if (!run_pass(loss, windows + first, (int)(end - first), masks, random_mix(step.key, first),
                      losses, error))
            return false;
    }
    return true;
}
