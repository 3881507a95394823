#include "train/tasks/finetune/example.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/text/utf8.h"
#include "data/corpus/excerpt.h"
#include "decode/languages.h"

enum { POSITION_SAMPLES = STEM_STRIDE * MEL_HOP };

/* Beyond those that packing draws from a window's key. */
enum { SITE_PROMPT = 1000, SITE_NOISE, SITE_MASKS };

bool example_init(WindowExample *example, const Model *model, Error *error)
{
    const TransformerConfig *config = &model->network->config;
    size_t rows = config->decoder.positions;
    *example = (WindowExample){
        model,
        .features = allocate(model->window_frames, config->mel_bins * sizeof(float), error),
        .inputs = allocate(2 * rows, sizeof(int32_t), error),
        .centres = allocate(2 * rows, sizeof(float), error),
        .log_mel = log_mel_create(model->mel, error),
        .samples = allocate(model->window_frames, MEL_HOP * sizeof(float), error)};
    if (!example->features || !example->inputs || !example->centres || !example->log_mel ||
        !example->samples)
        return false;
    example->targets = example->inputs + rows;
    example->lengths = example->centres + rows;
    return true;
}

void example_free(WindowExample *example)
{
    free(example->features);
    free(example->inputs);
    free(example->centres);
    free(example->samples);
    log_mel_free(example->log_mel);
    Buffer *buffers[] = {&example->clip, &example->changed, &example->mel, &example->earlier};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    *example = (WindowExample){0};
}

/* ---- Text ---- */

static int32_t timestamp(const Model *model, size_t sample)
{
    return model->tokens.first_time + (int32_t)((sample + POSITION_SAMPLES / 2) / POSITION_SAMPLES);
}

static void feed(WindowExample *example, int32_t token, bool scored)
{
    int row = example->rows++;
    if (scored) example->targets[row - 1] = token;
    example->inputs[row] = token;
    example->targets[row] = UNSCORED;
    example->centres[row] = example->lengths[row] = 0;
}

static void feed_clip(WindowExample *example, const Clip *clip, bool timed)
{
    int count = 0;
    const int32_t *tokens = clip_tokens(clip, &count);
    float start = (float)clip->start / POSITION_SAMPLES,
          length = (float)clip->length / POSITION_SAMPLES;
    if (timed) feed(example, timestamp(example->model, clip->start), true);
    for (int i = 0; i < count; i++) {
        example->centres[example->rows - 1] = start + length * ((float)i + 0.5f) / (float)count;
        example->lengths[example->rows - 1] = length;
        feed(example, tokens[i], true);
    }
    if (timed) feed(example, timestamp(example->model, clip->start + clip->length), true);
}

/* The text of the windows before, as sequential decoding would pass it on. Returns how many of its
 * last tokens to use: all that fit about half of the time. */
static size_t recall(WindowExample *example, const PackedWindow *window)
{
    int room = example->model->network->config.decoder.positions - LESSON_SPECIAL_TOKENS - 1,
        count = 0;
    for (int i = 0; i < window->count; i++) {
        clip_tokens(&window->clips[i], &count);
        room -= count + 2;
    }
    int wanted = (int)(random_mix(window->key, SITE_PROMPT) % (2 * MAX_EARLIER_TOKENS));
    wanted = MAX(MIN(wanted, room), 0);
    const Clip *clip = window->clips;
    for (int found = 0; found < wanted && clip > window->clips - window->earlier; found += count)
        clip_tokens(--clip, &count);
    buffer_truncate(&example->earlier, 0);
    for (; clip < window->clips; clip++) {
        int32_t times[] = {timestamp(example->model, clip->start),
                           timestamp(example->model, clip->start + clip->length)};
        const int32_t *tokens = clip_tokens(clip, &count);
        if (window->timed) buffer_append(&example->earlier, &times[0], sizeof *times);
        buffer_append(&example->earlier, tokens, count * sizeof *tokens);
        if (window->timed) buffer_append(&example->earlier, &times[1], sizeof *times);
    }
    return MIN((size_t)wanted, example->earlier.size / sizeof(int32_t));
}

