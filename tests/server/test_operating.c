/* What an operator sets and sees: models, origins and metrics. */
#include "tests/server/websocket_test.h"

#include "tests/support/fake_hub.h"

#define CLIP "file=@short.wav"
#define VERBOSE CLIP, "response_format=verbose_json"

TEST(a_request_chooses_among_the_listed_models)
{
    start_server("--models ./tones,other=./whisper --beam 1");
    assert_contains(body_of(POST(VERBOSE)), "\"model\":\"tones-v1\"");
    assert_contains(body_of(POST(VERBOSE, "model=gpt-transcribe")), "\"model\":\"tones-v1\"");
    assert_contains(body_of(POST(VERBOSE, "model=other")), "\"model\":\"whisper-random\"");
    assert_refused(POST(CLIP, "model=./whisper"), 404, "model_not_found", "has tones-v1, other");
    assert_contains(body_of(GET("/v1/models")), "\"id\":\"other\"");
    assert_contains(body_of(GET("/v1/models/gpt-transcribe")), "\"id\":\"gpt-transcribe\"");

    int client = open_session("?model=other");
    send_event(client, UPDATE("'transcription':{'prompt':'Only Whisper takes this'}"));
    await_event(client, "session.updated");
    send_event(client, UPDATE("'transcription':{'model':'tiny'}"));
    assert_error(client, "model_not_found", "tiny: no such model");
    close(client);
    assert_contains(with_status(2, run_shell(ASR "serve --models a=./tones,a=./whisper")).err,
                    "two are called a");
}

static void publish(const char *repository)
{
    static const char *const files[] = {"config.json", "tokenizer.json", "model.safetensors",
                                        "generation_config.json"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[64];
        snprintf(path, sizeof path, "whisper/%s", files[i]);
        fake_hub_publish(repository, files[i], scratch_path(path));
    }
}

TEST(no_request_downloads_or_packs_a_model)
{
    char setting[300];
    snprintf(setting, sizeof setting,
             "unset HF_HUB_OFFLINE TRANSFORMERS_OFFLINE ASR_MODEL ASR_SPEAKER_MODEL; export "
             "HF_ENDPOINT=%s HF_HUB_CACHE=$PWD/hub HF_HUB_DISABLE_IMPLICIT_TOKEN=1 no_proxy='*';",
             fake_hub_start());
    publish("openai/whisper-base");
    publish("openai/whisper-small");
    publish("openai/whisper-large-v3-turbo");
    SUCCEED("%s " ASR "pull small", setting);
    start_server_after(setting, "--no-vad");
    assert_contains(server_log(), "small stands in for turbo: fetch it with 'asr pull turbo'");
    const char *packed = files_in("cache");
    fake_hub.requests = 0;
    assert_contains(body_of(POST(VERBOSE, "language=ja", "beam=1")), "openai/whisper-small");
    assert_contains(body_of(ASK(TRANSLATIONS, VERBOSE, "beam=1")), "openai/whisper-small");
    assert_refused(POST(CLIP, "speakers=auto"), 400, "invalid_request", "asr pull --speakers");
    assert_int_equal(fake_hub.requests, 0);
    assert_string_equal(files_in("cache"), packed);
    fake_hub_stop();
}

static const char *preflight(const char *path, const char *origin)
{
    char request[300];
    snprintf(request, sizeof request,
             "OPTIONS %s HTTP/1.0\r\nOrigin: %s\r\nAccess-Control-Request-Method: POST\r\n"
             "Access-Control-Request-Headers: authorization,x-stainless-os\r\n\r\n",
             path, origin);
    return read_and_close(open_with(request));
}

#define ALLOWED "Access-Control-Allow-Origin: https://app.example\r\n"

TEST(only_the_named_origins_are_allowed)
{
    start_server(TONES "--allow-origin 'http://localhost:3000, https://App.example:443/'");
    const char *answer = preflight(TRANSCRIPTIONS, "https://app.example");
    assert_contains(answer, ALLOWED);
    assert_contains(answer, "Access-Control-Allow-Headers: authorization,x-stainless-os\r\n");
    const Reply *reply = POST("Origin: https://app.example", "Sec-Fetch-Site: cross-site", CLIP);
    assert_contains(body_of(reply), "bad cab");
    assert_contains(reply->head.data, ALLOWED);
    assert_contains(POST("Origin: https://app.example", "beam=1")->head.data, ALLOWED);

    static const char *const others[] = {"https://app.example.org", "http://app.example",
                                         "https://app.ex", "http://localhost", "null"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        answer = preflight(TRANSCRIPTIONS, others[i]);
        assert_contains(answer, " 403 ");
        assert_null(strstr(answer, "Access-Control"));
    }
    assert_contains(preflight("/editor/export", "https://app.example"), " 403 ");
    assert_contains(with_status(2, run_shell(ASR "serve --allow-origin '*'")).err, "not an origin");
    assert_contains(with_status(2, run_shell(ASR "serve --allow-origin http://a/b")).err, "origin");
}

TEST(metrics_count_what_was_done)
{
    start_server("--models 'a\"b=./tones'");
    body_of(POST(CLIP));
    body_of(POST(CLIP));
    assert_int_equal(GET("/secret-name")->status, 404);
    int client = open_session("");
    const Reply *reply = GET("/metrics");
    static const char *const lines[] = {
        "\nasr_requests_total{route=\"audio\",code=\"200\"} 2\n",
        "\nasr_requests_total{route=\"other\",code=\"404\"} 1\n",
        "\nasr_requests_total{route=\"realtime\",code=\"101\"} 1\n",
        "\nasr_recognition_seconds_bucket{le=\"3600\"} 2\n",
        "\nasr_audio_seconds_total{model=\"a\\\"b\",source=\"upload\"} 2.880\n",
        "\nasr_realtime_sessions 1\n",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) assert_contains(body_of(reply), lines[i]);
    assert_contains(reply->head.data, "Content-Type: text/plain; version=0.0.4");
    close(client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_request_chooses_among_the_listed_models),
        SERVER_TEST(no_request_downloads_or_packs_a_model),
        SERVER_TEST(only_the_named_origins_are_allowed),
        SERVER_TEST(metrics_count_what_was_done),
    };
    return cmocka_run_group_tests(tests, prepare_live_tests, NULL);
}
