/* Live sessions that go well, or that are told what is wrong and go on. */
#include "tests/server/websocket_test.h"

#include "server/realtime/pcm.h"

#define TO_PCM " -ar 24000 -ac 1 -f s16le "

/* Two sentences, of 7.1 s and 2.99 s, each with 2 s of silence before and after it. */
static int set_up(void **state)
{
    prepare_live_tests(state);
    SUCCEED("head -c 96000 /dev/zero >pause.pcm && set -- " SPEECH "librivox/*.wav && "
            "ffmpeg -v error -i $1 -i $2 -map 0" TO_PCM "1.pcm -map 1" TO_PCM "2.pcm && "
            "cat pause.pcm 1.pcm pause.pcm 2.pcm pause.pcm >speech.pcm");
    return 0;
}

static double seconds_of(const json_t *completed)
{
    return json_real_value(json_object_get(json_object_get(completed, "usage"), "seconds"));
}

TEST(a_committed_turn_has_its_events_in_order)
{
    static const char *const types[] = {"input_audio_buffer.committed", "conversation.item.added",
                                        TRANSCRIPTION "delta", TRANSCRIPTION "completed"};
    start_server(TONES);
    int client = open_manual_session();
    char item[64] = "";
    for (int turn = 0; turn < 2; turn++) {
        send_audio(client, "said.pcm", 4801); /* which splits samples */
        send_event(client, COMMIT);
        json_t *event = await_event(client, types[0]);
        const char *previous = json_string_value(json_object_get(event, "previous_item_id"));
        assert_string_equal(previous ? previous : "", item);
        snprintf(item, sizeof item, "%s", text_at(event, "item_id"));
        for (size_t i = 1; i < COUNT_OF(types); i++) {
            event = next_event(client);
            assert_string_equal(text_at(event, "type"), types[i]);
            if (i == 2) assert_string_equal(text_at(event, "delta"), said);
        }
        assert_string_equal(text_at(event, "item_id"), item);
        assert_string_equal(text_at(event, "transcript"), said);
        assert_float_equal(seconds_of(event), 1.538, 0.001);
    }
    await_event(client, "conversation.item.done");
    send_frame(client, LAST | CLOSE, "\x03\xe8", 2);
    assert_closed(client, 1000);
}

TEST(g711_is_read_as_ffmpeg_reads_it)
{
    static const char *const laws[] = {[PCM_MU_LAW] = "mulaw", [PCM_A_LAW] = "alaw"};
    uint8_t bytes[256], text[400];
    for (int i = 0; i < 256; i++) bytes[i] = (uint8_t)i;
    scratch_file("every-byte", bytes, sizeof bytes);
    int size = EVP_EncodeBlock(text, bytes, sizeof bytes);
    for (PcmCoding law = PCM_MU_LAW; law <= PCM_A_LAW; law++) {
        Fault fault;
        PcmQueue queue = {0};
        Buffer ours = {0}, theirs = {0};
        SUCCEED("ffmpeg -v error -y -f %s -i every-byte -f f32le floats", laws[law]);
        assert_ok(file_read(scratch_path("floats"), 1 << 20, &theirs, &fault.error) &&
                      pcm_add(&queue, (char *)text, (size_t)size, &fault) &&
                      pcm_take(&queue, (PcmFormat){law, ASR_SAMPLE_RATE}, &ours, &fault),
                  fault.error);
        assert_int_equal(ours.size, 256 * sizeof(float));
        assert_memory_equal(ours.data, theirs.data, ours.size);
        pcm_free(&queue);
        buffer_free(&ours);
        buffer_free(&theirs);
    }
}

TEST(the_format_says_how_long_the_bytes_last)
{
    static const struct {
        const char *update;
        double bytes_per_second;
    } cases[] = {
        {UPDATE("'format':{'type':'audio/pcmu'}"), 8000},
        {UPDATE("'format':{'type':'audio/pcm','rate':44100}"), 88200},
        {"{'type':'transcription_session.update','session':{'input_audio_format':'pcm16'}}", 48000},
    };
    start_server(TONES);
    int client = open_manual_session();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        send_event(client, cases[i].update);
        send_audio(client, "pause.pcm", 1 << 20);
        send_event(client, COMMIT);
        assert_float_equal(seconds_of(await_event(client, TRANSCRIPTION "completed")),
                           96000 / cases[i].bytes_per_second, 0.002);
    }
    close(client);
}

