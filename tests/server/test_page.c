/* The page of `asr serve`, in Chromium if that is installed. */
#include "tests/server/browser.h"
#include "tests/support/speakers.h"

#define NAME "<img src=x onerror=alert(1)>.wav"
#define WORDS TEXT ".replaceAll('|', ' ')"
#define FOCUSED "document.activeElement.id || document.activeElement.textContent"
#define IS_DONE "$('#status').textContent.startsWith('Done')"

static int set_up(void **state)
{
    use_random_speaker_model();
    prepare_server_tests(state);
    tones_file(NAME, "bad cab      dead ace      bead dab      cede add");
    SUCCEED("ffmpeg -v error -i short.wav microphone.wav");
    if (run_shell("command -v chromium").status == 0) browser_open("microphone.wav");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    if (browser.process) browser_close();
    return 0;
}

static void open_page(const char *flags)
{
    start_server(flags);
    browser_visit();
    /* The last thing that its script does is to ask whether a key is needed. */
    AWAIT(page_holds("performance.getEntries().some(it => it.name.endsWith('/v1/models'))"));
}

static void choose_file(const char *name)
{
    const char *input = text_at(browser_evaluate("$('#file')"), "objectId");
    browser_call("DOM.setFileInputFiles",
                 json_pack("{ss s[s]}", "objectId", input, "files", scratch_path(name)));
}

static void drop_file(const char *name)
{
    static const char *const steps[] = {"dragEnter", "dragOver", "drop"};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        browser_call("Input.dispatchDragEvent",
                     json_pack("{ss si si s{s[] s[s] si}}", "type", steps[i], "x", 100, "y", 100,
                               "data", "items", "files", scratch_path(name), "dragOperationsMask",
                               1));
    }
}

static void tab_to(const char *id_or_text)
{
    for (int presses = 0; strcmp(page_text(FOCUSED), id_or_text) != 0; presses++) {
        if (presses == 30) fail_msg("the Tab key never reaches %s", id_or_text);
        press(TAB);
    }
}

TEST(a_dropped_file_gives_words_and_subtitles_on_a_narrow_screen)
{
    NEED_BROWSER();
    browser_call("Emulation.setDeviceMetricsOverride",
                 json_pack("{si si si sb}", "width", 320, "height", 640, "deviceScaleFactor", 1,
                           "mobile", true));
    open_page(TONES);
    drop_file(NAME);
    AWAIT(page_holds(IS_DONE));
    assert_string_equal(page_text(WORDS), "bad cab dead ace bead dab cede add");
    assert_string_equal(page_text("$('#name').textContent"), NAME);
    assert_true(page_holds("document.documentElement.scrollWidth <= 320"));

    assert_string_equal(export_as("srt"), SUCCEED(HEAR "-f srt '" NAME "'").out);
    browser_call("Emulation.clearDeviceMetricsOverride", NULL);
    assert_no_complaints();
}

TEST(the_keyboard_and_a_click_play_a_word)
{
    NEED_BROWSER();
    open_page(TONES);
    choose_file(NAME);
    AWAIT(page_holds(IS_DONE));
    browser_evaluate("$('#player').playbackRate = 0");
    tab_to("field");
    for (int i = 0; i < 4; i++) press(RIGHT);
    press_ctrl("k");
    assert_false(page_holds("$('#player').paused"));
    assert_float_equal(page_number("$('#player').currentTime"), 5 * TONE_SECONDS, TONE_SECONDS);
    AWAIT(page_holds("$('.playing')?.textContent === 'cab'"));
    press(ESCAPE);
    assert_true(page_holds("$('#player').paused"));
    press_with(CTRL, END);
    assert_contains(page_text("$('#field').value"), "add");
    press(UP);
    assert_false(page_holds("$('#field').value.includes('add')"));
    press(F6);
    assert_page(FOCUSED, "play");

    click("$$('.word')[3]");
    assert_float_equal(page_number("$('#player').currentTime"), 19 * TONE_SECONDS, TONE_SECONDS);
    assert_false(page_holds("$('#player').paused"));
    assert_no_complaints();
}

