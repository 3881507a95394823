/* Requests side by side, clients that leave, and the server's end. */
#include <pthread.h>

#include "tests/server/server_test.h"

#define STREAM FIELD("stream", "true")

static int set_up(void **state)
{
    prepare_server_tests(state);
    make_endless_recording();
    return 0;
}

static int begin_endless_stream(void)
{
    int client = end_upload(begin_upload(STREAM, ENDLESS));
    read_until(client, "transcript.text.delta");
    return client;
}

TEST(a_clip_overtakes_more_long_recordings_than_there_are_slots)
{
    start_server(UNLIMITED "--batch 2");
    char *alone = strdup(body_of(POST("file=@short.wav", "response_format=verbose_json")));
    int clients[3];
    for (size_t i = 0; i < COUNT_OF(clients); i++) clients[i] = begin_endless_stream();
    assert_string_equal(body_of(POST("file=@short.wav", "response_format=verbose_json")), alone);
    assert_int_equal(requests_in_progress(), COUNT_OF(clients));
    for (size_t i = 0; i < COUNT_OF(clients); i++) close(clients[i]);
    free(alone);
}

static bool has_children(void)
{
    return *SUCCEED("cat /proc/%d/task/*/children 2>/dev/null || true", server.process).out;
}

TEST(a_client_that_leaves_cancels_its_work)
{
    start_server(UNLIMITED);
    int waiting = end_upload(begin_upload("", ENDLESS)), streaming = begin_endless_stream();
    AWAIT(open_spools() >= 6); /* each has its upload, opened twice, and ffmpeg's log */
    close(waiting);
    AWAIT(requests_in_progress() == 1);
    close(streaming);
    AWAIT(requests_in_progress() == 0);
    assert_int_equal(open_spools(), 0);
    assert_false(has_children());
}

TEST(a_slow_ffmpeg_holds_up_only_its_own_request)
{
    scratch_text("slow/ffmpeg",
                 "#!/bin/sh\ntouch started; until [ -e go-on ]; do sleep 0.05; done\n"
                 "PATH=${PATH#*:} exec ffmpeg \"$@\"\n");
    SUCCEED("chmod +x slow/ffmpeg && ffmpeg -v error -i short.wav -c copy short.mka");
    start_server_after("PATH=$PWD/slow:$PATH;", TONES);
    int client = end_upload(begin_upload("", "short.mka"));
    AWAIT(path_exists(scratch_path("started")));
    const Reply *reply = POST("file=@short.wav");
    scratch_text("go-on", "");
    assert_contains(body_of(reply), "bad cab");
    assert_contains(read_and_close(client), "bad cab");
}

TEST(waiting_for_the_server_is_not_idling)
{
    start_server(UNLIMITED "--idle-timeout 1");
    int waiting = end_upload(begin_upload("", ENDLESS));
    assert_string_equal(read_and_close(open_with("")), "");
    assert_string_equal(read_and_close(open_with("")), "");
    assert_int_equal(requests_in_progress(), 1);
    close(waiting);
}

enum { CLIENTS = 8, ROUNDS = 12 };

typedef struct {
    int number, right;
    char wrong[300];
} LoadClient;

static void *send_requests(void *user)
{
    static const struct {
        const char *items[3];
        long status;
        const char *part;
    } kinds[] = {
        {{"file=@short.wav"}, 200, "\"bad cab\""},
        {{"file=@other.wav", "stream=true"}, 200, "\"text\":\"dead ace\""},
        {{"file=@other.wav", "response_format=vtt"}, 200, "\ndead ace\n"},
        {{"file=@short.wav", "response_format=pdf"}, 400, "'pdf'"},
        {{"file=@empty.wav"}, 400, "invalid_audio"},
    };
    LoadClient *client = user;
    Reply reply = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t kind = (client->number + round) % COUNT_OF(kinds);
        perform(&reply, TRANSCRIPTIONS, kinds[kind].items);
        const char *body = buffer_text(&reply.body);
        if (reply.status == kinds[kind].status && strstr(body, kinds[kind].part)) {
            client->right++;
        } else if (reply.status != 429) {
            snprintf(client->wrong, sizeof client->wrong, "%ld %s", reply.status, body);
        }
    }
    buffer_free(&reply.head);
    buffer_free(&reply.body);
    return NULL;
}

TEST(each_of_many_clients_gets_its_own_answer_or_is_turned_away)
{
    start_server(TONES "--max-requests 6 -t 2");
    tones_file("other.wav", "dead ace");
    scratch_text("empty.wav", "");
    assert_int_equal(requests_in_progress(), 0);
    pthread_t threads[CLIENTS];
    LoadClient clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = (LoadClient){.number = i};
        assert_int_equal(pthread_create(&threads[i], NULL, send_requests, &clients[i]), 0);
    }
    for (int i = 0; i < CLIENTS; i++) pthread_join(threads[i], NULL);
    int right = 0;
    for (int i = 0; i < CLIENTS; i++) {
        assert_string_equal(clients[i].wrong, "");
        right += clients[i].right;
    }
    assert_true(right >= 6);
    assert_int_equal(requests_in_progress(), 0);
    assert_int_equal(open_spools(), 0);
}

static bool refuses_connections(void)
{
    int client = try_to_connect();
    if (client >= 0) close(client);
    return client < 0;
}

TEST(sigterm_finishes_what_has_begun_and_takes_nothing_new)
{
    static const char health[] = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
    start_server(TONES);
    SUCCEED("ffmpeg -v error -stream_loop 199 -i short.wav -c copy long.mka");
    int uploading = begin_upload("", "short.wav"), kept_alive = open_with(health);
    read_until(kept_alive, "}");
    AWAIT(requests_in_progress() == 1);
    int streaming = end_upload(begin_upload(STREAM, "long.mka"));
    read_until(streaming, " 200 OK");

    kill(server.process, SIGTERM);
    AWAIT(refuses_connections());
    kill(server.process, SIGTERM);
    send_all(kept_alive, health, strlen(health));
    assert_contains(read_and_close(kept_alive), "shutting_down");
    assert_contains(read_and_close(streaming), "transcript.text.done");
    assert_contains(read_and_close(end_upload(uploading)), "bad cab");
    assert_int_equal(await_exit(), 0);
}

TEST(a_second_interrupt_abandons_the_work)
{
    start_server(UNLIMITED);
    int client = begin_endless_stream();
    kill(server.process, SIGINT);
    AWAIT(strstr(server_log(), "finishing the requests"));
    kill(server.process, SIGINT);
    assert_int_equal(await_exit(), 130);
    close(client);
}

TEST(a_killed_server_leaves_no_upload_behind)
{
    start_server(TONES);
    int client = begin_upload("", "short.wav");
    AWAIT(open_spools() == 1 && !*files_in("spool"));
    kill(server.process, SIGKILL);
    assert_int_equal(await_exit(), 128 + SIGKILL);
    assert_string_equal(files_in("spool"), "");
    close(client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_clip_overtakes_more_long_recordings_than_there_are_slots),
        SERVER_TEST(a_client_that_leaves_cancels_its_work),
        SERVER_TEST(a_slow_ffmpeg_holds_up_only_its_own_request),
        SERVER_TEST(waiting_for_the_server_is_not_idling),
        SERVER_TEST(each_of_many_clients_gets_its_own_answer_or_is_turned_away),
        SERVER_TEST(sigterm_finishes_what_has_begun_and_takes_nothing_new),
        SERVER_TEST(a_second_interrupt_abandons_the_work),
        SERVER_TEST(a_killed_server_leaves_no_upload_behind),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
