/* Models learn the language of tones, and then transcribe texts that they never heard. */
#include "tests/cli/train_test.h"

#include "store/safetensors.h"

#define LOCAL                                                                                      \
    "join=0 window_seconds=30 decoder_positions=rotary encoder_context=4 decoder_context=2 "

static int prepare(void **state)
{
    (void)state;
    prepare_tones(120);
    write_tones("unseen", 20, 2, 3);
    write_tones("long", 4, 12, 12);
    SUCCEED(TRAIN "--out plain -l x-tones epochs=40 valid_every=20 " LOCAL);
    return 0;
}

TEST(a_model_learns_to_transcribe_unseen_texts)
{
    assert_near(wer_of("unseen", "-m plain"), 0, 5);
    assert_near(wer_of("unseen", "-m plain --decoder ctc --precision f32"), 0, 5);
    assert_contains(SUCCEED(ASR "info plain").out, "x-tones");
}

/* With no positions to go by, this model's attention often circles. */
TEST(a_window_cuts_loops_short)
{
    double unheld = wer_of("unseen", "-m plain --decoder attention --attention free");
    assert_true(wer_of("unseen", "-m plain --decoder attention --attention monotonic") < unheld);
}

TEST(monotonic_heads_decode_four_times_the_length_that_they_learned_from)
{
    SUCCEED(TRAIN "--out chunk --init plain attention=chunk chunk_width=2 epochs=16 valid_every=16 "
                  "average=1 " LOCAL);
    assert_near(wer_of("unseen", "-m chunk --decoder attention"), 0, 15);
    assert_near(wer_of("long", "-m chunk --decoder attention"), 0, 25);
    SUCCEED(ASR "plot -m chunk long-0.wav -o chunk.png");

    tones_file("timed.wav", "ab cde    ca");
    SUCCEED("cp -r chunk stops && sed -i 's/\"ctc\": true/\"ctc\": false/' stops/config.json");
    const char *starts = SUCCEED(ASR "transcribe -m stops -f ctm timed.wav | cut -d ' ' -f 3").out;
    char *rest = NULL;
    assert_near(strtod(starts, NULL), TONE_SECONDS, 1.5 * TONE_SECONDS);
    for (const char *next = starts; strtod(next, &rest) >= 0 && rest != next; next = rest)
        starts = next;
    assert_near(strtod(starts, NULL), 11 * TONE_SECONDS, 1.5 * TONE_SECONDS);
}

static void zero_tensor(const char *path, const char *name)
{
    Error error;
    SafetensorsFile file;
    assert_ok(safetensors_open(&file, path, &error), error);
    const StoredTensor *tensor = safetensors_find(&file, name);
    assert_non_null(tensor);
    uint8_t *bytes = memcpy(malloc(file.map.size), file.map.data, file.map.size);
    memset(bytes + ((const uint8_t *)tensor->data - file.map.data), 0,
           tensor->count * sizeof(float));
    /* Under another key the hash is not checked. */
    *(char *)memmem(bytes, file.map.size, "xxh3", 4) = '_';
    assert_ok(file_write(path, bytes, file.map.size, &error), error);
    free(bytes);
    safetensors_close(&file);
}

TEST(location_aware_attention_relies_on_its_filters)
{
    SUCCEED(TRAIN "--out located --init plain attention=location location_taps=21 epochs=16 "
                  "valid_every=16 average=1 " LOCAL);
    double trained = wer_of("unseen", "-m located --decoder attention");
    assert_near(trained, 0, 15);
    zero_tensor(scratch_path("located/model.safetensors"),
                "model.decoder.layers.0.encoder_attn.location_filters");
    assert_true(wer_of("unseen", "-m located --decoder attention") > trained + 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_learns_to_transcribe_unseen_texts),
        cmocka_unit_test(a_window_cuts_loops_short),
        cmocka_unit_test(monotonic_heads_decode_four_times_the_length_that_they_learned_from),
        cmocka_unit_test(location_aware_attention_relies_on_its_filters),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
