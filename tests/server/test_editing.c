/* `asr edit` without its page: its files, its routes, and who may use them. */
#include "tests/server/editor_test.h"
#include "transcript/formats/format.h"

#define CUB "{\"start\":0.16,\"end\":1.28,\"speaker\":\"A\",\"text\":\" bad cub,\"}"
#define CAB                                                                                        \
    "{\"start\":0.16,\"end\":1.28,\"speaker\":\"A\",\"text\":\" bad cab,\",\"words\":["            \
    "{\"text\":\" bad\",\"start\":0.16,\"end\":0.64},"                                             \
    "{\"text\":\" cab,\",\"start\":0.8,\"end\":1.28,\"typed\":true}]}"
#define CORRECTION "{\"remove\":[" CUB "],\"add\":[" CAB "]}"
#define CORRECTED "A: bad cab,|B: dead ace|A: bead add"

#define CURL "curl -s --noproxy '*' "
#define EDIT "cd work && " ASR "edit --port 0 "

static const char *with_id(const char *path)
{
    static char whole[200];
    json_t *setup = parse(body_of(GET("/editor/setup")));
    snprintf(whole, sizeof whole, "%s?id=%s", path,
             text_at(json_object_get(setup, "editing"), "id"));
    json_decref(setup);
    return whole;
}

static const char *post(const char *path, const char *body)
{
    scratch_text("body.json", body);
    return SUCCEED(CURL "--data-binary @body.json 'http://127.0.0.1:%d%s'", server.port, path).out;
}

static const char *change(const char *body)
{
    return post(with_id("/editor/change"), body);
}

static void edit_talk(void)
{
    make_work("talk.json", TALK_JSON);
    start_editor("--port 0 talk.wav talk.json");
}

TEST(the_original_is_kept_once_and_only_if_something_changes)
{
    edit_talk();
    SUCCEED("chmod 600 work/talk.json");
    assert_contains(body_of(GET(with_id("/editor/transcript"))), "\" cub,\"");
    assert_string_equal(files_in("work"), "talk.json talk.wav ");
    assert_contains(change(CORRECTION), "\"clashed\":false");
    kill_server();
    start_editor("--port 0 talk.wav talk.json");
    assert_contains(body_of(GET(with_id("/editor/transcript"))), "\"typed\":true");
    assert_contains(change(CORRECTION), "\"clashed\":false");
    assert_string_equal(saved_text(), CORRECTED);
    assert_string_equal(files_in("work"), "talk.json talk.json.~1~ talk.wav ");
    assert_string_equal(scratch_content("work/talk.json.~1~"), TALK_JSON);
    assert_string_equal(SUCCEED("stat -c %%a work/talk.json").out, "600\n");
}

TEST(what_is_saved_serves_prepare_and_phrases)
{
    edit_talk();
    assert_contains(with_status(2, run_shell(HEAR "--phrases work/talk.json short.wav")).err,
                    "holds no corrected names");
    change(CORRECTION);
    assert_string_equal(post("/editor/export", "{\"format\":\"phrases\"}"), "cab\n");
    SUCCEED(ASR "prepare work -o train.tsv");
    assert_contains(scratch_content("train.tsv"), "\tbad cab,\t0.160\t1.280\tA\n");
    scratch_text("list.txt", "cab\n");
    const char *listed = SUCCEED(HEAR "--phrase-bonus 20 --phrases list.txt work/talk.wav").out;
    assert_string_not_equal(listed, SUCCEED(HEAR "work/talk.wav").out);
    assert_string_equal(
        SUCCEED(HEAR "--phrase-bonus 20 --phrases work/talk.json work/talk.wav").out, listed);
}

TEST(another_program_s_changes_are_taken_up_and_never_overwritten)
{
    edit_talk();
    body_of(GET(with_id("/editor/transcript")));
    scratch_text("work/talk.json", "{\"segments\": [");
    assert_contains(change(CORRECTION), "talk.json: invalid JSON");
    assert_string_equal(scratch_content("work/talk.json"), "{\"segments\": [");
    scratch_text("work/talk.json", TALK_JSON);
    SUCCEED("sed -i s/dead/deed/g work/talk.json");
    change(CORRECTION);
    assert_string_equal(saved_text(), "A: bad cab,|B: deed ace|A: bead add");
}

