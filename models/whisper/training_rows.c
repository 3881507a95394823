#include "models/whisper/training_rows.h"

#include "base/text/utf8.h"
#include "models/whisper/rules.h"

enum { POSITION_SAMPLES = STEM_STRIDE * MEL_HOP };

/* A prompt's length is drawn below this, so that about half of them have all that fits. */
enum { LONGEST_DRAW = 2 * MAX_EARLIER_TOKENS };

static int32_t timestamp(const Model *model, size_t sample)
{
    return model->tokens.first_time + (int32_t)((sample + POSITION_SAMPLES / 2) / POSITION_SAMPLES);
}

static void feed(DecoderRows *rows, int32_t token, bool scored)
{
    int row = rows->count++;
    if (scored) rows->targets[row - 1] = token;
    rows->inputs[row] = token;
    rows->targets[row] = UNSCORED;
    rows->centres[row] = rows->lengths[row] = 0;
}

static void feed_utterance(const Model *model, PlacedText said, bool timed, DecoderRows *rows)
{
    float start = (float)said.start / POSITION_SAMPLES,
          length = (float)said.length / POSITION_SAMPLES;
    if (timed) feed(rows, timestamp(model, said.start), true);
    for (int i = 0; i < said.count; i++) {
        rows->centres[rows->count - 1] = start + length * ((float)i + 0.5f) / (float)said.count;
        rows->lengths[rows->count - 1] = length;
        feed(rows, said.tokens[i], true);
    }
    if (timed) feed(rows, timestamp(model, said.start + said.length), true);
}

/* With the end of the windows before, as sequential decoding would pass it on. */
static void make_prompt(const Model *model, const WindowText *text, Prompt *prompt)
{
    int room = model->network->config.decoder.positions - WHISPER_SPECIAL_ROWS - 1;
    for (int i = 0; i < text->count; i++) room -= text->utterance(text->user, i).count + 2;
    int wanted = MAX(MIN((int)(text->random % LONGEST_DRAW), room), 0), at = wanted;
    int32_t earlier[LONGEST_DRAW];
    for (size_t back = 1; at > 0 && back <= text->earlier; back++) {
        PlacedText said = text->utterance(text->user, -(ptrdiff_t)back);
        if (text->timed) earlier[--at] = timestamp(model, said.start + said.length);
        for (int i = said.count; i > 0 && at > 0;) earlier[--at] = said.tokens[--i];
        if (text->timed && at > 0) earlier[--at] = timestamp(model, said.start);
    }
    whisper_prompt(model, earlier + at, wanted - at, text->language, text->translate, prompt);
}

void whisper_make_rows(const Model *model, const WindowText *text, DecoderRows *rows)
{
    Prompt prompt;
    make_prompt(model, text, &prompt);
    rows->count = 0;
    /* The language is scored, since speech and languages are detected by that prediction. */
    for (int i = 0; i < prompt.length; i++) feed(rows, prompt.tokens[i], i == prompt.start_at + 1);
    if (!text->timed) feed(rows, model->tokens.no_timestamps, !model->multilingual);
    for (int i = 0; i < text->count; i++)
        feed_utterance(model, text->utterance(text->user, i), text->timed, rows);
    if (text->timed && (text->cut_start || !text->count))
        feed(rows, timestamp(model, text->cut_start), true);
    rows->targets[rows->count - 1] = model->tokens.end;
    if (!text->count) rows->targets[prompt.start_at] = model->tokens.no_speech;
}

void whisper_spell_token(const Model *model, int32_t token, Buffer *out)
{
    const SpecialTokens *special = &model->tokens;
    const struct {
        int32_t token;
        const char *name;
    } names[] = {{special->end, "endoftext"},
                 {special->start, "startoftranscript"},
                 {special->translate, "translate"},
                 {special->transcribe, "transcribe"},
                 {special->previous, "startofprev"},
                 {special->no_speech, "nospeech"},
                 {special->no_timestamps, "notimestamps"}};
    const ModelLanguage *language = model_language_of_token(model, token);
    if (language) {
        buffer_printf(out, "<|%s|>", language->code);
    } else if (token >= special->first_time) {
        buffer_printf(out, "<|%.2f|>",
                      (double)(token - special->first_time) * POSITION_SAMPLES / ASR_SAMPLE_RATE);
    } else if (token < special->text_end) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(model->tokenizer, token, &size);
        buffer_append_text(out, "'");
        utf8_append_repaired(out, bytes, size);
        buffer_append_text(out, "'");
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (token == names[i].token) buffer_printf(out, "<|%s|>", names[i].name);
    }
}
