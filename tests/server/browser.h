/* Drives headless Chromium through its DevTools pipe, which carries JSON messages that end in NUL.
 */
#ifndef ASR_TESTS_SERVER_BROWSER_H
#define ASR_TESTS_SERVER_BROWSER_H

#include "tests/server/server_test.h"

static struct {
    pid_t process;
    FILE *channel;
    int last_id;
    int pages; /* that have been navigated to */
    json_t *session, *sessions, *answer;
    Buffer complaints; /* uncaught exceptions, and breaches of the security policy */
} browser;

/* Takes over the parameters. The result lasts until the next call. */
static inline json_t *browser_call(const char *method, json_t *parameters)
{
    json_t *call = json_pack("{si ss so* sO*}", "id", ++browser.last_id, "method", method, "params",
                             parameters, "sessionId", browser.session);
    char *text = json_dumps(call, 0);
    send_all(fileno(browser.channel), text, strlen(text) + 1);
    json_decref(call);
    size_t capacity = strlen(text) + 1;
    do {
        if (getdelim(&text, &capacity, '\0', browser.channel) < 0)
            fail_msg("%s: no answer: %s", method, scratch_content("browser.log"));
        if (strstr(text, "Runtime.exceptionThrown") || strstr(text, "\"source\":\"security\""))
            buffer_append_text(&browser.complaints, text);
        browser.pages += strstr(text, "\"Page.frameNavigated\"") != NULL;
        json_decref(browser.answer);
        browser.answer = parse(text);
    } while (json_integer_value(json_object_get(browser.answer, "id")) != browser.last_id);
    json_t *result = json_object_get(browser.answer, "result");
    if (!result) fail_msg("%s: %s", method, text);
    free(text);
    return result;
}

/* Calls then go to the new tab. Returns its session, which browser_use takes. */
static inline json_t *browser_open_tab(void)
{
    browser.session = NULL;
    json_t *tab = browser_call("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    tab = browser_call("Target.attachToTarget",
                       json_pack("{ss sb}", "targetId", text_at(tab, "targetId"), "flatten", true));
    if (!browser.sessions) browser.sessions = json_array();
    browser.session = json_object_get(tab, "sessionId");
    json_array_append(browser.sessions, browser.session);
    browser_call("Runtime.enable", NULL);
    browser_call("Log.enable", NULL);
    browser_call("Page.enable", NULL);
    return browser.session;
}

static inline void browser_use(json_t *session)
{
    browser.session = session;
    browser_call("Page.bringToFront", NULL);
}

/* With no farewell to its page, as when the browser crashes. */
static inline void browser_drop_tab(void)
{
    json_t *info = json_object_get(browser_call("Target.getTargetInfo", NULL), "targetInfo");
    json_t *target = json_pack("{ss}", "targetId", text_at(info, "targetId"));
    browser_call("Emulation.setScriptExecutionDisabled", json_pack("{sb}", "value", true));
    browser.session = NULL;
    browser_call("Target.closeTarget", target);
}

