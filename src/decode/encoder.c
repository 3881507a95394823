#include "decode/encoder.h"

#include "decode/decoder.h"
#include "decode/steering/attention_constraint.h"

static Encoding encode_audio(Slot *slot, Context *context)
{
    const Model *model = slot->model;
    const Window *window = &slot->window;
    ArenaMark mark = context->arena.top;
    MelFrames mel = window->mel;
    RawFrames raw = {mel.values, mel.count, window->peak, window->pad_with_zeros,
                     slot->padding.frames};
    float *values = context_push(context, sizeof *values * model->window_frames * mel.bins);
    int offsets[] = {0, values ? model->family->features(model, raw, values) : mel.count};
    if (values)
        slot->constraint = attention_constraint_for(context, model, window->settings, values,
                                                    offsets[1], &slot->constraint_storage);
    Tensor input = op_input(context, values, offsets[1], mel.bins);
    if (settings_stream_chunks(window->settings, model)) {
        return (Encoding){.states =
                              chunk_stream_encode(window->live.stream, context, model->network,
                                                  input, window->live.closing)};
    }
    const SampledKeys *sampled = slot->padding.sampled.stride ? &slot->padding.sampled : NULL;
    Encoding encoding =
        transformer_encode_audio(context, model->network, input, (Sequences){1, offsets}, sampled);
    if (!encoding.earlier) encoding.states = context_keep_only(context, mark, encoding.states);
    return encoding;
}

Encoding slot_encode(Slot *slot, Context *context)
{
    const Window *window = &slot->window;
    if (!window->source) return encode_audio(slot, context);
    return transformer_encode_text(context, slot->model->network, window->source->tokens,
                                   (Sequences){1, (int[]){0, window->source->count}});
}

Encoding slots_encode(Slot *const *slots, int count, Context *context)
{
    const Model *model = slots[0]->model;
    int bins = model->mel.bins, *offsets = context_push(context, (count + 1) * sizeof *offsets);
    if (!offsets) return (Encoding){0};
    offsets[0] = 0;
    for (int i = 0; i < count; i++) offsets[i + 1] = offsets[i] + slots[i]->window.mel.count;
    Tensor input = context_tensor(context, offsets[count], bins, false);
    for (int i = 0; i < count; i++) {
        const Window *window = &slots[i]->window;
        RawFrames raw = {window->mel.values, window->mel.count, .peak = window->peak};
        ArenaMark mark = context->arena.top;
        float *values = context_push(context, sizeof *values * raw.count * bins);
        if (values) model->family->features(model, raw, values);
        op_copy(context, tensor_part(input, offsets[i], raw.count),
                op_input(context, values, raw.count, bins));
        arena_pop_to(&context->arena, mark);
    }
    return transformer_encode_audio(context, model->network, input, (Sequences){count, offsets},
                                    NULL);
}

TokenCount slot_cache_audio(Slot *slot, Context *context, Encoding encoding, const CtcSpan *spans,
                            int span_count)
{
    const Transformer *network = slot->model->network;
    const Window *window = &slot->window;
    int offsets[] = {0, encoding.states.rows};
    encoding.sequences = (Sequences){1, offsets};
    TokenCount count;
    int drafted[] = {0, span_count};
    const Tensor *views =
        views_make(context, network, encoding, (KnownPlaces){spans, {1, drafted}}, &count);
    decoder_state_resize(&slot->state, encoding.states.rows, slot->padding.sampled);
    transformer_store_cross_kv_of_views(context, network, encoding.states, views,
                                        slot->state.cross_kvs);

    CopySource *copied = &slot->copy_source;
    copied->source = window->source ? window->source->tokens : NULL;
    copied->source_count = window->source ? window->source->count : 0;
    copied->phrases = window->source ? NULL : window->phrases;
    if (slot_copies(slot)) copy_source_start(copied, context, network, encoding.states);
    return count;
}