/* The times and texts of all turns, once the server has got to the end of the audio. */
static void hear_turns(int client, size_t piece, long *times, Buffer *texts)
{
    Buffer deltas = {0};
    int count = 0;
    send_audio(client, "speech.pcm", piece);
    send_event(client, "{'type':'input_audio_buffer.clear'}");
    for (json_t *event; !strstr(text_at(event = next_event(client), "type"), "cleared");) {
        json_t *time = json_object_get(event, count % 2 ? "audio_end_ms" : "audio_start_ms");
        if (time) assert_true(count < 4);
        if (time) times[count++] = (long)json_integer_value(time);
        if (json_object_get(event, "delta")) buffer_append_text(&deltas, text_at(event, "delta"));
        if (!json_object_get(event, "transcript")) continue;
        assert_string_equal(text_at(event, "transcript"), buffer_text(&deltas));
        buffer_printf(texts, "%s|", buffer_text(&deltas));
        buffer_free(&deltas);
    }
    assert_int_equal(count, 4);
    close(client);
}

TEST(turns_follow_the_speech_however_it_is_sent)
{
    start_server(TONES);
    long times[4] = {0}, again[4] = {0}, patient[4] = {0};
    Buffer texts = {0}, same = {0};
    hear_turns(open_session(""), 960, times, &texts);
    /* The speech is within the sentences, and a turn has 0.3 s before it and 0.5 s after. */
    assert_in_range(times[0], 1600, 2100);
    assert_in_range(times[1], 9100, 9800);
    assert_in_range(times[2], 10700, 11200);
    assert_in_range(times[3], 14100, 14800);
    hear_turns(open_session(""), 1 << 20, again, &same);
    assert_memory_equal(times, again, sizeof times);
    assert_string_equal(texts.data, same.data);

    int client = open_session("");
    send_event(client, UPDATE("'turn_detection':{'type':'server_vad','prefix_padding_ms':800,"
                              "'silence_duration_ms':1500}"));
    hear_turns(client, 1 << 20, patient, &same);
    assert_in_range(times[0] - patient[0], 500, 500);
    assert_in_range(patient[1] - times[1], 900, 1100);
    buffer_free(&texts);
    buffer_free(&same);
}

TEST(whisper_writes_before_the_turn_ends)
{
    unsetenv("XDG_CACHE_HOME");
    bool has_model = run_shell(ASR "pull tiny").status == 0;
    if (has_model) start_server("-m tiny --beam 1");
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    if (!has_model) SKIP("whisper-tiny is not cached, and there is no network");
    int client = open_session("?model=whisper-1");
    send_event(client, "{'type':'session.update','session':{'type':'transcription','include':["
                       "'item.input_audio_transcription.logprobs'],'audio':{'input':{"
                       "'transcription':{'languages':['en'],'delay':'high'}}}}}");
    send_audio(client, "2.pcm", 4800);
    json_t *event = await_event(client, TRANSCRIPTION "delta");
    assert_contains(text_at(event, "delta"), "He was");
    assert_string_equal(text_at(json_array_get(json_object_get(event, "logprobs"), 1), "token"),
                        " was");
    assert_true(number_at(event, "logprobs", 1, "logprob") < 0);
    send_audio(client, "pause.pcm", 4800);
    event = await_event(client, TRANSCRIPTION "completed");
    assert_contains(text_at(event, "transcript"), "young man");
    assert_string_equal(text_at(json_array_get(json_object_get(event, "languages"), 0), "code"),
                        "en");
    await_event(client, "conversation.item.done");

    /* Only the first, which is heard again as context, can make two such turns differ. */
    send_event(client, UPDATE("'format':{'rate':16000},'turn_detection':null"));
    double logprobs[2] = {0};
    for (int turn = 0; turn < 2; turn++) {
        send_audio(client, "said.pcm", 1 << 20);
        send_event(client, COMMIT);
        logprobs[turn] =
            number_at(await_event(client, TRANSCRIPTION "completed"), "logprobs", 0, "logprob");
    }
    assert_true(logprobs[1] != logprobs[0]);
    close(client);
}