/* It can reach no host but this one, and its microphone plays the scratch file `heard`. */
static inline void browser_open(const char *heard)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    char command[1000];
    snprintf(command, sizeof command,
             "cd '%s' && HOME=$PWD TMPDIR=$PWD exec chromium --headless --no-sandbox --disable-gpu "
             "--user-data-dir=profile --remote-debugging-pipe --disable-dev-shm-usage "
             "--no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "
             "--disable-background-networking --mute-audio --use-fake-ui-for-media-stream "
             "--use-fake-device-for-media-stream --use-file-for-fake-audio-capture='%s' "
             "3<&0 4>&0 </dev/null >browser.log 2>&1",
             scratch_path(""), scratch_path(heard));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *arguments[] = {"sh", "-c", command, NULL};
    assert_int_equal(posix_spawnp(&browser.process, "sh", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    browser.channel = fdopen(ends[0], "r");
    browser_open_tab();
}

/* It quits when its pipe is closed. */
static inline void browser_close(void)
{
    fclose(browser.channel);
    waitpid(browser.process, NULL, 0);
}

static inline json_t *browser_evaluate(const char *script)
{
    json_t *result = browser_call("Runtime.evaluate",
                                  json_pack("{ss sb sb}", "expression", script, "awaitPromise",
                                            true, "includeCommandLineAPI", true));
    if (json_object_get(result, "exceptionDetails")) fail_msg("%s", json_dumps(result, 0));
    return json_object_get(result, "result");
}

/* Scripts find elements with $() and $$(). */
static inline const char *page_text(const char *script)
{
    return text_at(browser_evaluate(script), "value");
}

static inline double page_number(const char *script)
{
    json_t *value = json_object_get(browser_evaluate(script), "value");
    assert_true(json_is_number(value));
    return json_number_value(value);
}

static inline bool page_holds(const char *script)
{
    return json_is_true(json_object_get(browser_evaluate(script), "value"));
}

#define assert_page(script, expected) assert_string_equal(page_text(script), expected)
#define assert_no_complaints() assert_string_equal(buffer_text(&browser.complaints), "")

#define NEED_BROWSER()                                                                             \
    if (!browser.process) SKIP("chromium is not installed")

/* A script would fail while one page gives way to the next. */
static inline void browser_navigate(const char *method, json_t *parameters)
{
    int before = browser.pages;
    browser_call(method, parameters);
    AWAIT(browser_call("Browser.getVersion", NULL) && browser.pages > before);
}

static inline void browser_visit(void)
{
    json_t *url = json_sprintf("http://127.0.0.1:%d/", server.port);
    browser_navigate("Page.navigate", json_pack("{so}", "url", url));
}

static inline void browser_reload(void)
{
    browser_navigate("Page.reload", NULL);
}

enum { CTRL = 2, SHIFT = 8 };

typedef struct {
    const char *name;
    int code;
    const char *text;
} Key;

#define BACKSPACE ((Key){"Backspace", 8, ""})
#define TAB ((Key){"Tab", 9, ""})
#define ENTER ((Key){"Enter", 13, "\r"})
#define ESCAPE ((Key){"Escape", 27, ""})
#define END ((Key){"End", 35, ""})
#define HOME ((Key){"Home", 36, ""})
#define UP ((Key){"ArrowUp", 38, ""})
#define RIGHT ((Key){"ArrowRight", 39, ""})
#define DOWN ((Key){"ArrowDown", 40, ""})
#define F2 ((Key){"F2", 113, ""})
#define F6 ((Key){"F6", 117, ""})

static inline void press_with(int modifiers, Key key)
{
    for (int up = 0; up < 2; up++) {
        browser_call("Input.dispatchKeyEvent",
                     json_pack("{ss ss si ss si}", "type", up ? "keyUp" : "keyDown", "key",
                               key.name, "windowsVirtualKeyCode", key.code, "text",
                               modifiers & CTRL ? "" : key.text, "modifiers", modifiers));
    }
}

static inline void press(Key key)
{
    press_with(0, key);
}

static inline void press_ctrl(const char *character)
{
    press_with(CTRL, (Key){character, 0, ""});
}

static inline void type_text(const char *text)
{
    browser_call("Input.insertText", json_pack("{ss}", "text", text));
}

/* With the mouse, in the middle of the element that the script gives. */
static inline void click(const char *script)
{
    char measure[500];
    snprintf(measure, sizeof measure,
             "(%s).scrollIntoView({block: 'center'}); window.box = (%s).getBoundingClientRect()",
             script, script);
    browser_evaluate(measure);
    double x = page_number("box.x + box.width / 2"), y = page_number("box.y + box.height / 2");
    for (int up = 0; up < 2; up++) {
        browser_call("Input.dispatchMouseEvent",
                     json_pack("{ss sf sf ss si}", "type", up ? "mouseReleased" : "mousePressed",
                               "x", x, "y", y, "button", "left", "clickCount", 1));
    }
}

/* ---- The editor ---- */

/* The segments, with a bar between them. */
#define TEXT "$$('.segment p').map(line => line.textContent).join('|')"
#define SELECTED "$('#field').value.slice($('#field').selectionStart, $('#field').selectionEnd)"
#define IS_SAVED "$('#saving')?.textContent.startsWith('Saved')"

/* Returns what the browser saved. */
static inline const char *export_as(const char *format)
{
    SUCCEED("rm -rf saved");
    browser_call("Page.setDownloadBehavior",
                 json_pack("{ss ss}", "behavior", "allow", "downloadPath", scratch_path("saved")));
    char choose[100];
    snprintf(choose, sizeof choose, "$('[name=format][value=%s]').click()", format);
    press_ctrl("s");
    browser_evaluate(choose);
    press(ENTER);
    AWAIT(run_shell("test -s saved/*.%s", format).status == 0);
    return SUCCEED("cat saved/*.%s", format).out;
}

#endif
