/* Uploads that are too large or too long, a full queue, a full disk and slow clients. */
#include "tests/server/server_test.h"

static int set_up(void **state)
{
    prepare_server_tests(state);
    SUCCEED("head -c 20M /dev/zero >large.wav");
    return 0;
}

TEST(a_large_upload_is_refused_however_it_is_sent)
{
    start_server(TONES "--max-upload 1");
    assert_contains(read_and_close(send_headers((size_t)1 << 40)), " 413 ");
    assert_refused(POST("file=@large.wav"), 413, "upload_too_large", "limit of 1 MiB");
    assert_refused(POST("Transfer-Encoding: chunked", "file=@large.wav"), 413, "upload_too_large",
                   "limit of 1 MiB");
    /* This client reads nothing until it has written everything. */
    assert_contains(read_and_close(end_upload(begin_upload("", "large.wav"))), "upload_too_large");
    assert_int_equal(open_spools(), 0);
}

TEST(a_long_recording_is_refused_whatever_its_header_claims)
{
    start_server(TONES "--max-duration 10");
    SUCCEED("ffmpeg -v error -stream_loop 9 -i short.wav honest.flac && "
            "ffmpeg -v error -i honest.flac -f flac - | cat >unknown.flac");
    assert_refused(POST("file=@honest.flac", "stream=true"), 413, "audio_too_long",
                   "limit of 10 s");
    assert_refused(POST("file=@unknown.flac"), 413, "audio_too_long", "limit of 10 s");
    json_t *events = parse_events(body_of(POST("file=@unknown.flac", "stream=true")));
    assert_string_equal(text_at(json_object_get(last_of(events), "error"), "code"),
                        "audio_too_long");
    json_decref(events);
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
}

TEST(a_full_queue_turns_requests_away_until_there_is_room)
{
    start_server(TONES "--max-requests 2");
    int first = begin_upload("", "short.wav"), second = begin_upload("", "short.wav");
    AWAIT(requests_in_progress() == 2);
    const Reply *reply = POST("file=@short.wav");
    assert_refused(reply, 429, "queue_full", "limit of 2 requests");
    assert_contains(reply->head.data, "Retry-After: 1\r\n");
    assert_contains(read_and_close(end_upload(first)), "bad cab");
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
    close(second);
    AWAIT(requests_in_progress() == 0);
}

static long peak_kilobytes(void)
{
    return strtol(SUCCEED("sed -n 's/VmHWM://p' /proc/%d/status", server.process).out, NULL, 10);
}

TEST(an_upload_is_not_held_in_memory)
{
    start_server(TONES);
    SUCCEED("head -c 100M /dev/zero >huge.wav");
    assert_int_equal(POST("file=@large.wav")->status, 400);
    long before = peak_kilobytes();
    assert_int_equal(POST("file=@huge.wav", "unknown=@huge.wav")->status, 400);
    assert_in_range(peak_kilobytes(), 1, before + 30000);
}

TEST(a_full_disk_fails_one_request_and_is_logged)
{
    start_server_after("ulimit -f 2000;", TONES);
    assert_refused(POST("file=@large.wav"), 500, "internal_error", "its log has the cause");
    assert_contains(server_log(), "temporary folder: File too large");
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
}

TEST(silent_clients_are_dropped)
{
    start_server(TONES "--idle-timeout 1");
    int clients[] = {open_with(""), begin_upload("", "short.wav")};
    int kept_alive = open_with("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_string_equal(read_and_close(clients[i]), "");
    assert_contains(read_and_close(kept_alive), " 200 OK");
    AWAIT(requests_in_progress() == 0);
    assert_int_equal(open_spools(), 0);
}

static bool is_dropped(int client)
{
    return write(client, "a", 1) < 0;
}

TEST(a_trickle_holds_no_connection)
{
    start_server(TONES "--idle-timeout 1");
    int in_headers = open_with("GET / HTTP/1.0\r\nX-Endless: "), in_body = send_headers(1000000);
    AWAIT(is_dropped(in_headers) + is_dropped(in_body) == 2);
    close(in_headers);
    close(in_body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_large_upload_is_refused_however_it_is_sent),
        SERVER_TEST(a_long_recording_is_refused_whatever_its_header_claims),
        SERVER_TEST(a_full_queue_turns_requests_away_until_there_is_room),
        SERVER_TEST(an_upload_is_not_held_in_memory),
        SERVER_TEST(a_full_disk_fails_one_request_and_is_logged),
        SERVER_TEST(silent_clients_are_dropped),
        SERVER_TEST(a_trickle_holds_no_connection),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
