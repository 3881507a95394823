#include "tests/support/fake_hub.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "tests/support/testing.h"

typedef struct {
    const char *repository; /* NULL for all of BUILT_IN */
    const char *name, *content;
    char tag[65];
    Buffer published; /* in place of `content` */
} File;

#define BUILT_IN "openai/whisper-tiny owner/sharded owner/private"

FakeHub fake_hub;

static char weights[FAKE_WEIGHTS_SIZE + 1], endpoint[32], store_address[64];
static struct MHD_Daemon *hub_daemon, *store_daemon;
static File files[64] = {
    {"openai/whisper-tiny", "model.safetensors", .content = weights},
    {"openai/whisper-tiny", "generation_config.json", .content = "{\"generation\": 1}"},
    {NULL, "config.json", .content = "{\"config\": 1}"},
    {NULL, "tokenizer.json", .content = "{\"tokenizer\": 1}"},
    {"owner/sharded", "model.safetensors.index.json",
     .content = "{\"weight_map\": {\"a\": \"part 1#.safetensors\", \"b\": \"part2.safetensors\"}}"},
    {"owner/sharded", "part 1#.safetensors", .content = weights},
    {"owner/sharded", "part2.safetensors", .content = weights},
    {"owner/private", "model.safetensors", .content = weights},
};
static atomic_size_t file_count;

/* `headers` holds names and values in turn, then NULL. */
static enum MHD_Result answer(struct MHD_Connection *connection, int status, const char *body,
                              size_t size, const char *const *headers)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_PERSISTENT);
    for (; *headers; headers += 2) MHD_add_response_header(response, headers[0], headers[1]);
    enum MHD_Result result = MHD_queue_response(connection, (unsigned)status, response);
    MHD_destroy_response(response);
    return result;
}

#define ANSWER(connection, status, body, ...)                                                      \
    answer(connection, status, body, strlen(body), (const char *[]){__VA_ARGS__, NULL})

