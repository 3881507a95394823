#include "decode/steering/spelling_rules.h"

#include "text/alphabet.h"

static AlphabetKind alphabet_of_token(const Model *model, int32_t token)
{
    size_t size = 0;
    const char *bytes = tokenizer_bytes(model->tokenizer, token, &size);
    return alphabet_of_text(bytes, size);
}

void spelling_tidy(const Model *model, Hypothesis *text, Emissions *emissions)
{
    int kept = 0;
    for (int i = 0; i < text->length; i++) {
        int32_t token = text->tokens[i];
        if (token == tokenizer_unknown(model->tokenizer) && model->tokens.final_sigma && kept &&
            alphabet_of_token(model, text->tokens[kept - 1]) == ALPHABET_GREEK &&
            text->tokens[kept - 1] != model->tokens.final_sigma)
            token = model->tokens.final_sigma;
        size_t size = 0;
        tokenizer_bytes(model->tokenizer, token, &size);
        if (!size) continue;
        text->tokens[kept] = token;
        emissions->frames[kept] = emissions->frames[i];
        emissions->probabilities[kept++] = emissions->probabilities[i];
    }
    text->length = kept;
}

static bool is_foreign(const Model *model, int32_t token, AlphabetKind wanted)
{
    AlphabetKind own = alphabet_of_token(model, token);
    return own != ALPHABET_NONE && own != wanted;
}

/* A long text of which the model is sure really is in the other language. */
static bool is_beyond_doubt(const Slot *slot)
{
    enum { LONG_TEXT = 20 };
    const double sure = 0.92;
    int count = slot->result.hypotheses[0].length;
    double sum = 0;
    for (int i = 0; i < count; i++) sum += slot->emissions.probabilities[i];
    return count >= LONG_TEXT && sum >= sure * count;
}

Bans spelling_bans(Context *context, const Slot *slot)
{
    const Model *model = slot->model;
    const Hypothesis *text = &slot->result.hypotheses[0];
    AlphabetKind wanted = slot->window.language && !slot->window.doubts_language
                              ? alphabet_of_language(slot->window.language->code)
                              : ALPHABET_NONE;
    int excess = 0, vocabulary = model->network->config.vocabulary;
    for (int i = 0; wanted != ALPHABET_NONE && i < text->length; i++)
        excess += is_foreign(model, text->tokens[i], wanted) -
                  (alphabet_of_token(model, text->tokens[i]) == wanted);
    int32_t *tokens = excess > 0 && !is_beyond_doubt(slot)
                          ? context_push(context, vocabulary * sizeof *tokens)
                          : NULL;
    Bans bans = {.tokens = tokens};
    for (int32_t token = 0; tokens && token < vocabulary; token++) {
        if (is_foreign(model, token, wanted)) tokens[bans.token_count++] = token;
    }
    return bans;
}
