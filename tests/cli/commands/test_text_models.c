/* Text as the source: asr train, asr generate, and copying. */
#include "tests/cli/tones_test.h"

#include <utf8proc.h>

#include "tests/support/numbers.h"

#define TRAIN ASR "train small.ini --train train.tsv -t 1 "
#define GENERATE ASR "generate -t 1 -m copier "

/* Names are two of the 200 ideographs from `first` on. */
static void write_requests(const char *file, int rows, int32_t first)
{
    Buffer table = {0};
    buffer_append_text(&table, "id\tsource\ttext\n");
    for (int row = 0; row < rows; row++) {
        uint64_t key = random_mix(first, row);
        uint8_t name[8] = {0};
        for (int i = 0; i < 2; i++)
            utf8proc_encode_char(first + random_below(key, i, 200), name + 3 * i);
        buffer_printf(&table, row % 2 ? "%d\tto %s\t(T %s)\n" : "%d\t%s at\t(A %s)\n", row, name,
                      name);
    }
    scratch_text(file, table.data);
    buffer_free(&table);
}

static int prepare(void **state)
{
    (void)state;
    link_models();
    write_requests("train.tsv", 400, 20000);
    write_requests("unseen.tsv", 40, 30000);
    scratch_text("small.ini",
                 "preset = text\nwidth = 32\nencoder_layers = 1\ndecoder_layers = 1\n"
                 "encoder_feed_forward = 32\ndecoder_feed_forward = 32\nlongest_characters = 100\n"
                 "batch_characters = 200\nlearning_rate = 0.01\nepochs = 10\nvalid_every = "
                 "10\naverage = 1\n");
    SUCCEED(TRAIN "--out copier copy=true");
    return 0;
}

static long count_right(const char *model)
{
    SUCCEED(ASR "generate -t 1 -m %s --manifest unseen.tsv -o answers.tsv", model);
    return strtol(SUCCEED("cut -f 1,3 unseen.tsv | grep -cFxf answers.tsv").out, NULL, 10) - 1;
}

TEST(only_a_model_that_copies_repeats_names_that_it_never_saw)
{
    assert_true(count_right("copier") >= 38);
    SUCCEED(TRAIN "--out plain");
    assert_int_equal(count_right("plain"), 0);
    assert_contains(SUCCEED(ASR "generate -m plain 'to 李白'").out, "(T ");
}

TEST(answers_keep_the_order_of_operands_lines_and_rows)
{
    assert_string_equal(SUCCEED(GENERATE "'to 李白' '' '杜甫 at'").out, "(T 李白)\n\n(A 杜甫)\n");
    assert_string_equal(
        SUCCEED("printf '\\357\\273\\277to 李白\\r\\n\\r\\n 杜甫 at' | " GENERATE).out,
        "(T 李白)\n\n(A 杜甫)\n");
    scratch_text(
        "rows.jsonl",
        "{\"source\": \"to 李白\", \"note\": 1}\n{\"id\": \"b\", \"source\": \"杜甫 at\"}\n");
    assert_string_equal(SUCCEED(GENERATE "--manifest rows.jsonl").out,
                        "id\ttext\n1\t(T 李白)\nb\t(A 杜甫)\n");
    json_t *answer = parse_output(SUCCEED(GENERATE "--nbest 2 'to 李白'"));
    assert_string_equal(json_string_value(json_object_get(answer, "text")), "(T 李白)");
    assert_true(number_at(answer, "alternatives", 0, "score") >
                number_at(answer, "alternatives", 1, "score"));
    json_decref(answer);
    assert_contains(SUCCEED(GENERATE "'to 李白' -o one.json && cat one.json").out,
                    "\"text\":\"(T 李白)\"");
    assert_contains(with_status(2, run_shell(GENERATE "--manifest rows.jsonl -o ./rows.jsonl")).err,
                    "overwrite");
}

TEST(a_bad_text_is_named_and_the_rest_are_answered)
{
    Run run =
        with_status(1, run_shell(GENERATE "\"$(seq -s ' ' 100)\" \"$(printf '\\377')\" 'to 李白'"));
    assert_string_equal(run.out, "\n\n(T 李白)\n");
    assert_contains(run.err, "text:1: the text has");
    assert_contains(run.err, "text:2: the text is not valid UTF-8");
    char many[3 * 65 + 1] = "";
    for (int i = 0; i < 65; i++) utf8proc_encode_char(30000 + i, (uint8_t *)many + 3 * i);
    assert_contains(with_status(1, run_shell(GENERATE "%s", many)).err, "more than 64 different");
}

TEST(audio_and_text_are_each_refused_by_the_other_kind_of_model)
{
    tones_file("a.wav", "ab");
    assert_contains(with_status(2, run_shell(ASR "transcribe -m copier a.wav")).err,
                    "asr generate");
    assert_contains(with_status(2, run_shell(ASR "generate -m tones hello")).err, "asr transcribe");
    assert_contains(with_status(2, run_shell(GENERATE "--word-times hello")).err, "for audio");
    scratch_text("speech.tsv", "audio\ttext\na.wav\tab\n");
    assert_contains(with_status(1, run_shell(ASR "train text --train speech.tsv --out x")).err,
                    "no column is named 'source'");
    scratch_text("origins.jsonl", "{\"audio\": \"a.wav\", \"source\": {\"site\": \"radio\"}}\n");
    assert_contains(SUCCEED(HEAR "--manifest origins.jsonl").out, "ab");
}

TEST(the_other_decoders_and_kinds_of_attention_take_text_too)
{
    static const char *const methods[] = {"decoder=cmlm", "decoder=one-pass", "attention=chunk",
                                          "copy=true scheduled_sampling=0.5 guide=diagonal"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        SUCCEED(TRAIN "--out other%zu dropout=0 %s", i, methods[i]);
        assert_contains(
            SUCCEED(ASR "generate -m other%zu \"$(sed -n 3p train.tsv | cut -f 2)\"", i).out, "(T");
    }
}

TEST(an_answer_that_does_not_fit_is_an_error_and_not_cut)
{
    static const char *const cuts[][2] = {
        {"copier", "s/\"decoder_positions\": [0-9]*/\"decoder_positions\": 4/"},
        {"other0", "s/\"decoder_positions\": [0-9]*/\"decoder_positions\": 4/"},
        {"other1", "s/\"row_length\": [0-9]*/\"row_length\": 4/"}};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        SUCCEED("cp -r %s cut%zu && sed -i '%s' cut%zu/config.json", cuts[i][0], i, cuts[i][1], i);
        Run run = with_status(
            1, run_shell(ASR "generate -m cut%zu \"$(sed -n 3p train.tsv | cut -f 2)\"", i));
        assert_string_equal(run.out, "\n");
        assert_contains(run.err, "longer than this model can write");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_model_that_copies_repeats_names_that_it_never_saw),
        cmocka_unit_test(answers_keep_the_order_of_operands_lines_and_rows),
        cmocka_unit_test(a_bad_text_is_named_and_the_rest_are_answered),
        cmocka_unit_test(audio_and_text_are_each_refused_by_the_other_kind_of_model),
        cmocka_unit_test(the_other_decoders_and_kinds_of_attention_take_text_too),
        cmocka_unit_test(an_answer_that_does_not_fit_is_an_error_and_not_cut),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
