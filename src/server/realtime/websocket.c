#include "server/realtime/websocket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <wslay/wslay.h>

#include "server/clock.h"
#include "server/reply.h"

/* It reads on past some minutes of waiting audio, so that the pings behind them are answered. */
enum { MOST_QUEUED_BYTES = 16 << 20, MESSAGE_OVERHEAD = 256, READ_AT_ONCE = 1 << 18 };
enum { MOST_UNSENT_BYTES = 1 << 20, MOST_UNSENT_MESSAGES = 1 << 14 };
enum { FAREWELL_SECONDS = 2, KEY_LENGTH = 24 };

/* ---- The handshake ---- */

static bool lists(const char *header, const char *token)
{
    size_t length = strlen(token);
    for (const char *at = header ? header : ""; *(at += strspn(at, ", \t"));) {
        size_t size = strcspn(at, ", \t");
        if (size == length && strncasecmp(at, token, length) == 0) return true;
        at += size;
    }
    return false;
}

bool websocket_check_request(ServerExchange *exchange)
{
    const char *key = exchange_header(exchange, "Sec-WebSocket-Key");
    return (lists(exchange_header(exchange, "Upgrade"), "websocket") &&
            lists(exchange_header(exchange, "Connection"), "upgrade") &&
            lists(exchange_header(exchange, "Sec-WebSocket-Version"), "13") && key &&
            strlen(key) == KEY_LENGTH) ||
           REFUSE(&exchange->fault, FAULT_UPGRADE, NULL,
                  "%s is a WebSocket; a proxy must pass on the headers Upgrade and Connection",
                  exchange->path);
}

bool websocket_offers(const ServerExchange *exchange, const char *protocol)
{
    return lists(exchange_header(exchange, "Sec-WebSocket-Protocol"), protocol);
}

struct MHD_Response *websocket_accept(ServerExchange *exchange, const char *protocol,
                                      MHD_UpgradeHandler handler)
{
    char challenge[KEY_LENGTH + 40];
    uint8_t digest[SHA_DIGEST_LENGTH], proof[2 * SHA_DIGEST_LENGTH];
    snprintf(challenge, sizeof challenge, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11",
             exchange_header(exchange, "Sec-WebSocket-Key"));
    if (!SHA1((const uint8_t *)challenge, strlen(challenge), digest)) return NULL;
    EVP_EncodeBlock(proof, digest, sizeof digest);
    struct MHD_Response *response = MHD_create_response_for_upgrade(handler, exchange);
    if (websocket_offers(exchange, protocol))
        response = reply_with_header(response, "Sec-WebSocket-Protocol", protocol);
    response = reply_with_header(response, "Upgrade", "websocket");
    return reply_with_header(response, "Sec-WebSocket-Accept", (const char *)proof);
}

/* ---- wslay's callbacks ---- */

