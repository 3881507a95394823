/* Several ranks under mpirun, against one process. */
#include "store/safetensors.h"
#include "tests/cli/tones_test.h"
#include "tests/cli/train_test.h"

/* Open MPI leaks by design, and the ranks may outnumber the cores. */
#define MPIRUN                                                                                     \
    "ASAN_OPTIONS=\"$ASAN_OPTIONS:detect_leaks=0\" timeout 120 mpirun --allow-run-as-root "        \
    "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1 "
#define RANKS(count) MPIRUN "-n " #count " \"$ASR_MPI_PROGRAM\" "
#define SMALL "train small.ini --train train.tsv --valid valid.tsv -t 1 dropout=0 encoder_layers=2 "

static int prepare(void **state)
{
    (void)state;
    link_models();
    prepare_tones(23);
    return 0;
}

/* The worst relative error among the tensors whose names begin so. */
static double checkpoint_error(const char *folder, const char *expected, const char *prefix)
{
    Error error;
    SafetensorsFile files[2];
    for (int i = 0; i < 2; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s/checkpoint.safetensors", i ? expected : folder);
        assert_ok(safetensors_open(&files[i], scratch_path(name), &error), error);
    }
    assert_int_equal(files[0].count, files[1].count);
    double worst = -1;
    for (size_t t = 0; t < files[0].count; t++) {
        size_t count = files[0].tensors[t].count;
        if (strncmp(files[0].tensors[t].name, prefix, strlen(prefix)) != 0) continue;
        float *values = malloc(2 * count * sizeof *values);
        for (int i = 0; i < 2; i++)
            assert_true(stored_tensor_read(&files[i].tensors[t], 0, count, values + i * count));
        worst = fmax(worst, relative_error(values, values + count, count));
        free(values);
    }
    for (int i = 0; i < 2; i++) safetensors_close(&files[i]);
    assert_true(worst >= 0);
    return worst;
}

/* Compares the training and validation losses and the WER of every epoch. */
static void assert_same_metrics(const char *folder, const char *expected, int epochs)
{
    const char *columns = "tail -n +2 %s/metrics.tsv | cut -f 2,5,10,12";
    char *ours = (char *)SUCCEED(columns, folder).out,
         *theirs = (char *)SUCCEED(columns, expected).out;
    for (int i = 0; i < 4 * epochs; i++) {
        double value = strtod(ours, &ours), other = strtod(theirs, &theirs);
        assert_true(other > 0 || i % 4 == 3);
        assert_near(value, other, 1e-3 * other);
    }
}

/* After one update, the first moment is a tenth of the gradient. */
TEST(two_ranks_have_the_first_gradient_and_twenty_losses_of_one_with_a_doubled_batch)
{
    const char *keys = "batch_seconds=18 valid_every=1 learning_rate=0.002";
    SUCCEED(ASR SMALL "%s epochs=1 accumulate=2 -o one && " RANKS(2) SMALL "%s epochs=1 -o two",
            keys, keys);
    assert_string_equal(SUCCEED("tail -n 1 two/metrics.tsv | cut -f 2").out, "1\n");
    assert_near(checkpoint_error("two", "one", "first_moment."), 0, 1e-5);
    Run run = SUCCEED(ASR SMALL "%s epochs=20 accumulate=2 -o ones 2>&1 && " RANKS(2) SMALL
                      "%s epochs=20 -o twos",
                      keys, keys);
    assert_same_metrics("twos", "ones", 20);
    assert_null(strstr(strstr(run.err, "epoch 20/20") + 1, "epoch 20/20"));
}

/* Each block's gradient is sent as soon as the backward pass has left it. */
TEST(two_ranks_have_the_first_gradient_of_a_conformer)
{
    const char *keys = "batch_seconds=18 epochs=1 encoder_positions=relative stem=separable";
    SUCCEED(ASR SMALL "%s accumulate=2 -o single && " RANKS(2) SMALL "%s -o pair", keys, keys);
    assert_near(checkpoint_error("pair", "single", "first_moment."), 0, 1e-5);
}

TEST(three_ranks_share_uneven_batches_and_two_talk_over_tcp)
{
    const char *keys = "epochs=3 valid_every=1 learning_rate=0.002";
    SUCCEED(ASR SMALL "%s accumulate=6 -o six", keys);
    SUCCEED(RANKS(3) SMALL "%s accumulate=2 -o three", keys);
    assert_same_metrics("three", "six", 3);
    SUCCEED(MPIRUN "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo -n 2 "
                   "\"$ASR_MPI_PROGRAM\" " SMALL "%s accumulate=3 -o tcp",
            keys);
    assert_same_metrics("tcp", "six", 3);
}

