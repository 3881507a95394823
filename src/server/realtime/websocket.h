/* A WebSocket's handshake on libmicrohttpd, and its messages on wslay. Whatever the client does,
 * the memory that it holds is bounded. */
#ifndef ASR_SERVER_REALTIME_WEBSOCKET_H
#define ASR_SERVER_REALTIME_WEBSOCKET_H

#include "server/exchange.h"

/* OpenAI's limit of 15 MiB of audio, in base64. */
enum { MOST_MESSAGE_MIB = 21 };

enum {
    CLOSE_GOING_AWAY = 1001,
    CLOSE_POLICY = 1008,
    CLOSE_TOO_BIG = 1009,
    CLOSE_SERVER_ERROR = 1011
};

bool websocket_check_request(ServerExchange *exchange);
bool websocket_offers(const ServerExchange *exchange, const char *protocol);

/* Chooses `protocol` if it is offered. `handler` gets the exchange. */
struct MHD_Response *websocket_accept(ServerExchange *exchange, const char *protocol,
                                      MHD_UpgradeHandler handler);

typedef struct SocketMessage {
    struct SocketMessage *next;
    bool is_binary;
    Buffer bytes;
} SocketMessage;

/* It must not move while it is open. */
typedef struct {
    int socket;
    Client *client;
    struct wslay_event_context *context;
    Buffer early; /* bytes that came with the request */
    size_t allowance;
    Buffer arriving;
    bool in_control_frame;
    SocketMessage *first, **end;
    size_t queued; /* bytes in those */
    bool is_oversized, is_broken;
} WebSocket;

/* Call websocket_finish even if it fails. */
bool websocket_open(WebSocket *websocket, int socket, Client *client, const char *early,
                    size_t early_size);

/* Sends and receives what it can, after waiting at most so long for the socket or for `descriptor`,
 * which may be -1. False once the client has closed or left, or has stopped reading. */
bool websocket_pump(WebSocket *websocket, int descriptor, int milliseconds);

/* Moves the next message to an empty buffer. False if there is none. */
bool websocket_take(WebSocket *websocket, Buffer *bytes, bool *is_binary);

/* Takes over the value, which is NULL if memory ran out. */
void websocket_send(WebSocket *websocket, json_t *value);

/* Sends what is waiting, and then that code. */
void websocket_close(WebSocket *websocket, uint16_t code);

/* Gives the client a few seconds to see the end, and frees it. */
void websocket_finish(WebSocket *websocket);

#endif
