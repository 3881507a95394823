/* Against what tests/reference/parakeet_random.py stored from transformers. */
#include "frontend/audio/audio.h"
#include "tests/support/expected.h"
#include "tests/support/parakeets.h"

#define EXPECTED "tests/fixtures/parakeet-expected.safetensors"
#define LIBRIVOX "/usr/share/pocketsphinx/test/data/librivox/"

enum { SENTENCES = 5 };

static const int frame_counts[] = {1, 9, 192, 193, 801, 1700};

/* Lasts until the next call. */
PRINTF_LIKE(2, 3) static const char *stored_name(ParakeetKind kind, const char *format, ...)
{
    static char name[100];
    int at = snprintf(name, sizeof name, "%s.", strrchr(parakeet_folder(kind), '-') + 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + at, sizeof name - at, format, arguments);
    va_end(arguments);
    return name;
}

/* The caller frees the buffer. */
static MelFrames hear_sentence(const Model *model, int index, Buffer *frames)
{
    static const int numbers[SENTENCES] = {870, 880, 890, 920, 930};
    char path[200];
    snprintf(path, sizeof path, LIBRIVOX "sense_and_sensibility_01_austen_64kb-%04d.wav",
             numbers[index]);
    Error error;
    AudioReader *reader = audio_open(path, &error);
    LogMel *mel = log_mel_create(model->mel, &error);
    assert_ok(reader && mel, error);
    for (size_t count = 1; count;) {
        float samples[4096];
        assert_ok(audio_read(reader, samples, COUNT_OF(samples), &count, &error), error);
        log_mel_push(mel, samples, count, frames);
    }
    log_mel_finish(mel, frames);
    log_mel_free(mel);
    audio_close(reader);
    int bins = model->mel.bins;
    return (MelFrames){(const float *)frames->data, (int)(frames->size / sizeof(float) / bins),
                       bins, NULL};
}

TEST(features_match)
{
    for (ParakeetKind kind = 0; kind < PARAKEET_KINDS; kind++) {
        const Model *model = random_parakeet(kind, false);
        Buffer frames = {0};
        MelFrames mel = hear_sentence(model, 1, &frames);
        float *features = malloc(frames.size);
        int count =
            model->family->features(model, (RawFrames){mel.values, .count = mel.count}, features);
        assert_expected(EXPECTED, stored_name(kind, "features"), features, count * mel.bins, 5e-4,
                        0);
        free(features);
        buffer_free(&frames);
    }
}

/* Each band is standardised, so the faintest count as much as any, and so does their rounding. */
TEST(features_match_in_bands_that_hold_almost_nothing)
{
    static float samples[ASR_SAMPLE_RATE], features[MEL_FRAMES_PER_SECOND * 80];
    for (int i = 0; i < ASR_SAMPLE_RATE; i++) {
        double t = (double)i / ASR_SAMPLE_RATE;
        samples[i] = (float)(0.3 * pow(sin(M_PI * t), 2) * sin(2 * M_PI * 900 * t * t));
    }
    const Model *model = random_parakeet(PARAKEET_CTC, false);
    Error error;
    Buffer frames = {0};
    LogMel *mel = log_mel_create(model->mel, &error);
    assert_ok(mel, error);
    log_mel_push(mel, samples, COUNT_OF(samples), &frames);
    log_mel_finish(mel, &frames);
    RawFrames raw = {(const float *)frames.data, .count = MEL_FRAMES_PER_SECOND};
    model->family->features(model, raw, features);
    assert_expected(EXPECTED, "ctc.narrowband", features, COUNT_OF(features), 0.5, 0);
    log_mel_free(mel);
    buffer_free(&frames);
}

/* A batch of made-up features, each of which depends on its length alone. */
static Encoding encode(Context *context, const Model *model, const int *frames, int count)
{
    int bins = model->mel.bins, *offsets = context_push(context, (count + 1) * sizeof *offsets);
    offsets[0] = 0;
    for (int s = 0; s < count; s++) offsets[s + 1] = offsets[s] + frames[s];
    Tensor mel = context_tensor(context, offsets[count], bins, false);
    for (int s = 0; s < count; s++) {
        for (int i = 0; i < frames[s] * bins; i++)
            tensor_row(mel, offsets[s])[i] = random_value(frames[s], i);
    }
    Encoding encoding =
        transformer_encode_audio(context, model->network, mel, (Sequences){count, offsets}, NULL);
    assert_ok(context_ok(context), context->error);
    return encoding;
}

TEST(the_encoder_matches_across_tiles)
{
    Context context = context_open(2, false);
    for (ParakeetKind kind = 0; kind < PARAKEET_KINDS; kind++) {
        for (size_t i = 0; i < COUNT_OF(frame_counts); i++, context_reset(&context)) {
            Tensor x = encode(&context, random_parakeet(kind, false), &frame_counts[i], 1).states;
            assert_expected(EXPECTED, stored_name(kind, "encoded.%d", frame_counts[i]), x.data,
                            x.rows * x.cols, 0, 2e-5);
        }
    }
    context_close(&context);
}

TEST(a_batch_on_two_threads_has_the_bits_of_its_windows_on_one)
{
    for (int i = 0; i < 2 * PARAKEET_KINDS; i++) {
        const Model *model = random_parakeet(i / 2, i % 2);
        Context together = context_open(2, model_attends_in_int8(model));
        Context apart = context_open(1, model_attends_in_int8(model));
        Encoding all = encode(&together, model, frame_counts, COUNT_OF(frame_counts));
        for (int s = 0; s < all.sequences.count; s++, context_reset(&apart)) {
            Tensor alone = encode(&apart, model, &frame_counts[s], 1).states;
            assert_int_equal(alone.rows, sequence_length(all.sequences, s));
            assert_memory_equal(alone.data, tensor_row(all.states, all.sequences.offsets[s]),
                                tensor_size(alone));
        }
        context_close(&together);
        context_close(&apart);
    }
}

