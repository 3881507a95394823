/* For each option of the network, decoding from the cache gives the logits of teacher forcing,
 * while beams change places, and within a window too wide to matter. */
#include "models/layers/decoder_state.h"
#include "tests/support/cases.h"
#include "tests/support/models.h"

enum { FRAMES = 175, LENGTH = 14, PROMPT = 3, BEAMS = 3 };

typedef struct {
    Context context;
    const Transformer *network;
    Tensor encoded;
    DecoderState state;
    KeyWindow window;
    int32_t texts[BEAMS][LENGTH];
} Decoding;

/* Feeds positions `first` to `end` - 1 of the first `beams` texts. */
static void feed_and_compare(Decoding *decoding, int beams, int first, int end)
{
    enum { MOST_ROWS = MAX(PROMPT, BEAMS) };
    Context *context = &decoding->context;
    CacheView views[MOST_ROWS];
    int32_t tokens[MOST_ROWS], positions[MOST_ROWS];
    int each = end - first, rows = beams * each;
    for (int row = 0; row < rows; row++) {
        positions[row] = first + row % each;
        tokens[row] = decoding->texts[row / each][positions[row]];
        views[row] = decoder_state_append(&decoding->state, row / each, positions[row]);
    }
    DecoderInput input = {{1, (int[]){0, rows}},
                          tokens,
                          positions,
                          .views = views,
                          .cross_kvs = &(const CrossKv *){decoding->state.cross_kvs},
                          .windows = &decoding->window};
    Tensor states = transformer_decode(context, decoding->network, &input);
    Tensor logits = transformer_logits(context, decoding->network, states, NULL, 0);
    for (int beam = 0; beam < beams; beam++) {
        Tensor forced = forced_logits(context, decoding->network, decoding->encoded,
                                      (Sequences){1, (int[]){0, decoding->encoded.rows}},
                                      decoding->texts[beam], (Sequences){1, (int[]){0, end}});
        assert_ok(context_ok(context), context->error);
        assert_near(relative_error(tensor_row(logits, beam * each), tensor_row(forced, first),
                                   (size_t)each * logits.cols),
                    0, 1e-5);
    }
}

static void decode(Decoding *decoding)
{
    int vocabulary = decoding->network->config.vocabulary;
    decoder_state_rewind(&decoding->state);
    for (int i = 0; i < PROMPT; i++) decoding->texts[0][i] = random_below(0, i, vocabulary);
    feed_and_compare(decoding, 1, 0, PROMPT);
    for (int position = PROMPT; position < LENGTH; position++) {
        int parents[BEAMS];
        int32_t before[BEAMS][LENGTH];
        memcpy(before, decoding->texts, sizeof before);
        for (int beam = 0; beam < BEAMS; beam++) {
            parents[beam] = position == PROMPT ? 0 : random_below(position, beam, BEAMS);
            memcpy(decoding->texts[beam], before[parents[beam]], sizeof *before);
            decoding->texts[beam][position] = random_below(position, BEAMS + beam, vocabulary);
        }
        decoder_state_reorder(&decoding->state, parents, BEAMS, position);
        feed_and_compare(decoding, BEAMS, position, position + 1);
    }
}

/* A scan equals the expected alignment once every chance is 0 or 1. */
static void make_stops_certain(const Transformer *network)
{
    for (size_t p = 0; p < network->parameters.count; p++) {
        const Parameter *parameter = &network->parameters.items[p];
        Tensor values = parameter->weight->values;
        if (!strstr(parameter->name, "stop_q_proj")) continue;
        for (int i = 0; i < values.rows * values.cols; i++) values.data[i] *= 1e6f;
    }
}

static void the_cache_equals_teacher_forcing(void **state)
{
    Trainer trainer;
    case_start(*state, 1, &trainer);
    const Transformer *network = &trainer.network;
    make_stops_certain(network);
    Examples batch = synthetic_batch(&network->config, 0, 1, (int[]){FRAMES}, (int[]){0});
    Decoding decoding = {context_open(1, false), .network = network};
    Context *context = &decoding.context;
    Tensor mel = op_input(context, batch.mel, FRAMES, batch.bins);
    decoding.encoded =
        transformer_encode(context, network, mel, &(Sequences){1, batch.frame_offsets}, NULL);

    Error error;
    assert_ok(decoder_state_init(&decoding.state, context->device, &network->config, false,
                                 BEAMS * LENGTH, &error),
              error);
    decoder_state_resize(&decoding.state, decoding.encoded.rows, (SampledKeys){0});
    transformer_store_cross_kv(context, network, decoding.encoded, decoding.state.cross_kvs);
    decode(&decoding);
    decoding.window = (KeyWindow){FRAMES, FRAMES, 0.5f, NULL};
    decode(&decoding);
    decoder_state_free(&decoding.state);
    context_close(context);
    synthetic_batch_free(&batch);
    trainer_free(&trainer);
}

int main(void)
{
    return run_on_every_case(the_cache_equals_teacher_forcing);
}
