#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "store/hub/hub.h"
#include "store/hub/lock.h"
#include "store/hub/settings.h"
#include "tests/support/fake_hub.h"
#include "tests/support/testing.h"

#define TINY "home/hub/models--openai--whisper-tiny"
#define SNAPSHOT TINY "/snapshots/" FAKE_COMMIT

#define OTHER_SNAPSHOT TINY "/snapshots/" FAKE_OTHER_COMMIT
#define MARKERS TINY "/.no_exist/" FAKE_COMMIT
#define LOCKS "home/hub/.locks/models--openai--whisper-tiny"

static const char *endpoint;
static HubRequest request;
static atomic_int flock_fault, link_fault;

/* These two stand in for the C library's, to play a file system that lacks them. */
int flock(int fd, int operation)
{
    errno = flock_fault;
    return flock_fault ? -1 : (int)syscall(SYS_flock, fd, operation);
}

int symlink(const char *from, const char *to)
{
    errno = link_fault;
    return link_fault ? -1 : symlinkat(from, AT_FDCWD, to);
}

/* Each test starts in an empty folder, with nothing in its environment that leads elsewhere. */
static int reset(void **state)
{
    (void)state;
    fake_hub = (FakeHub){0};
    request = (HubRequest){.weights = true};
    flock_fault = link_fault = 0;
    clearenv();
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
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
    char *folder = hub_locate(name, request, &error);
    assert_ok(folder, error);
    snprintf(copy, sizeof copy, "%s", folder ? folder : "");
    free(folder);
    return copy;
}

static void assert_fails(const char *name, asr_status status, const char *cause)
{
    Error error;
    assert_null(hub_locate(name, request, &error));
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
        assert_int_equal(fake_hub.requests, direct); /* a bare 404 is not believed for good */
        assert_string_equal(run_shell("find home -path '*/.no_exist/*' -type f | wc -l").out,
                            direct ? "0\n" : "4\n");
        setenv("HF_HUB_OFFLINE", "1", 1);
        locate("owner/sharded");
        assert_int_equal(fake_hub.requests, direct);
        unsetenv("HF_HUB_OFFLINE");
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
    assert_int_equal(fake_hub.store_requests, 5); /* the one that made headway, and four */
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
    assert_fails("owner/loop", ASR_ERROR_NETWORK, "redirects without end");
    fake_hub.status = 404;
    assert_fails("tiny", ASR_ERROR_FILE, "no such model");
    fake_hub.status = 200;
    assert_fails("tiny", ASR_ERROR_NETWORK, "check HF_ENDPOINT and any proxy");
    setenv("HF_ENDPOINT", scratch_path(""), 1);
    assert_fails("tiny", ASR_ERROR_NETWORK, "not an HTTP address");
}

TEST(a_hub_that_stays_down_is_a_fault_and_a_silent_one_is_asked_again)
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
    close(own);
    setenv("HF_ENDPOINT", endpoint, 1);
    setenv("HF_HUB_ETAG_TIMEOUT", "1", 1);
    fake_hub.silences = 1;
    assert_fetches();
    assert_int_equal(fake_hub.silences, 0);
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

static void assert_cancelled(asr_progress *report)
{
    Error error;
    HubRequest impatient = {.weights = true, .progress = {report, &(int){0}}};
    assert_null(hub_locate("tiny", impatient, &error));
    assert_int_equal(error.status, ASR_ERROR_CANCELLED);
}

TEST(a_stalled_download_or_a_wait_for_the_lock_can_be_cancelled)
{
    fake_hub = (FakeHub){.cut_after = 5000, .stall = true};
    assert_cancelled(until_stalled);
    fake_hub = (FakeHub){0};
    int lock = open(named_by_tag(LOCKS, ".lock"), O_RDWR);
    assert_int_equal(flock(lock, LOCK_EX | LOCK_NB), 0);
    assert_cancelled(until_waiting);
    close(lock);
    assert_fetches();
    assert_int_equal(fake_hub.last_range_start, 5000);
}

static void *fetch_tiny(void *error)
{
    return hub_locate("tiny", request, error);
}

/* Each opens the lock file for itself, so threads contend exactly as processes do. */
static void assert_several_download_once(void)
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

TEST(several_at_once_download_the_weights_once)
{
    assert_several_download_once();
    const int faults[] = {ENOSYS, ENOLCK, EOPNOTSUPP};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        reset(NULL);
        flock_fault = faults[i];
        assert_several_download_once();
        assert_string_equal(run_shell("ls " LOCKS).out, "");
    }
}

