/* What only the shim can arrange: missing parts, little memory, a GPU that fails, and several. */
#include "tests/cli/tones_test.h"
#include "tests/cli/train_test.h"
#include "tests/support/trials.h"

#define CUDA " --device cuda "
#define TRANSCRIBE_ONE HEAR CUDA "one.wav"

static int prepare(void **state)
{
    (void)state;
    use_test_plugin();
    link_models();
    prepare_tones(6);
    tones_file("one.wav", "bad cab");
    return 0;
}

static void assert_refused(const char *command, const char *message)
{
    assert_contains(with_status(1, run_shell("%s", command)).err, message);
}

TEST(what_is_missing_is_named)
{
    assert_refused("cp " ASR "alone && ASR_CUDA_PLUGIN= ./alone transcribe -m tones one.wav" CUDA,
                   "device cuda: the plug-in libasr-cuda.so is missing; build it with 'make cuda'");
    assert_refused("ASR_CUDA_PLUGIN=./absent.so " TRANSCRIBE_ONE,
                   "./absent.so (from ASR_CUDA_PLUGIN)");
    assert_refused("ASR_CUDA_PLUGIN=./one.wav " TRANSCRIBE_ONE, "the plug-in does not load");
    SUCCEED("echo 'int asr_device_plugin[8];' >old.c && cc -shared old.c -o libcublas.so.0 && "
            "cc -shared old.c -Wl,--no-as-needed -L. -l:libcublas.so.0 -o needy.so");
    assert_refused("ASR_CUDA_PLUGIN=./needy.so " TRANSCRIBE_ONE,
                   "runtime library libcublas.so.0 is missing");
    assert_refused("ASR_CUDA_PLUGIN=./libcublas.so.0 " TRANSCRIBE_ONE,
                   "not the plug-in of this version");
    assert_refused("SHIM_DRIVER=0 " TRANSCRIBE_ONE,
                   "the NVIDIA driver (libcuda.so.1) is not installed");
    assert_refused("SHIM_DRIVER=12040 " TRANSCRIBE_ONE,
                   "is for CUDA 12.4, and the plug-in needs 13");
    assert_refused("SHIM_GPUS=0 CUDA_VISIBLE_DEVICES=5 " TRANSCRIBE_ONE,
                   "no GPU with CUDA_VISIBLE_DEVICES=5");
    assert_refused("SHIM_MAJOR=7 " TRANSCRIBE_ONE, "has compute capability 7.0");
    assert_refused("SHIM_NO_CODE=1 " ASR "transcribe -m ./absent one.wav" CUDA,
                   "has no code that the driver can run on GPU 0");
}

TEST(every_command_says_so_before_it_reads_a_model_or_a_corpus)
{
    const char *commands[] = {"transcribe -m ./absent one.wav", "serve -m ./absent --port 0",
                              "train tiny --train absent.tsv --out none",
                              "finetune -m ./absent --train absent.tsv --out none"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        Run run = with_status(1, run_shell("SHIM_GPUS=0 " ASR "%s" CUDA, commands[i]));
        assert_contains(run.err, "device cuda: the NVIDIA driver finds no GPU");
    }
}

TEST(the_plug_in_is_found_beside_the_program_or_in_lib)
{
    const char *command = "ASR_CUDA_PLUGIN= SHIM_GPUS=0 bin/asr transcribe -m tones one.wav" CUDA;
    SUCCEED("mkdir bin lib && cp " ASR "bin/asr && ln -s \"$ASR_CUDA_PLUGIN\" lib/libasr-cuda.so");
    assert_refused(command, "finds no GPU");
    SUCCEED("mv lib/libasr-cuda.so bin");
    assert_refused(command, "finds no GPU");
}

