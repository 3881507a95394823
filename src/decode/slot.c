#include "decode/slot.h"

#include <math.h>

#include "decode/decoder.h"
#include "decode/encoder.h"

_Static_assert((int)MAX_BEAM <= (int)MAX_HYPOTHESES, "a search holds the widest beam");

#define TEMPERATURE_STEP 0.2 /* OpenAI's */

enum { USUAL_BEAM = 5 };

int slot_longest_text(const Model *model)
{
    return model->family->token_limit ? model->family->token_limit(model, 1 << 20) : 0;
}

double attempt_temperature(Attempt attempt, const Settings *settings)
{
    return settings->temperature + attempt.warmings * TEMPERATURE_STEP;
}

/* A failure leaves the slot as it was. */
static bool make_room(Slot *slot, Device *device, int beam, Error *error)
{
    const Model *model = slot->model;
    int capacity = MAX_PROMPT_LENGTH + beam * slot_longest_text(model);
    if (capacity <= slot->state.capacity || !model->network->config.decoder.layers) return true;
    DecoderState wider;
    bool ok = decoder_state_init(&wider, device, &model->network->config,
                                 model_attends_in_int8(model), capacity, error);
    decoder_state_free(ok ? &slot->state : &wider);
    if (ok) slot->state = wider;
    return ok;
}

/* A GPU's slots are counted by their size, so they must not grow. */
bool slot_init(Slot *slot, const Model *model, Device *device, Error *error)
{
    slot->model = model;
    return make_room(slot, device, device->own_memory ? MAX_HYPOTHESES : USUAL_BEAM, error);
}

void slot_free(Slot *slot)
{
    decoder_state_free(&slot->state);
    ctc_head_free(&slot->ctc);
    buffer_free(&slot->constraint_storage);
    buffer_free(&slot->copy_source.keys);
    buffer_free(&slot->scratch);
    frame_search_free(&slot->frames);
}

static bool fail_damaged(Error *error)
{
    return FAIL(error, ASR_ERROR_FORMAT,
                "the model's output is not finite, so its weights are damaged");
}

static bool finish(Slot *slot, Error *error)
{
    const Decoder *decoder = slot->window.settings->decoder;
    if (decoder->finish && !decoder->finish(slot)) return fail_damaged(error);
    DecodeResult *result = &slot->result;
    result->unfinished |= result->hypotheses[0].length == MAX_HYPOTHESIS_LENGTH;
    return result_measure(result, slot->model, error);
}

static bool needs_ctc(const Slot *slot)
{
    const Settings *settings = slot->window.settings;
    return slot->model->network->config.ctc &&
           (settings->decoder->needs_ctc ||
            (settings->word_times && !settings_stream_chunks(settings, slot->model)));
}

static bool begin_encoded(Slot *slot, Context *context, Encoding encoding)
{
    const Window *window = &slot->window;
    const Decoder *decoder = window->settings->decoder;
    if (needs_ctc(slot) &&
        !ctc_head_run(&slot->ctc, context, slot->model, encoding.states, window->settings->beam))
        return false;
    if (window->keeps_attention && !decoder->ask)
        slot_cache_audio(slot, context, encoding, NULL, 0);
    return !context_ok(context) || decoder->begin(slot, context, &encoding);
}

static bool encode_and_begin(Slot *slot, Context *context)
{
    slot->padding =
        padding_plan(&slot->model->network->config, slot->attempt.padding, slot->window.mel.count);
    return begin_encoded(slot, context, slot_encode(slot, context));
}

static void reset(Slot *slot, Attempt attempt)
{
    slot->attempt = attempt;
    slot->searching = false;
    slot->result.count = 0;
    slot->result.unfinished = false;
    slot->result.temperature = slot->result.no_speech_prob = 0;
}

static bool begin(Slot *slot, Context *context, Attempt attempt, bool encodes, Error *error)
{
    reset(slot, attempt);
    ArenaMark mark = context->arena.top;
    bool finite = encodes ? encode_and_begin(slot, context)
                          : slot->window.settings->decoder->begin(slot, context, NULL);
    arena_pop_to(&context->arena, mark);
    if (!finite) return fail_damaged(error);
    return slot->searching || !context_ok(context) || finish(slot, error);
}

bool slot_start(Slot *slot, Context *context, const Window *window, Attempt attempt, Error *error)
{
    slot->window = *window;
    slot->no_speech_prob = NAN;
    return make_room(slot, context->device, window->settings->beam, error) &&
           begin(slot, context, attempt, true, error);
}

bool slots_start(Slot *const *slots, int count, Context *context, Error *error)
{
    for (int i = 0; i < count; i++) reset(slots[i], (Attempt){0});
    const Decoder *decoder = slots[0]->window.settings->decoder;
    ArenaMark mark = context->arena.top;
    Encoding all = slots_encode(slots, count, context);
    bool finite =
        !context_ok(context) || !decoder->begin_batch || decoder->begin_batch(slots, context, &all);
    for (int i = 0; finite && !decoder->begin_batch && context_ok(context) && i < count; i++) {
        int length = sequence_length(all.sequences, i);
        finite = begin_encoded(
            slots[i], context,
            (Encoding){.states = tensor_part(all.states, all.sequences.offsets[i], length)});
    }
    arena_pop_to(&context->arena, mark);
    bool ok = finite || fail_damaged(error);
    for (int i = 0; ok && context_ok(context) && i < count; i++) ok = finish(slots[i], error);
    return ok;
}

bool slot_retry(Slot *slot, Context *context, Attempt attempt, Error *error)
{
    bool keeps_audio =
        attempt.padding == slot->attempt.padding && slot->window.settings->decoder->ask;
    return begin(slot, context, attempt, !keeps_audio, error);
}

void slot_ask(Slot *slot, Batch *batch)
{
    slot->window.settings->decoder->ask(slot, batch);
}

bool slot_step(Slot *slot, Context *context, Error *error)
{
    if (!slot->window.settings->decoder->step(slot, context)) return fail_damaged(error);
    return slot->searching || finish(slot, error);
}