static ssize_t report(wslay_event_context_ptr context, ssize_t size)
{
    if (size > 0) return size;
    bool must_wait = size < 0 && errno == EAGAIN;
    wslay_event_set_error(context, must_wait ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static bool has_room(const WebSocket *websocket)
{
    return websocket->queued < MOST_QUEUED_BYTES && !websocket->is_oversized;
}

/* wslay reads until it is told to wait, which a flood would never bring about. */
static ssize_t receive_bytes(wslay_event_context_ptr context, uint8_t *bytes, size_t most,
                             int flags, void *user)
{
    (void)flags;
    WebSocket *websocket = user;
    size_t early = MIN(most, websocket->early.size);
    if (early) {
        memcpy(bytes, websocket->early.data, early);
        buffer_consume(&websocket->early, early);
        return (ssize_t)early;
    }
    errno = EAGAIN;
    if (!has_room(websocket) || !websocket->allowance) return report(context, -1);
    websocket->allowance -= MIN(most, websocket->allowance);
    return report(context, recv(websocket->socket, bytes, most, MSG_DONTWAIT));
}

static ssize_t send_bytes(wslay_event_context_ptr context, const uint8_t *bytes, size_t size,
                          int flags, void *user)
{
    const WebSocket *websocket = user;
    int more = flags & WSLAY_MSG_MORE ? MSG_MORE : 0;
    return report(context,
                  send(websocket->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL | more));
}

static void begin_frame(wslay_event_context_ptr context,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *user)
{
    (void)context;
    WebSocket *websocket = user;
    websocket->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    websocket->is_oversized |=
        !websocket->in_control_frame &&
        frame->payload_length > ((size_t)MOST_MESSAGE_MIB << 20) - websocket->arriving.size;
}

/* Pings earn no time, since libraries send them for a program that has hung. */
static void take_chunk(wslay_event_context_ptr context,
                       const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *user)
{
    (void)context;
    WebSocket *websocket = user;
    if (websocket->in_control_frame || websocket->is_oversized) return;
    buffer_append(&websocket->arriving, chunk->data, chunk->data_length);
    client_credit(websocket->client, chunk->data_length);
}

static void end_message(wslay_event_context_ptr context,
                        const struct wslay_event_on_msg_recv_arg *whole, void *user)
{
    (void)context;
    WebSocket *websocket = user;
    if (wslay_is_ctrl_frame(whole->opcode) || websocket->is_oversized) return;
    SocketMessage *message = websocket->arriving.failed ? NULL : malloc(sizeof *message);
    websocket->is_broken |= !message;
    if (!message) return;
    *message = (SocketMessage){NULL, whole->opcode == WSLAY_BINARY_FRAME, websocket->arriving};
    websocket->arriving = (Buffer){0};
    websocket->queued += message->bytes.size + MESSAGE_OVERHEAD;
    *websocket->end = message;
    websocket->end = &message->next;
}

/* ---- Messages ---- */

bool websocket_open(WebSocket *websocket, int socket, Client *client, const char *early,
                    size_t early_size)
{
    static const struct wslay_event_callbacks callbacks = {
        receive_bytes, send_bytes, .on_frame_recv_start_callback = begin_frame,
        .on_frame_recv_chunk_callback = take_chunk, .on_msg_recv_callback = end_message};
    *websocket = (WebSocket){socket, client, .end = &websocket->first};
    client_take_over(client);
    if (early_size) buffer_append(&websocket->early, early, early_size);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (wslay_event_context_server_init(&websocket->context, &callbacks, websocket) != 0) {
        websocket->context = NULL;
        return false;
    }
    /* It would make an allocation for each fragment, however small. */
    wslay_event_config_set_no_buffering(websocket->context, true);
    return !websocket->early.failed;
}

static void flush(WebSocket *websocket)
{
    struct wslay_event_context *context = websocket->context;
    websocket->is_broken |= wslay_event_send(context) != 0 ||
                            wslay_event_get_queued_msg_length(context) > MOST_UNSENT_BYTES ||
                            wslay_event_get_queued_msg_count(context) > MOST_UNSENT_MESSAGES;
}

bool websocket_pump(WebSocket *websocket, int descriptor, int milliseconds)
{
    struct wslay_event_context *context = websocket->context;
    flush(websocket);
    short wanted = (short)((has_room(websocket) ? POLLIN : 0) |
                           (wslay_event_want_write(context) ? POLLOUT : 0));
    struct pollfd events[] = {{websocket->socket, (short)(wanted | POLLRDHUP), 0},
                              {descriptor, POLLIN, 0}};
    poll(events, 2, websocket->early.size || websocket->is_broken ? 0 : milliseconds);
    bool has_left = events[0].revents & (POLLRDHUP | POLLHUP | POLLERR);
    websocket->allowance = READ_AT_ONCE;
    websocket->is_broken |= wslay_event_recv(context) != 0 || (has_left && !has_room(websocket));
    return !websocket->is_broken && wslay_event_want_read(context);
}

bool websocket_take(WebSocket *websocket, Buffer *bytes, bool *is_binary)
{
    SocketMessage *message = websocket->first;
    if (!message) return false;
    websocket->first = message->next;
    if (!websocket->first) websocket->end = &websocket->first;
    websocket->queued -= message->bytes.size + MESSAGE_OVERHEAD;
    *bytes = message->bytes;
    *is_binary = message->is_binary;
    free(message);
    return true;
}

void websocket_send(WebSocket *websocket, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (uint8_t *)text, text ? strlen(text) : 0};
    websocket->is_broken |= !text || wslay_event_queue_msg(websocket->context, &message) != 0;
    free(text);
    json_decref(value);
}

static void flush_all(WebSocket *websocket)
{
    double end = clock_seconds() + FAREWELL_SECONDS;
    for (flush(websocket); !websocket->is_broken && wslay_event_want_write(websocket->context);
         flush(websocket)) {
        poll(&(struct pollfd){websocket->socket, POLLOUT, 0}, 1, 100);
        websocket->is_broken |= clock_seconds() > end;
    }
}

/* wslay would put the close before the messages that wait. */
void websocket_close(WebSocket *websocket, uint16_t code)
{
    flush_all(websocket);
    wslay_event_queue_close(websocket->context, code, NULL, 0);
}

void websocket_finish(WebSocket *websocket)
{
    for (Buffer bytes; websocket_take(websocket, &bytes, &(bool){false});) buffer_free(&bytes);
    buffer_free(&websocket->early);
    buffer_free(&websocket->arriving);
    if (!websocket->context) return;
    flush_all(websocket);
    wslay_event_context_free(websocket->context);
    if (!websocket->is_broken) client_linger(websocket->client);
}
