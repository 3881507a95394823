/* The search of a transducer (RNN-T), whose joint network is asked frame by frame. */
#include "decode/decoder.h"
#include "models/layers/heads.h"
#include "text/tokenizer/vocabulary.h"

typedef struct {
    Context *context;
    const Transformer *network;
    Tensor audio;
    int first_frame; /* of that */
} Joiner;

static bool ask(void *user, int frame, const int32_t *histories, Query *queries, int count)
{
    const Joiner *joiner = user;
    Context *context = joiner->context;
    ArenaMark mark = context->arena.top;
    int32_t frames[MAX_HYPOTHESES];
    for (int i = 0; i < count; i++) frames[i] = frame - joiner->first_frame;
    Tensor text = transducer_predict(context, joiner->network, histories, count);
    op_answer_queries(
        context, op_join(context, joiner->audio, frames, text, &joiner->network->transducer.output),
        queries);
    arena_pop_to(&context->arena, mark);
    return context_ok(context);
}

static bool begin(Slot *slot, Context *context, const Encoding *encoding)
{
    Tensor encoded = encoding->states;
    static const int32_t unwritten[] = {TOKEN_UNK, TOKEN_BOS, TOKEN_EOS};
    const Transformer *network = slot->model->network;
    const LivePrefix *live = &slot->window.live;
    int committed = live->token_count;
    int first = committed ? MIN(live->committed_frames / transformer_stride(&network->config),
                                encoded.rows - 1)
                          : 0;
    Joiner joiner = {context, network,
                     transducer_project_audio(context, network,
                                              tensor_part(encoded, first, encoded.rows - first)),
                     first};
    TransducerSearch search = {.width = slot->window.settings->beam,
                               .first_frame = first,
                               .frames = encoded.rows,
                               .blank = TOKEN_PAD,
                               .max_length = MAX_HYPOTHESIS_LENGTH - committed,
                               .bans = {.tokens = unwritten, .token_count = COUNT_OF(unwritten)},
                               .ask = ask,
                               .user = &joiner};
    for (int i = 0, at = committed - TRANSDUCER_HISTORY; i < TRANSDUCER_HISTORY; i++, at++)
        search.history[i] = at < 0 ? TOKEN_BOS : live->tokens[at];
    slot->result.count =
        transducer_search(&search, &slot->scratch, slot->result.hypotheses, &slot->emissions);
    context_require_memory(context, !slot->scratch.failed);
    return slot->result.count || !context_ok(context);
}

static bool streams(const TransformerConfig *config)
{
    (void)config;
    return true;
}

const Decoder transducer_decoder = {
    .options = " beam nbest ",
    .streams = streams,
    .begin = begin,
    .time_tokens = align_by_emissions,
};
