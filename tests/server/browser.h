/* Drives headless Chromium through its DevTools pipe, which carries JSON messages that end in NUL.
 */
#ifndef ASR_TESTS_SERVER_BROWSER_H
#define ASR_TESTS_SERVER_BROWSER_H

#include "tests/server/server_test.h"

static struct {
    pid_t process;
    FILE *channel;
    int last_id;
    json_t *session, *answer;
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
        json_decref(browser.answer);
        browser.answer = parse(text);
    } while (json_integer_value(json_object_get(browser.answer, "id")) != browser.last_id);
    json_t *result = json_object_get(browser.answer, "result");
    if (!result) fail_msg("%s: %s", method, text);
    free(text);
    return result;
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

    json_t *tab = browser_call("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    tab = browser_call("Target.attachToTarget",
                       json_pack("{ss sb}", "targetId", text_at(tab, "targetId"), "flatten", true));
    browser.session = json_incref(json_object_get(tab, "sessionId"));
    browser_call("Runtime.enable", NULL);
    browser_call("Log.enable", NULL);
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

typedef struct {
    const char *name;
    int code;
    const char *text;
} Key;

#define TAB ((Key){"Tab", 9, ""})
#define ENTER ((Key){"Enter", 13, "\r"})
#define SPACE ((Key){" ", 32, " "})
#define END ((Key){"End", 35, ""})
#define UP ((Key){"ArrowUp", 38, ""})
#define RIGHT ((Key){"ArrowRight", 39, ""})

static inline void press(Key key)
{
    for (int up = 0; up < 2; up++) {
        browser_call("Input.dispatchKeyEvent",
                     json_pack("{ss ss si ss}", "type", up ? "keyUp" : "keyDown", "key", key.name,
                               "windowsVirtualKeyCode", key.code, "text", key.text));
    }
}

#endif
