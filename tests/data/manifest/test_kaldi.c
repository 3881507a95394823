#include "tests/data/rows.h"

enum { BOTH = NEED_AUDIO | NEED_TEXT };

TEST(joins_the_files_by_id)
{
    scratch_text("a/wav.scp", "\ufeffu2 /my talks/b.wav\r\n\r\nu1\ta.wav\r\n");
    assert_manifest("a", NEED_AUDIO, "u2|/my talks/b.wav|~\nu1|a/a.wav|~\n");
    assert_bad_manifest("a", BOTH, "a: not a Kaldi data folder, since it has no file named 'text'");
    scratch_text("a/text", "u1  one two\nu2\n");
    scratch_text("a/utt2spk", "u1 ann\nu9 bob\n");
    scratch_text("a/utt2lang", "u2 de\n");
    assert_manifest("a/", BOTH,
                    "u2|/my talks/b.wav| language=de\nu1|a/a.wav|one two speaker=ann\n");
}

TEST(segments_cut_recordings)
{
    scratch_text("b/wav.scp", "r1 /a.wav\nr2 /b.wav\nunused /c.wav\n");
    scratch_text("b/segments", "u1 r2 0 1.5\nu2 r1 1 2\nu3 r2 1.5 -1\n");
    assert_manifest("b", NEED_AUDIO,
                    "u1|/b.wav|~ end=1.5\nu2|/a.wav|~ start=1 end=2\nu3|/b.wav|~ start=1.5\n");
    static const char *const cases[][2] = {
        {"u1 r1 0 1\nu2 r3 0 1\n", "b/segments:2: the recording 'r3' is not in wav.scp"},
        {"u1 r1 0\n", "b/segments:1: not a segment"},
        {"u1 r1 0 1 A\n", "b/segments:1: not a segment"},
        {"u1 r1 2 1\n", "b/segments:1: the end (1 s) is not after"},
        {"u1 r1 0 1\nu1 r1 1 2\n", "b/segments:2: the id 'u1' is also on line 1"},
        {"", "b/segments: the file is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_text("b/segments", cases[i][0]);
        assert_bad_manifest("b", NEED_AUDIO, cases[i][1]);
    }
}

TEST(refuses_what_is_not_a_path)
{
    scratch_text("c/wav.scp", "u1 a.ark:12\n");
    assert_bad_manifest("c", NEED_AUDIO, "c/wav.scp:1: a place in a Kaldi archive");
    scratch_text("c/wav.scp", "u1\n");
    assert_bad_manifest("c", NEED_AUDIO, "c/wav.scp:1: no audio");
    scratch_text("c/wav.scp", "u1 a.wav\nu2 flac -cd b.flac | \r\n");
    assert_bad_manifest("c", NEED_AUDIO, "c/wav.scp:2: a shell pipeline");
    scratch_text("c/text", "u1 one\n");
    assert_manifest("c", NEED_TEXT, "u1|~|one\n");
}

TEST(needed_text_must_match_the_audio)
{
    scratch_text("d/wav.scp", "u1 /a.wav\nu2 /b.wav\n");
    scratch_text("d/text", "u1 one\nu3 three\n");
    assert_manifest("d", NEED_AUDIO, "u1|/a.wav|one\nu2|/b.wav|~\n");
    assert_bad_manifest("d", BOTH, "d/wav.scp:2: 'u2' is not in the file 'text'");
    scratch_text("d/wav.scp", "u1 /a.wav\n");
    assert_bad_manifest("d", BOTH, "d/text:2: 'u3' is not in d/wav.scp");
}

TEST(paths_may_start_from_the_recipe)
{
    scratch_text("data/test/wav.scp", "u1 wav/a.wav\n");
    scratch_text("wav/a.wav", "");
    assert_manifest("data/test", NEED_AUDIO, "u1|wav/a.wav|~\n");
    scratch_text("data/test/wav/a.wav", "");
    assert_manifest("data/test", NEED_AUDIO, "u1|data/test/wav/a.wav|~\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_the_files_by_id),
        cmocka_unit_test(segments_cut_recordings),
        cmocka_unit_test(refuses_what_is_not_a_path),
        cmocka_unit_test(needed_text_must_match_the_audio),
        cmocka_unit_test(paths_may_start_from_the_recipe),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