TEST(a_soft_lock_is_awaited_only_while_its_holder_lives)
{
    static const struct {
        const char *make;
        bool alive;
    } locks[] = {
        {"(echo $PPID; uname -n) >$L", true},
        {"(sh -c 'echo $$'; uname -n) >$L", false},
        {"(sh -c 'echo $$'; echo elsewhere) >$L", true},
        {"printf '1\\nelsewhere\\n' >$L; touch -d '1 minute ago' $L", false},
        {"printf '1\\nelsewhere\\n' >$L; touch -d tomorrow $L", false},
        {"touch -d '10 seconds ago' $L", false},
        {"touch -d '1 hour ago' $L; touch " TINY "/blobs/$T.incomplete", true},
    };
    for (size_t i = 0; i < COUNT_OF(locks); i++) {
        reset(NULL);
        flock_fault = ENOSYS;
        Run run = run_shell("mkdir -p " LOCKS " " TINY "/blobs; T=%s; L=" LOCKS "/$T.lock; %s",
                            fake_hub_weights_tag(), locks[i].make);
        assert_int_equal(run.status, 0);
        if (locks[i].alive) assert_cancelled(until_waiting);
        if (!locks[i].alive) assert_fetches();
        assert_int_equal(fake_hub.store_requests, !locks[i].alive);
    }
}

TEST(the_holder_of_a_soft_lock_keeps_it_fresh)
{
    Error error;
    HubLock lock;
    flock_fault = ENOSYS;
    assert_ok(hub_lock_take(&lock, "held.lock", "work", (Progress){0}, &error), error);
    Run run = run_shell("touch -d 2001-01-01 held.lock; timeout 20 sh -c "
                        "'until find held.lock -mmin -1 | grep -q .; do sleep 0.1; done'");
    hub_lock_release(&lock);
    assert_int_equal(run.status, 0);
    assert_false(path_exists("held.lock"));
}

static void fail_with(int status, int times, const char *header, const char *value)
{
    reset(NULL);
    fake_hub = (FakeHub){.status = status, .times = times, .header = header, .value = value};
}

/* Keeps the first wait that is announced, and cancels it. */
static bool until_pausing(void *text, const char *activity, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    snprintf(text, 64, "%s", activity);
    return !strstr(activity, "again");
}

static long announced_wait(int status, const char *header, const char *value)
{
    char activity[64];
    fail_with(status, 0, header, value);
    request.progress = (Progress){until_pausing, activity};
    assert_fails("tiny", ASR_ERROR_CANCELLED, "interrupted");
    assert_int_equal(fake_hub.requests, 1);
    return strtol(activity + strcspn(activity, "0123456789"), NULL, 10);
}

TEST(a_busy_hub_is_asked_again_when_it_says)
{
    const int statuses[] = {408, 429, 500, 502, 503, 504};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        fail_with(statuses[i], 5, "Retry-After", "0");
        fake_hub.store_failures = 2;
        assert_fetches();
    }
    fail_with(503, 0, "Retry-After", "0");
    assert_fails("tiny", ASR_ERROR_NETWORK, "HTTP 503");
    assert_int_equal(fake_hub.requests, 6);
    fail_with(429, 0, "Retry-After", "86400");
    assert_fails("tiny", ASR_ERROR_NETWORK, "try again in 86400 s");
    assert_int_equal(fake_hub.requests, 1);

    struct timespec start, end;
    fail_with(429, 1, "Retry-After", "1");
    clock_gettime(CLOCK_MONOTONIC, &start);
    assert_fetches();
    clock_gettime(CLOCK_MONOTONIC, &end);
    assert_true((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000 >=
                999);

    assert_int_equal(announced_wait(429, "Retry-After", "120"), 120);
    assert_int_equal(announced_wait(429, "RateLimit", "\"resolvers\";r=0;t=55"), 55);
    assert_int_equal(announced_wait(503, "Retry-After", "soon"), 1);
    assert_int_equal(announced_wait(500, NULL, NULL), 1);
    Run date = run_shell("date -ud '100 seconds' '+%%a, %%d %%b %%Y %%T GMT' | tr -d '\\n'");
    assert_in_range(announced_wait(503, "Retry-After", date.out), 80, 100);
}

