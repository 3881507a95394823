/* Runs `asr serve` on a free loopback port, and talks to it with libcurl or a bare socket. */
#ifndef ASR_TESTS_SERVER_SERVER_TEST_H
#define ASR_TESTS_SERVER_SERVER_TEST_H

#include <curl/curl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/cli/tones_test.h"

#define TRANSCRIPTIONS "/v1/audio/transcriptions"
#define TRANSLATIONS "/v1/audio/translations"
#define TONES "-m tones "
#define WHISPER "-m whisper --beam 1 --no-fallback --no-vad "

/* Only a failing test waits so long. */
enum { PATIENCE_SECONDS = 60 };

#define AWAIT(condition)                                                                           \
    for (int tries = 0; !(condition); tries++) {                                                   \
        if (tries == PATIENCE_SECONDS * 50) fail_msg("never true: %s", #condition);                \
        poll(NULL, 0, 20);                                                                         \
    }

/* ---- The server ---- */

static struct {
    pid_t process;
    int port;
} server;

static inline int prepare_server_tests(void **state)
{
    (void)state;
    signal(SIGPIPE, SIG_IGN);
    unsetenv("ASR_API_KEY");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    link_models();
    tones_file("short.wav", "bad cab");
    SUCCEED("mkdir spool");
    return 0;
}

#define ENDLESS "endless.mka"
#define UNLIMITED WHISPER "--max-duration 1000000 "

/* Ten days of sound in a small file, whose end no test could wait for. */
static inline void make_endless_recording(void)
{
    SUCCEED("ffmpeg -v error -f lavfi -i aevalsrc=0.5:s=1000:d=3600 -sample_fmt s16 "
            "-frame_size 60000 hour.flac && "
            "ffmpeg -v error -stream_loop 239 -i hour.flac -c copy " ENDLESS);
}

static inline const char *server_log(void)
{
    return scratch_content("server.log");
}

static inline bool has_started(void)
{
    const char *line = strstr(server_log(), "listening on ");
    if (!line && waitpid(server.process, NULL, WNOHANG)) {
        server.process = 0;
        fail_msg("%s", server_log());
    }
    if (line) server.port = (int)strtol(strrchr(line, ':') + 1, NULL, 10);
    return line;
}

/* `before` is a shell command that ends in a semicolon, or nothing. */
static inline void start_command(const char *before, const char *name, const char *flags)
{
    char command[1000];
    snprintf(command, sizeof command,
             "cd '%s'; export TMPDIR=$PWD/spool; %s exec " ASR "%s -t 1 %s 2>'%s'",
             scratch_path(""), before, name, flags, scratch_text("server.log", ""));
    char *arguments[] = {"sh", "-c", command, NULL};
    assert_int_equal(posix_spawnp(&server.process, "sh", NULL, NULL, arguments, environ), 0);
    AWAIT(has_started());
}

static inline void start_server_after(const char *before, const char *flags)
{
    start_command(before, "serve --port 0", flags);
}

static inline void start_server(const char *flags)
{
    start_server_after("", flags);
}

static inline int await_exit(void)
{
    int status = 0;
    AWAIT(waitpid(server.process, &status, WNOHANG));
    server.process = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A sanitizer's finding shows in the status. */
static inline int stop_server(void **state)
{
    (void)state;
    if (!server.process) return 0;
    kill(server.process, SIGINT);
    int status = 0;
    for (int tries = 0; !waitpid(server.process, &status, WNOHANG); tries++) {
        if (tries == PATIENCE_SECONDS * 50) kill(server.process, SIGKILL);
        poll(NULL, 0, 20);
    }
    server.process = 0;
    if (status) print_error("the server ended badly (%#x): %s\n", status, server_log());
    return status != 0;
}

#define SERVER_TEST(name) cmocka_unit_test_teardown(name, stop_server)

/* Uploads, and the logs of ffmpeg. */
static inline long open_spools(void)
{
    return strtol(run_shell("ls -l /proc/%d/fd | grep -c /spool/", server.process).out, NULL, 10);
}

/* ---- Requests through libcurl ---- */

typedef struct {
    long status; /* 0 if there was no whole answer */
    Buffer head, body;
} Reply;

static inline size_t gather(char *bytes, size_t size, size_t count, void *buffer)
{
    buffer_append(buffer, bytes, size * count);
    return size * count;
}

static inline void add_item(const char *item, curl_mime *form, struct curl_slist **headers)
{
    size_t length = strcspn(item, ":=");
    if (item[length] == ':') {
        *headers = curl_slist_append(*headers, item);
        return;
    }
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, item);
    curl_mimepart *part = curl_mime_addpart(form);
    const char *value = item + length + 1;
    curl_mime_name(part, name);
    if (*value == '@') {
        curl_mime_filedata(part, value + 1);
    } else {
        curl_mime_data(part, value, CURL_ZERO_TERMINATED);
    }
}

/* An item is "Header: value", "field=value" or "field=@path", and any field makes it a POST. It
 * asserts nothing, so that any thread may call it. */
static inline void perform(Reply *reply, const char *path, const char *const *items)
{
    char url[256];
    snprintf(url, sizeof url, "http://127.0.0.1:%d%s", server.port, path);
    CURL *curl = curl_easy_init();
    curl_mime *form = curl_mime_init(curl);
    struct curl_slist *headers = NULL;
    bool has_fields = false;
    for (; *items; items++) {
        add_item(*items, form, &headers);
        has_fields |= (*items)[strcspn(*items, ":=")] == '=';
    }
    if (has_fields) curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
    buffer_truncate(&reply->head, 0);
    buffer_truncate(&reply->body, 0);
    reply->status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, gather);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply->body);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply->head);
    if (curl_easy_perform(curl) == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_cleanup(curl);
    curl_mime_free(form);
    curl_slist_free_all(headers);
}

