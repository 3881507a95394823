#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "store/hub.h"
#include "store/hub_settings.h"
#include "tests/support/fake_hub.h"
#include "tests/support/testing.h"

#define TINY "home/hub/models--openai--whisper-tiny"
#define SNAPSHOT TINY "/snapshots/" FAKE_COMMIT

static const char *endpoint;

/* Each test starts in an empty folder, with nothing in its environment that leads elsewhere. */
static int reset(void **state)
{
    (void)state;
    fake_hub = (FakeHub){0};
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    setenv("HF_ENDPOINT", endpoint, 1);
    setenv("HF_HOME", scratch_path("home"), 1);
    return run_shell("rm -rf ./*").status || chdir(scratch_path(""));
}

/* The result lasts until the next call. */
static const char *locate(const char *name)
{
    static char copy[512];
    Error error;
    char *folder = model_locate(name, (Progress){0}, &error);
    assert_ok(folder, error);
    snprintf(copy, sizeof copy, "%s", folder);
    free(folder);
    return copy;
}

static void assert_fails(const char *name, asr_status status, const char *cause)
{
    Error error;
    assert_null(model_locate(name, (Progress){0}, &error));
    assert_contains(error.message, cause);
    assert_contains(error.message, name);
    assert_int_equal(error.status, status);
}

static void assert_fetches(void)
{
    assert_string_equal(locate("tiny"), scratch_path(SNAPSHOT));
    assert_true(strcmp(read_text(SNAPSHOT "/model.safetensors"), fake_hub_weights()) == 0);
    assert_string_equal(run_shell("find home -name '*.incomplete'").out, "");
}

/* The result lasts until the next call. */
static const char *named_by_tag(const char *before, const char *after)
{
    static char name[256];
    snprintf(name, sizeof name, "%s/%s%s", before, fake_hub_weights_tag(), after);
    return name;
}

#define PARTIAL named_by_tag(TINY "/blobs", ".incomplete")

TEST(a_download_fills_the_standard_layout_and_is_not_repeated)
{
    assert_fetches();
    assert_string_equal(read_text(TINY "/refs/main"), FAKE_COMMIT);
    assert_string_equal(read_text(SNAPSHOT "/config.json"), "{\"config\": 1}");
    assert_string_equal(read_text(SNAPSHOT "/generation_config.json"), "{\"generation\": 1}");
    assert_string_equal(run_shell("readlink " SNAPSHOT "/model.safetensors").out,
                        named_by_tag("../../blobs", "\n"));
    assert_int_equal(fake_hub.requests_at_main, 2); /* one question, and its redirect */
    fake_hub.requests = 0;
    assert_string_equal(locate("openai/whisper-tiny"), scratch_path(SNAPSHOT));
    assert_int_equal(fake_hub.requests, 0);
}

TEST(shards_are_fetched_and_an_absent_file_is_remembered)
{
    for (int direct = 0; direct < 2; direct++) {
        reset(NULL);
        fake_hub.direct = direct;
        Run run = run_shell("cd '%s' && cat part* | wc -c", locate("owner/sharded"));
        assert_string_equal(run.out, "600000\n");
        fake_hub.requests = 0;
        const char *folder = locate("owner/sharded");
        assert_int_equal(fake_hub.requests, 0);
        run_shell("rm '%s/part2.safetensors'", folder);
        assert_int_equal(
            run_shell("test -s '%s/part2.safetensors'", locate("owner/sharded")).status, 0);
    }
}

TEST(the_token_goes_to_the_hub_and_nowhere_else)
{
    scratch_text("home/token", " secret\r\n");
    locate("owner/moved");
    setenv("HF_TOKEN", "secret", 1);
    scratch_text("home/token", "outranked");
    assert_fetches();
    assert_int_equal(fake_hub.with_token, fake_hub.requests);
    assert_int_equal(fake_hub.store_requests, 2);
    assert_int_equal(fake_hub.store_with_token, 0);
    setenv("HF_TOKEN", "secret\r\nX-More: 1", 1);
    assert_fails("owner/sharded", ASR_ERROR_FORMAT, "HF_TOKEN must hold one token");
    setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "yes", 1);
    setenv("HF_TOKEN", "secret", 1);
    fake_hub.with_token = 0;
    locate("owner/sharded");
    assert_int_equal(fake_hub.with_token, 0);
}

TEST(a_partial_download_resumes_or_starts_again)
{
    scratch_file(PARTIAL, fake_hub_weights(), 1234);
    assert_fetches();
    assert_int_equal(fake_hub.last_range_start, 1234);
    assert_int_equal(fake_hub.store_requests, 1);

    reset(NULL);
    fake_hub.ignore_range = true;
    scratch_file(PARTIAL, fake_hub_weights(), 1234);
    assert_fetches();
    assert_int_equal(fake_hub.store_requests, 1);

    reset(NULL);
    scratch_text(PARTIAL, "not how the weights begin");
    assert_fetches();

    reset(NULL);
    scratch_text(PARTIAL, fake_hub_weights());
    assert_fetches();
    assert_int_equal(fake_hub.store_requests, 0);
}

