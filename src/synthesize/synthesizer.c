#include "synthesize/synthesizer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/languages.h"
#include "text/spoken/sentences.h"
#include "text/spoken/spoken_form.h"

/* A longer sentence is spoken in phrases, so that its first sound is not kept waiting. */
#define LONGEST_PHRASE_SECONDS 9.0
#define SENTENCE_GAP_SECONDS 0.3 /* beside any silence that each has at its ends */

enum { FEWEST_PHRASE_TOKENS = 8, LONGEST_RECORDING_SECONDS = 600 };

bool synthesizer_open(Synthesizer *synthesizer, const char *folder, Reporter reporter, Error *error)
{
    *synthesizer = (Synthesizer){.delivery = {.speed = 1, .noise = true}, .reporter = reporter};
    if (!voice_model_open(&synthesizer->model, folder, error)) return false;
    if (synthesizer->model.lexicon.repeating_line) {
        Error line;
        error_set(&line, ASR_OK,
                  "warning: %s/" VOICE_LEXICON
                  ":%zu: this word has an earlier line, which counts; keep only one",
                  folder, synthesizer->model.lexicon.repeating_line);
        reporter_notify(reporter, line.message);
    }
    memcpy(synthesizer->speller.language, synthesizer->model.config.language,
           sizeof synthesizer->speller.language);
    synthesizer->context.device = cpu_device_create(1, error);
    return synthesizer->context.device;
}

void synthesizer_cancel(Synthesizer *synthesizer)
{
    PendingText *pending = &synthesizer->pending;
    text_decoder_free(&pending->decoder);
    buffer_free(&pending->text);
    buffer_free(&pending->sentence);
    buffer_free(&pending->tokens);
    *pending = (PendingText){0};
}

void synthesizer_close(Synthesizer *synthesizer)
{
    synthesizer_cancel(synthesizer);
    buffer_free(&synthesizer->samples);
    buffer_free(&synthesizer->phrase);
    renderer_free(&synthesizer->renderer);
    context_free(&synthesizer->context);
    device_free(synthesizer->context.device);
    interner_free(&synthesizer->named);
    numbers_free(&synthesizer->speller);
    voice_model_close(&synthesizer->model);
}

bool synthesizer_set_language(Synthesizer *synthesizer, const char *language, Error *error)
{
    const Language *found = language_find(language, error);
    if (!found) return false;
    numbers_free(&synthesizer->speller);
    snprintf(synthesizer->speller.language, sizeof synthesizer->speller.language, "%s",
             found->code);
    return true;
}

bool synthesizer_push(Synthesizer *synthesizer, const char *bytes, size_t size, bool last,
                      Error *error)
{
    PendingText *pending = &synthesizer->pending;
    if (pending->ended)
        return FAIL(error, ASR_ERROR_USAGE, "the last text has not all been spoken, or cancelled");
    if (pending->text_at) buffer_consume(&pending->text, pending->text_at);
    pending->text_at = 0;
    pending->ended = last;
    bool ok = (!size || text_decode(&pending->decoder, bytes, size, &pending->text, error)) &&
              (!last || text_decode(&pending->decoder, "", 0, &pending->text, error)) &&
              buffer_check(&pending->text, error);
    if (!ok) synthesizer_cancel(synthesizer);
    return ok;
}

/* `*found` is false if there is no whole sentence. */
static bool read_sentence(Synthesizer *synthesizer, bool *found, Error *error)
{
    PendingText *pending = &synthesizer->pending;
    const char *text = buffer_text(&pending->text) + pending->text_at;
    size_t size =
        sentence_size(text, pending->ended, strcmp(synthesizer->speller.language, "en") == 0);
    *found = size;
    if (!size) return true;
    pending->text_at += size;
    buffer_truncate(&pending->sentence, 0);
    buffer_append(&pending->sentence, text, size);
    buffer_truncate(&pending->tokens, 0);
    pending->tokens_at = 0;
    Pronunciation how = {&synthesizer->model.config, &synthesizer->model.lexicon,
                         synthesizer->pronouncer, .named = &synthesizer->named,
                         .reporter = synthesizer->reporter};
    char *form = buffer_check(&pending->sentence, error)
                     ? spoken_form(&synthesizer->speller, pending->sentence.data, error)
                     : NULL;
    bool ok = form && pronounce(&how, form, &pending->tokens, error);
    free(form);
    return ok;
}

/* Attention loses its way in a text longer than those that it learned on. */
static int longest_phrase(const VoiceConfig *config)
{
    int most =
        (int)(LONGEST_PHRASE_SECONDS * SPECTRUM_FRAMES_PER_SECOND / config->frames_per_token);
    if (config->shape.design == DESIGN_AUTOREGRESSIVE) most = MIN(most, config->longest_tokens);
    return MAX(most, FEWEST_PHRASE_TOKENS);
}