TEST(a_cached_model_does_not_wait_for_a_busy_hub)
{
    assert_fetches();
    unlink(SNAPSHOT "/generation_config.json");
    fake_hub = (FakeHub){.status = 503};
    assert_fetches();
    assert_int_equal(fake_hub.requests, 1);
}

TEST(an_expired_token_blocks_only_what_needs_one)
{
    setenv("HF_TOKEN", "expired", 1);
    assert_fetches();
    assert_int_equal(fake_hub.requests_at_main, 3); /* one refusal, a question and its redirect */
    assert_fails("owner/private", ASR_ERROR_FILE, "your token is valid");
    setenv("HF_TOKEN", "secret", 1);
    assert_true(path_is_folder(locate("owner/private")));
}

TEST(a_stray_404_leaves_no_marker_and_a_wrong_marker_is_removed)
{
    fake_hub = (FakeHub){.status = 404, .only = "generation_config"};
    assert_fetches();
    assert_false(path_exists(MARKERS "/generation_config.json"));
    fake_hub = (FakeHub){0};
    scratch_text(MARKERS "/generation_config.json", "");
    scratch_text(MARKERS "/model.safetensors", "");
    assert_fetches();
    assert_string_equal(read_text(SNAPSHOT "/generation_config.json"), "{\"generation\": 1}");
    assert_string_equal(run_shell("ls " MARKERS " | grep -v processor_config").out, "");

    fail_with(404, 0, "X-Error-Code", "RevisionNotFound");
    fake_hub.only = "generation_config";
    assert_fails("tiny", ASR_ERROR_FILE, "no such branch");
    assert_false(path_exists(MARKERS "/generation_config.json"));
}

TEST(a_revision_is_pinned_as_python_pins_it)
{
    assert_string_equal(locate("tiny@" FAKE_OTHER_COMMIT), scratch_path(OTHER_SNAPSHOT));
    assert_false(path_exists(TINY "/refs"));
    assert_string_equal(locate("openai/whisper-tiny@v1"), scratch_path(OTHER_SNAPSHOT));
    assert_string_equal(locate("tiny@refs/pr/1"), scratch_path(OTHER_SNAPSHOT));
    assert_string_equal(read_text(TINY "/refs/v1"), FAKE_OTHER_COMMIT);
    assert_string_equal(read_text(TINY "/refs/refs/pr/1"), FAKE_OTHER_COMMIT);
    assert_int_equal(fake_hub.requests_at_main, 0);
    assert_fetches();
    assert_int_equal(fake_hub.store_requests, 1);
    assert_fails("tiny@v2", ASR_ERROR_FILE, "no such branch, tag or commit");

    fake_hub.requests = 0;
    assert_string_equal(locate("tiny@v1"), scratch_path(OTHER_SNAPSHOT));
    assert_string_equal(locate("tiny@" FAKE_COMMIT), scratch_path(SNAPSHOT));
    const char *const wrong[] = {"tiny@", "tiny@../x", "a/b@/x", "a/b@x/", "a/b@x y", "a/b@x?y"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) assert_fails(wrong[i], ASR_ERROR_FILE, "after @");
    assert_fails("./mine@v1", ASR_ERROR_FILE, "no such model folder");
    assert_fails("smal@v1", ASR_ERROR_FILE, "did you mean 'small'?");
    scratch_text("base@v1/config.json", "{}");
    assert_string_equal(locate("base@v1"), "base@v1");
    assert_int_equal(fake_hub.requests, 0);

    const char *const names[][2] = {{"tiny@refs/pr/1", "openai/whisper-tiny@refs/pr/1"},
                                    {"tiny", "openai/whisper-tiny"},
                                    {"a/b@v1", "a/b@v1"},
                                    {"base@v1", scratch_path("base@v1")}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Error error;
        char *lasting = model_lasting_name(names[i][0], &error);
        assert_string_equal(lasting, names[i][1]);
        free(lasting);
    }
}

static void publish(const char *repository, const char *const *files)
{
    for (; *files; files++) {
        const char *index = "{\"weight_map\": {\"a\": \"1.bin\", \"b\": \"2.bin\"}}";
        fake_hub_publish(repository, *files,
                         scratch_text("file", strstr(*files, "index") ? index : *files));
    }
}

#define PUBLISH(repository, ...) publish(repository, (const char *[]){__VA_ARGS__, NULL})

static void assert_holds(const char *name, const char *files)
{
    assert_string_equal(run_shell("cd '%s' && echo *", locate(name)).out, files);
    fake_hub.requests = 0;
    locate(name);
    assert_int_equal(fake_hub.requests, 0);
}