TEST(broken_connections_are_resumed_while_they_make_headway)
{
    fake_hub.cut_after = 70000;
    fake_hub.ignore_range = true;
    assert_fails("tiny", ASR_ERROR_NETWORK, "cannot download from http://127.0.0.1");
    fake_hub.ignore_range = false;
    assert_fetches();
    assert_int_equal(fake_hub.last_range_start, 280000);
}

TEST(wrong_content_never_enters_the_cache)
{
    fake_hub.corrupt = true;
    assert_fails("tiny", ASR_ERROR_FORMAT, "model.safetensors does not match its checksum");
    assert_false(path_exists(PARTIAL) || path_exists(named_by_tag(TINY "/blobs", "")));
    fake_hub = (FakeHub){.too_long = true};
    assert_fails("tiny", ASR_ERROR_FORMAT, "more than the 300000 bytes");
    fake_hub = (FakeHub){.bad_tag = true};
    assert_fails("tiny", ASR_ERROR_NETWORK, "lacks the hub's commit, checksum or size");
    assert_false(path_exists(SNAPSHOT "/model.safetensors") || path_exists(TINY "/refs/main"));
}

TEST(a_damaged_cache_is_repaired)
{
    assert_fetches();
    run_shell("echo damage >" SNAPSHOT "/model.safetensors; rm " SNAPSHOT "/model.safetensors");
    assert_fetches();
    unlink(named_by_tag(TINY "/blobs", ""));
    assert_fetches();
    scratch_text(TINY "/refs/main", "../..");
    assert_fetches();
    assert_int_equal(fake_hub.store_requests, 3);
}

TEST(a_full_disk_is_reported)
{
    run_shell("mkdir -p " TINY "/blobs && ln -s /dev/full %s", PARTIAL);
    assert_fails("tiny", ASR_ERROR_FILE, "cannot write: No space left on device");
    assert_int_equal(fake_hub.store_requests, 1);
}

TEST(refusals_are_told_apart_from_network_faults)
{
    assert_fails("owner/misspelt", ASR_ERROR_FILE, "check the name");
    assert_fails("owner/gated", ASR_ERROR_FILE, "accept its terms");
    assert_fails("owner/pickled", ASR_ERROR_FILE, "save_pretrained");
    assert_fails("owner/loop", ASR_ERROR_NETWORK, "redirects without end");
    fake_hub.status = 404;
    assert_fails("tiny", ASR_ERROR_FILE, "no such model");
    fake_hub.status = 503;
    assert_fails("tiny", ASR_ERROR_NETWORK, "HTTP 503");
    fake_hub.status = 200;
    assert_fails("tiny", ASR_ERROR_NETWORK, "check HF_ENDPOINT and any proxy");
    setenv("HF_ENDPOINT", scratch_path(""), 1);
    assert_fails("tiny", ASR_ERROR_NETWORK, "not an HTTP address");
}

TEST(a_hub_that_is_down_or_silent_is_a_network_fault)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int own = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(own, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(own, (struct sockaddr *)&address, &size), 0);
    char url[32];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    setenv("HF_ENDPOINT", url, 1);
    assert_fails("tiny", ASR_ERROR_NETWORK, "check the network");
    assert_int_equal(listen(own, 1), 0);
    setenv("HF_HUB_ETAG_TIMEOUT", "1", 1);
    assert_fails("tiny", ASR_ERROR_NETWORK, "sent nothing for 1 s");
    close(own);
}

TEST(offline_uses_the_cache_alone_even_without_the_optional_file)
{
    setenv("TRANSFORMERS_OFFLINE", "True", 1);
    assert_fails("tiny", ASR_ERROR_NETWORK, "TRANSFORMERS_OFFLINE forbids");
    scratch_text(TINY "/refs/main", FAKE_COMMIT);
    scratch_text(SNAPSHOT "/config.json", "{}");
    scratch_text(SNAPSHOT "/tokenizer.json", "{}");
    assert_fails("tiny", ASR_ERROR_NETWORK, "not in the cache");
    scratch_text(SNAPSHOT "/model.safetensors", fake_hub_weights());
    assert_fetches();
    assert_int_equal(fake_hub.requests, 0);
    setenv("TRANSFORMERS_OFFLINE", "0", 1);
    assert_fetches();
    assert_true(path_exists(SNAPSHOT "/generation_config.json"));
    assert_int_equal(fake_hub.store_requests, 0);
}

/* Both cancel on their third call in a state that does not end by itself. */
static bool until_stalled(void *calls, const char *activity, uint64_t done, uint64_t total)
{
    (void)activity;
    return done != 5000 || total != FAKE_WEIGHTS_SIZE || ++*(int *)calls < 3;
}

static bool until_waiting(void *calls, const char *activity, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    return !strstr(activity, "waiting") || ++*(int *)calls < 3;
}

