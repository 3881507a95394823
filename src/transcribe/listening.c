#include "transcribe/listening.h"

#include "transcribe/leash.h"
#include "transcribe/live.h"
#include "transcribe/own_searches.h"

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
        slot->leash =
            leash_for(context, model, window->settings, values, offsets[1], &slot->leash_storage);
    Tensor input = op_input(context, values, offsets[1], mel.bins);
    if (settings_stream_chunks(window->settings, model)) {
        return (Encoding){.states =
                              chunk_stream_encode(&window->live->stream, context, model->network,
                                                  input, window->live->closing)};
    }
    const SampledKeys *sampled = slot->padding.sampled.stride ? &slot->padding.sampled : NULL;
    Encoding encoding =
        transformer_encode_audio(context, model->network, input, (Sequences){1, offsets}, sampled);
    if (!encoding.earlier) encoding.states = context_keep_only(context, mark, encoding.states);
    return encoding;
}

static Encoding encode(Slot *slot, Context *context)
{
    const Window *window = &slot->window;
    if (!window->source) return encode_audio(slot, context);
    return transformer_encode_text(context, slot->model->network, window->source->tokens,
                                   (Sequences){1, (int[]){0, window->source->count}});
}

/* Of the tokens on CTC's best path, and returns their count. */
static int find_peaks(const Slot *slot, CtcSpan *spans)
{
    int32_t tokens[MAX_HYPOTHESIS_LENGTH];
    int peaks[MAX_HYPOTHESIS_LENGTH],
        count = ctc_best_path(slot->ctc.output, tokens, peaks, MAX_HYPOTHESIS_LENGTH, &(double){0});
    for (int i = 0; i < count; i++) spans[i] = (CtcSpan){peaks[i], peaks[i] + 1};
    return count;
}

static TokenCount remember(Slot *slot, Context *context, Encoding encoding)
{
    const Transformer *network = slot->model->network;
    const Window *window = &slot->window;
    int offsets[] = {0, encoding.states.rows};
    encoding.sequences = (Sequences){1, offsets};
    TokenCount count;
    CtcSpan spans[MAX_HYPOTHESIS_LENGTH];
    int drafted[] = {0,
                     window->settings->decoder == DECODER_MASK_CTC ? find_peaks(slot, spans) : 0};
    const Tensor *views =
        views_make(context, network, encoding, (KnownPlaces){spans, {1, drafted}}, &count);
    decoder_state_resize(&slot->state, encoding.states.rows, slot->padding.sampled);
    transformer_remember_views(context, network, encoding.states, views, slot->state.memories);

    CopySource *copied = &slot->copy_source;
    copied->source = window->source ? window->source->tokens : NULL;
    copied->source_count = window->source ? window->source->count : 0;
    copied->phrases = window->source ? NULL : window->phrases;
    if (slot_copies(slot)) copy_source_start(copied, context, network, encoding.states);
    return count;
}

static bool needs_ctc(const Slot *slot)
{
    const Settings *settings = slot->window.settings;
    int decoder = settings->decoder;
    return slot->model->network->config.ctc &&
           (decoder == DECODER_CTC || decoder == DECODER_JOINT || decoder == DECODER_MASK_CTC ||
            (settings->word_times && !settings_stream_chunks(settings, slot->model)));
}

static bool hear(Slot *slot, Context *context)
{
    const Model *model = slot->model;
    const Settings *settings = slot->window.settings;
    Encoding encoding = encode(slot, context);
    if (needs_ctc(slot) &&
        !ctc_head_run(&slot->ctc, context, model, encoding.states, settings->beam))
        return false;
    /* A plot reads the attention decoder, whichever made the text. */
    if (model->network->config.writer == WRITER_ATTENTION) remember(slot, context, encoding);
    if (settings_search_by_token(settings)) return true;
    slot->reading = (Reading){0};
    if (!context_ok(context)) return true;
    if (settings->decoder == DECODER_CTC) return read_by_ctc(slot);
    if (settings->decoder == DECODER_TRANSDUCER)
        return read_by_transducer(slot, context, encoding.states);
    return read_at_once(slot, context, remember(slot, context, encoding));
}

bool slot_hear(Slot *slot, Context *context, PaddingKind padding)
{
    ArenaMark mark = context->arena.top;
    slot->padding = padding_plan(&slot->model->network->config, padding, slot->window.mel.count);
    bool finite = hear(slot, context);
    arena_pop_to(&context->arena, mark);
    return finite;
}
