/* The page of `asr edit`, in Chromium if that is installed. */
#include <math.h>

#include "tests/server/browser.h"
#include "tests/server/editor_test.h"

#define AWAIT_SAVED(text) AWAIT(strcmp(saved_text(), text) == 0)
#define HAS_CURSOR "document.activeElement?.id === 'field'"

static int set_up(void **state)
{
    prepare_server_tests(state);
    if (run_shell("command -v chromium").status == 0) browser_open("short.wav");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    if (browser.process) browser_close();
    return 0;
}

static void visit_editor(void)
{
    browser_visit();
    AWAIT(page_holds(HAS_CURSOR));
}

static void open_editor(const char *name, const char *content)
{
    char flags[100];
    snprintf(flags, sizeof flags, "--port 0 talk.wav %s", name);
    make_work(name, content);
    start_editor(flags);
    visit_editor();
}

static void assert_word(size_t index, double start, double end)
{
    assert_float_equal(saved_number("words", index, "start"), start, 1e-4);
    assert_float_equal(saved_number("words", index, "end"), end, 1e-4);
}

TEST(doubtful_words_are_visited_and_typed_over_and_a_missing_one_is_aligned)
{
    NEED_BROWSER();
    open_editor("talk.json", TALK_JSON);
    press(TAB);
    assert_page(SELECTED, "cub");
    AWAIT(page_holds("$('.playing')?.textContent === 'cub,'"));
    type_text("<b>cab");
    press(TAB);
    assert_page(SELECTED, "ace");
    press_with(CTRL, ENTER);
    assert_page(SELECTED, "add");
    assert_page("$('#doubts').textContent", "1 doubtful");
    type_text("dab add");
    AWAIT_SAVED("A: bad <b>cab,|B: dead ace|A: bead dab add");
    assert_page(TEXT, "bad <b>cab,|dead ace|bead dab add");

    /* The transcript has "bead" lasting through it, so only listening can find it. */
    AWAIT(fabs(saved_number("words", 5, "start") - 33 * TONE_SECONDS) < TONE_SECONDS);
    assert_word(0, 0.16, 0.64);
    assert_word(1, 0.8, 1.28);
    assert_word(3, 3.04, 3.52);
    assert_float_equal(saved_number("words", 3, "probability"), 1, 0);
    assert_true(saved_number("words", 4, "end") <= saved_number("words", 5, "start"));
    assert_contains(scratch_content("work/talk.json"), "\"dab\"]");
    assert_no_complaints();
}

TEST(splitting_joining_speakers_and_replacing_can_all_be_undone)
{
    NEED_BROWSER();
    open_editor("talk.json", TALK_JSON);
    for (int i = 0; i < 4; i++) press(RIGHT);
    press(ENTER);
    press_ctrl("2");
    press(F2);
    type_text("Zoë");
    press(ENTER);
    AWAIT_SAVED("A: bad|Zoë: cub,|Zoë: dead ace|A: bead add");
    assert_float_equal(saved_number("segments", 0, "end"), 0.64, 1e-4);
    assert_float_equal(saved_number("segments", 1, "start"), 0.8, 1e-4);
    press(DOWN);
    press(BACKSPACE);
    press_ctrl("f");
    type_text("EAD");
    assert_page("$('#found').textContent", "1 of 2");
    press(TAB);
    type_text("$&");
    press_with(CTRL, ENTER);
    press(ESCAPE);
    AWAIT_SAVED("A: bad|Zoë: cub, d$& ace|A: b$& add");

    for (int i = 0; i < 5; i++) press_ctrl("z");
    AWAIT_SAVED("A: bad cub,|B: dead ace|A: bead add");
    assert_float_equal(saved_number("words", 1, "probability"), 0.2, 1e-6);
    press_ctrl("y");
    AWAIT_SAVED("A: bad|A: cub,|B: dead ace|A: bead add");
    assert_no_complaints();
}

TEST(a_kill_in_the_middle_of_an_edit_loses_nothing)
{
    NEED_BROWSER();
    make_work("talk.json", TALK_JSON);
    start_editor("talk.wav");
    int port = server.port;
    visit_editor();
    press(TAB);
    type_text("c");
    AWAIT_SAVED("A: bad c,|B: dead ace|A: bead add");
    type_text("a");
    kill_server();
    type_text("b");
    AWAIT(page_holds("$('#fault').textContent.includes('does not answer')"));
    assert_contains(saved_text(), "A: bad c");

    /* The tab that is still open saves the rest. */
    start_editor("talk.wav");
    assert_int_equal(server.port, port);
    AWAIT_SAVED("A: bad cab,|B: dead ace|A: bead add");
    AWAIT(page_holds(IS_SAVED " && !$('#fault').textContent"));

    /* If that is gone too, the next one does. */
    kill_server();
    type_text("s");
    browser_drop_tab();
    start_editor("talk.wav");
    browser_open_tab();
    visit_editor();
    AWAIT_SAVED("A: bad cabs,|B: dead ace|A: bead add");
    assert_page(TEXT, "bad cabs,|dead ace|bead add");
    assert_string_equal(SUCCEED("cd work && echo *").out, "talk.json talk.json.~1~ talk.wav\n");
    assert_no_complaints();
}