TEST(a_wrong_event_is_answered_and_changes_nothing)
{
    static const char *const cases[][2] = {
        {"[1]", "the event"},
        {"{'type':'response.create'}", "only transcribes"},
        {"{'type':'input_audio_buffer.append'}", "audio: missing"},
        {"{'type':'input_audio_buffer.append','audio':'AA==AAAA'}", "not base64"},
        {"{'type':'session.update','session':{'type':'realtime'}}", "type is transcription"},
        {"{'type':'session.update','session':{'instructions':'Hi'}}", "instructions is not for"},
        {"{'type':'session.update','session':{'include':['all']}}", "may list only"},
        {UPDATE("'format':{'type':'audio/opus'}"), "format: must be"},
        {UPDATE("'format':{'rate':1}"), "rate: must be from"},
        {UPDATE("'turn_detection':{'threshold':2}"), "threshold: must be from 0 to 1"},
        {UPDATE("'turn_detection':{'idle_timeout_ms':5000}"), "idle_timeout_ms is not for"},
        {UPDATE("'transcription':{'language':'germn'}"), "did you mean german?"},
        {UPDATE("'transcription':{'keywords':[1]}"), "keywords: must be text"},
        {UPDATE("'transcription':{'delay':'soon'}"), "delay: must be"},
        {UPDATE("'format':{'type':'audio/pcmu'},'transcription':{'prompt':'Hi'}"), "prompt: "},
    };
    start_server(TONES);
    int client = open_manual_session();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        send_event(client, cases[i][0]);
        assert_error(client, "invalid_request", cases[i][1]);
    }
    send_frame(client, LAST | BINARY, "\0\0", 2);
    assert_error(client, "invalid_request", "in a text message");

    send_audio(client, "said.pcm", 1 << 20);
    send_event(client, "{'type':'input_audio_buffer.clear'}");
    send_event(client, "{'type':'input_audio_buffer.commit','event_id':'mine'}");
    assert_string_equal(
        text_at(assert_error(client, "input_audio_buffer_commit_empty", "0 ms"), "event_id"),
        "mine");
    send_audio(client, "said.pcm", 1 << 20);
    send_event(client, COMMIT);
    assert_string_equal(text_at(await_event(client, TRANSCRIPTION "completed"), "transcript"),
                        said);
    close(client);
}

TEST(what_is_not_done_as_asked_is_said)
{
    start_server(TONES);
    int client = open_session("");
    const char *text = NULL;
    send_event(client, UPDATE("'noise_reduction':{'type':'near_field'},"
                              "'turn_detection':{'type':'semantic_vad','eagerness':'low'}"));
    read_frame(client, &text);
    assert_contains(text, "\"noise_reduction\":null,\"turn_detection\":{\"type\":\"server_vad\"");
    assert_contains(text, "\"silence_duration_ms\":2000");
    assert_contains(text, "\"warnings\":[\"noise_reduction: ");
    send_event(client, UPDATE("'transcription':{'model':'gpt-live-transcribe'}"));
    read_frame(client, &text);
    assert_contains(text,
                    "{\"model\":\"tones-v1\"},\"noise_reduction\":null,\"turn_detection\":null");
    close(client);
}

TEST(a_message_may_come_in_fragments_with_a_ping_between)
{
    start_server(TONES);
    int client = open_session("");
    const char *payload = NULL;
    send_frame(client, TEXT, "{\"type\":\"input_audio", 20);
    send_frame(client, LAST | PING, "hello", 5);
    send_frame(client, LAST | CONTINUATION, "_buffer.clear\"}", 15);
    assert_int_equal(read_frame(client, &payload), PONG);
    assert_string_equal(payload, "hello");
    await_event(client, "input_audio_buffer.cleared");
    close(client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_committed_turn_has_its_events_in_order),
        SERVER_TEST(g711_is_read_as_ffmpeg_reads_it),
        SERVER_TEST(the_format_says_how_long_the_bytes_last),
        SERVER_TEST(turns_follow_the_speech_however_it_is_sent),
        SERVER_TEST(whisper_writes_before_the_turn_ends),
        SERVER_TEST(a_wrong_event_is_answered_and_changes_nothing),
        SERVER_TEST(what_is_not_done_as_asked_is_said),
        SERVER_TEST(a_message_may_come_in_fragments_with_a_ping_between),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