TEST(int8_is_near_f32)
{
    for (ParakeetKind kind = 0; kind < PARAKEET_KINDS; kind++) {
        const Model *packed = random_parakeet(kind, true);
        Context context = context_open(2, false);
        Tensor exact = encode(&context, random_parakeet(kind, false), (int[]){801}, 1).states;
        context.quantized = model_attends_in_int8(packed);
        Tensor coarse = encode(&context, packed, (int[]){801}, 1).states;
        double error = relative_error(coarse.data, exact.data, (size_t)exact.rows * exact.cols);
        print_message("%s: %.4f\n", parakeet_folder(kind), error);
        assert_true(error > 1e-4 && error < 0.05);
        context_close(&context);
    }
}

/* Through the stem, attention, and the convolution module with its batch norm. */
TEST(every_gradient_of_the_encoder_matches_whatever_is_frozen_or_recomputed)
{
    static const struct {
        const char *trained; /* a part of their names; the rest are frozen */
        bool recomputes;
        int count;
    } runs[] = {{"encoder", false, 84},
                {"encoder", true, 84},
                {"relative_k_proj", true, 2},
                {"depthwise", false, 4}};
    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        Error error;
        Model model;
        assert_ok(model_open(&model, RANDOM_PARAKEET_CTC, false, (Progress){0}, &error), error);
        const ParameterList *list = &model.network->parameters;
        Context context = context_open(2, false);
        context.recording = true;
        context.recomputes = runs[run].recomputes;
        for (const Parameter *one = list->items; one < list->items + list->count; one++) {
            Tensor *values = &one->weight->values;
            bool trained = !one->frozen && strstr(one->name, runs[run].trained);
            values->grad = context_tensor(&context, values->rows, values->cols, trained).grad;
        }
        Tensor x = encode(&context, &model, (int[]){901, 37}, 2).states;
        for (int i = 0; i < x.rows * x.cols; i++) x.grad[i] = (float)sin(i);
        context_backward(&context);
        int checked = 0;
        for (const Parameter *one = list->items; one < list->items + list->count; one++) {
            assert_int_equal(one->frozen, strstr(one->name, "running_") != NULL);
            Tensor values = one->weight->values;
            if (!values.grad) continue;
            assert_expected(EXPECTED, stored_name(PARAKEET_CTC, "%s", one->name), values.grad,
                            values.rows * values.cols, 1e-5, 2e-4);
            checked++;
        }
        assert_int_equal(checked, runs[run].count);
        context_close(&context);
        model_close(&model);
    }
}

/* Rows of a token and its position. A transducer's control tokens steer it, but are not kept. */
static void assert_greedy(ParakeetKind kind, int sentence, const Slot *slot)
{
    ExpectedValues expected = read_expected(EXPECTED, stored_name(kind, "greedy.%d", sentence));
    const Hypothesis *text = &slot->result.hypotheses[0];
    int at = 0;
    for (const float *row = expected.values; row < expected.values + expected.count; row += 2) {
        size_t size = 0;
        tokenizer_bytes(slot->model->tokenizer, (int32_t)row[0], &size);
        if (!size) continue;
        assert_int_equal(text->tokens[at], (int32_t)row[0]);
        assert_int_equal(slot->emissions.frames[at++], (int)row[1]);
    }
    assert_int_equal(text->length, at);
}

static void decode_sentences(ParakeetKind kind, int at_once)
{
    static Slot slots[SENTENCES];
    const Model *model = random_parakeet(kind, false);
    Error error;
    Settings settings = *options_of("precision=f32");
    assert_ok(settings_choose_decoder(&settings, model, &error), error);
    Context context = context_open(1, false);
    Buffer frames[SENTENCES] = {0};
    Slot *listed[SENTENCES];
    for (int i = 0; i < SENTENCES; i++) {
        slots[i] = (Slot){.window = {&settings, .mel = hear_sentence(model, i, &frames[i])}};
        listed[i] = &slots[i];
        assert_ok(slot_init(&slots[i], model, context.device, &error), error);
    }
    for (int i = 0; i < SENTENCES; i += at_once)
        assert_ok(slots_start(listed + i, at_once, &context, &error), error);
    for (int i = 0; i < SENTENCES; i++) {
        assert_greedy(kind, i, &slots[i]);
        slot_free(&slots[i]);
        buffer_free(&frames[i]);
    }
    context_close(&context);
}

TEST(greedy_tokens_and_their_positions_are_the_same_alone_and_in_a_batch)
{
    for (ParakeetKind kind = 0; kind < PARAKEET_KINDS; kind++) {
        decode_sentences(kind, 1);
        decode_sentences(kind, SENTENCES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_match),
        cmocka_unit_test(features_match_in_bands_that_hold_almost_nothing),
        cmocka_unit_test(the_encoder_matches_across_tiles),
        cmocka_unit_test(a_batch_on_two_threads_has_the_bits_of_its_windows_on_one),
        cmocka_unit_test(int8_is_near_f32),
        cmocka_unit_test(every_gradient_of_the_encoder_matches_whatever_is_frozen_or_recomputed),
        cmocka_unit_test(greedy_tokens_and_their_positions_are_the_same_alone_and_in_a_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
