/* Bad requests, and requests from the wrong people. */
#include "tests/server/server_test.h"

#define CLIP "file=@short.wav"

static void assert_bad_field(const Reply *reply, const char *field, const char *message)
{
    assert_refused(reply, 400, "invalid_request", message);
    json_t *body = parse(reply->body.data);
    assert_string_equal(text_at(json_object_get(body, "error"), "param"), field);
    json_decref(body);
}

TEST(a_wrong_field_is_named)
{
    start_server(WHISPER);
    assert_bad_field(POST("model=whisper-1"), "file", "missing");
    assert_bad_field(POST(CLIP, CLIP), "file", "one in each request");
    assert_bad_field(POST(CLIP, "response_format=pdf"), "response_format", "'pdf' is not one of");
    assert_bad_field(POST(CLIP, "temperature=1.5"), "temperature", "from 0 to 1");
    assert_bad_field(POST(CLIP, "temperature=nan"), "temperature", "from 0 to 1");
    assert_bad_field(POST(CLIP, "stream=yes"), "stream", "'yes' is not one of");
    assert_bad_field(POST(CLIP, "stream=true", "response_format=srt"), "stream", "include[]");
    assert_bad_field(POST(CLIP, "include[]=srt"), "include[]", "needs stream");
    assert_bad_field(POST(CLIP, "language=germn"), "language", "did you mean german?");
    assert_bad_field(POST(CLIP, "language=de", "language=fr"), "language", "more than once");
    assert_bad_field(POST(CLIP, "prompt=\xff"), "prompt", "not valid UTF-8");
    assert_bad_field(POST(CLIP, "timestamp_granularities[]=word"), "timestamp_granularities[]",
                     "verbose_json");
    assert_bad_field(POST(CLIP, "timestamp_granularities[]=\"\xff\n"), "timestamp_granularities[]",
                     "'\"?\?' is not one of");
    assert_bad_field(POST(CLIP, "language=de", "languages[]=fr"), "languages[]", "either");
    assert_bad_field(POST(CLIP, "include[]=all"), "include[]", "'all' is not one of");
    assert_bad_field(POST(CLIP, "include[]=logprobs", "response_format=text"), "include[]", "json");
    assert_bad_field(POST(CLIP, "channel_names[]=Ada"), "channel_names[]", "channels=separate");
    assert_bad_field(POST(CLIP, "text=Hello"), "text", "/v1/audio/alignments");
    assert_bad_field(ASK("/v1/audio/alignments", CLIP), "text", "missing");
    assert_bad_field(ASK(TRANSLATIONS, CLIP, "task=transcribe"), "task", "has its own");
    static const char *const unheeded[] = {
        "start=9",        "line_length=20",  "vad_filter=false", "chunking_strategy[threshold]=0.9",
        "lm=/etc/passwd", "vadFilter=false", "lang=de"};
    for (size_t i = 0; i < COUNT_OF(unheeded); i++)
        assert_refused(POST(CLIP, unheeded[i]), 400, "invalid_request", "cannot set this here");
    assert_refused(POST(CLIP, "responseFormat=srt"), 400, "invalid_request",
                   "write it as response_format");
    assert_refused(POST(CLIP, "Language=de"), 400, "invalid_request", "write it as language");
    assert_refused(POST(CLIP, "language=xx", "stream=true"), 400, "invalid_request", "'xx'");

    static char prompt[70000] = "prompt=";
    memset(prompt + strlen(prompt), 'a', 65536);
    body_of(POST(prompt, CLIP));
    prompt[strlen(prompt)] = 'a';
    assert_bad_field(POST(prompt, CLIP), "prompt", "limit of 65536 bytes");
    assert_int_equal(requests_in_progress(), 0);
    assert_int_equal(open_spools(), 0);
}

static const char *answer_to(const char *body, size_t size)
{
    int client = send_headers(size);
    send_all(client, body, size);
    const char *answer = read_and_close(client);
    assert_contains(answer, " 400 Bad Request");
    return answer;
}

#define ANSWER_TO(body) answer_to(body, sizeof(body) - 1)

TEST(a_body_that_is_no_form_is_explained)
{
    start_server(TONES);
    assert_refused(POST(CLIP, "Content-Type: application/json"), 400, "invalid_request",
                   "must be multipart/form-data");
    assert_contains(ANSWER_TO(""), "file: missing");
    assert_contains(ANSWER_TO(PART("file") "RIFF"), "damaged or cut short");
    assert_contains(ANSWER_TO("--edge?"), "damaged or cut short");
    assert_contains(ANSWER_TO("--edge\r\n\r\nRIFF" FORM_END), "has no name");
    assert_contains(ANSWER_TO(PART("language") "en\0glish" FORM_END), "holds a NUL");
}

TEST(bad_audio_is_called_by_the_clients_name_for_it)
{
    start_server(TONES);
    scratch_text("page.wav", "<html>");
    scratch_text("empty.wav", "");
    assert_refused(POST("file=@page.wav"), 400, "invalid_audio", "page.wav: not audio");
    assert_refused(POST("file=@page.wav", "stream=true"), 400, "invalid_audio", "page.wav: not");
    assert_refused(POST("file=@empty.wav"), 400, "invalid_audio", "empty.wav: ");
    assert_refused(ASK(TRANSLATIONS, CLIP), 400, "invalid_request", "use a Whisper model");
}