bool example_set_text(WindowExample *example, const PackedWindow *window, Error *error)
{
    const Model *model = example->model;
    const PackingSource *source = window->clips->source;
    const ModelLanguage *language = model_find_language(
        model, source->corpus->manifest.rows[window->clips->row].language, error);
    size_t recalled = recall(example, window);
    if (!language || !buffer_check(&example->earlier, error)) return false;
    const int32_t *earlier = (const int32_t *)buffer_text(&example->earlier) +
                             example->earlier.size / sizeof *earlier - recalled;
    Prompt prompt;
    model->family->prompt(model, earlier, recalled, language, source->translate, &prompt);
    example->rows = 0;
    /* The language is scored, since speech and languages are detected by that prediction. */
    for (int i = 0; i < prompt.length; i++)
        feed(example, prompt.tokens[i], i == prompt.start_at + 1);
    if (!window->timed) feed(example, model->tokens.no_timestamps, !model->multilingual);
    for (int i = 0; i < window->count; i++) feed_clip(example, &window->clips[i], window->timed);
    if (window->timed && (window->cut_start || !window->count))
        feed(example, timestamp(model, window->cut_start), true);
    example->targets[example->rows - 1] = model->tokens.end;
    if (!window->count) example->targets[prompt.start_at] = model->tokens.no_speech;
    return true;
}

static void describe_token(const Model *model, int32_t token, Buffer *out)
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

void example_describe(const WindowExample *example, Buffer *out)
{
    buffer_append_text(out, "id\tinput\tscored\ttarget\n");
    for (int row = 0; row < example->rows; row++) {
        bool scored = example->targets[row] != UNSCORED;
        buffer_printf(out, "%d\t", example->inputs[row]);
        describe_token(example->model, example->inputs[row], out);
        buffer_printf(out, "\t%d\t", scored);
        if (scored) describe_token(example->model, example->targets[row], out);
        buffer_append_text(out, "\n");
    }
}

/* ---- Audio ---- */

static bool place_clip(WindowExample *example, const Clip *clip, size_t start, size_t end,
                       Error *error)
{
    const Corpus *corpus = clip->source->corpus;
    size_t length = corpus_samples(corpus, clip->row);
    buffer_truncate(&example->clip, 0);
    buffer_truncate(&example->changed, 0);
    float *read = buffer_extend(&example->clip, length * sizeof *read);
    float *changed = clip->length == length
                         ? read
                         : buffer_extend(&example->changed, clip->length * sizeof *changed);
    if (!read || !changed) return FAIL_MEMORY(error);
    if (!excerpt_read(&corpus->manifest.rows[clip->row], read, length, error) ||
        (changed != read && !augment_speed(read, length, clip->speed, changed, error)))
        return false;
    memcpy(example->samples + start, changed, MIN(clip->length, end - start) * sizeof *changed);
    return true;
}

/* Hiss or rumble with some hum, from inaudible to as loud as speech. */
static void make_noise(float *samples, size_t count, uint64_t key)
{
    double level = pow(10, -1 - 4 * random_uniform(key, 0)),
           memory = 1 - pow(0.01, random_uniform(key, 1));
    double hum = pow(random_uniform(key, 2), 4),
           turn = 2 * M_PI * 50 * pow(40, random_uniform(key, 3)) / ASR_SAMPLE_RATE;
    double fresh = sqrt(1 - memory * memory), noise = 0;
    for (size_t i = 0; i < count; i++) {
        noise = memory * noise + fresh * (2 * random_uniform(key, 4 + i) - 1);
        samples[i] = (float)(level * (noise + hum * sin(turn * (double)i)));
    }
}

bool example_set_audio(WindowExample *example, const PackedWindow *window, const MaskPolicy *masks,
                       Error *error)
{
    const Model *model = example->model;
    memset(example->samples, 0, window->samples * sizeof *example->samples);
    if (!window->count)
        make_noise(example->samples, window->samples, random_mix(window->key, SITE_NOISE));
    for (int i = 0; i < window->count + (window->cut_start > 0); i++) {
        const Clip *clip = &window->clips[i];
        if (!place_clip(example, clip, i < window->count ? clip->start : window->cut_start,
                        window->samples, error))
            return false;
    }
    buffer_truncate(&example->mel, 0);
    log_mel_push(example->log_mel, example->samples, window->samples, &example->mel);
    log_mel_finish(example->log_mel, &example->mel);
    if (!buffer_check(&example->mel, error)) return false;

    int bins = model->network->config.mel_bins;
    const float *mel = (const float *)example->mel.data;
    example->frames = (int)(window->samples / MEL_HOP);
    RawFrames raw = {mel, example->frames, log_mel_peak(mel, (size_t)example->frames * bins),
                     .padded_count = model->window_frames};
    model->family->features(model, raw, example->features);
    for (int i = 0; i < window->count; i++) {
        const Clip *clip = &window->clips[i];
        augment_mask(example->features + clip->start / MEL_HOP * bins,
                     (int)(clip->length / MEL_HOP), bins, masks,
                     random_mix(random_mix(window->key, SITE_MASKS), i));
    }
    return true;
}
