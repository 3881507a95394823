#include "models/voice/autoregressive.h"

#include <math.h>

#include "base/random.h"

#define PRENET_DROPOUT 0.5

enum {
    HISTORY_STEPS = 8, /* that self-attention sees */
    /* In speaking, attention keeps this near the token that it weighed most in the step before. */
    TOKENS_BEHIND = 2,
    TOKENS_AHEAD = 5,
    MOST_FINAL_FRAMES = 24, /* spent on the closing silence, if it never says to stop */
};

/* Sinusoids of each row's place in its sequence, from `first` on and `pace` apart. */
static Tensor positions_of(Context *context, Sequences sequences, int first, float pace, int width)
{
    int count = sequences.offsets[sequences.count];
    float *places = context_push(context, count * sizeof *places);
    if (!places) return (Tensor){.rows = count, .cols = width};
    for (int s = 0; s < sequences.count; s++) {
        for (int i = 0; i < sequence_length(sequences, s); i++)
            places[sequences.offsets[s] + i] = (float)(first + i) * pace;
    }
    return op_sinusoids_at(context, places, count, width);
}

TextMemory autoregressive_remember(Context *context, const VoiceNetwork *network, VoiceTexts texts)
{
    const VoiceAttention *cross = &network->autoregressive.cross;
    Tensor encoded = voice_encode(context, network, texts);
    Tensor keys = op_linear(context, encoded, &cross->key, (Then){0});
    TextMemory memory = {
        op_rotate(context, keys, positions_of(context, texts.sentences, 0, 1, keys.cols)),
        .sentences = texts.sentences};
    memory.values = op_linear(context, encoded, &cross->value, (Then){0});
    return memory;
}

/* An op's own dropout is off outside training, and this must stay on. */
static Tensor add_noise(Context *context, Tensor x)
{
    uint64_t key = context_next_key(context);
    float *mask = context_push(context, tensor_size(x));
    for (size_t i = 0; mask && i < tensor_size(x) / sizeof *mask; i++)
        mask[i] = random_uniform(key, i) < PRENET_DROPOUT ? 0 : (float)(1 / (1 - PRENET_DROPOUT));
    return op_pointwise(context, x, op_input(context, mask, x.rows, x.cols), (Then){0});
}

static Tensor run_prenet(Context *context, const VoiceNetwork *network, const DecoderSteps *steps)
{
    const Linear *prenet = network->autoregressive.prenet;
    Tensor x = op_input(context, (const float *)steps->previous,
                        steps->steps.offsets[steps->steps.count], FRAME_VALUES);
    for (int i = 0; i < 2; i++) {
        x = op_linear(context, x, &prenet[i], (Then){.activation = ACTIVATION_RELU});
        if (steps->noise) x = add_noise(context, x);
    }
    return op_linear(context, x, &prenet[2], (Then){0});
}

/* Rotary, so that attention sees how far each token is from where the step expects to be. */
static Tensor places_in_text(Context *context, const VoiceConfig *config, const DecoderSteps *steps)
{
    Sequences all = steps->steps;
    if (steps->places)
        return op_sinusoids_at(context, steps->places, all.offsets[all.count], config->shape.width);
    return positions_of(context, all, steps->cache ? steps->cache->position : 0,
                        (float)(config->shape.frames_per_step / config->frames_per_token),
                        config->shape.width);
}

static Tensor attend_to_past(Context *context, const VoiceAttention *layer, int index, Tensor x,
                             const DecoderSteps *steps)
{
    AttentionScope scope = {steps->steps, steps->steps, VOICE_HEADS, true,
                            .context = HISTORY_STEPS};
    Tensor normal = op_norm(context, x, &layer->norm);
    Tensor queries = op_linear(context, normal, &layer->query, (Then){0});
    Tensor keys = op_linear(context, normal, &layer->key, (Then){0});
    Tensor values = op_linear(context, normal, &layer->value, (Then){0});
    Tensor times = positions_of(context, steps->steps, steps->cache ? steps->cache->position : 0, 1,
                                x.cols / VOICE_HEADS);
    queries = op_rotate(context, queries, times);
    keys = op_rotate(context, keys, times);
    Tensor mixed = steps->cache ? op_cache_attention(context, queries, keys, values, steps->cache,
                                                     &scope, index)
                                : op_attention(context, queries, keys, values, &scope);
    return op_linear(context, mixed, &layer->out, (Then){.dropout = true, .residual = x});
}

