#include "decode/language_id.h"

#include <math.h>

/* A passage is judged by every fourth of its encoder positions. On FLEURS with base, that moves a
 * language's probability by a few hundredths, and every eighth moves it by a tenth. */
enum { PASSAGE_STRIDE = 4 };

/* The keys and values of a passage alone, in the arena. */
static const CrossKv *cache_passage(const Slot *slot, Context *context, Tensor states,
                                    FrameRange frames)
{
    const Transformer *network = slot->model->network;
    int stride = transformer_stride(&network->config), first = frames.begin / stride;
    int count = MAX(1, (MIN(frames.end / stride, states.rows) - first) / PASSAGE_STRIDE);
    int32_t *rows = context_push(context, count * sizeof *rows);
    CrossKv *layers = context_push(context, slot->state.layers * sizeof *layers);
    if (!rows || !layers) return NULL;
    for (int i = 0; i < count; i++) rows[i] = first + i * PASSAGE_STRIDE;
    for (int i = 0; i < slot->state.layers; i++) {
        const CrossKv *whole = &slot->state.cross_kvs[i];
        layers[i] =
            (CrossKv){NULL, count, whole->width, whole->heads, .quantized = whole->quantized};
        layers[i].data =
            context_push_on_device(context, context->device->table->cross_kv_size(&layers[i]));
    }
    transformer_store_cross_kv(context, network, op_gather(context, states, rows, count), layers);
    return layers;
}

static Query ask_language(const LanguageChoice *choice)
{
    Query query = {.wanted = LIKELIEST_LANGUAGES,
                   .bans = {.tokens = (const int32_t *)choice->banned.data,
                            .token_count = (int)(choice->banned.size / sizeof(int32_t))}};
    bans_add_range(&query.bans, 0, choice->first);
    bans_add_range(&query.bans, choice->end, INT32_MAX);
    return query;
}

static bool read_scores(const Model *model, const Query *query, LanguageScores *scores)
{
    *scores = (LanguageScores){0};
    for (int i = 0; i < MIN(query->count, LIKELIEST_LANGUAGES); i++) {
        scores->languages[i] = model_language_of_token(model, query->candidates[i].token);
        scores->probabilities[i] = expf(query->candidates[i].logprob);
    }
    return scores->languages[0];
}

bool language_identify(Slot *slot, Context *context, const Encoding *encoding)
{
    enum { MOST = 1 + MAX_PASSAGES };
    _Static_assert((int)MOST <= (int)MAX_HYPOTHESES, "each row needs a history");
    const Model *model = slot->model;
    const Passages *passages = &slot->window.passages;
    int count = 1 + passages->count, offsets[MOST + 1] = {0};
    const CrossKv *cross_kvs[MOST] = {slot->state.cross_kvs};
    int32_t tokens[MOST], positions[MOST] = {0}, rows[MOST + 1] = {0};
    CacheView views[MOST];
    Query queries[MOST + 1];
    decoder_state_rewind(&slot->state);
    for (int i = 0; i < count; i++) {
        if (i)
            cross_kvs[i] = cache_passage(slot, context, encoding->states, passages->ranges[i - 1]);
        offsets[i + 1] = i + 1;
        tokens[i] = model->tokens.start;
        views[i] = decoder_state_append(&slot->state, i, 0);
        rows[i] = i;
        queries[i] = ask_language(slot->window.language_choice);
    }
    if (!context_ok(context)) return true;
    queries[count] = (Query){.watching = true, .watched = model->tokens.no_speech};
    bool has_no_speech = model->tokens.no_speech != NO_TOKEN;
    Tensor states = transformer_decode(
        context, model->network,
        &(DecoderInput){
            {count, offsets}, tokens, positions, .views = views, .cross_kvs = cross_kvs});
    op_answer_queries(
        context, transformer_logits(context, model->network, states, rows, count + has_no_speech),
        queries);
    if (!context_ok(context)) return true;
    bool finite = true;
    for (int i = 0; i < count; i++) finite &= read_scores(model, &queries[i], &slot->languages[i]);
    slot->no_speech_prob = has_no_speech ? expf(queries[count].watched_logprob) : 0;
    slot->window.language = slot->languages[0].languages[0];
    return finite;
}

double language_probability(const LanguageScores *scores, const ModelLanguage *language)
{
    for (int i = 0; i < LIKELIEST_LANGUAGES; i++) {
        if (scores->languages[i] == language) return scores->probabilities[i];
    }
    return 0;
}
