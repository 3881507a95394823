#include "models/voice/network.h"

#include <math.h>

enum { ALIGNER_WIDTH = 32, ALIGNER_HIDDEN = 96, ALIGNER_TAPS = 3, PRENET_WIDTH = 64 };

#define EDGE_TOKENS 8.0f /* within which a sentence's start or end shapes its melody */

typedef struct {
    char text[64];
} PartName;

static PartName part_name(const char *prefix, const char *name)
{
    PartName part;
    snprintf(part.text, sizeof part.text, "%.40s.%.20s", prefix, name);
    return part;
}

static PartName layer_name(const char *prefix, int layer)
{
    PartName part;
    snprintf(part.text, sizeof part.text, "%.40s.%d", prefix, layer);
    return part;
}

static void add_bias(VoiceNetwork *network, Weight *bias, const char *name, int size)
{
    parameters_add(&network->parameters, bias, name, "bias", (Shape){1, {size}}, ROLE_BIAS);
}

static void add_linear(VoiceNetwork *network, Linear *linear, const char *name, int inputs,
                       int outputs)
{
    parameters_add(&network->parameters, &linear->weight, name, "weight",
                   (Shape){2, {outputs, inputs}}, ROLE_MATRIX);
    add_bias(network, &linear->bias, name, outputs);
}

static void add_norm(VoiceNetwork *network, Norm *norm, const char *name)
{
    int width = network->config->shape.width;
    parameters_add(&network->parameters, &norm->gain, name, "weight", (Shape){1, {width}},
                   ROLE_GAIN);
    add_bias(network, &norm->bias, name, width);
}

static void add_embedding(VoiceNetwork *network, Weight *table, const char *name, int width)
{
    parameters_add(&network->parameters, table, name, "weight",
                   (Shape){2, {network->config->symbols.count, width}}, ROLE_TOKENS);
}

static void add_feed_forward(VoiceNetwork *network, VoiceFeedForward *layer, const char *name,
                             int hidden)
{
    int width = network->config->shape.width;
    add_norm(network, &layer->norm, part_name(name, "norm").text);
    add_linear(network, &layer->expand, part_name(name, "expand").text, width, hidden);
    add_linear(network, &layer->contract, part_name(name, "contract").text, hidden, width);
}

static void add_blocks(VoiceNetwork *network, ConvBlock *blocks, int count, const char *prefix,
                       int hidden)
{
    const VoiceShape *shape = &network->config->shape;
    for (int i = 0; i < count; i++) {
        PartName name = layer_name(prefix, i), filter = part_name(name.text, "filter");
        parameters_add(&network->parameters, &blocks[i].filter.weight, filter.text, "weight",
                       (Shape){2, {shape->taps, shape->width}}, ROLE_FILTERS);
        add_bias(network, &blocks[i].filter.bias, filter.text, shape->width);
        add_feed_forward(network, &blocks[i].feed_forward, name.text, hidden);
    }
}

static void add_attention(VoiceNetwork *network, VoiceAttention *attention, const char *name)
{
    int width = network->config->shape.width;
    add_norm(network, &attention->norm, part_name(name, "norm").text);
    add_linear(network, &attention->query, part_name(name, "query").text, width, width);
    add_linear(network, &attention->key, part_name(name, "key").text, width, width);
    add_linear(network, &attention->value, part_name(name, "value").text, width, width);
    add_linear(network, &attention->out, part_name(name, "out").text, width, width);
}

static void add_aligner(VoiceNetwork *network)
{
    AlignerParts *parts = &network->aligner;
    add_embedding(network, &parts->embedding, "aligner.embedding", ALIGNER_WIDTH);
    add_linear(network, &parts->lone_means, "aligner.lone_means", ALIGNER_WIDTH, VOICE_CEPSTRA);
    parts->convolution = (Convolution){.taps = ALIGNER_TAPS, .stride = 1};
    add_linear(network, &parts->convolution.linear, "aligner.convolution",
               ALIGNER_WIDTH * ALIGNER_TAPS, ALIGNER_HIDDEN);
    add_linear(network, &parts->means, "aligner.means", ALIGNER_HIDDEN, VOICE_CEPSTRA);
}

static void add_parallel(VoiceNetwork *network)
{
    const VoiceShape *shape = &network->config->shape;
    ParallelParts *parts = &network->parallel;
    add_blocks(network, parts->prosody, PROSODY_LAYERS, "prosody.layers", shape->width / 2);
    add_linear(network, &parts->duration, "prosody.duration", shape->width, 1);
    add_linear(network, &parts->pitch, "prosody.pitch", shape->width, 1);
    add_linear(network, &parts->place, "decoder.place", FRAME_PLACES, shape->width);
    add_blocks(network, parts->blocks, shape->decoder_layers, "decoder.layers",
               shape->feed_forward);
    add_linear(network, &parts->envelope, "decoder.envelope", shape->width, SPECTRUM_BANDS);
    add_linear(network, &parts->harmonics, "decoder.harmonics", shape->width, SPECTRUM_BANDS);
    add_linear(network, &parts->voicing, "decoder.voicing", shape->width, 1);
}