TEST(a_reload_and_a_second_tab_lose_nothing)
{
    NEED_BROWSER();
    open_editor("talk.json", TALK_JSON);
    json_t *first = browser.session;
    press(DOWN);
    press(END);
    type_text("s");
    browser_reload();
    AWAIT(page_holds(HAS_CURSOR " && $('#field').value === 'dead aces'"));

    json_t *second = browser_open_tab();
    visit_editor();
    press_with(CTRL, HOME);
    type_text("S");
    browser_use(first);
    press_with(CTRL, END);
    type_text("F");
    AWAIT(page_holds(TEXT " === 'Sbad cub,|dead aces|Fbead add'"));
    browser_use(second);
    AWAIT(page_holds(TEXT " === 'Sbad cub,|dead aces|Fbead add'"));
    assert_string_equal(saved_text(), "A: Sbad cub,|B: dead aces|A: Fbead add");
    browser_drop_tab();
    browser_use(first);
    assert_no_complaints();
}

TEST(subtitles_keep_their_cues_and_an_edge_can_be_moved)
{
    NEED_BROWSER();
    open_editor("talk.srt", TALK_SRT);
    press(DOWN);
    press(END);
    type_text("s");
    press_with(CTRL, END);
    browser_evaluate("$('#player').currentTime = 3.6");
    press_ctrl("e");
    browser_evaluate("$('#player').currentTime = 4.4");
    press_ctrl("i");
    type_text("bead");
    press_with(SHIFT, ENTER);
    type_text("dab");
    assert_string_equal(export_as("srt"), "1\n00:00:00,100 --> 00:00:01,900\nbad\ncubs\n\n"
                                          "2\n00:00:02,000 --> 00:00:03,600\ndead ace\n\n"
                                          "3\n00:00:04,400 --> 00:00:06,560\nbead\ndab\n\n");
    assert_no_complaints();
}

TEST(what_the_browser_cannot_play_or_seek_in_is_decoded_for_it)
{
    NEED_BROWSER();
    make_work("talk.json", TALK_JSON);
    SUCCEED("cd work && ffmpeg -v error -i talk.wav talk.au -q:a 5 talk.mp3");
    for (int i = 0; i < 2; i++) {
        start_editor(i ? "--port 0 talk.mp3" : "--port 0 talk.au");
        visit_editor();
        AWAIT(page_holds("$('#player').src.startsWith('blob:') && "
                         "Math.abs($('#player').duration - 6.56) < 0.01"));
        assert_int_equal(stop_server(NULL), 0);
    }
    assert_no_complaints();
}

/* Gives each word of `after` as "TEXT START-END", with a star if it counts as typed. */
static const char *fitted(const char *before, const char *after)
{
    char script[1000];
    snprintf(script, sizeof script,
             "import('./page/model/timing.js').then(timing => timing.fitWords(`%s`, `%s`.split('/')"
             ".map((text, i) => ({text, start: i, end: i + 1, probability: 0.5})), "
             "{start: 0, end: 9}, new Uint8Array(), true)"
             ".map(it => `${it.text}${it.typed ? '*' : ''} ${it.start}-${it.end}`).join('/'))",
             after, before);
    return page_text(script);
}

TEST(untouched_words_keep_their_times_in_every_script)
{
    NEED_BROWSER();
    static const char *const cases[][3] = {
        {" one/ two/ three", " One, too three!", " One, 0-1/ too* 1-2/ three! 2-3"},
        {" one/ two/ three", " one three", " one 0-1/ three 2-3"},
        {" coal/ chick/ said", " Kowalczyk said", " Kowalczyk* 0-2/ said 2-3"},
        {" alot/ more", " a lot more", " a* 0-0.25/ lot* 0.25-1/ more 1-2"},
        {" twenty/-one/ cats", " twenty-one hats", " twenty 0-1/-one 1-2/ hats* 2-3"},
        {"我们/明天/去/北京。", "我们明天到北京。", "我们 0-1/明天 1-2/到* 2-3/北京。 3-4"},
        {" שלום/ עולם", " שלום לכולם", " שלום 0-1/ לכולם* 1-2"},
    };
    open_editor("talk.json", TALK_JSON);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(fitted(cases[i][0], cases[i][1]), cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVER_TEST(doubtful_words_are_visited_and_typed_over_and_a_missing_one_is_aligned),
        SERVER_TEST(splitting_joining_speakers_and_replacing_can_all_be_undone),
        SERVER_TEST(a_kill_in_the_middle_of_an_edit_loses_nothing),
        SERVER_TEST(a_reload_and_a_second_tab_lose_nothing),
        SERVER_TEST(subtitles_keep_their_cues_and_an_edge_can_be_moved),
        SERVER_TEST(what_the_browser_cannot_play_or_seek_in_is_decoded_for_it),
        SERVER_TEST(untouched_words_keep_their_times_in_every_script),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
