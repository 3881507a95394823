/* What the tests of `asr edit` share: a recording of tones, and a transcript with mistakes. */
#ifndef ASR_TESTS_SERVER_EDITOR_TEST_H
#define ASR_TESTS_SERVER_EDITOR_TEST_H

#include "tests/server/server_test.h"

/* Each character lasts 0.16 s, and the first begins at 0.16. */
#define SPOKEN "bad cab      dead ace      bead dab add"

/* It has "cub" for "cab", and lacks "dab". */
#define TALK_JSON                                                                                  \
    "{\"file\":\"talk.wav\",\"note\":\"mine\",\"duration\":6.56,\"segments\":["                    \
    "{\"start\":0.16,\"end\":1.28,\"speaker\":\"A\",\"text\":\" bad cub,\"},"                      \
    "{\"start\":2.24,\"end\":3.52,\"speaker\":\"B\",\"text\":\" dead ace\"},"                      \
    "{\"start\":4.48,\"end\":6.4,\"speaker\":\"A\",\"text\":\" bead add\"}],\"words\":["           \
    "{\"word\":\"bad\",\"start\":0.16,\"end\":0.64,\"probability\":0.9},"                          \
    "{\"word\":\"cub,\",\"start\":0.8,\"end\":1.28,\"probability\":0.2},"                          \
    "{\"word\":\"dead\",\"start\":2.24,\"end\":2.88,\"probability\":0.9},"                         \
    "{\"word\":\"ace\",\"start\":3.04,\"end\":3.52,\"probability\":0.3},"                          \
    "{\"word\":\"bead\",\"start\":4.48,\"end\":5.85,\"probability\":0.9},"                         \
    "{\"word\":\"add\",\"start\":5.92,\"end\":6.4,\"probability\":0.4}]}"

#define TALK_SRT                                                                                   \
    "1\n00:00:00,100 --> 00:00:01,900\nbad\ncub\n\n"                                               \
    "2\n00:00:02,000 --> 00:00:03,900\n<i>dead</i> ace\n\n"

/* Makes the folder `work` afresh, with talk.wav and one transcript. */
static inline void make_work(const char *name, const char *content)
{
    char path[100];
    snprintf(path, sizeof path, "work/%s", name);
    SUCCEED("rm -rf work");
    scratch_text(path, content);
    tones_file("work/talk.wav", SPOKEN);
}

static inline void start_editor(const char *flags)
{
    start_command("cd work;", "edit --no-browser -m ../tones", flags);
}

static inline void kill_server(void)
{
    kill(server.process, SIGKILL);
    assert_int_equal(await_exit(), 128 + SIGKILL);
}

/* Such as "A: bad cub|B: dead ace". It lasts until the next call. */
static inline const char *saved_text(void)
{
    static Buffer text;
    buffer_truncate(&text, 0);
    json_t *saved = parse(scratch_content("work/talk.json"));
    const json_t *segments = json_object_get(saved, "segments");
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        const char *speaker = json_string_value(json_object_get(segment, "speaker"));
        buffer_printf(&text, "%s%s:%s", i ? "|" : "", speaker ? speaker : "",
                      text_at(segment, "text"));
    }
    json_decref(saved);
    return buffer_text(&text);
}

static inline double saved_number(const char *list, size_t index, const char *key)
{
    json_t *saved = parse(scratch_content("work/talk.json"));
    double number = number_at(saved, list, index, key);
    json_decref(saved);
    return number;
}

#endif