static void add_autoregressive(VoiceNetwork *network)
{
    const VoiceShape *shape = &network->config->shape;
    AutoregressiveParts *parts = &network->autoregressive;
    add_linear(network, &parts->prenet[0], "prenet.0", FRAME_VALUES, PRENET_WIDTH);
    add_linear(network, &parts->prenet[1], "prenet.1", PRENET_WIDTH, PRENET_WIDTH);
    add_linear(network, &parts->prenet[2], "prenet.2", PRENET_WIDTH, shape->width);
    for (int i = 0; i < shape->decoder_layers; i++) {
        PartName name = layer_name("decoder.layers", i);
        add_attention(network, &parts->blocks[i].attention, part_name(name.text, "attention").text);
        add_feed_forward(network, &parts->blocks[i].feed_forward, name.text, shape->feed_forward);
    }
    add_attention(network, &parts->cross, "decoder.cross");
    add_linear(network, &parts->frames, "decoder.frames", shape->width,
               shape->frames_per_step * FRAME_VALUES);
    add_linear(network, &parts->stop, "decoder.stop", shape->width, 1);
}

bool voice_network_declare(VoiceNetwork *network, const VoiceConfig *config, Error *error)
{
    const VoiceShape *shape = &config->shape;
    *network = (VoiceNetwork){.config = config};
    mel_bank_init(&network->bank);
    add_embedding(network, &network->embedding, "encoder.embedding", shape->width);
    add_blocks(network, network->word_blocks, shape->word_layers, "encoder.word_layers",
               shape->feed_forward);
    add_linear(network, &network->place, "encoder.place", TOKEN_PLACES, shape->width);
    add_blocks(network, network->sentence_blocks, shape->sentence_layers, "encoder.sentence_layers",
               shape->feed_forward);
    add_norm(network, &network->encoder_norm, "encoder.norm");
    add_aligner(network);
    (shape->design == DESIGN_PARALLEL ? add_parallel : add_autoregressive)(network);
    add_norm(network, &network->decoder_norm, "decoder.norm");
    if (network->parameters.error.status != ASR_OK) *error = network->parameters.error;
    return network->parameters.error.status == ASR_OK;
}

void voice_network_free(VoiceNetwork *network)
{
    parameters_free(&network->parameters);
}

Tensor voice_feed_forward(Context *context, const VoiceFeedForward *layer, Tensor x,
                          Tensor residual)
{
    x = op_norm(context, x, &layer->norm);
    x = op_linear(context, x, &layer->expand, (Then){ACTIVATION_GELU, .dropout = true});
    return op_linear(context, x, &layer->contract, (Then){.dropout = true, .residual = residual});
}

Tensor voice_convolve(Context *context, const ConvBlock *blocks, int count, Tensor x,
                      Sequences sequences)
{
    ArenaMark mark = context->arena.top;
    for (const ConvBlock *block = blocks; block < blocks + count; block++) {
        Tensor mixed = op_depthwise(context, x, sequences, &block->filter);
        x = context_keep_only(context, mark,
                              voice_feed_forward(context, &block->feed_forward, mixed, x));
    }
    return x;
}

/* Each word is a sequence, and so is each pause. An hour of speech has few words, and a network
 * that cannot see their neighbours must learn their sounds from their letters. */
static Sequences split_words(const VoiceConfig *config, VoiceTexts texts, int *offsets)
{
    int count = 0;
    for (int s = 0; s < texts.sentences.count; s++) {
        for (int first = texts.sentences.offsets[s], i = first; i < texts.sentences.offsets[s + 1];
             i++) {
            if (i == first || MIN(texts.tokens[i - 1], texts.tokens[i]) < config->pauses)
                offsets[count++] = i;
        }
    }
    offsets[count] = voice_token_count(texts);
    return (Sequences){count, offsets};
}

static void describe_places(Sequences sentences, float *places)
{
    for (int s = 0; s < sentences.count; s++) {
        int length = sequence_length(sentences, s);
        for (int i = 0; i < length; i++) {
            *places++ = (float)(2 * i + 1) / (float)length - 1;
            *places++ = expf((float)-i / EDGE_TOKENS);
            *places++ = expf((float)(i + 1 - length) / EDGE_TOKENS);
        }
    }
}

Tensor voice_encode(Context *context, const VoiceNetwork *network, VoiceTexts texts)
{
    const VoiceShape *shape = &network->config->shape;
    int count = voice_token_count(texts);
    int *offsets = context_push(context, (count + 1) * sizeof *offsets);
    float *places = context_push(context, sizeof *places * count * TOKEN_PLACES);
    if (!offsets || !places) return (Tensor){.rows = count, .cols = shape->width};
    describe_places(texts.sentences, places);

    Tensor x = op_embed(context, &network->embedding, texts.tokens, count, (Tensor){0});
    x = op_pointwise(context, x, (Tensor){0},
                     (Then){.scale = sqrtf((float)shape->width), .dropout = true});
    x = voice_convolve(context, network->word_blocks, shape->word_layers, x,
                       split_words(network->config, texts, offsets));
    x = op_linear(context, op_input(context, places, count, TOKEN_PLACES), &network->place,
                  (Then){.residual = x});
    x = voice_convolve(context, network->sentence_blocks, shape->sentence_layers, x,
                       texts.sentences);
    return op_norm(context, x, &network->encoder_norm);
}