StepResults autoregressive_decode(Context *context, const VoiceNetwork *network, TextMemory memory,
                                  const DecoderSteps *steps)
{
    const AutoregressiveParts *parts = &network->autoregressive;
    StepResults results = {0};
    Tensor x = run_prenet(context, network, steps);
    for (int i = 0; i < network->config->shape.decoder_layers; i++) {
        x = attend_to_past(context, &parts->blocks[i].attention, i, x, steps);
        if (i == 0) {
            AttentionScope scope = {steps->steps, memory.sentences, 1, .guide = steps->guide,
                                    .charge = steps->charge};
            results.queries = op_linear(context, op_norm(context, x, &parts->cross.norm),
                                        &parts->cross.query, (Then){0});
            results.queries = op_rotate(context, results.queries,
                                        places_in_text(context, network->config, steps));
            Tensor heard =
                op_attention(context, results.queries, memory.keys, memory.values, &scope);
            x = op_linear(context, heard, &parts->cross.out,
                          (Then){.dropout = true, .residual = x});
        }
        x = voice_feed_forward(context, &parts->blocks[i].feed_forward, x, x);
    }
    x = op_norm(context, x, &network->decoder_norm);
    results.frames = op_linear(context, x, &parts->frames, (Then){0});
    results.stops = op_linear(context, x, &parts->stop, (Then){0});
    return results;
}

float *autoregressive_scores(Context *context, Tensor queries, Tensor keys)
{
    Linear product = {.weight.values = {keys.data, NULL, keys.rows, keys.cols}};
    queries.grad = NULL;
    return op_output(context, op_linear(context, queries, &product,
                                        (Then){.scale = 1 / sqrtf((float)keys.cols)}));
}

static CacheView open_cache(Context *context, const VoiceShape *shape, int steps)
{
    KvCache *layers = context_push(context, shape->decoder_layers * sizeof *layers);
    int32_t *history = context_push(context, steps * sizeof *history);
    for (int i = 0; layers && i < shape->decoder_layers; i++) {
        layers[i] = (KvCache){context_tensor(context, 2 * steps, shape->width, false).data,
                              .width = shape->width};
    }
    for (int i = 0; history && i < steps; i++) history[i] = i;
    return (CacheView){layers, history, 0};
}

static float mean_place(const float *scores, int count)
{
    float peak = scores[0], total = 0, moment = 0;
    for (int i = 1; i < count; i++) peak = fmaxf(peak, scores[i]);
    for (int i = 0; i < count; i++) {
        float weight = expf(scores[i] - peak);
        total += weight;
        moment += weight * (float)i;
    }
    return moment / total;
}

void autoregressive_speak(Context *context, const VoiceNetwork *network, VoiceTexts text,
                          bool noise, Buffer *frames)
{
    const VoiceConfig *config = network->config;
    int tokens = voice_token_count(text), each = config->shape.frames_per_step;
    int most_steps = (int)ceil(2 * tokens * config->frames_per_token / each);
    TextMemory memory = autoregressive_remember(context, network, text);
    CacheView cache = open_cache(context, &config->shape, most_steps);
    SpeechFrame last = {0};
    float place = FIRST_PLACE;
    DecoderSteps step = {&last,
                         {1, (const int[]){0, 1}},
                         noise,
                         .cache = &cache,
                         .places = config->tracks_place ? &place : NULL};
    ArenaMark mark = context->arena.top;
    for (int focus = 0, final_frames = 0; cache.position < most_steps; cache.position++) {
        int first = MAX(focus - TOKENS_BEHIND, 0),
            seen = MIN(focus + TOKENS_AHEAD + 1, tokens) - first;
        TextMemory window = {tensor_part(memory.keys, first, seen),
                             tensor_part(memory.values, first, seen),
                             {1, (const int[]){0, seen}}};
        StepResults results = autoregressive_decode(context, network, window, &step);
        const float *scores = autoregressive_scores(context, results.queries, window.keys);
        const SpeechFrame *written = (const SpeechFrame *)op_output(context, results.frames);
        const float *stop = op_output(context, results.stops);
        if (!scores || !written || !stop) return;
        for (int i = 0; i < each; i++) {
            SpeechFrame frame = voice_restore(config, &written[i]);
            buffer_append(frames, &frame, sizeof frame);
        }
        last = written[each - 1];
        place = (float)first + mean_place(scores, seen);
        /* The focus never goes back, so it cannot loop. */
        for (int i = focus + 1; i < first + seen; i++) {
            if (scores[i - first] > scores[focus - first]) focus = i;
        }
        if (focus == tokens - 1) final_frames += each;
        if ((*stop > 0 && first + seen == tokens) || final_frames >= MOST_FINAL_FRAMES) return;
        arena_pop_to(&context->arena, mark);
    }
}
