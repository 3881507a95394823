#include "train/tasks/finetune/example.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "data/corpus/excerpt.h"
#include "decode/languages.h"

/* Beyond those that packing draws from a window's key. */
enum { SITE_PROMPT = 1000, SITE_NOISE, SITE_MASKS };

bool example_init(WindowExample *example, const Model *model, Error *error)
{
    const TransformerConfig *config = &model->network->config;
    size_t rows = config->decoder.positions;
    *example = (WindowExample){
        model,
        .features = allocate(model->window_frames, config->mel_bins * sizeof(float), error),
        .rows.inputs = allocate(2 * rows, sizeof(int32_t), error),
        .rows.centres = allocate(2 * rows, sizeof(float), error),
        .log_mel = log_mel_create(model->mel, error),
        .samples = allocate(model->window_frames, MEL_HOP * sizeof(float), error)};
    if (!example->features || !example->rows.inputs || !example->rows.centres ||
        !example->log_mel || !example->samples)
        return false;
    example->rows.targets = example->rows.inputs + rows;
    example->rows.lengths = example->rows.centres + rows;
    return true;
}

void example_free(WindowExample *example)
{
    free(example->features);
    free(example->rows.inputs);
    free(example->rows.centres);
    free(example->samples);
    log_mel_free(example->log_mel);
    Buffer *buffers[] = {&example->clip, &example->changed, &example->mel};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    *example = (WindowExample){0};
}

/* ---- Text ---- */

static PlacedText text_of_clip(const void *clips, ptrdiff_t index)
{
    const Clip *clip = (const Clip *)clips + index;
    PlacedText text = {.start = clip->start, .length = clip->length};
    text.tokens = clip_tokens(clip, &text.count);
    return text;
}

bool example_set_text(WindowExample *example, const PackedWindow *window, Error *error)
{
    const Model *model = example->model;
    const PackingSource *source = window->clips->source;
    const char *code = source->corpus->manifest.rows[window->clips->row].language;
    WindowText text = {.utterance = text_of_clip,
                       .user = window->clips,
                       .count = window->count,
                       .earlier = window->earlier,
                       .cut_start = window->cut_start,
                       .language = model_find_language(model, code, error),
                       .timed = window->timed,
                       .translate = source->translate,
                       .random = random_mix(window->key, SITE_PROMPT)};
    if (text.language) model->family->finetuning->make_rows(model, &text, &example->rows);
    return text.language;
}

void example_describe(const WindowExample *example, Buffer *out)
{
    const Finetuning *finetuning = example->model->family->finetuning;
    buffer_append_text(out, "id\tinput\tscored\ttarget\n");
    for (int row = 0; row < example->rows.count; row++) {
        bool scored = example->rows.targets[row] != UNSCORED;
        buffer_printf(out, "%d\t", example->rows.inputs[row]);
        finetuning->spell_token(example->model, example->rows.inputs[row], out);
        buffer_printf(out, "\t%d\t", scored);
        if (scored) finetuning->spell_token(example->model, example->rows.targets[row], out);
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
