/* Live sessions that are refused or dropped, and what they leave behind. */
#include "tests/server/websocket_test.h"

/* Descriptors and threads. */
static long resources(void)
{
    return strtol(
        SUCCEED("ls /proc/%d/fd /proc/%d/task | wc -l", server.process, server.process).out, NULL,
        10);
}

static void assert_nothing_left(long before)
{
    AWAIT(resources() <= before);
    assert_contains(body_of(GET("/metrics")), "\nasr_realtime_sessions 0\n");
}

static int open_within_a_turn(void)
{
    int client = open_manual_session();
    send_audio(client, "said.pcm", 1 << 20);
    return client;
}

static bool try_to_send(int client, const Buffer *bytes)
{
    return write(client, bytes->data, bytes->size) == (ssize_t)bytes->size;
}

static bool has_answer(int client)
{
    return poll(&(struct pollfd){client, POLLIN, 0}, 1, 0) == 1;
}

TEST(silent_and_trickling_clients_are_dropped_with_their_words)
{
    start_server(TONES "--idle-timeout 1");
    long before = resources();
    int silent = open_within_a_turn(), pinging = open_session(""), trickling = open_session("");
    Buffer head = {0};
    append_frame_head(&head, LAST | BINARY, 1 << 20);
    assert_true(try_to_send(trickling, &head));
    buffer_free(&head);
    AWAIT((send_frame(pinging, LAST | PONG, "", 0), send_all(trickling, "a", 1),
           has_answer(pinging) && has_answer(trickling)));
    assert_string_equal(text_at(await_event(silent, TRANSCRIPTION "completed"), "transcript"),
                        said);
    const int clients[] = {silent, pinging, trickling};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        assert_error(clients[i], "idle_timeout", "for 1 s");
        assert_closed(clients[i], 1008);
    }
    assert_nothing_left(before);
}

TEST(a_client_that_never_reads_is_dropped)
{
    start_server(TONES);
    long before = resources();
    int client = open_within_a_turn();
    Buffer pings = {0};
    for (int i = 0; i < 1000; i++) append_frame(&pings, LAST | PING, (char[125]){0}, 125);
    for (int i = 0; try_to_send(client, &pings); i++) assert_true(i < 10000);
    assert_nothing_left(before);
    buffer_free(&pings);
    close(client);
}

TEST(an_oversized_message_ends_its_session_before_it_has_come)
{
    start_server(TONES);
    long before = resources();
    int whole = open_session(""), in_fragments = open_session(""), dense = open_session("");
    Buffer head = {0};
    append_frame_head(&head, LAST | BINARY, (21 << 20) + 1);
    assert_true(try_to_send(whole, &head));
    buffer_truncate(&head, 0);
    append_frame(&head, BINARY, "{", 1);
    append_frame_head(&head, LAST | CONTINUATION, 21 << 20);
    assert_true(try_to_send(in_fragments, &head));
    buffer_free(&head);
    const int clients[] = {whole, in_fragments};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        send_all(clients[i], "m", 1);
        assert_error(clients[i], "upload_too_large", "limit of 21 MiB");
        assert_closed(clients[i], 1009);
    }
    static char commas[30000];
    send_frame(dense, LAST | TEXT, memset(commas, ',', sizeof commas), sizeof commas);
    assert_error(dense, "invalid_request", "limit of 20000 values");
    send_all(dense, "\x81\x01x", 3); /* with no mask */
    assert_closed(dense, 1002);
    assert_nothing_left(before);
}

TEST(clients_that_vanish_leave_nothing)
{
    start_server(TONES);
    long before = resources();
    SUCCEED("for i in $(seq 40); do cat said.pcm; done >long.pcm");
    for (int i = 0; i < 8; i++) {
        int client = i < 2 ? request_upgrade("", "") : open_within_a_turn();
        if (i >= 4) send_event(client, COMMIT);
        if (i >= 6) send_audio(client, "long.pcm", 1 << 20);
        setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){i % 2, 0},
                   sizeof(struct linger));
        close(client);
    }
    assert_nothing_left(before);
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
}

static const char *refusal_of(const char *query, const char *headers)
{
    int client = request_upgrade(query, headers);
    const char *answer = read_until(client, "}}");
    close(client);
    return answer;
}

TEST(sessions_have_limits_of_their_own)
{
    start_server(TONES "--max-streams 1 --max-requests 1 --max-duration 2");
    assert_refused(GET("/v1/realtime"), 426, "upgrade_required", "is a WebSocket");
    assert_contains(refusal_of("?intent=chat", ""), "only transcribes");
    int client = open_within_a_turn();
    assert_contains(refusal_of("", ""), "limit of 1 live sessions");
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
    send_audio(client, "said.pcm", 1 << 20);
    assert_error(client, "audio_too_long", "limit of 2 s");
    assert_closed(client, 1008);
    close(open_session(""));
}

#define OFFER(key) "Sec-WebSocket-Protocol: realtime, openai-insecure-api-key." key "\r\n"

TEST(a_page_needs_the_key_and_an_allowed_origin)
{
    start_server_after("export ASR_API_KEY=s3cret;", TONES "--allow-origin https://app.example");
    assert_contains(refusal_of("", ""), "invalid_api_key");
    assert_contains(refusal_of("", OFFER("s3cre")), "invalid_api_key");
    assert_contains(refusal_of("", OFFER("s3cret") "Origin: https://other.example\r\n"),
                    "forbidden_origin");
    int client = request_upgrade("", OFFER("s3cret") "Origin: https://app.example\r\n");
    const char *head = read_head(client);
    assert_contains(head, "Sec-WebSocket-Protocol: realtime\r\n");
    assert_null(strstr(head, "s3cret"));
    close(client);
    client = request_upgrade("", "Authorization: Bearer s3cret\r\nOpenAI-Beta: realtime=v1\r\n");
    read_head(client);
    await_event(client, "transcription_session.created");
    close(client);
}

TEST(sigterm_finishes_the_turn_and_says_goodbye)
{
    start_server(TONES);
    int client = open_within_a_turn();
    send_event(client, UPDATE(""));
    await_event(client, "session.updated");
    kill(server.process, SIGTERM);
    assert_string_equal(text_at(await_event(client, TRANSCRIPTION "completed"), "transcript"),
                        said);
    assert_error(client, "shutting_down", "shutting down");
    assert_closed(client, 1001);
    assert_int_equal(await_exit(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(silent_and_trickling_clients_are_dropped_with_their_words),
        SERVER_TEST(a_client_that_never_reads_is_dropped),
        SERVER_TEST(an_oversized_message_ends_its_session_before_it_has_come),
        SERVER_TEST(clients_that_vanish_leave_nothing),
        SERVER_TEST(sessions_have_limits_of_their_own),
        SERVER_TEST(a_page_needs_the_key_and_an_allowed_origin),
        SERVER_TEST(sigterm_finishes_the_turn_and_says_goodbye),
    };
    return cmocka_run_group_tests(tests, prepare_live_tests, NULL);
}