static const char *request_header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* `user` is where in the weights the answer starts. */
static ssize_t send_weights(void *user, uint64_t sent, char *out, size_t room)
{
    const char *from = (const char *)user + sent;
    size_t cut = (size_t)fake_hub.cut_after, left = (size_t)(weights + FAKE_WEIGHTS_SIZE - from);
    size_t size = MIN(room, left);
    if (cut && sent == cut) {
        while (fake_hub.stall) usleep(5000);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (cut) size = MIN(size, cut - sent);
    memcpy(out, from, size);
    if (!size) out[size++] = '+';
    if (fake_hub.corrupt) out[0] = '!';
    return (ssize_t)size;
}

static enum MHD_Result serve_store(struct MHD_Connection *connection)
{
    fake_hub.store_requests++;
    fake_hub.store_with_token += *request_header(connection, "Authorization") != '\0';
    if (!MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "signature")) {
        return ANSWER(connection, 403, "unsigned", NULL);
    }
    if (fake_hub.store_failures) {
        fake_hub.store_failures--;
        return ANSWER(connection, 503, "busy", "Retry-After", "0");
    }
    const char *range = request_header(connection, "Range");
    int start = *range ? (int)strtol(range + strlen("bytes="), NULL, 10) : 0;
    fake_hub.last_range_start = start;
    if (fake_hub.ignore_range) start = 0;
    struct MHD_Response *response =
        MHD_create_response_from_callback((uint64_t)FAKE_WEIGHTS_SIZE - start + fake_hub.too_long,
                                          16384, send_weights, weights + start, NULL);
    enum MHD_Result result = MHD_queue_response(connection, start ? 206 : 200, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result serve_file(struct MHD_Connection *connection, const File *file,
                                  const char *url, const char *commit, bool redirected)
{
    char tag[80], text[256];
    snprintf(tag, sizeof tag, "%s\"%.64s\"", fake_hub.direct ? "W/" : "",
             fake_hub.bad_tag ? "../../../../../../../../../../../escaped" : file->tag);
    if (fake_hub.direct || redirected) {
        const char *body = file->content ? file->content : buffer_text(&file->published);
        return answer(connection, 200, body, file->content ? strlen(body) : file->published.size,
                      (const char *[]){"x-repo-commit", commit, "etag", tag, NULL});
    }
    if (file->content != weights) {
        snprintf(text, sizeof text, "%s?cached=1", url);
        return ANSWER(connection, 307, "moved", "Location", text, "X-Repo-Commit", commit,
                      "X-Linked-ETag", tag);
    }
    snprintf(text, sizeof text, "%d", FAKE_WEIGHTS_SIZE);
    return ANSWER(connection, 302, "found", "Location", store_address, "X-Repo-Commit", commit,
                  "X-Linked-ETag", tag, "X-Linked-Size", text, "ETag", FAKE_COMMIT);
}

/* `rest` is REVISION/FILE. */
static const char *commit_of(const char *rest)
{
    const char *const revisions[][2] = {
        {"main/", fake_hub.pushed ? FAKE_OTHER_COMMIT : FAKE_COMMIT},
        {FAKE_COMMIT "/", FAKE_COMMIT},
        {"v1/", FAKE_OTHER_COMMIT},
        {"refs/pr/1/", FAKE_OTHER_COMMIT},
        {FAKE_OTHER_COMMIT "/", FAKE_OTHER_COMMIT}};
    for (size_t i = 0; i < COUNT_OF(revisions); i++) {
        if (!strncmp(rest, revisions[i][0], strlen(revisions[i][0]))) return revisions[i][1];
    }
    return NULL;
}

static enum MHD_Result serve_repository(struct MHD_Connection *connection, const char *repository,
                                        const char *url, const char *commit)
{
    bool built_in = strstr(BUILT_IN, repository), exists = built_in;
    for (const File *file = files; file < files + file_count; file++) {
        if (file->repository ? strcmp(file->repository, repository) != 0 : !built_in) continue;
        exists = true;
        if (!commit || strcmp(file->name, strrchr(url, '/') + 1) != 0) continue;
        return serve_file(connection, file, url, commit,
                          MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "cached"));
    }
    if (!exists) return ANSWER(connection, 401, "", "X-Error-Code", "RepoNotFound");
    return ANSWER(connection, 404, "", fake_hub.direct ? NULL : "X-Error-Code",
                  commit ? "EntryNotFound" : "RevisionNotFound");
}

static enum MHD_Result serve_hub(struct MHD_Connection *connection, const char *url)
{
    const char *token = request_header(connection, "Authorization");
    bool valid = !strcmp(token, "Bearer secret");
    fake_hub.requests++;
    fake_hub.with_token += valid;
    fake_hub.requests_at_main += strstr(url, "/resolve/main/") != NULL;
    if (fake_hub.silences) {
        fake_hub.silences--;
        usleep(1500000);
        return MHD_NO;
    }
    int status = fake_hub.status;
    if (status && (!fake_hub.only || strstr(url, fake_hub.only))) {
        if (fake_hub.times && !--fake_hub.times) fake_hub.status = 0;
        return ANSWER(connection, status, "<html>", fake_hub.header, fake_hub.value);
    }
    const char *rest = strstr(url, "/resolve/");
    if (!rest) return MHD_NO;
    char repository[64], location[256];
    snprintf(repository, sizeof repository, "%.*s", (int)(rest - url - 1), url + 1);
    snprintf(location, sizeof location, "/openai/whisper-tiny%s", rest);
    if (!valid && (*token || !strcmp(repository, "owner/private")))
        return ANSWER(connection, 401, "", NULL);
    if (!strcmp(repository, "owner/moved"))
        return ANSWER(connection, 307, "", "Location", location);
    if (!strcmp(repository, "owner/loop")) return ANSWER(connection, 307, "", "Location", url);
    if (!strcmp(repository, "owner/gated"))
        return ANSWER(connection, 401, "", "X-Error-Code", "GatedRepo");
    return serve_repository(connection, repository, url, commit_of(rest + strlen("/resolve/")));
}

static enum MHD_Result serve(void *is_store, struct MHD_Connection *connection, const char *url,
                             const char *method, const char *version, const char *upload,
                             size_t *upload_size, void **request)
{
    (void)method, (void)version, (void)upload, (void)upload_size, (void)request;
    return is_store ? serve_store(connection) : serve_hub(connection, url);
}

static int start_daemon(struct MHD_Daemon **daemon, void *is_store)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *daemon =
        MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0, NULL,
                         NULL, serve, is_store, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
    assert_non_null(*daemon);
    return MHD_get_daemon_info(*daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

/* Tags come from coreutils, not from the code under test. */
static void add_next_file(const char *content, size_t size)
{
    scratch_file("content", content, size);
    Run run = content == weights
                  ? run_shell("sha256sum content")
                  : run_shell("printf 'blob %zu\\000' | cat - content | sha1sum", size);
    assert_int_equal(sscanf(run.out, "%64s", files[file_count].tag), 1);
    file_count++;
}

void fake_hub_publish(const char *repository, const char *name, const char *path)
{
    Error error;
    assert_true(file_count < COUNT_OF(files));
    File *file = &files[file_count];
    *file = (File){.repository = repository, .name = name};
    assert_ok(file_read(path, SIZE_MAX / 2, &file->published, &error), error);
    add_next_file(buffer_text(&file->published), file->published.size);
}

const char *fake_hub_start(void)
{
    for (size_t i = 0; i < FAKE_WEIGHTS_SIZE; i++) weights[i] = (char)('a' + random_mix(1, i) % 26);
    for (const File *file = files; file->name; file++)
        add_next_file(file->content, strlen(file->content));
    snprintf(store_address, sizeof store_address, "//127.0.0.1:%d/blob?signature=1",
             start_daemon(&store_daemon, &store_daemon));
    snprintf(endpoint, sizeof endpoint, "http://127.0.0.1:%d/", start_daemon(&hub_daemon, NULL));
    return endpoint;
}

void fake_hub_stop(void)
{
    fake_hub.stall = false;
    MHD_stop_daemon(hub_daemon);
    MHD_stop_daemon(store_daemon);
}

const char *fake_hub_weights(void)
{
    return weights;
}

const char *fake_hub_weights_tag(void)
{
    return files[0].tag;
}
