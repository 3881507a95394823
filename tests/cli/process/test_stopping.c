/* Signals, full disks and closed pipes. */
#include "tests/cli/command_test.h"

/* Feeds a named pipe with speech for as long as it is read. */
#define ENDLESS_SPEECH                                                                             \
    "rm -f endless.wav && mkfifo endless.wav && "                                                  \
    "{ timeout 60 ffmpeg -v quiet -y -stream_loop -1 -i two.wav -f wav endless.wav & } && "

TEST(segments_leave_as_they_finish_and_a_signal_ends_the_document)
{
    Run run = run_shell(ENDLESS_SPEECH "{ " TRANSCRIBE "-f json endless.wav >live.json & } && "
                                       "for i in $(seq 3000); do test -s live.json && break; sleep "
                                       "0.02; done; kill -INT $!; wait $!");
    assert_int_equal(run.status, 130);
    assert_string_equal(run.err, "asr: interrupted\n");
    assert_contains(scratch_content("live.json"), "\"segments\":[{\"id\":0,");
    assert_contains(scratch_content("live.json"), "\"error\":\"interrupted\"}\n");
}

TEST(an_interrupted_folder_keeps_its_work_and_is_finished_by_a_rerun)
{
    /* A batch of one cannot have read this much without finishing some of it. The pipe stays open.
     */
    Run run = run_shell("rm -f endless.wav && mkfifo endless.wav && { " TRANSCRIBE
                        "--batch 1 -f json -o kept one.wav endless.wav & } && "
                        "exec 3>endless.wav && ffmpeg -v error -stream_loop 4 -i two.wav -f wav - "
                        ">&3 && kill -TERM $! && wait $!");
    assert_int_equal(run.status, 130);
    assert_contains(run.err, "1 left to do");
    assert_string_equal(files_in("kept"), "endless.json.partial one.json ");
    SUCCEED("rm endless.wav && cp two.wav endless.wav && " TRANSCRIBE
            "-f json -o kept one.wav endless.wav");
    /* What came through the pipe cannot be had again. */
    assert_string_equal(files_in("kept"), "endless.json endless.json.partial.~1~ one.json ");
}

TEST(a_signal_ends_the_wait_for_a_silent_pipe)
{
    /* Opening the pipe for writing returns once the command has opened it for reading. */
    Run run = run_shell("mkfifo silent && { " TRANSCRIBE "-o silent.txt silent & } && "
                        "exec 3>silent && head -c 20000 two.wav >&3 && sleep 0.1 && "
                        "kill -INT $! && wait $!");
    assert_int_equal(run.status, 130);
    assert_false(path_exists(scratch_path("silent.txt")));
}

TEST(a_closed_pipe_stops_the_work)
{
    Run run =
        SUCCEED(ENDLESS_SPEECH "{ " TRANSCRIBE "endless.wav; echo status $? >&2; } | head -c 1");
    assert_string_equal(run.err, "asr: standard output: cannot write: Broken pipe\nstatus 1\n");
}

TEST(a_full_disk_stops_the_work_and_leaves_no_file)
{
    Run run = with_status(1, run_shell(TRANSCRIBE "one.wav >/dev/full"));
    assert_string_equal(run.err, "asr: standard output: cannot write: No space left on device\n");

    /* The limit would apply to a file that took the messages, so they go through a pipe. */
    run = SUCCEED("mkdir clips && for n in $(seq 80); do ln -s ../one.wav clips/$n.wav; done && "
                  "(ulimit -f 0; " TRANSCRIBE "-o full clips; echo status $?) 2>&1 | cat");
    assert_contains(run.out,
                    "cannot write: File too large\nasr: 0 transcribed, 80 left to do\nstatus 1\n");
    assert_string_equal(files_in("full"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_leave_as_they_finish_and_a_signal_ends_the_document),
        cmocka_unit_test(an_interrupted_folder_keeps_its_work_and_is_finished_by_a_rerun),
        cmocka_unit_test(a_signal_ends_the_wait_for_a_silent_pipe),
        cmocka_unit_test(a_closed_pipe_stops_the_work),
        cmocka_unit_test(a_full_disk_stops_the_work_and_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, prepare_scratch, NULL);
}