TEST(corrections_outlast_a_reload_and_the_next_file_until_they_are_deleted)
{
    NEED_BROWSER();
    open_page(TONES);
    choose_file("short.wav");
    AWAIT(page_holds(IS_DONE));
    click("$('.word')");
    press(END);
    type_text("s");
    press_ctrl("2");
    assert_page(TEXT, "bad cabs");
    browser_reload();
    AWAIT(page_holds(TEXT " === 'bad cabs' && " IS_SAVED " && $('#player').duration > 1"));
    assert_page("$('.speaker').textContent", "Speaker 2");

    choose_file(NAME);
    AWAIT(page_holds(IS_DONE " && $$('#entries a').length === 2"));
    browser_evaluate("$$('#entries a')[1].click()");
    AWAIT(page_holds(TEXT " === 'bad cabs'"));
    assert_string_equal(export_as("txt"), "Speaker 2: bad cabs\n");
    browser_evaluate("window.confirm = () => true; $$('#entries button')[1].click()");
    AWAIT(page_holds("$$('#entries a').length === 1 && !$('#editor')"));
    assert_no_complaints();
}

TEST(speakers_are_asked_for_and_shown)
{
    NEED_BROWSER();
    open_page(TONES);
    browser_evaluate("$('#speakers').value = '2'");
    choose_file(NAME);
    AWAIT(page_holds(IS_DONE));
    assert_page("$$('#speaker-list input').map(it => it.value).join()", "Speaker 1,Speaker 2");
    assert_string_equal(export_as("vtt"), SUCCEED(HEAR "--speakers 2 -f vtt '" NAME "'").out);
}

TEST(only_doubtful_words_are_marked)
{
    NEED_BROWSER();
    open_page(WHISPER);
    choose_file("short.wav");
    AWAIT(page_holds(IS_DONE));
    AWAIT(page_holds("$('.word.doubtful') !== null"));
    assert_int_equal(stop_server(NULL), 0);
    open_page(TONES);
    choose_file("short.wav");
    AWAIT(page_holds(IS_DONE));
    AWAIT(page_holds("$('.word') !== null"));
    assert_true(page_holds("$('.word.doubtful') === null"));
}

TEST(a_key_is_asked_for_and_refusals_are_shown)
{
    NEED_BROWSER();
    scratch_text("key.txt", "s3cret\n");
    open_page(TONES "--api-key-file key.txt");
    choose_file("short.wav");
    AWAIT(page_holds("document.activeElement.id === 'key'"));
    type_text("s3cret");
    press(ENTER);
    AWAIT(page_holds(IS_DONE));
    assert_string_equal(page_text(WORDS), "bad cab");
    choose_file("key.txt");
    AWAIT(page_holds("$('#problem').textContent.startsWith('key.txt: not audio')"));
    assert_string_equal(page_text(WORDS), "");
}

TEST(text_arrives_while_the_work_goes_on_and_stop_cancels_it)
{
    NEED_BROWSER();
    make_endless_recording();
    open_page(UNLIMITED);
    choose_file(ENDLESS);
    AWAIT(page_holds("$('.word') !== null"));
    assert_int_equal(requests_in_progress(), 1);
    tab_to("stop");
    press(ENTER);
    AWAIT(requests_in_progress() == 0);
    assert_string_equal(page_text("$('#status').textContent"), "Stopped.");
    assert_string_equal(page_text(FOCUSED), "again");
}

TEST(a_recording_is_transcribed_and_can_be_saved)
{
    NEED_BROWSER();
    open_page(WHISPER);
    tab_to("record");
    press(ENTER);
    AWAIT(page_holds("$('#status').textContent === 'Recording…'"));
    poll(NULL, 0, 1500);
    press(ENTER);
    AWAIT(page_holds(IS_DONE " || $('#problem').textContent !== ''"));
    assert_string_equal(page_text("$('#problem').textContent"), "");
    assert_string_not_equal(page_text(WORDS), "");
    assert_string_equal(page_text("$('#save-audio').download"), "recording.webm");
    assert_no_complaints();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(a_dropped_file_gives_words_and_subtitles_on_a_narrow_screen),
        SERVER_TEST(the_keyboard_and_a_click_play_a_word),
        SERVER_TEST(corrections_outlast_a_reload_and_the_next_file_until_they_are_deleted),
        SERVER_TEST(speakers_are_asked_for_and_shown),
        SERVER_TEST(only_doubtful_words_are_marked),
        SERVER_TEST(a_key_is_asked_for_and_refusals_are_shown),
        SERVER_TEST(text_arrives_while_the_work_goes_on_and_stop_cancels_it),
        SERVER_TEST(a_recording_is_transcribed_and_can_be_saved),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