TEST(no_request_reaches_another_file)
{
    start_server(TONES);
    char text[300];
    const char *clip = scratch_path("short.wav");
    snprintf(text, sizeof text, "ffconcat version 1.0\nfile '%s'\n", clip);
    scratch_text("script.ffconcat", text);
    assert_refused(POST("file=@script.ffconcat"), 400, "invalid_audio", "playlists");
    snprintf(text, sizeof text, "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n%s\n", clip);
    scratch_text("list.m3u8", text);
    assert_refused(POST("file=@list.m3u8"), 400, "invalid_audio", "not audio");
    assert_refused(POST("file=short.wav"), 400, "invalid_audio", "not audio");

    /* Either would fail the job if it were taken for a path. */
    const Reply *reply = POST(CLIP, "model=./absent", "phrases=./absent");
    assert_contains(body_of(reply), "bad cab");
    assert_contains(reply->head.data, "Asr-Warning: ./absent: no such model; this server has");
    assert_refused(GET("/page/%2e%2e/short.wav"), 404, "not_found", "no such path");
}

TEST(wrong_paths_and_methods_get_errors_of_the_same_shape)
{
    start_server(TONES);
    assert_refused(ASK("/audio/transcriptions", CLIP), 404, "not_found", TRANSCRIPTIONS);
    assert_refused(GET("/%ff%0a%22"), 404, "not_found", "/?\?\": no such path");
    const Reply *reply = GET(TRANSCRIPTIONS);
    assert_refused(reply, 405, "method_not_allowed", "takes POST");
    assert_contains(reply->head.data, "Allow: POST\r\n");
}

TEST(a_key_guards_the_api_but_not_the_page_or_health)
{
    scratch_text("key.txt", "\uFEFF s3cret\r\n");
    start_server_after("export ASR_API_KEY=overruled;", TONES "--api-key-file key.txt");
    static const char *const wrong[] = {"Authorization: Bearer s3cre",
                                        "Authorization: Bearer s3crets3cret",
                                        "Authorization: Bearer S3cret",
                                        "Authorization: Bearer ",
                                        "Authorization: Bearer overruled",
                                        "Authorization: s3cret",
                                        "X-Api-Key: s3cret"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_refused(POST(wrong[i], CLIP), 401, "invalid_api_key", "API key");
    assert_refused(GET("/metrics"), 401, "invalid_api_key", "Bearer KEY");
    assert_refused(GET("/v1/models"), 401, "invalid_api_key", "Bearer KEY");
    assert_contains(body_of(POST("Authorization: Bearer s3cret", CLIP)), "bad cab");
    assert_contains(body_of(POST("authorization: bearer s3cret", "Host: asr.example", CLIP)),
                    "cab");
    body_of(GET("/health"));
    body_of(GET("/"));
}

TEST(without_a_key_other_sites_are_kept_out)
{
    start_server(TONES);
    assert_refused(POST("Host: rebound.example", CLIP), 403, "forbidden_origin", "localhost");
    assert_refused(POST("Host: 127.0.0.1.example", CLIP), 403, "forbidden_origin", "localhost");
    assert_refused(POST("Origin: https://other.example", CLIP), 403, "forbidden_origin", "sites");
    assert_refused(POST("Origin: null", CLIP), 403, "forbidden_origin", "sites");
    assert_refused(POST("Host: localhost:1", "Origin: http://localhost:2", CLIP), 403,
                   "forbidden_origin", "sites");
    assert_refused(POST("Sec-Fetch-Site: same-site", CLIP), 403, "forbidden_origin", "sites");
    body_of(POST("Host: localhost:1", "Origin: http://localhost:1", CLIP));
    body_of(POST("Host: [::1]:1", CLIP));
    body_of(POST("Origin: https://proxy.example", "Sec-Fetch-Site: same-origin", CLIP));
}

TEST(listening_beyond_loopback_without_a_key_is_warned_of)
{
    start_server(TONES);
    assert_memory_equal(server_log(), "asr: listening on http://127.0.0.1:", 35);
    assert_int_equal(stop_server(NULL), 0);
    start_server(TONES "--host 0.0.0.0");
    assert_contains(server_log(), "warning: there is no API key");
    assert_int_equal(stop_server(NULL), 0);
    start_server_after("export ASR_API_KEY=s3cret;", TONES "--host 0.0.0.0");
    assert_null(strstr(server_log(), "warning"));
    assert_refused(POST(CLIP), 401, "invalid_api_key", "API key");
}

#define SERVE "timeout 60 " ASR "serve --port 0 "

TEST(a_server_that_cannot_start_says_why)
{
    start_server(TONES);
    assert_contains(with_status(1, run_shell(SERVE "-m ./absent --port %d", server.port)).err,
                    "Address already in use");
    assert_contains(with_status(2, run_shell("ASR_API_KEY= " SERVE TONES)).err, "ASR_API_KEY: ");
    assert_contains(with_status(1, run_shell(SERVE TONES "--api-key-file absent")).err, "absent: ");
    assert_contains(with_status(2, run_shell(SERVE TONES "--prompt hello")).err, "prompt: ");
    assert_contains(with_status(2, run_shell(SERVE TONES "--task translate")).err, "each request");
    assert_contains(with_status(2, run_shell(SERVE TONES "short.wav")).err, "short.wav: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_wrong_field_is_named),
        SERVER_TEST(a_body_that_is_no_form_is_explained),
        SERVER_TEST(bad_audio_is_called_by_the_clients_name_for_it),
        SERVER_TEST(no_request_reaches_another_file),
        SERVER_TEST(wrong_paths_and_methods_get_errors_of_the_same_shape),
        SERVER_TEST(a_key_guards_the_api_but_not_the_page_or_health),
        SERVER_TEST(without_a_key_other_sites_are_kept_out),
        SERVER_TEST(listening_beyond_loopback_without_a_key_is_warned_of),
        SERVER_TEST(a_server_that_cannot_start_says_why),
    };
    return cmocka_run_group_tests(tests, prepare_server_tests, NULL);
}