TEST(each_published_form_is_fetched_and_no_more)
{
    PUBLISH("a/new", "config.json", "tokenizer.json", "vocab.json", "merges.txt",
            "model.safetensors", "pytorch_model.bin");
    PUBLISH("a/old", "config.json", "vocab.json", "merges.txt", "added_tokens.json",
            "tokenizer_config.json", "special_tokens_map.json", "pytorch_model.bin", "README.md");
    PUBLISH("a/bare", "config.json", "pytorch_model.bin.index.json", "1.bin", "2.bin");
    PUBLISH("a/lora", "adapter_config.json", "adapter_model.bin");
    PUBLISH("a/lora2", "config.json", "adapter_config.json", "adapter_model.safetensors");
    PUBLISH("a/converted", "config.json", "model.bin");
    PUBLISH("a/ggml", "ggml-tiny.bin");
    request.weights = false;
    assert_holds("a/new", "config.json tokenizer.json\n");
    request.weights = true;
    assert_holds("a/new", "config.json model.safetensors tokenizer.json\n");
    assert_holds("a/old", "added_tokens.json config.json merges.txt pytorch_model.bin "
                          "special_tokens_map.json tokenizer_config.json vocab.json\n");
    assert_holds("a/bare", "1.bin 2.bin config.json pytorch_model.bin.index.json\n");
    assert_holds("a/lora", "adapter_config.json adapter_model.bin\n");
    assert_holds("a/lora2", "adapter_config.json adapter_model.safetensors config.json\n");
    assert_fails("a/converted", ASR_ERROR_FILE, "use the original");
    assert_fails("a/ggml", ASR_ERROR_FILE, "has no config.json");
}

static bool count_reading(void *count, const char *activity, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    *(int *)count += strstr(activity, "checking") != NULL;
    return true;
}

TEST(a_file_is_read_once_unless_the_check_is_thorough)
{
    assert_int_equal(run_shell("truncate -s 1500000 large").status, 0);
    PUBLISH("a/large", "config.json");
    fake_hub_publish("a/large", "model.safetensors", "large");
    locate("a/large");
    int count = 0;
    request.progress = (Progress){count_reading, &count};
    locate("a/large");
    assert_int_equal(count, 0);
    run_shell("rm -r cache");
    locate("a/large");
    locate("a/large");
    assert_int_equal(count, 1);
    request.thorough = true;
    locate("a/large");
    assert_int_equal(count, 2);
}

TEST(damage_is_mended_at_the_same_commit_or_else_named)
{
    static const char *const harms[][2] = {
        {"model.safetensors", "dd if=/dev/zero of=$F bs=1000 seek=9 count=9 conv=notrunc"},
        {"model.safetensors",
         "touch -r $F then; printf X | dd of=$F conv=notrunc; touch -r then $F"},
        {"model.safetensors", "truncate -s -1 $F"},
        {"config.json", "echo {} >$F"},
        {"tokenizer.json", ": >$F"},
        {"generation_config.json", "rm $(realpath $F)"},
    };
    assert_fetches();
    const char *sums = run_shell("cksum " SNAPSHOT "/*").out;
    fake_hub.pushed = true;
    for (size_t i = 0; i < COUNT_OF(harms); i++) {
        Run run = run_shell("sleep 0.02; F=" SNAPSHOT "/%s; %s", harms[i][0], harms[i][1]);
        assert_int_equal(run.status, 0);
        char cause[64];
        snprintf(cause, sizeof cause, "/%s is damaged", harms[i][0]);
        assert_fails(SNAPSHOT, ASR_ERROR_FORMAT, cause);
        setenv("HF_HUB_OFFLINE", "1", 1);
        assert_fails("tiny", ASR_ERROR_NETWORK, cause);
        unsetenv("HF_HUB_OFFLINE");
        assert_fetches();
        assert_string_equal(run_shell("cksum " SNAPSHOT "/*").out, sums);
        assert_string_equal(locate(SNAPSHOT), SNAPSHOT);
    }
    run_shell("truncate -s 5 " SNAPSHOT "/model.safetensors");
    fake_hub = (FakeHub){.pushed = true, .status = 404, .only = FAKE_COMMIT};
    assert_string_equal(locate("tiny"), scratch_path(OTHER_SNAPSHOT));
}