TEST(two_ranks_fine_tune_as_one_does)
{
    SUCCEED("head -n 5 train.tsv >few.tsv && head -n 3 valid.tsv >fewer.tsv");
    const char *words =
        "finetune -m whisper -l cs --train few.tsv --valid fewer.tsv -t 1 --lora lora_rank=2 "
        "epochs=2 batch_seconds=2.5 single_share=1 valid_beam=1 recompute=always precision=f32";
    SUCCEED(ASR "%s accumulate=2 -o tuned && " RANKS(2) "%s -o both", words, words);
    assert_near(checkpoint_error("both", "tuned", "first_moment."), 0, 1e-3);
    assert_same_metrics("both", "tuned", 2);
}

TEST(a_lost_rank_ends_the_job_which_resumes_with_another_number)
{
    const char *keys = "epochs=40 valid_every=20 checkpoint_minutes=0 -o lost";
    Run run = run_shell(MPIRUN "-n 2 sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$0\" \"$@\"' "
                               "\"$ASR_MPI_PROGRAM\" " SMALL "%s & "
                               "while [ ! -e lost/checkpoint.safetensors ] && kill -0 $!; do sleep "
                               "0.01; done; kill -9 $(cat pid1); wait $!",
                        keys);
    assert_true(run.status != 0 && run.status != 124);
    run = SUCCEED(RANKS(3) SMALL "%s checkpoint_minutes=9", keys);
    assert_contains(run.err, "resuming at");
    assert_contains(run.out, "with validation WER");
    assert_contains(SUCCEED(ASR SMALL "%s", keys).err, "already complete");
}

TEST(ranks_transcribe_as_one_process_does_and_report_a_bad_row_once)
{
    SUCCEED("sed '9s/train-7.wav/gone.wav/' train.tsv >rows.tsv && mkdir in && cp train-*.wav in");
    Run one = with_status(1, run_shell(HEAR "--manifest rows.tsv"));
    Run three = with_status(
        1, run_shell(RANKS(3) "transcribe -m tones -t 1 --batch 1 --manifest rows.tsv"));
    assert_string_equal(three.out, one.out);
    assert_contains(three.err, "22 transcribed");
    assert_contains(three.err, "rows.tsv:9:");
    assert_null(strstr(strstr(three.err, "rows.tsv:9:") + 1, "rows.tsv:9:"));
    SUCCEED(HEAR "-f srt,json -o alone in && " RANKS(
        2) "transcribe -m tones -t 1 -f srt,json -o shared in && diff -r alone shared");
    assert_contains(SUCCEED(RANKS(2) "transcribe -m tones -t 1 -f srt,json -o shared in").err,
                    "23 already done");
}

TEST(a_failure_on_one_rank_is_reported_and_hangs_no_other)
{
    Run run =
        run_shell(MPIRUN "-n 1 \"$ASR_MPI_PROGRAM\" " SMALL
                         "-o odd : -n 1 \"$ASR_MPI_PROGRAM\" " SMALL "--train absent.tsv -o odd");
    assert_contains(with_status(1, run).err, "asr: rank 1: absent.tsv");
    run = run_shell(MPIRUN "-n 1 \"$ASR_MPI_PROGRAM\" " SMALL
                           "-o here : -n 1 \"$ASR_MPI_PROGRAM\" " SMALL "-o there");
    assert_contains(with_status(1, run).err, "put it on a shared file system");
}

TEST(a_build_without_mpi_refuses_to_be_one_of_several)
{
    if (run_shell("cmp -s " ASR "\"$ASR_MPI_PROGRAM\"").status == 0) SKIP("this build has MPI");
    Run run = with_status(2, run_shell(MPIRUN "-n 2 " ASR SMALL "-o clash"));
    assert_contains(run.err, "built without MPI");
    assert_false(path_exists(scratch_path("clash")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            two_ranks_have_the_first_gradient_and_twenty_losses_of_one_with_a_doubled_batch),
        cmocka_unit_test(two_ranks_have_the_first_gradient_of_a_conformer),
        cmocka_unit_test(three_ranks_share_uneven_batches_and_two_talk_over_tcp),
        cmocka_unit_test(two_ranks_fine_tune_as_one_does),
        cmocka_unit_test(a_lost_rank_ends_the_job_which_resumes_with_another_number),
        cmocka_unit_test(ranks_transcribe_as_one_process_does_and_report_a_bad_row_once),
        cmocka_unit_test(a_failure_on_one_rank_is_reported_and_hangs_no_other),
        cmocka_unit_test(a_build_without_mpi_refuses_to_be_one_of_several),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