/* The reply lasts until the next. Files are found in the scratch folder. */
static inline const Reply *ask(const char *path, const char *const *items)
{
    static Reply reply;
    assert_int_equal(chdir(scratch_path("")), 0);
    perform(&reply, path, items);
    return &reply;
}

#define ASK(path, ...) ask(path, (const char *const[]){__VA_ARGS__, NULL})
#define GET(path) ASK(path, "Accept: */*")
#define POST(...) ASK(TRANSCRIPTIONS, __VA_ARGS__)

static inline const char *body_of(const Reply *reply)
{
    if (reply->status != 200) fail_msg("status %ld: %s", reply->status, buffer_text(&reply->body));
    return buffer_text(&reply->body);
}

static inline json_t *parse(const char *text)
{
    return parse_output((Run){.out = text});
}

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text) fail_msg("no text at '%s'", key);
    return text;
}

/* OpenAI's errors have all four keys. */
static inline void assert_refused(const Reply *reply, long status, const char *code,
                                  const char *part_of_message)
{
    if (reply->status != status)
        fail_msg("status %ld, not %ld: %s", reply->status, status, buffer_text(&reply->body));
    assert_contains(buffer_text(&reply->head), "Content-Type: application/json");
    json_t *body = parse(buffer_text(&reply->body)), *error = json_object_get(body, "error");
    assert_string_equal(text_at(error, "code"), code);
    assert_contains(text_at(error, "message"), part_of_message);
    assert_contains(text_at(error, "type"), "_error");
    assert_non_null(json_object_get(error, "param"));
    json_decref(body);
}

static inline long requests_in_progress(void)
{
    json_t *health = parse(body_of(GET("/health")));
    long count = (long)json_integer_value(json_object_get(health, "requests"));
    json_decref(health);
    return count;
}

/* The data of each server-sent event, as an array. */
static inline json_t *parse_events(const char *text)
{
    json_t *events = json_array();
    for (const char *end = NULL; (end = strstr(text, "\n\n")); text = end + 2) {
        if (*text == ':') continue;
        assert_memory_equal(text, "data: ", 6);
        assert_int_equal(
            json_array_append_new(events, json_loadb(text + 6, (size_t)(end - text - 6), 0, NULL)),
            0);
    }
    assert_string_equal(text, "");
    return events;
}

static inline json_t *last_of(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

/* ---- Requests that the test paces, or breaks off ---- */

/* -1 if it is refused. */
static inline int try_to_connect(void)
{
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {AF_INET, htons(server.port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    if (connect(client, (struct sockaddr *)&address, sizeof address) == 0) return client;
    close(client);
    return -1;
}

static inline void send_all(int client, const char *bytes, size_t size)
{
    assert_int_equal(write(client, bytes, size), size);
}

static inline int open_with(const char *text)
{
    int client = try_to_connect();
    send_all(client, text, strlen(text));
    return client;
}

#define PART(name) "--edge\r\nContent-Disposition: form-data; name=\"" name "\"\r\n\r\n"
#define FIELD(name, value) PART(name) value "\r\n"
#define FORM_END "\r\n--edge--\r\n"

/* In HTTP/1.0, so that the answer is not chunked, and ends with the connection. */
static inline int send_headers(size_t body_size)
{
    char headers[200];
    snprintf(headers, sizeof headers,
             "POST " TRANSCRIPTIONS " HTTP/1.0\r\nContent-Length: %zu\r\n"
             "Content-Type: multipart/form-data; boundary=edge\r\n\r\n",
             body_size);
    return open_with(headers);
}

/* Sends all of a request but its FORM_END. `fields` is made of FIELDs. */
static inline int begin_upload(const char *fields, const char *file)
{
    Error error;
    Buffer body = {0};
    buffer_printf(&body, "%s" PART("file"), fields);
    assert_ok(file_read(scratch_path(file), SIZE_MAX / 2, &body, &error), error);
    int client = send_headers(body.size + strlen(FORM_END));
    send_all(client, body.data, body.size);
    buffer_free(&body);
    return client;
}

static inline int end_upload(int client)
{
    send_all(client, FORM_END, strlen(FORM_END));
    return client;
}

/* Reads until `mark` has come or, if it is NULL, until the server closes. The text lasts until the
 * next call. */
static inline const char *read_until(int client, const char *mark)
{
    static Buffer text;
    buffer_truncate(&text, 0);
    while (!mark || !strstr(buffer_text(&text), mark)) {
        char bytes[4096];
        ssize_t size = read(client, bytes, sizeof bytes);
        if (size == 0 && !mark) break;
        if (size <= 0) fail_msg("the answer broke off: %s", buffer_text(&text));
        buffer_append(&text, bytes, (size_t)size);
    }
    return buffer_text(&text);
}

static inline const char *read_and_close(int client)
{
    const char *text = read_until(client, NULL);
    close(client);
    return text;
}

#endif
