#include "tests/support/models.h"

#include "frontend/features/log_mel.h"

void use_scratch_cache(void)
{
    Error error;
    char *caches = folder_of_caches(&error);
    char *hub_home = caches ? text_format(&error, "%s/huggingface", caches) : NULL;
    if (hub_home) setenv("HF_HOME", hub_home, 0);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    free(hub_home);
    free(caches);
}

const Model *random_whisper(bool quantized)
{
    static Model models[2];
    Model *model = &models[quantized];
    if (model->tokenizer) return model;
    Error error;
    use_scratch_cache();
    assert_ok(model_open(model, RANDOM_MODEL, quantized, (Progress){0}, &error), error);
    return model;
}

const ModelLanguage *random_language(const char *code)
{
    Error error;
    const ModelLanguage *language = model_find_language(random_whisper(false), code, &error);
    assert_ok(language, error);
    return language;
}

const float *signal_samples(void)
{
    static float samples[SIGNAL_SAMPLES];
    for (int i = 0; i < SIGNAL_SAMPLES; i++) {
        double t = (double)i / ASR_SAMPLE_RATE, turn = 2 * M_PI;
        double chirp = sin(turn * (200 * t + 150 * t * t)) * (1 + sin(turn * 3 * t));
        samples[i] = (float)(0.15 * chirp + 0.05 * sin(turn * 3100 * t));
    }
    return samples;
}

MelFrames signal_frames(int bins)
{
    static const float silence[ASR_SAMPLE_RATE];
    static Buffer frames;
    Error error;
    LogMel *mel = log_mel_create(mel_config_usual(bins), &error);
    assert_ok(mel, error);
    buffer_truncate(&frames, 0);
    log_mel_push(mel, signal_samples(), SIGNAL_SAMPLES, &frames);
    log_mel_push(mel, silence, COUNT_OF(silence), &frames);
    log_mel_finish(mel, &frames);
    log_mel_free(mel);
    assert_ok(buffer_check(&frames, &error), error);
    return (MelFrames){(const float *)frames.data, (int)(frames.size / sizeof(float) / bins), bins,
                       NULL};
}

Tensor signal_input(Context *context, int bins, int frames)
{
    MelFrames mel = signal_frames(bins);
    float peak = log_mel_peak(mel.values, (size_t)mel.count * bins);
    Tensor input = context_tensor(context, frames, bins, false);
    assert_ok(input.data, context->error);
    for (int t = 0; t < frames; t++) {
        log_mel_normalize(mel.values + MIN(t, mel.count - 1) * bins, bins, peak,
                          tensor_row(input, t));
    }
    return input;
}

Context context_open(int threads, bool quantized)
{
    Error error;
    Device *device = cpu_device_create(threads, &error);
    assert_ok(device, error);
    return (Context){.device = device, .quantized = quantized};
}

void context_close(Context *context)
{
    assert_ok(context_ok(context), context->error);
    context_free(context);
    device_free(context->device);
}

Tensor forced_logits(Context *context, const Transformer *network, Tensor encoded,
                     Sequences encoded_sequences, const int32_t *tokens, Sequences sequences)
{
    int32_t *positions =
        context_push(context, sequences.offsets[sequences.count] * sizeof *positions);
    assert_ok(positions, context->error);
    for (int s = 0; s < sequences.count; s++) {
        for (int t = 0; t < sequence_length(sequences, s); t++)
            positions[sequences.offsets[s] + t] = t;
    }
    DecoderInput input = {sequences, tokens, positions, .encoded = encoded,
                          .encoded_sequences = encoded_sequences};
    Tensor states = transformer_decode(context, network, &input);
    return transformer_logits(context, network, states, NULL, 0);
}

const asr_options *options_of(const char *format, ...)
{
    static Buffer kept; /* of pointers, so that leak checks see them as reachable */
    char words[1024], *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vsnprintf(words, sizeof words, format, arguments) < (int)sizeof words);
    va_end(arguments);

    Error error;
    asr_options *options = NULL;
    assert_ok(asr_options_create(&options, &error) == ASR_OK, error);
    buffer_append(&kept, &options, sizeof(asr_options *));
    assert_ok(asr_options_set(options, "no-vad", "true", &error) == ASR_OK, error);
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *name = strsep(&word, "=");
        assert_ok(asr_options_set(options, name, word ? word : "true", &error) == ASR_OK, error);
    }
    options->decoder = &attention_decoder;
    return options;
}
