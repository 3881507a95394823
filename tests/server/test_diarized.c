#include "tests/server/server_test.h"
#include "tests/support/speakers.h"

#define DIARIZED "file=@talk.wav", "response_format=diarized_json"
#define NAME(text) ("known_speaker_names[]=" text)
#define REFERENCE "known_speaker_references[]="

static const char *sample_of_talk;

static int set_up(void **state)
{
    use_random_speaker_model();
    prepare_server_tests(state);
    tones_file("talk.wav", "ab cd                    dec a");
    sample_of_talk =
        SUCCEED("printf '" REFERENCE "data:audio/wav;base64,' && base64 -w0 talk.wav").out;
    return 0;
}

static const char *speaker_of(const json_t *body, size_t segment)
{
    return text_at(json_array_get(json_object_get(body, "segments"), segment), "speaker");
}

TEST(diarized_json_has_openais_shape)
{
    start_server(TONES);
    const Reply *reply =
        POST(DIARIZED, "model=gpt-4o-transcribe-diarize", "chunking_strategy=auto", "speakers=2");
    assert_contains(reply->head.data, "Content-Type: application/json\r\n");
    json_t *body = parse(body_of(reply));
    const char *task = NULL, *text = NULL, *type = NULL, *id = NULL, *speaker = NULL, *said = NULL,
               *unit = NULL;
    double duration = 0, start = 0, end = 0;
    int seconds = 0;
    json_t *first = NULL;
    assert_int_equal(json_unpack(body, "{ss sf ss s[o{ss ss sf sf ss ss!}!] s{ss si!}!}", "task",
                                 &task, "duration", &duration, "text", &text, "segments", &first,
                                 "type", &type, "id", &id, "start", &start, "end", &end, "speaker",
                                 &speaker, "text", &said, "usage", "type", &unit, "seconds",
                                 &seconds),
                     0);
    char all[200];
    snprintf(all, sizeof all, "%s %g|%s|%s %s %d %.2f %s %s|%s %d", task, duration, text, type, id,
             start > 1 && start < 4.2, end, speaker, said, unit, seconds);
    assert_string_equal(
        all, "transcribe 5.12|ab cd dec a|transcript.text.segment seg_1 1 5.12 B dec a|duration 6");
    assert_string_equal(speaker_of(body, 0), "A");
    json_decref(body);
}

TEST(streams_and_other_formats_carry_speakers)
{
    start_server(TONES);
    json_t *events = parse_events(body_of(POST(DIARIZED, "stream=true")));
    assert_int_equal(json_array_size(events), 5);
    assert_string_equal(text_at(json_array_get(events, 0), "segment_id"), "seg_0");
    assert_string_equal(text_at(json_array_get(events, 1), "speaker"), "A");
    assert_string_equal(text_at(last_of(events), "type"), "transcript.text.done");
    json_decref(events);
    assert_contains(body_of(POST("file=@talk.wav", "speakers=auto", "stream=true",
                                 "response_format=verbose_json")),
                    "\"speaker\":\"Speaker 1\"");
    assert_string_equal(body_of(POST("file=@talk.wav", "speakers=2", "response_format=vtt")),
                        SUCCEED(HEAR "--speakers 2 -f vtt talk.wav").out);
    assert_null(strstr(body_of(POST("file=@talk.wav", "response_format=verbose_json")), "speaker"));
}

TEST(a_known_speaker_is_named_in_that_request_alone)
{
    start_server(TONES);
    json_t *body = parse(body_of(POST(DIARIZED, NAME("Lovelace, Ada"), sample_of_talk)));
    assert_string_equal(speaker_of(body, 0), "Lovelace, Ada");
    json_decref(body);
    /* One of the two gets the name, and the other's letter must differ from it. */
    body = parse(body_of(POST(DIARIZED, "speakers=2", NAME("A"), sample_of_talk)));
    assert_int_equal(*speaker_of(body, 0) + *speaker_of(body, 1), 'A' + 'B');
    json_decref(body);
    assert_null(strstr(body_of(POST(DIARIZED)), "Ada"));
    assert_int_equal(open_spools(), 0);
}

TEST(bad_speakers_are_refused)
{
    start_server(TONES);
    const char *const cases[][3] = {
        {NAME("Ada"), "speakers=auto", "give one name for each"},
        {NAME("Ada"), REFERENCE "ada.wav", "must be a data URL"},
        {NAME("Ada"), REFERENCE "data:audio/wav;base64,!!!!", "must be a data URL"},
        {NAME("Ada"), REFERENCE "data:audio/wav;base64,aGVsbG8=", "known speaker 1: "},
        {NAME("A\nda"), sample_of_talk, "one line of UTF-8"},
        {"stream=false", "speakers=many", "is not auto"},
        {"stream=false", "speakers=none", "cannot go with diarized_json"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Reply *reply = POST(DIARIZED, cases[i][0], cases[i][1]);
        assert_int_equal(reply->status, 400);
        assert_contains(buffer_text(&reply->body), cases[i][2]);
        assert_null(strstr(buffer_text(&reply->body), "/proc/"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(diarized_json_has_openais_shape),
        SERVER_TEST(streams_and_other_formats_carry_speakers),
        SERVER_TEST(a_known_speaker_is_named_in_that_request_alone),
        SERVER_TEST(bad_speakers_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
