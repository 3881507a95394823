/* The commands under a limit on addresses, as clusters set. */
#include "tests/cli/train_test.h"

#define LIMITED "timeout 60 prlimit --as=%d000000 "
#define SENTENCE SPEECH "librivox/sense_and_sensibility_01_austen_64kb-0880.wav"

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

static int prepare(void **state)
{
    (void)state;
    prepare_tones(12);
    return 0;
}

TEST(tiny_gives_the_same_text_in_200_mb_and_a_clear_error_in_too_little)
{
    if (SANITIZED) SKIP("a sanitizer reserves terabytes");
    SUCCEED(LIMITED ASR "--version", 200);
    if (run_shell(ASR "pull tiny").status)
        SKIP("whisper-tiny is not cached, and there is no network");
    const char *text = SUCCEED(LIMITED ASR "transcribe -m tiny " SENTENCE, 200).out;
    assert_contains(text, "young man");
    assert_string_equal(SUCCEED(ASR "transcribe -m tiny " SENTENCE).out, text);
    Run run = with_status(1, run_shell(LIMITED ASR "transcribe -m tiny " SENTENCE, 90));
    assert_contains(run.err, "out of memory under this process's limit of 90 MB");
}

TEST(training_gives_the_same_weights_or_a_clear_error)
{
    if (SANITIZED) SKIP("a sanitizer reserves terabytes");
    SUCCEED(TRAIN "epochs=1 --out free && " LIMITED TRAIN "-t 2 epochs=1 --out limited && "
                  "cmp free/model.safetensors limited/model.safetensors",
            150);
    Run run = with_status(1, run_shell(LIMITED TRAIN "width=2048 --out wide", 150));
    assert_contains(run.err, "out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_gives_the_same_text_in_200_mb_and_a_clear_error_in_too_little),
        cmocka_unit_test(training_gives_the_same_weights_or_a_clear_error),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
