#include "models/whisper/rules.h"

int whisper_token_limit(const Model *model, int frames)
{
    (void)frames;
    return MIN(model->network->config.decoder.positions / 2, MAX_EARLIER_TOKENS + 1);
}

void whisper_prompt(const Model *model, const int32_t *earlier, size_t earlier_count,
                    const ModelLanguage *language, bool translate, Prompt *prompt)
{
    const SpecialTokens *special = &model->tokens;
    size_t kept = MIN(earlier_count, (size_t)whisper_token_limit(model, model->window_frames) - 1);
    prompt->length = 0;
    if (kept) prompt->tokens[prompt->length++] = special->previous;
    for (size_t i = earlier_count - kept; i < earlier_count; i++)
        prompt->tokens[prompt->length++] = earlier[i];
    prompt->start_at = prompt->length;
    prompt->tokens[prompt->length++] = special->start;
    if (!model->multilingual) return;
    prompt->tokens[prompt->length++] = language->token;
    prompt->tokens[prompt->length++] = translate ? special->translate : special->transcribe;
}

static bool is_time(const Model *model, int32_t token)
{
    return token >= model->tokens.first_time && token < model->tokens.first_added;
}

static void ban_listed_and_repeated(const Model *model, const int32_t *tokens, int length,
                                    Bans *bans)
{
    bans->tokens = model->suppressed;
    bans->token_count = length ? model->suppressed_count : model->suppressed_at_first;
    if (!model->repeats.ngram && model->repeats.penalty == 0) return;
    bans->repeats = model->repeats;
    bans->written = tokens;
    bans->written_count = length;
}

/* A window reads "time text time, time text time...", and may end after any complete part. Text
 * that a fine-tuning added comes after the timestamps. */
void whisper_filter(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    const Model *model = rules;
    int32_t first_time = model->tokens.first_time, first_added = model->tokens.first_added;
    ban_listed_and_repeated(model, tokens, length, bans);
    bans->group = first_time;
    bans_add_range(bans, model->tokens.end + 1, first_time);
    bans_add_range(bans, first_time + model->network->config.encoder.positions + 1, first_added);
    if (!length) {
        bans_add_range(bans, 0, first_time);
        bans_add_range(bans, MIN(first_time + model->latest_first_time + 1, first_added),
                       INT32_MAX);
        return;
    }
    int latest = length - 1;
    while (!is_time(model, tokens[latest])) latest--;
    bool after_time = latest == length - 1;
    if (after_time && (length == 1 || is_time(model, tokens[length - 2]))) {
        bans_add_range(bans, first_time, first_added);
        return;
    }
    if (after_time) {
        bans_add_range(bans, 0, model->tokens.end);
        bans_add_range(bans, first_added, INT32_MAX);
    }
    /* Time never runs back, and only the opening of a segment may repeat the close of the last. */
    bans_add_range(bans, first_time, tokens[latest] + !after_time);
}

void whisper_untimed_filter(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    const Model *model = rules;
    ban_listed_and_repeated(model, tokens, length, bans);
    bans_add_range(bans, model->tokens.end + (length > 0), model->tokens.first_added);
}
