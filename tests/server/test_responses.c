/* Good requests. The tone model knows what was said, and `asr transcribe` gives the documents. */
#include <math.h>

#include "tests/server/server_test.h"

#define LONG_TEXT "bad cab      dead ace      bead dab      cede add"

static int set_up(void **state)
{
    prepare_server_tests(state);
    tones_file("long.wav", LONG_TEXT);
    SUCCEED("ffmpeg -v error -i short.wav short.m4a && cp " SPEECH "cards/001.wav speech.wav");
    return 0;
}

TEST(json_and_text_have_the_words)
{
    start_server(TONES);
    const Reply *reply = POST("model=whisper-1", "file=@short.wav");
    assert_string_equal(body_of(reply), "{\"text\":\"bad cab\"}\n");
    assert_contains(reply->head.data, "Content-Type: application/json\r\n");
    reply = POST("file=@long.wav", "response_format=text");
    assert_string_equal(body_of(reply), "bad cab dead ace bead dab cede add\n");
    assert_contains(reply->head.data, "Content-Type: text/plain; charset=utf-8\r\n");
    assert_string_equal(body_of(POST("file=@short.m4a", "response_format=text")), "bad cab\n");
    assert_int_equal(open_spools(), 0);
}

TEST(a_track_can_be_chosen_and_the_choice_is_stated)
{
    start_server(TONES);
    SUCCEED("ffmpeg -v error -i long.wav -i short.wav -map 0 -map 1 -c:a pcm_s16le two.mka");
    const Reply *reply = POST("file=@two.mka", "track=2", "response_format=text");
    assert_string_equal(body_of(reply), "bad cab\n");
    assert_contains(reply->head.data, "Asr-Notice: track 2 of 2 is heard");
}

TEST(documents_are_those_of_the_command_line)
{
    start_server(TONES);
    assert_string_equal(body_of(POST("file=@long.wav", "response_format=srt")),
                        SUCCEED(HEAR "-f srt long.wav").out);
    assert_string_equal(body_of(POST("file=@long.wav", "response_format=vtt")),
                        SUCCEED(HEAR "-f vtt long.wav").out);
    assert_string_equal(body_of(POST("file=@long.wav", "response_format=ass")),
                        SUCCEED(HEAR "-f ass long.wav").out);
    assert_string_equal(body_of(POST("file=@long.wav", "response_format=md")),
                        SUCCEED(HEAR "-f md long.wav").out);
    SUCCEED("curl -sSf --noproxy '*' -o served.docx -F file=@long.wav -F response_format=docx "
            "http://127.0.0.1:%d/v1/audio/transcriptions && " HEAR
            "-o written.docx long.wav && cmp served.docx written.docx",
            server.port);
    assert_string_equal(body_of(POST("file=@long.wav", "response_format=verbose_json")),
                        SUCCEED(HEAR "-f json --word-times=false long.wav").out);
    assert_string_equal(
        body_of(POST("timestamp_granularities[]=word", "file=@long.wav",
                     "timestamp_granularities[]=segment", "response_format=verbose_json")),
        SUCCEED(HEAR "-f json --word-times long.wav").out);
}

TEST(forms_as_clients_really_send_them_read_alike)
{
    start_server(TONES);
    assert_string_equal(
        body_of(POST("file=@short.wav", "language=", "prompt=", "temperature=0.0", "stream=False",
                     "response_format=TEXT", "chunking_strategy={\"type\":\"server_vad\"}",
                     "timestamp_granularities=segment")),
        "bad cab\n");
    assert_contains(body_of(POST("Transfer-Encoding: chunked", "file=@short.wav")), "bad cab");
    assert_contains(body_of(POST("Expect: 100-continue", "file=@short.wav")), "bad cab");
    const Reply *reply = POST("file=@short.wav", "user=Ada", "trace_id=7");
    assert_contains(body_of(reply), "bad cab");
    assert_contains(reply->head.data,
                    "Asr-Warning: unknown fields were passed over: user, trace_id");
}