TEST(little_memory_shrinks_the_batch_or_names_the_setting)
{
    assert_refused("SHIM_MEGABYTES=6 " TRANSCRIBE_ONE " --batch 16", "more needed; lower --batch");
    assert_string_equal(SUCCEED("SHIM_MEGABYTES=6 " TRANSCRIBE_ONE).out, "bad cab\n");
    assert_refused("SHIM_MEGABYTES=1 " TRANSCRIBE_ONE " --precision f32 -m whisper",
                   "the weights do not fit");
    assert_refused("SHIM_MEGABYTES=6 " TRAIN CUDA
                   "--out big encoder_feed_forward=1024 batch_seconds=60",
                   "more needed; lower batch_seconds");
    assert_refused("SHIM_MEGABYTES=1 " ASR "finetune -m whisper -l en --train train.tsv --valid "
                   "valid.tsv --out big" CUDA,
                   "out of GPU memory");
}

TEST(the_tdt_loss_is_refused_by_name)
{
    assert_refused(ASR "finetune -m \"$(realpath whisper)/../parakeet-tdt\" --train train.tsv "
                       "--valid valid.tsv --out tdt" CUDA,
                   "tdt_loss");
}

TEST(a_failure_of_the_gpu_is_reported_and_writes_no_model)
{
    const char *message = "GPU 0 (host shim): CUDA could not run its kernels";
    assert_refused("SHIM_FAIL_AT=150 " TRANSCRIBE_ONE, message);
    assert_refused("SHIM_FAIL_AT=400 " TRAIN CUDA "--out broken", message);
    assert_null(strstr(files_in("broken"), ".safetensors"));
}

TEST(most_decoder_steps_are_graphs_and_a_failed_capture_costs_nothing_else)
{
    Run run = SUCCEED("SHIM_LOG=1 " TRANSCRIBE_ONE " --beam 1");
    assert_string_equal(run.out, "bad cab\n");
    assert_contains(run.err, " kernels and ");
    assert_in_range(strtol(strstr(run.err, " and ") + strlen(" and "), NULL, 10), 5, 8);
    run = SUCCEED("SHIM_LOG=1 SHIM_NO_GRAPHS=1 " TRANSCRIBE_ONE " --beam 1");
    assert_string_equal(run.out, "bad cab\n");
    assert_contains(run.err, " and 0 graphs");
}

TEST(each_rank_takes_a_gpu_and_their_gradients_are_summed)
{
    const char *command = "train small.ini --train train.tsv --valid valid.tsv -t 1 dropout=0 "
                          "epochs=1 average=1 batch_seconds=2" CUDA;
    Run run =
        SUCCEED("SHIM_GPUS=2 SHIM_LOG=1 ASAN_OPTIONS=\"$ASAN_OPTIONS:detect_leaks=0\" timeout "
                "120 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca "
                "mpi_yield_when_idle 1 -n 2 \"$ASR_MPI_PROGRAM\" %s --out ranks",
                command);
    assert_contains(run.err, "GPU 0 ran");
    assert_contains(run.err, "GPU 1 ran");
    SUCCEED(ASR "%s --out alone.run accumulate=2", command);
    const char *loss = "tail -n 1 %s/metrics.tsv | cut -f 10";
    double expected = strtod(SUCCEED(loss, "alone.run").out, NULL);
    assert_true(expected > 0);
    assert_near(strtod(SUCCEED(loss, "ranks").out, NULL), expected, 2e-3 * expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(every_command_says_so_before_it_reads_a_model_or_a_corpus),
        cmocka_unit_test(the_plug_in_is_found_beside_the_program_or_in_lib),
        cmocka_unit_test(little_memory_shrinks_the_batch_or_names_the_setting),
        cmocka_unit_test(the_tdt_loss_is_refused_by_name),
        cmocka_unit_test(a_failure_of_the_gpu_is_reported_and_writes_no_model),
        cmocka_unit_test(most_decoder_steps_are_graphs_and_a_failed_capture_costs_nothing_else),
        cmocka_unit_test(each_rank_takes_a_gpu_and_their_gradients_are_summed),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
