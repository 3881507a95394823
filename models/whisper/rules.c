#include "models/whisper/rules.h"

enum { LATEST_FIRST_TIME = 50 }; /* one second */

int whisper_token_limit(const Model *model, int frames)
{
    (void)frames;
    return MIN(model->network->config.decoder.positions / 2, MAX_EARLIER_TOKENS + 1);
}

void whisper_prompt(const Model *model, const int32_t *earlier, size_t earlier_count, int language,
                    bool translate, Prompt *prompt)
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
    prompt->tokens[prompt->length++] = special->start + 1 + language;
    prompt->tokens[prompt->length++] = translate ? special->translate : special->transcribe;
}

/* A window reads "time text time, time text time...", and may end after any complete part. */
void whisper_filter(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    const Model *model = rules;
    int32_t first_time = model->tokens.first_time;
    bans->tokens = model->suppressed;
    bans->token_count = model->suppressed_count;
    bans->group = first_time;
    bans_add_range(bans, model->tokens.end + 1, first_time);
    /* Tokens that a fine-tuning added come after the timestamps, and are not times. */
    bans_add_range(bans, first_time + model->network->config.encoder.positions + 1, INT32_MAX);
    if (!length) {
        bans_add_range(bans, 0, first_time);
        bans_add_range(bans, first_time + LATEST_FIRST_TIME + 1, INT32_MAX);
        return;
    }
    int latest = length - 1;
    while (tokens[latest] < first_time) latest--;
    bool after_time = latest == length - 1;
    if (after_time && (length == 1 || tokens[length - 2] >= first_time)) {
        bans_add_range(bans, first_time, INT32_MAX);
        return;
    }
    if (after_time) bans_add_range(bans, 0, model->tokens.end);
    /* Time never runs back, and only the opening of a segment may repeat the close of the last. */
    bans_add_range(bans, first_time, tokens[latest] + !after_time);
}

void whisper_untimed_filter(const void *rules, const int32_t *tokens, int length, Bans *bans)
{
    (void)tokens;
    const Model *model = rules;
    bans->tokens = model->suppressed;
    bans->token_count = model->suppressed_count;
    bans_add_range(bans, model->tokens.end + (length > 0), INT32_MAX);
}