TEST(without_links_the_hub_is_asked_for_the_checksum)
{
    link_fault = EPERM;
    assert_fetches();
    assert_string_equal(run_shell("find home -type l").out, "");
    fake_hub.requests = 0;
    scratch_text(SNAPSHOT "/config.json", "{\"edited\": 1}");
    assert_fetches();
    assert_int_equal(fake_hub.requests, 0);
    run_shell("truncate -s 5 " SNAPSHOT "/model.safetensors");
    assert_fails("tiny", ASR_ERROR_FORMAT,
                 "model.safetensors is damaged or was changed; delete it");
    unlink(SNAPSHOT "/model.safetensors");
    assert_fetches();
    request.thorough = true;
    assert_fails("tiny", ASR_ERROR_FORMAT, "config.json is damaged or was changed");
    assert_string_equal(read_text(SNAPSHOT "/config.json"), "{\"edited\": 1}");
}

TEST(names_are_resolved_before_any_request)
{
    scratch_text("models/ggml-base.bin", "");
    assert_fails("smal", ASR_ERROR_FILE, "did you mean 'small'?");
    assert_fails("meduim.en", ASR_ERROR_FILE, "did you mean 'medium.en'?");
    assert_fails("whisper-large-v2", ASR_ERROR_FILE, "did you mean 'large-v2'?");
    assert_fails("enormous", ASR_ERROR_FILE, "a size of Whisper");
    assert_fails("", ASR_ERROR_FILE, "a size of Whisper");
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
    unsetenv("XDG_CACHE_HOME");
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        setenv(steps[i][0], steps[i][1], 1);
        char *folder = hub_cache_folder(&error);
        assert_string_equal(folder, steps[i][2]);
        free(folder);
    }
}

TEST(a_first_download_brings_the_settings_of_the_features)
{
    static const char *const files[] = {"config.json", "model.safetensors",
                                        "preprocessor_config.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        fake_hub_publish("owner/features", files[i], scratch_text("content", files[i]));
    const char *folder = locate("owner/features");
    assert_string_equal(run_shell("cat '%s'/pre*", folder).out, files[2]);
    /* A cache that was filled without them costs no request. */
    run_shell("rm '%s'/pre*", folder);
    fake_hub.requests = 0;
    locate("owner/features");
    assert_int_equal(fake_hub.requests, 0);
}

#define HUB_TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        HUB_TEST(a_download_fills_the_standard_layout_and_is_not_repeated),
        HUB_TEST(shards_are_fetched_and_an_absent_file_is_remembered),
        HUB_TEST(a_first_download_brings_the_settings_of_the_features),
        HUB_TEST(the_token_goes_to_the_hub_and_nowhere_else),
        HUB_TEST(a_partial_download_resumes_or_starts_again),
        HUB_TEST(broken_connections_are_resumed_while_they_make_headway),
        HUB_TEST(wrong_content_never_enters_the_cache),
        HUB_TEST(a_damaged_cache_is_repaired),
        HUB_TEST(a_full_disk_is_reported),
        HUB_TEST(refusals_are_told_apart_from_network_faults),
        HUB_TEST(a_hub_that_stays_down_is_a_fault_and_a_silent_one_is_asked_again),
        HUB_TEST(offline_uses_the_cache_alone_even_without_the_optional_file),
        HUB_TEST(a_stalled_download_or_a_wait_for_the_lock_can_be_cancelled),
        HUB_TEST(several_at_once_download_the_weights_once),
        HUB_TEST(a_soft_lock_is_awaited_only_while_its_holder_lives),
        HUB_TEST(the_holder_of_a_soft_lock_keeps_it_fresh),
        HUB_TEST(a_busy_hub_is_asked_again_when_it_says),
        HUB_TEST(a_cached_model_does_not_wait_for_a_busy_hub),
        HUB_TEST(an_expired_token_blocks_only_what_needs_one),
        HUB_TEST(a_stray_404_leaves_no_marker_and_a_wrong_marker_is_removed),
        HUB_TEST(a_revision_is_pinned_as_python_pins_it),
        HUB_TEST(each_published_form_is_fetched_and_no_more),
        HUB_TEST(a_file_is_read_once_unless_the_check_is_thorough),
        HUB_TEST(damage_is_mended_at_the_same_commit_or_else_named),
        HUB_TEST(without_links_the_hub_is_asked_for_the_checksum),
        HUB_TEST(names_are_resolved_before_any_request),
        HUB_TEST(variables_outrank_each_other_and_timeouts_are_clamped),
    };
    endpoint = fake_hub_start();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fake_hub_stop();
    return failures;
}