/* Ends at punctuation if it can, else at a space, and leaves no scrap for the next. */
static int phrase_length(const VoiceConfig *config, const int32_t *tokens, int count)
{
    int most = longest_phrase(config), at_space = 0;
    if (count <= most) return count;
    most = MIN(most, count - most / 4);
    for (int end = most; end > most / 4; end--) {
        if (tokens[end - 1] > TOKEN_SPACE && tokens[end - 1] < config->pauses) return end;
        if (!at_space && tokens[end] == TOKEN_SPACE) at_space = end;
    }
    return at_space ? at_space : most;
}

/* Moves tokens into `phrase`, between silences. False if none of them is a sound. */
static bool take_phrase(Synthesizer *synthesizer)
{
    const VoiceConfig *config = &synthesizer->model.config;
    PendingText *pending = &synthesizer->pending;
    const int32_t *tokens = (const int32_t *)(pending->tokens.data + pending->tokens_at);
    int count = phrase_length(config, tokens,
                              (int)((pending->tokens.size - pending->tokens_at) / sizeof *tokens));
    pending->tokens_at += count * sizeof *tokens;
    for (; count && *tokens < config->pauses; count--) tokens++;
    while (count && tokens[count - 1] == TOKEN_SPACE) count--;
    if (!count) return false;
    Buffer *phrase = &synthesizer->phrase;
    int32_t silence = TOKEN_SILENCE, comma = interner_find(&config->symbols, ",", 1);
    buffer_truncate(phrase, 0);
    buffer_append(phrase, &silence, sizeof silence);
    buffer_append(phrase, tokens, count * sizeof *tokens);
    if (tokens[count - 1] >= config->pauses && comma >= 0)
        buffer_append(phrase, &comma, sizeof comma);
    buffer_append(phrase, &silence, sizeof silence);
    return true;
}

static const asr_speech *speech_of(Synthesizer *synthesizer, const char *text)
{
    synthesizer->speech = (asr_speech){(const float *)synthesizer->samples.data,
                                       synthesizer->samples.size / sizeof(float), text};
    return &synthesizer->speech;
}

static bool speak_phrase(Synthesizer *synthesizer, bool after_gap, Error *error)
{
    double gap = after_gap ? SENTENCE_GAP_SECONDS / synthesizer->delivery.speed : 0;
    size_t size = (size_t)lround(gap * ASR_SAMPLE_RATE) * sizeof(float);
    buffer_truncate(&synthesizer->samples, 0);
    void *silence = buffer_extend(&synthesizer->samples, size);
    if (!silence || synthesizer->phrase.failed) return FAIL_MEMORY(error);
    memset(silence, 0, size);
    return render_tokens(&synthesizer->renderer, &synthesizer->context, &synthesizer->model.network,
                         (const int32_t *)synthesizer->phrase.data,
                         (int)(synthesizer->phrase.size / sizeof(int32_t)), synthesizer->delivery,
                         &synthesizer->samples, error);
}

bool synthesizer_next(Synthesizer *synthesizer, const asr_speech **speech, Error *error)
{
    PendingText *pending = &synthesizer->pending;
    *speech = NULL;
    bool ok = true, found = true;
    while (ok && found && !*speech) {
        bool begins = pending->tokens_at == 0;
        if (pending->tokens_at == pending->tokens.size) {
            ok = read_sentence(synthesizer, &found, error);
        } else if (take_phrase(synthesizer)) {
            ok = speak_phrase(synthesizer, begins && pending->has_spoken, error);
            if (ok) *speech = speech_of(synthesizer, begins ? pending->sentence.data : "");
            pending->has_spoken = true;
        }
    }
    bool finished = !found && pending->ended;
    if (ok && finished && !pending->has_spoken)
        ok = FAIL(error, ASR_ERROR_FORMAT, "the text has nothing that this voice can say");
    if (!ok || finished) synthesizer_cancel(synthesizer);
    return ok;
}

bool synthesizer_resynthesize(Synthesizer *synthesizer, const float *samples, size_t count,
                              const asr_speech **speech, Error *error)
{
    *speech = NULL;
    if (count > (size_t)LONGEST_RECORDING_SECONDS * ASR_SAMPLE_RATE) {
        return FAIL(error, ASR_ERROR_FORMAT, "the recording is longer than the limit of %d s",
                    LONGEST_RECORDING_SECONDS);
    }
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(samples[i]))
            return FAIL(error, ASR_ERROR_FORMAT, "sample %zu is not finite", i);
    }
    const MelBank *bank = &synthesizer->model.network.bank;
    Renderer *renderer = &synthesizer->renderer;
    buffer_truncate(&renderer->frames, 0);
    buffer_truncate(&synthesizer->samples, 0);
    bool ok = spectrum_analyse(bank, samples, count, &renderer->frames, error) &&
              render_frames(renderer, bank, synthesizer->delivery, &synthesizer->samples, error);
    if (ok) *speech = speech_of(synthesizer, "");
    return ok;
}
