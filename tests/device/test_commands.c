/* The commands with --device cuda, against the same with the CPU. */
#include "tests/cli/tones_test.h"
#include "tests/cli/train_test.h"
#include "tests/support/checkpoints.h"
#include "tests/support/trials.h"

#define CUDA " --device cuda "

static bool on_a_gpu;

static int prepare(void **state)
{
    (void)state;
    on_a_gpu = use_test_plugin();
    link_models();
    prepare_tones(6);
    tones_file("one.wav", "bad cab");
    SUCCEED("head -n 2 valid.tsv >few.tsv");
    /* Whisper's padding would take the shim seconds. */
    SUCCEED("cp -rL whisper short && chmod -R u+w short && rm whisper && mv short whisper");
    set_json(scratch_path("whisper"), "generation_config.json", "asr_short_context",
             on_a_gpu ? "false" : "true");
    return 0;
}

/* With floats on both sides, every token and time is the same. */
static void assert_transcribes_alike(const char *command)
{
    json_t *cpu = parse_output(SUCCEED("%s --precision f32 -f json one.wav", command));
    json_t *gpu = parse_output(SUCCEED("%s --precision f32 -f json one.wav" CUDA, command));
    size_t words = json_array_size(json_object_get(cpu, "words"));
    assert_true(words > 0);
    assert_true(json_equal(json_object_get(gpu, "text"), json_object_get(cpu, "text")));
    assert_near(number_at(gpu, "segments", 0, "avg_logprob"),
                number_at(cpu, "segments", 0, "avg_logprob"), 1e-3);
    for (size_t i = 0; i < words; i++)
        assert_near(number_at(gpu, "words", i, "end"), number_at(cpu, "words", i, "end"), 1e-3);
    json_decref(cpu);
    json_decref(gpu);
}

TEST(whisper_transcribes_as_on_the_cpu)
{
    assert_transcribes_alike(
        ASR "transcribe -m whisper --no-vad --no-fallback --beam 2 --batch 1 --word-times");
}

TEST(our_own_model_transcribes_a_batch_of_recordings)
{
    assert_transcribes_alike(HEAR "--attention monotonic --word-times");
    const char *expected = SUCCEED(HEAR "--manifest valid.tsv").out;
    assert_contains(expected, "valid-3\t");
    assert_string_equal(SUCCEED(HEAR "--manifest valid.tsv" CUDA).out, expected);
}

/* The training and validation losses of every epoch. */
static void assert_same_losses(const char *folder, const char *expected, int epochs, double share)
{
    const char *columns = "tail -n +2 %s/metrics.tsv | cut -f 5,10";
    char *ours = (char *)SUCCEED(columns, folder).out;
    char *theirs = (char *)SUCCEED(columns, expected).out;
    for (int i = 0; i < 2 * epochs; i++) {
        double value = strtod(ours, &ours), other = strtod(theirs, &theirs);
        assert_true(other > 0);
        assert_near(value, other, share * other);
    }
}

TEST(training_follows_the_cpu_and_a_killed_run_resumes_to_the_same_bits)
{
    const char *command = TRAIN "--valid few.tsv --init start attention=chunk epochs=2 "
                                "valid_every=1 learning_rate=0.002 checkpoint_minutes=0";
    SUCCEED(TRAIN "--out start epochs=4 valid_every=4 && %s --out cpu", command);
    SUCCEED("%s --out gpu" CUDA, command);
    assert_same_losses("gpu", "cpu", 2, 0.02);
    run_shell("%s --out killed" CUDA
              "& while [ ! -e killed/checkpoint.safetensors ] && kill -0 $!; "
              "do sleep 0.005; done; kill -9 $!; wait",
              command);
    SUCCEED("%s --out killed" CUDA "&& cmp gpu/model.safetensors killed/model.safetensors",
            command);
}

/* Some of their losses and searches bring rows to the host. */
TEST(the_other_kinds_of_model_train_and_validate_as_on_the_cpu)
{
    const char *kinds[] = {"decoder=transducer encoder_chunk=3 encoder_context=4", "decoder=cmlm",
                           "views=consistent encoder_layers=2 copy=true"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *command = TRAIN "--train valid.tsv --valid few.tsv epochs=1 average=1";
        SUCCEED("rm -rf cpu gpu && %s %s --out cpu", command, kinds[i]);
        SUCCEED("%s %s --out gpu" CUDA, command, kinds[i]);
        assert_same_losses("gpu", "cpu", 1, 0.02);
    }
}

static void assert_tunes_alike(const char *how, const char *precision, double share)
{
    const char *command = ASR "finetune -m whisper -l en --train few.tsv --valid few.tsv -t 1 "
                              "epochs=2 valid_every=1 valid_beam=1 learning_rate=0.003";
    SUCCEED("rm -rf cpu gpu && %s %s --out cpu precision=f32", command, how);
    SUCCEED("%s %s --out gpu precision=%s" CUDA, command, how, precision);
    assert_same_losses("gpu", "cpu", 2, share);
}

TEST(whisper_is_fine_tuned_as_on_the_cpu)
{
    assert_tunes_alike("guide_weight=1", "int8", 0.01);
    assert_tunes_alike("--lora lora_rank=2 recompute=always", "f32", 1e-3);
}

TEST(a_model_learns_to_transcribe_unseen_texts)
{
    if (!on_a_gpu) SKIP("too slow without a GPU; see make test-gpu");
    prepare_tones(120);
    write_tones("unseen", 20, 2, 3);
    SUCCEED(TRAIN CUDA "--out learned epochs=40 valid_every=20 join=0 window_seconds=30 "
                       "decoder_positions=rotary encoder_context=4 decoder_context=2");
    assert_near(wer_of("unseen", "-m learned" CUDA), 0, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whisper_transcribes_as_on_the_cpu),
        cmocka_unit_test(our_own_model_transcribes_a_batch_of_recordings),
        cmocka_unit_test(training_follows_the_cpu_and_a_killed_run_resumes_to_the_same_bits),
        cmocka_unit_test(the_other_kinds_of_model_train_and_validate_as_on_the_cpu),
        cmocka_unit_test(whisper_is_fine_tuned_as_on_the_cpu),
        cmocka_unit_test(a_model_learns_to_transcribe_unseen_texts),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