TEST(a_change_that_cannot_be_written_is_refused_and_leaves_the_file_whole)
{
    make_work("talk.json", TALK_JSON);
    start_command("cd work; ulimit -f 1;", "edit", "--port 0 talk.wav");
    assert_contains(change(CORRECTION), "talk.json: cannot write");
    assert_string_equal(files_in("work"), "talk.json talk.wav ");
    assert_string_equal(scratch_content("work/talk.json"), TALK_JSON);
}

TEST(subtitles_are_never_changed_and_their_corrections_are_taken_up_again)
{
    make_work("talk.srt", TALK_SRT);
    start_editor("--port 0 talk.wav talk.srt");
    change("{\"remove\":[{\"start\":2,\"end\":3.9,\"text\":\"dead ace\"}],\"add\":[]}");
    assert_int_equal(stop_server(NULL), 0);
    start_editor("--port 0 talk.wav talk.srt");
    assert_string_equal(post("/editor/export", "{\"format\":\"srt\",\"keeps_cues\":true}"),
                        "1\n00:00:00,100 --> 00:00:01,900\nbad\ncub\n\n");
    assert_contains(body_of(GET(with_id("/editor/transcript"))), "\"is_subtitles\":true");
    assert_string_equal(scratch_content("work/talk.srt"), TALK_SRT);
    assert_string_equal(files_in("work"), "talk.json talk.srt talk.wav ");
    SUCCEED("sed -i s/cub/cab/ work/talk.srt");
    assert_contains(with_status(2, run_shell(EDIT "talk.wav talk.srt")).err,
                    "talk.json: already there");
}

TEST(a_recording_alone_is_transcribed_first_and_a_transcript_needs_no_model)
{
    make_work("other.txt", "");
    start_editor("--port 0 --beam 2 talk.wav");
    assert_contains(saved_text(), "bad cab");
    assert_float_equal(saved_number("words", 1, "start"), 5 * TONE_SECONDS, TONE_SECONDS);
    AWAIT(POST("file=@short.wav")->status != 429);
    assert_contains(body_of(POST("file=@short.wav")), "bad cab");
    change("{\"remove\":[],\"add\":[" CUB "]}");
    kill_server();
    start_editor("--port 0 --beam 2 talk.wav");
    assert_contains(saved_text(), "bad cub");
    assert_contains(with_status(2, run_shell(EDIT "-m ../tones --beam 3 talk.wav")).err,
                    "--beam is for a new");
    assert_int_equal(stop_server(NULL), 0);
    start_editor("--port 0 -m ./absent talk.wav");
    assert_contains(body_of(GET(with_id("/editor/transcript"))), "bad cab");
    assert_null(strstr(server_log(), "absent"));
    AWAIT(POST("file=@short.wav")->status != 429);
    assert_refused(POST("file=@short.wav"), 500, "file_error", "absent");
    body_of(GET(with_id("/editor/transcript")));
}

TEST(wrong_usage_and_bad_files_are_refused)
{
    static const struct {
        int status;
        const char *words, *message;
    } cases[] = {
        {2, "", "name a recording"},
        {2, "talk.json talk.wav", "the recording first"},
        {2, "- talk.json", "not a file"},
        {2, "talk.wav -o talk.srt", "end it with .json"},
        {2, "talk.wav --beam 2", "--beam is for a new transcript"},
        {2, "talk.wav --port 65536", "from 0 to 65535"},
        {1, "talk.wav missing.json", "missing.json: cannot open"},
        {1, "notes.txt talk.json", "notes.txt: not audio"},
        {1, "talk.wav notes.txt", "asr align"},
        {1, "talk.wav locked.json", "write-protected"},
    };
    make_work("talk.json", TALK_JSON);
    SUCCEED(
        "cd work && echo words >notes.txt && cp talk.json locked.json && chmod a-w locked.json");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(with_status(cases[i].status, run_shell(EDIT "%s", cases[i].words)).err,
                        cases[i].message);
    }
    assert_string_equal(files_in("work"), "locked.json notes.txt talk.json talk.wav ");
}

TEST(every_format_is_exported)
{
    static const char *const names[] = {
#define FORMAT_NAME(name) #name,
        EACH_FORMAT(FORMAT_NAME)};
    edit_talk();
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_contains(body_of(GET("/editor/setup")), names[i]);
        SUCCEED(CURL "-f -d '{\"format\":\"%s\"}' http://127.0.0.1:%d/editor/export >exported && "
                     "test -s exported",
                names[i], server.port);
    }
    assert_string_equal(
        post("/editor/export", "{\"format\":\"srt\",\"layout\":{\"line-length\":\"6\"}}"),
        SUCCEED(ASR "convert -f srt --line-length 6 work/talk.json").out);
    assert_contains(post("/editor/export", "{\"format\":\"pdf\"}"), "invalid_request");
}

