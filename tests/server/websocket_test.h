/* A WebSocket client from RFC 6455, which shares nothing with the server's library. */
#ifndef ASR_TESTS_SERVER_WEBSOCKET_TEST_H
#define ASR_TESTS_SERVER_WEBSOCKET_TEST_H

#include <openssl/evp.h>
#include <sys/param.h>

#include "tests/server/server_test.h"

#define TRANSCRIPTION "conversation.item.input_audio_transcription."

enum { LAST = 0x80, CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };

/* What `asr stream` makes of said.pcm, which is 1.538 s of speech at 16 kHz. */
static const char *said;

static inline int prepare_live_tests(void **state)
{
    prepare_server_tests(state);
    said = SUCCEED("ffmpeg -v error -i " SPEECH "cards/003.wav -f s16le said.pcm && " ASR
                   "stream -t 1 " TONES "<said.pcm | tr -d '\\n'")
               .out;
    assert_true(strlen(said) > 3);
    return 0;
}

/* The key and its proof are the RFC's example. `headers` end in CRLF. */
static inline int request_upgrade(const char *query, const char *headers)
{
    char request[600];
    snprintf(request, sizeof request,
             "GET /v1/realtime%s HTTP/1.1\r\nHost: localhost\r\nUpgrade: WebSocket\r\n"
             "Connection: keep-alive, Upgrade\r\nSec-WebSocket-Version: 13\r\n"
             "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n%s\r\n",
             query, headers);
    return open_with(request);
}

static inline void receive_all(int client, void *bytes, size_t size)
{
    if (size) assert_int_equal(recv(client, bytes, size, MSG_WAITALL), size);
}

/* It lasts until the next call. */
static inline const char *read_head(int client)
{
    static char head[2000];
    memset(head, 0, sizeof head);
    for (size_t size = 0; !strstr(head, "\r\n\r\n"); size++) receive_all(client, head + size, 1);
    return head;
}

static inline void append_frame_head(Buffer *out, int kind, uint64_t size)
{
    int width = size < 126 ? 0 : size < 65536 ? 2 : 8;
    uint8_t head[14] = {(uint8_t)kind, (uint8_t)(0x80 | (!width ? size : width == 2 ? 126 : 127))};
    for (int i = 0; i < width; i++) head[2 + i] = (uint8_t)(size >> 8 * (width - 1 - i));
    memcpy(head + 2 + width, "mask", 5 - 1);
    buffer_append(out, head, 6 + (size_t)width);
}

static inline void append_frame(Buffer *out, int kind, const char *bytes, size_t size)
{
    append_frame_head(out, kind, size);
    char *masked = buffer_extend(out, size);
    for (size_t i = 0; i < size; i++) masked[i] = (char)(bytes[i] ^ "mask"[i % 4]);
}

static inline void send_frame(int client, int kind, const char *bytes, size_t size)
{
    Buffer frame = {0};
    append_frame(&frame, kind, bytes, size);
    send_all(client, frame.data, frame.size);
    buffer_free(&frame);
}

/* Single quotes stand for double ones. */
static inline void send_event(int client, const char *event)
{
    char *text = strdup(event);
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    send_frame(client, LAST | TEXT, text, strlen(text));
    free(text);
}

#define UPDATE(input) "{'type':'session.update','session':{'audio':{'input':{" input "}}}}"
#define COMMIT "{'type':'input_audio_buffer.commit'}"

static inline void send_audio(int client, const char *file, size_t piece)
{
    Error error;
    Buffer audio = {0}, event = {0};
    assert_ok(file_read(scratch_path(file), SIZE_MAX / 2, &audio, &error), error);
    for (size_t at = 0; at < audio.size; at += piece) {
        size_t size = MIN(piece, audio.size - at);
        buffer_truncate(&event, 0);
        buffer_append_text(&event, "{'type':'input_audio_buffer.append','audio':'");
        EVP_EncodeBlock(buffer_extend(&event, (size + 2) / 3 * 4), (uint8_t *)audio.data + at,
                        (int)size);
        buffer_append_text(&event, "'}");
        send_event(client, event.data);
    }
    buffer_free(&audio);
    buffer_free(&event);
}

/* Returns its kind. The payload lasts until the next call. */
static inline int read_frame(int client, const char **payload)
{
    static Buffer bytes;
    uint8_t head[4];
    receive_all(client, head, 2);
    assert_true(head[0] & LAST && head[1] <= 126);
    if (head[1] == 126) receive_all(client, head + 2, 2);
    size_t size = head[1] == 126 ? (size_t)head[2] << 8 | head[3] : head[1];
    buffer_truncate(&bytes, 0);
    receive_all(client, buffer_extend(&bytes, size), size);
    *payload = bytes.data;
    return head[0] & ~LAST;
}

/* It lasts until the next call. */
static inline json_t *next_event(int client)
{
    static json_t *event;
    const char *text = NULL;
    assert_int_equal(read_frame(client, &text), TEXT);
    json_decref(event);
    event = parse(text);
    assert_memory_equal(text_at(event, "event_id"), "event_", 6);
    return event;
}

/* Passes over the others, except for errors. */
static inline json_t *await_event(int client, const char *type)
{
    for (json_t *event = next_event(client);; event = next_event(client)) {
        if (strcmp(text_at(event, "type"), type) == 0) return event;
        const json_t *error = json_object_get(event, "error");
        if (error) fail_msg("%s", text_at(error, "message"));
    }
}

static inline const json_t *assert_error(int client, const char *code, const char *message)
{
    const json_t *error = json_object_get(await_event(client, "error"), "error");
    assert_contains(text_at(error, "message"), message);
    assert_string_equal(text_at(error, "code"), code);
    return error;
}

/* Also closes this end. */
static inline void assert_closed(int client, int code)
{
    const char *payload = NULL;
    int kind = 0;
    while ((kind = read_frame(client, &payload)) == PONG) continue;
    assert_int_equal(kind, CLOSE);
    assert_int_equal((uint8_t)payload[0] << 8 | (uint8_t)payload[1], code);
    assert_string_equal(read_and_close(client), "");
}

static inline int open_session(const char *query)
{
    int client = request_upgrade(query, "");
    const char *head = read_head(client);
    assert_contains(head, " 101 ");
    assert_contains(head, "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
    assert_string_equal(text_at(next_event(client), "type"), "session.created");
    return client;
}

/* One at 16 kHz, whose client commits its own turns. */
static inline int open_manual_session(void)
{
    int client = open_session("?intent=transcription");
    send_event(client, UPDATE("'format':{'rate':16000},'turn_detection':null"));
    await_event(client, "session.updated");
    return client;
}

#endif