TEST(keywords_steer_their_own_request)
{
    start_server(TONES "--hotwords eeee --phrase-bonus 3");
    static const char *const fields[] = {"keywords[]=cabd", "keywords[0]=cabd", "hotwords=cabd"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_contains(body_of(POST("file=@short.wav", "keywords[]=ddd", fields[i])), "cabd");
    assert_null(strstr(body_of(POST("file=@short.wav")), "cabd"));
}

TEST(logprobs_are_those_of_the_words)
{
    start_server(TONES);
    json_t *ours = parse(body_of(POST("file=@short.wav", "include[]=logprobs")));
    json_t *theirs = parse(SUCCEED(HEAR "-f json --word-times short.wav").out);
    assert_string_equal(text_at(last_of(json_object_get(ours, "logprobs")), "token"), " cab");
    assert_float_equal(exp(number_at(ours, "logprobs", 1, "logprob")),
                       number_at(theirs, "words", 1, "probability"), 1e-3);
    json_decref(ours);
    json_decref(theirs);
}

TEST(channels_are_heard_alone_or_kept_apart)
{
    start_server(TONES);
    tones_file("late.wav", "            dead ace");
    SUCCEED("ffmpeg -v error -i short.wav -i late.wav -filter_complex '[0]apad[a];[a][1]amerge' "
            "-c:a pcm_f32le call.wav");
    assert_string_equal(body_of(POST("file=@call.wav", "channel=2", "response_format=text")),
                        "dead ace\n");
    assert_string_equal(
        body_of(POST("file=@call.wav", "channels=separate", "channel_names[]=Agent",
                     "channel_names[]=Caller", "response_format=vtt")),
        SUCCEED(HEAR "--channels separate --channel-names Agent,Caller -f vtt call.wav").out);
    assert_contains(body_of(POST("file=@call.wav", "channels=separate", "stream=true")),
                    "\"delta\":\" dead ace\",\"channel\":2}");
    assert_refused(POST("file=@call.wav", "channel=3"), 400, "invalid_audio", "call.wav: has no");
    assert_refused(POST("file=@call.wav", "channels=separate", "channel_names[]=A,B,C"), 400,
                   "invalid_audio", "call.wav");
    assert_int_equal(open_spools(), 0);
}

#define ALIGN(...) ASK("/v1/audio/alignments", "file=@long.wav", __VA_ARGS__)

TEST(alignments_are_those_of_the_command_line)
{
    start_server(TONES);
    scratch_text("said.txt", "Bad cab! Dead ace, bead dab. Cede add?");
    scratch_text("late.srt", "1\n00:00:09,000 --> 00:00:10,000\nBad cab!\nDead ace,\n\n"
                             "2\n00:00:12,000 --> 00:00:15,000\n<i>bead dab.</i> Cede add?\n\n");
    assert_string_equal(body_of(ALIGN("text=Bad cab! Dead ace, bead dab. Cede add?")),
                        SUCCEED(ASR "align -m tones -t 1 long.wav said.txt").out);
    assert_string_equal(body_of(ALIGN("text=@late.srt", "response_format=srt")),
                        SUCCEED(ASR "align -m tones -t 1 long.wav late.srt").out);
    assert_contains(body_of(ALIGN("text=Nothing of this sort is spoken")), "belong together");
}

TEST(a_recording_that_breaks_off_gives_its_text_with_a_warning)
{
    start_server(TONES);
    SUCCEED("ffmpeg -v error -i long.wav bad.flac bad.opus -f webm - | head -c -30 >cut.webm && "
            "for file in bad.*; do printf damage | dd of=$file bs=1 conv=notrunc status=none "
            "seek=$(($(stat -c %%s $file) / 2)); done");
    const Reply *reply = POST("file=@cut.webm", "response_format=text");
    assert_contains(body_of(reply), "bad cab dead ace");
    assert_contains(reply->head.data, "Asr-Warning: cut.webm: breaks off at ");
    static const char *const damaged[] = {"file=@bad.flac", "file=@bad.opus"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        json_t *body = parse(body_of(POST(damaged[i], "response_format=verbose_json")));
        assert_contains(text_at(body, "text"), "add");
        assert_contains(text_at(body, "warning"), "goes on after the damage");
        assert_float_equal(json_number_value(json_object_get(body, "duration")),
                           (strlen(LONG_TEXT) + 2) * TONE_SECONDS, 0.15);
        json_decref(body);
    }
    json_t *events = parse_events(body_of(POST("file=@cut.webm", "stream=true")));
    assert_contains(text_at(last_of(events), "warning"), "breaks off");
    json_decref(events);
}

TEST(silence_gives_no_text)
{
    start_server(TONES);
    SUCCEED("ffmpeg -v error -f lavfi -i anullsrc -t 1 silent.wav");
    assert_string_equal(body_of(POST("file=@silent.wav")), "{\"text\":\"\"}\n");
    assert_string_equal(body_of(POST("file=@silent.wav", "response_format=srt")),
                        "1\n00:00:00,000 --> 00:00:00,001\n\n\n");
    assert_string_equal(body_of(POST("file=@silent.wav", "stream=true")),
                        "data: {\"type\":\"transcript.text.done\",\"text\":\"\"}\n\n");
}

TEST(deltas_add_up_to_the_text)
{
    start_server(TONES);
    const Reply *reply = POST("file=@long.wav", "stream=true");
    assert_contains(reply->head.data, "Content-Type: text/event-stream");
    json_t *events = parse_events(body_of(reply));
    assert_true(json_array_size(events) > 2);
    Buffer text = {0};
    for (size_t i = 0; i + 1 < json_array_size(events); i++) {
        assert_string_equal(text_at(json_array_get(events, i), "type"), "transcript.text.delta");
        buffer_append_text(&text, text_at(json_array_get(events, i), "delta"));
    }
    assert_string_equal(text.data, "bad cab dead ace bead dab cede add");
    assert_string_equal(text_at(last_of(events), "type"), "transcript.text.done");
    assert_string_equal(text_at(last_of(events), "text"), text.data);
    buffer_free(&text);
    json_decref(events);
}

TEST(events_can_carry_words_and_subtitles)
{
    start_server(TONES);
    json_t *events = parse_events(
        body_of(POST("file=@long.wav", "stream=true", "response_format=verbose_json",
                     "timestamp_granularities[]=word", "include[]=srt", "include[]=vtt")));
    json_t *first = json_array_get(events, 0), *done = last_of(events);
    assert_string_equal(text_at(json_array_get(json_object_get(first, "words"), 1), "word"), "cab");
    assert_float_equal(number_at(first, "words", 1, "start"), 5 * TONE_SECONDS, TONE_SECONDS);
    assert_true(number_at(first, "words", 1, "probability") > 0.5);
    assert_float_equal(json_number_value(json_object_get(done, "duration")),
                       (strlen(LONG_TEXT) + 2) * TONE_SECONDS, 1e-3);
    assert_string_equal(text_at(done, "srt"), SUCCEED(HEAR "-f srt long.wav").out);
    assert_string_equal(text_at(done, "vtt"), SUCCEED(HEAR "-f vtt long.wav").out);
    json_decref(events);
}

/* The random model's probabilities show every change of its options. */
static void assert_like_command(const Reply *reply, const char *flags)
{
    const char *expected =
        SUCCEED(ASR "transcribe -t 1 " WHISPER "-f json %s speech.wav", flags).out;
    json_t *ours = parse(body_of(reply)), *theirs = parse(expected);
    assert_true(json_array_size(json_object_get(theirs, "segments")) > 0);
    assert_true(json_equal(json_object_get(ours, "segments"), json_object_get(theirs, "segments")));
    json_decref(ours);
    json_decref(theirs);
}

#define VERBOSE "file=@speech.wav", "response_format=verbose_json"

TEST(fields_change_only_their_own_request)
{
    start_server(WHISPER "-l fr");
    assert_like_command(POST(VERBOSE, "language=de"), "-l de");
    assert_like_command(POST(VERBOSE, "languages[]=de", "languages[]=es"), "-l de,es");
    assert_like_command(POST(VERBOSE, "beam_size=2"), "-l fr --beam 2");
    assert_like_command(POST(VERBOSE, "prompt=Zoë, Kraków"), "-l fr --prompt 'Zoë, Kraków'");
    assert_like_command(POST(VERBOSE, "temperature=0.5"), "-l fr --temperature 0.5");
    const Reply *reply = ASK(TRANSLATIONS, VERBOSE);
    assert_like_command(reply, "-l fr --task translate");
    assert_contains(body_of(reply), "\"task\":\"translate\",\"language\":\"english\"");
    assert_like_command(POST(VERBOSE), "-l fr");
}

TEST(models_are_listed_without_their_paths)
{
    start_server("-m ./tones/");
    json_t *list = parse(body_of(GET("/v1/models"))), *data = json_object_get(list, "data");
    assert_string_equal(text_at(list, "object"), "list");
    assert_string_equal(text_at(json_array_get(data, 0), "id"), "tones-v1");
    assert_string_equal(text_at(json_array_get(data, 1), "id"), "whisper-1");
    json_decref(list);
    assert_contains(body_of(GET("/v1/models/tones-v1")), "\"object\":\"model\"");
    assert_refused(GET("/v1/models/gpt"), 404, "not_found", "this server has tones-v1");
    assert_string_equal(body_of(GET("/health")), "{\"status\":\"ok\",\"requests\":0}");
}

TEST(the_page_is_built_in_and_confined)
{
    start_server(TONES);
    const Reply *reply = GET("/");
    assert_contains(body_of(reply), "</html>");
    assert_contains(reply->head.data, "Content-Security-Policy: default-src 'none'");
    assert_contains(GET("/page/main.js")->head.data, "Content-Type: text/javascript");
    const char *answer = read_and_close(open_with("HEAD / HTTP/1.0\r\n\r\n"));
    assert_contains(answer, " 200 OK");
    assert_string_equal(strstr(answer, "\r\n\r\n"), "\r\n\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(json_and_text_have_the_words),
        SERVER_TEST(a_track_can_be_chosen_and_the_choice_is_stated),
        SERVER_TEST(documents_are_those_of_the_command_line),
        SERVER_TEST(forms_as_clients_really_send_them_read_alike),
        SERVER_TEST(keywords_steer_their_own_request),
        SERVER_TEST(logprobs_are_those_of_the_words),
        SERVER_TEST(channels_are_heard_alone_or_kept_apart),
        SERVER_TEST(alignments_are_those_of_the_command_line),
        SERVER_TEST(a_recording_that_breaks_off_gives_its_text_with_a_warning),
        SERVER_TEST(silence_gives_no_text),
        SERVER_TEST(deltas_add_up_to_the_text),
        SERVER_TEST(events_can_carry_words_and_subtitles),
        SERVER_TEST(fields_change_only_their_own_request),
        SERVER_TEST(models_are_listed_without_their_paths),
        SERVER_TEST(the_page_is_built_in_and_confined),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
