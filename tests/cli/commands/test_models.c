/* asr info, asr pull, and a published model on real speech. */
#include "tests/cli/command_test.h"

#include "base/json.h"

TEST(info_gives_the_same_facts_as_a_table_and_as_json)
{
    Error error;
    const char *text = SUCCEED(ASR "info --json model").out;
    json_t *description = json_parse_object(text, strlen(text), "info", &error);
    assert_ok(description, error);
    assert_true(json_object_size(description) > 3);
    const char *line = SUCCEED("ASR_MODEL=model " ASR "info").out;
    for (void *item = json_object_iter(description); item;
         item = json_object_iter_next(description, item)) {
        const char *key = json_object_iter_key(item);
        assert_memory_equal(line, key, strlen(key));
        line = strchr(line, '\n') + 1;
    }
    assert_string_equal(line, "");
    json_decref(description);
}

TEST(a_model_that_cannot_be_had_is_named)
{
    assert_contains(with_status(2, run_shell(ASR "pull tiny base")).err, "one model at a time");
    assert_contains(with_status(1, run_shell(ASR "info ./absent")).err, "absent");
    Run run = with_status(1, run_shell("HF_HUB_OFFLINE=1 HF_HUB_CACHE=none " ASR "pull tiny"));
    assert_contains(run.err, "tiny");
    assert_string_equal(run.out, "");
}

TEST(whisper_tiny_transcribes_real_speech)
{
    Error error;
    asr_options *options = NULL;
    char *folder = NULL;
    assert_ok(!asr_options_create(&options, &error) &&
                  !asr_options_set(options, "model", "tiny", &error),
              error);
    asr_status status = asr_model_pull(options, NULL, NULL, &folder, &error);
    asr_options_free(options);
    if (status == ASR_ERROR_NETWORK) SKIP(error.message);
    assert_ok(status == ASR_OK, error);
    assert_contains(SUCCEED(ASR "pull tiny").out, folder);
    free(folder);

    Run run = SUCCEED(ASR "transcribe -m tiny -f txt,json,ctm -o speech " SPEECH
                          "librivox/sense_and_sensibility_01_austen_64kb-0880.wav && cat speech/*");
    assert_contains(run.out, "young man");
    assert_contains(run.out, "\"language\":\"english\"");
    assert_contains(run.out, "{\"word\":\"young\",");
    assert_contains(run.out, "sense_and_sensibility_01_austen_64kb-0880 1 ");
}

int main(void)
{
    /* The first group uses the user's own caches, so that the model is downloaded only once. */
    const struct CMUnitTest published[] = {cmocka_unit_test(whisper_tiny_transcribes_real_speech)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(info_gives_the_same_facts_as_a_table_and_as_json),
        cmocka_unit_test(a_model_that_cannot_be_had_is_named),
    };
    int failed = cmocka_run_group_tests(published, NULL, NULL);
    return failed + cmocka_run_group_tests(tests, prepare_scratch, NULL);
}