TEST(a_stalled_download_or_a_wait_for_the_lock_can_be_cancelled)
{
    Error error;
    fake_hub = (FakeHub){.cut_after = 5000, .stall = true};
    assert_null(model_locate("tiny", (Progress){until_stalled, &(int){0}}, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    fake_hub = (FakeHub){0};
    int lock = open(named_by_tag("home/hub/.locks/models--openai--whisper-tiny", ".lock"), O_RDWR);
    assert_int_equal(flock(lock, LOCK_EX | LOCK_NB), 0);
    assert_null(model_locate("tiny", (Progress){until_waiting, &(int){0}}, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
    close(lock);
    assert_fetches();
    assert_int_equal(fake_hub.last_range_start, 5000);
}

static void *fetch_tiny(void *error)
{
    return model_locate("tiny", (Progress){0}, error);
}

/* Each opens the lock file for itself, so threads contend exactly as processes do. */
TEST(several_at_once_download_the_weights_once)
{
    pthread_t threads[4];
    Error errors[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, fetch_tiny, &errors[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *folder = NULL;
        pthread_join(threads[i], &folder);
        assert_ok(folder, errors[i]);
        free(folder);
    }
    assert_fetches();
    assert_int_equal(fake_hub.store_requests, 1);
}

TEST(names_are_resolved_before_any_request)
{
    scratch_text("models/ggml-base.bin", "");
    assert_fails("smal", ASR_ERROR_FILE, "did you mean 'small'?");
    assert_fails("meduim.en", ASR_ERROR_FILE, "did you mean 'medium.en'?");
    assert_fails("whisper-large-v2", ASR_ERROR_FILE, "did you mean 'large-v2'?");
    assert_fails("enormous", ASR_ERROR_FILE, "give a size");
    assert_fails("", ASR_ERROR_FILE, "give a size");
    assert_fails("models/ggml-base.bin", ASR_ERROR_FILE, "a model is a folder");
    const char *const paths[] = {"./a", "../a", "/a/b", "a/b/c", "a/", "a/..", "a/b?c", "models/a"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_fails(paths[i], ASR_ERROR_FILE, "no such model folder");
    }
    assert_string_equal(locate("models"), "models");
    scratch_text("base/config.json", "{}");
    assert_string_equal(locate("base"), "base");
    assert_int_equal(fake_hub.requests, 0);
    scratch_text("tiny/notes.txt", "");
    assert_fetches();
    setenv("HF_HUB_OFFLINE", "1", 1);
    assert_fails("turbo", ASR_ERROR_NETWORK, "openai/whisper-large-v3-turbo: not in the cache");
}

TEST(variables_outrank_each_other_and_timeouts_are_clamped)
{
    static const char *const steps[][3] = {
        {"HOME", "/h", "/h/.cache/huggingface/hub"},
        {"XDG_CACHE_HOME", "/x", "/x/huggingface/hub"},
        {"HF_HOME", "~/f", "/h/f/hub"},
        {"HUGGINGFACE_HUB_CACHE", "/old", "/old"},
        {"HF_HUB_CACHE", "", "/old"},
        {"HF_HUB_CACHE", "/new", "/new"},
    };
    Error error;
    HubSettings settings;
    setenv("HF_HUB_ETAG_TIMEOUT", "99999999999999999999", 1);
    setenv("HF_HUB_DOWNLOAD_TIMEOUT", "soon", 1);
    setenv("SSL_CERT_FILE", "second", 1);
    setenv("CURL_CA_BUNDLE", "first", 1);
    assert_ok(hub_settings_read(&settings, &error), error);
    assert_true(settings.metadata_timeout == 600 && settings.download_timeout == 10);
    assert_string_equal(settings.ca_file, "first");
    hub_settings_free(&settings);
    unsetenv("HF_HOME");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        setenv(steps[i][0], steps[i][1], 1);
        char *folder = hub_cache_folder(&error);
        assert_string_equal(folder, steps[i][2]);
        free(folder);
    }
}

#define HUB_TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_download_fills_the_standard_layout_and_is_not_repeated),
        HUB_TEST(shards_are_fetched_and_an_absent_file_is_remembered),
        HUB_TEST(the_token_goes_to_the_hub_and_nowhere_else),
        HUB_TEST(a_partial_download_resumes_or_starts_again),
        HUB_TEST(broken_connections_are_resumed_while_they_make_headway),
        HUB_TEST(wrong_content_never_enters_the_cache),
        HUB_TEST(a_damaged_cache_is_repaired),
        HUB_TEST(a_full_disk_is_reported),
        HUB_TEST(refusals_are_told_apart_from_network_faults),
        HUB_TEST(a_hub_that_is_down_or_silent_is_a_network_fault),
        HUB_TEST(offline_uses_the_cache_alone_even_without_the_optional_file),
        HUB_TEST(a_stalled_download_or_a_wait_for_the_lock_can_be_cancelled),
        HUB_TEST(several_at_once_download_the_weights_once),
        HUB_TEST(names_are_resolved_before_any_request),
        HUB_TEST(variables_outrank_each_other_and_timeouts_are_clamped),
    };
    endpoint = fake_hub_start();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fake_hub_stop();
    return failures;
}
