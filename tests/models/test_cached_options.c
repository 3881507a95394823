/* For each option of the network, decoding from the cache gives the logits of teacher forcing. */
#include "models/decoder_state.h"
#include "tests/support/cases.h"
#include "tests/support/models.h"

enum { FRAMES = 75, LENGTH = 12, PROMPT = 3 };

/* The logits of `count` more tokens. */
static Tensor feed(Context *context, const Transformer *network, DecoderState *state,
                   const int32_t *tokens, int first, int count)
{
    CacheView views[PROMPT];
    int32_t positions[PROMPT];
    for (int i = 0; i < count; i++) {
        positions[i] = first + i;
        views[i] = decoder_state_append(state, 0, first + i);
    }
    DecoderInput input = {{1, (int[]){0, count}},
                          tokens + first,
                          positions,
                          .views = views,
                          .memories = &(const Memory *){state->memories}};
    return transformer_logits(context, network, transformer_decode(context, network, &input), NULL,
                              0);
}

static void the_cache_equals_teacher_forcing(void **state)
{
    Learner learner;
    case_start(*state, 1, &learner);
    const Transformer *network = &learner.network;
    Examples batch = synthetic_batch(&network->config, 0, 1, (int[]){FRAMES}, (int[]){LENGTH});
    Context context = context_open(1, false);
    Sequences audio = {1, batch.frame_offsets};
    Tensor encoded = transformer_encode(&context, network,
                                        op_input(&context, batch.mel, FRAMES, batch.bins), &audio);
    Tensor forced = forced_logits(&context, network, encoded, audio, batch.tokens,
                                  (Sequences){1, batch.token_offsets});

    Error error;
    DecoderState cache;
    assert_ok(decoder_state_init(&cache, context.device, &network->config, false, LENGTH, &error),
              error);
    decoder_state_resize(&cache, encoded.rows);
    transformer_remember(&context, network, encoded, cache.memories);
    for (int first = 0, count = PROMPT; first < LENGTH; first += count, count = 1) {
        Tensor logits = feed(&context, network, &cache, batch.tokens, first, count);
        assert_ok(context_ok(&context), context.error);
        assert_near(
            relative_error(logits.data, tensor_row(forced, first), (size_t)count * logits.cols), 0,
            1e-5);
    }
    decoder_state_free(&cache);
    context_close(&context);
    synthetic_batch_free(&batch);
    learner_free(&learner);
}

int main(void)
{
    return run_on_every_case(the_cache_equals_teacher_forcing);
}
