/* Files with several audio tracks, and recordings that only their content gives away. */
#include "tests/cli/command_test.h"

#include <math.h>

#include "data/corpus/excerpt.h"

#define TWO "-map 0 -map 1 -c:a pcm_s16le -disposition:0 default -disposition:1 0 "
#define TAGS "-metadata:s:0 language=ger -metadata:s:1 language=eng "

/* The first track of each file is its default, and the second is two.wav. */
static int prepare(void **state)
{
    prepare_scratch(state);
    SUCCEED(
        "ffmpeg -v error -i one.wav -i two.wav -f lavfi -i anullsrc=d=3 -f lavfi -i sine=d=3 " TWO
            TAGS "both.mka -map 2 -map 1 -c:a pcm_s16le silent.mka "
        "-map 3 -map 1 -c:a pcm_s16le tone.mka -map 0 -map 1 " TAGS "both.mp4 "
        "-map 0 -map 1 " TAGS "both.ts -map 0 -map 1 " TAGS "both.ogg");
    SUCCEED(TRANSCRIBE "-l en one.wav >one.txt && " TRANSCRIBE "-l en two.wav >two.txt");
    return 0;
}

static void assert_heard(Run run, const char *expected, const char *notice)
{
    assert_string_equal(run.out, scratch_content(expected));
    assert_contains(run.err, notice);
}

TEST(the_language_chooses_a_track_and_the_option_overrides_it)
{
    assert_heard(SUCCEED(TRANSCRIBE "-l english both.mka"), "two.txt",
                 "both.mka: track 2 of 2 (eng) is heard; --track chooses another: 1 (ger)");
    assert_heard(SUCCEED(TRANSCRIBE "-l en --track 1 both.mka"), "one.txt", "track 1 of 2");
    assert_heard(SUCCEED("cat both.mka | " TRANSCRIBE "-l en --track deu -"), "one.txt", "(ger)");
    assert_contains(SUCCEED(TRANSCRIBE "both.mka").err, "track 1 of 2");
    Run run = SUCCEED(TRANSCRIBE "-l en both.mp4 both.ts both.ogg");
    assert_contains(run.err, "both.mp4: track 2");
    assert_contains(run.err, "both.ts: track 2");
    assert_contains(run.err, "both.ogg: track 2");
}

TEST(a_track_with_no_speech_is_passed_over)
{
    assert_heard(SUCCEED(TRANSCRIBE "-l en silent.mka"), "two.txt",
                 "track 1 has little or no speech");
    assert_heard(SUCCEED("cat tone.mka | " TRANSCRIBE "-l en -"), "two.txt",
                 "has little or no speech");
    assert_contains(SUCCEED(TRANSCRIBE "--track 1 silent.mka").err, "track 1 of 2 is heard");
}

TEST(a_track_that_is_not_there_is_refused)
{
    assert_contains(with_status(1, run_shell(TRANSCRIBE "--track fr both.mka")).err,
                    "both.mka: has no audio track tagged fr, but only 1 (ger), 2 (eng)");
    assert_contains(with_status(1, run_shell(TRANSCRIBE "--track 2 one.wav")).err, "but only 1");
    assert_contains(with_status(2, run_shell(TRANSCRIBE "--track 0 one.wav")).err, "from 1");
}

static size_t row_length(const char *path, const char *track, const char *language, Error *error)
{
    Utterance row = {.audio = scratch_path(path),
                     .track = track,
                     .language = language,
                     .end = NAN,
                     .file = "rows"};
    size_t length = 0;
    return excerpt_measure(&row, 1 << 24, true, &length, error) ? length : 0;
}

TEST(training_hears_the_track_that_prepare_chose)
{
    SUCCEED("mkdir talks && cp silent.mka talks/a && "
            "printf '1\\n00:00:04,000 --> 00:00:06,000\\nhello there\\n' >talks/a.srt");
    assert_contains(SUCCEED(ASR "prepare talks -o rows.tsv").err, "talks/a: track 2 of 2");
    assert_string_equal(SUCCEED("cut -f 2,6 rows.tsv").out, "audio\taudio_track\ntalks/a\t2\n");
    scratch_text("rows.tsv", "id,audio,audio_track\nu,both.mka,2\n");
    assert_contains(SUCCEED(TRANSCRIBE "--manifest rows.tsv").err, "track 2 of 2");

    Error error;
    size_t length = row_length("two.wav", NULL, NULL, &error);
    assert_true(length > 0);
    assert_int_equal(row_length("silent.mka", "2", NULL, &error), length);
    assert_int_equal(row_length("both.mka", NULL, "en", &error), length);
    assert_int_equal(row_length("both.mka", NULL, NULL, &error), 0);
    assert_contains(error.message, "1 (ger), 2 (eng); name the row's in a column 'audio_track'");
}

TEST(a_folder_is_searched_by_content)
{
    SUCCEED(
        "mkdir phone && cd phone && for name in REC0002 rec.001 rec.002 a.wav a.bak memo.dat "
        "old.wav.~1~; do cp ../one.wav $name; done && echo 'let a = 1;' >code.ts && "
        "echo note >README && echo words >a.txt && printf '\\0\\0\\0\\30ftypheic' >photo.heic &&"
        "ffmpeg -v error -i a.wav -f mpegts clip.ts -f mp3 song -f adts voicemail");
    Run run = SUCCEED(TRANSCRIBE "-l en phone -o out");
    assert_string_equal(SUCCEED("cd out && LC_ALL=C ls | tr '\\n' ' '").out,
                        "REC0002.txt a.bak.txt a.txt clip.txt memo.txt rec.001.txt rec.002.txt "
                        "song.txt voicemail.txt ");
    assert_string_equal(scratch_content("out/REC0002.txt"), scratch_content("one.txt"));
    assert_contains(run.err,
                    "phone: left out 3 files that are not recordings: README, code.ts, photo.heic");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_language_chooses_a_track_and_the_option_overrides_it),
        cmocka_unit_test(a_track_with_no_speech_is_passed_over),
        cmocka_unit_test(a_track_that_is_not_there_is_refused),
        cmocka_unit_test(training_hears_the_track_that_prepare_chose),
        cmocka_unit_test(a_folder_is_searched_by_content),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