TEST(the_recording_comes_in_ranges_as_levels_and_as_samples)
{
    edit_talk();
    const Reply *reply = ASK("/editor/recording", "Range: bytes=8-11");
    assert_int_equal(reply->status, 206);
    assert_string_equal(buffer_text(&reply->body), "WAVE");
    SUCCEED(CURL "http://127.0.0.1:%d/editor/recording | cmp - work/talk.wav", server.port);

    /* The second time they come from memory. */
    for (int i = 0; i < 2; i++) {
        const uint8_t *levels = (const uint8_t *)post("/editor/levels", "");
        assert_int_equal(strlen((const char *)levels), 41 * 8);
        for (size_t k = 0; k < strlen(SPOKEN); k++)
            assert_int_equal(levels[8 * (k + 1) + 4] > 100, SPOKEN[k] != ' ');
    }
    assert_string_equal(
        SUCCEED(CURL "-d '' 'http://127.0.0.1:%d/editor/samples?start=1&end=1.5' | wc -c",
                server.port)
            .out,
        "16000\n");
}

TEST(serve_decodes_only_what_it_is_sent_and_has_no_files)
{
    start_server(TONES);
    assert_int_equal(ASK("/editor/levels", "file=@short.wav")->body.size, 9 * 8);
    scratch_text("notes.txt", "words");
    assert_refused(ASK("/editor/levels", "file=@notes.txt"), 400, "invalid_audio", "not audio");
    assert_refused(ASK("/editor/samples", "file=@short.wav", "Sec-Fetch-Site: cross-site"), 403,
                   "forbidden_origin", "other sites");
    assert_refused(GET("/editor/recording"), 404, "not_found", "no such path");
    assert_refused(GET("/editor/transcript"), 404, "not_found", "no such path");
    AWAIT(requests_in_progress() == 0);
}

static const char *const private_paths[] = {"/editor/setup", "/editor/transcript",
                                            "/editor/recording"};

TEST(other_sites_and_the_tabs_of_other_transcripts_are_refused)
{
    edit_talk();
    for (size_t i = 0; i < COUNT_OF(private_paths); i++) {
        assert_refused(ASK(private_paths[i], "Sec-Fetch-Site: same-site"), 403, "forbidden_origin",
                       "other sites");
        assert_refused(ASK(private_paths[i], "Host: site.example"), 403, "forbidden_origin",
                       "site.example");
    }
    assert_refused(ASK(with_id("/editor/change"), "Origin: http://site.example", "a=b"), 403,
                   "forbidden_origin", "other sites");
    assert_contains(post("/editor/change?id=1", CORRECTION), "another transcript");
    assert_contains(change("{\"remove\":[" CUB "],\"add\":[{}]}"), "invalid_request");
    assert_string_equal(scratch_content("work/talk.json"), TALK_JSON);
}

TEST(other_users_are_refused)
{
    if (geteuid() != 0) SKIP("only root can act as another user");
    edit_talk();
    for (size_t i = 0; i < COUNT_OF(private_paths); i++) {
        assert_contains(SUCCEED("setpriv --reuid=65534 --regid=65534 --clear-groups " CURL
                                "http://127.0.0.1:%d%s",
                                server.port, private_paths[i])
                            .out,
                        "belongs to another user");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(the_original_is_kept_once_and_only_if_something_changes),
        SERVER_TEST(what_is_saved_serves_prepare_and_phrases),
        SERVER_TEST(another_program_s_changes_are_taken_up_and_never_overwritten),
        SERVER_TEST(a_change_that_cannot_be_written_is_refused_and_leaves_the_file_whole),
        SERVER_TEST(subtitles_are_never_changed_and_their_corrections_are_taken_up_again),
        SERVER_TEST(a_recording_alone_is_transcribed_first_and_a_transcript_needs_no_model),
        SERVER_TEST(wrong_usage_and_bad_files_are_refused),
        SERVER_TEST(every_format_is_exported),
        SERVER_TEST(the_recording_comes_in_ranges_as_levels_and_as_samples),
        SERVER_TEST(serve_decodes_only_what_it_is_sent_and_has_no_files),
        SERVER_TEST(other_sites_and_the_tabs_of_other_transcripts_are_refused),
        SERVER_TEST(other_users_are_refused),
    };
    return cmocka_run_group_tests(tests, prepare_server_tests, NULL);
}
