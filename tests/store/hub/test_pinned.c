#include "base/file.h"
#include "store/hub/pinned.h"
#include "tests/support/fake_hub.h"
#include "tests/support/testing.h"

static const char *endpoint;
static PinnedFile on_hugging_face, on_modelscope;

/* Both hubs are the stand-in. */
static int reset(void **state)
{
    (void)state;
    fake_hub = (FakeHub){0};
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    setenv("HF_HOME", scratch_path("home"), 1);
    setenv("HF_ENDPOINT", endpoint, 1);
    setenv("MODELSCOPE_ENDPOINT", endpoint, 1);
    return run_shell("rm -rf cache home").status;
}

static void assert_fetched(const PinnedFile *file)
{
    Error error;
    char *path = hub_fetch_pinned(file, (Progress){0}, &error);
    assert_ok(path, error);
    assert_string_equal(read_text(path), fake_hub_weights());
    free(path);
}

static void assert_refused(const PinnedFile *file, const char *cause)
{
    Error error;
    assert_null(hub_fetch_pinned(file, (Progress){0}, &error));
    assert_contains(error.message, file->repository);
    assert_contains(error.message, cause);
}

TEST(a_file_is_fetched_once_and_mended_when_damaged)
{
    assert_fetched(&on_hugging_face);
    int requests = fake_hub.requests;
    assert_fetched(&on_hugging_face);
    assert_int_equal(fake_hub.requests, requests);
    assert_int_equal(run_shell("echo >>$(ls home/hub/*/blobs/*)").status, 0);
    assert_fetched(&on_hugging_face);
    assert_true(fake_hub.requests > requests);
}

TEST(modelscope_is_not_sent_the_token_of_hugging_face)
{
    setenv("HF_TOKEN", "secret", 1);
    assert_fetched(&on_modelscope);
    assert_true(fake_hub.requests > 0);
    assert_int_equal(fake_hub.with_token, 0);
    assert_fetched(&on_hugging_face);
    assert_true(fake_hub.with_token > 0);
}

TEST(other_content_is_discarded_whatever_the_hub_says_of_it)
{
    PinnedFile other = on_modelscope;
    other.sha256 = "0000000000000000000000000000000000000000000000000000000000000000";
    assert_refused(&other, "does not match its checksum");
    assert_string_equal(run_shell("ls home/hub/*/blobs").out, "");
}

TEST(offline_only_the_cache_serves)
{
    assert_fetched(&on_hugging_face);
    setenv("HF_HUB_OFFLINE", "1", 1);
    fake_hub.requests = 0;
    assert_fetched(&on_hugging_face);
    assert_refused(&on_modelscope, "HF_HUB_OFFLINE forbids downloading");
    assert_int_equal(fake_hub.requests, 0);
}

int main(void)
{
    endpoint = fake_hub_start();
    on_hugging_face = (PinnedFile){HUB_HUGGING_FACE,    "openai/whisper-tiny",  FAKE_COMMIT,
                                   "model.safetensors", fake_hub_weights_tag(), FAKE_WEIGHTS_SIZE};
    on_modelscope = (PinnedFile){HUB_MODELSCOPE, "makers/voices",        "main",
                                 "voices.pt",    fake_hub_weights_tag(), FAKE_WEIGHTS_SIZE};
    fake_hub_publish("models/makers/voices", "voices.pt",
                     scratch_text("voices.pt", fake_hub_weights()));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_file_is_fetched_once_and_mended_when_damaged, reset),
        cmocka_unit_test_setup(modelscope_is_not_sent_the_token_of_hugging_face, reset),
        cmocka_unit_test_setup(other_content_is_discarded_whatever_the_hub_says_of_it, reset),
        cmocka_unit_test_setup(offline_only_the_cache_serves, reset),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fake_hub_stop();
    return failed;
}
