/* Makes and sends responses. A NULL response means that memory ran out or the client has left, and
 * sending it closes the connection. */
#ifndef ASR_SERVER_REPLY_H
#define ASR_SERVER_REPLY_H

#include "server/exchange.h"

/* Copies the bytes, and gives the client time to read them. */
struct MHD_Response *reply_bytes(ServerExchange *exchange, const char *type, const char *bytes,
                                 size_t size);

/* Takes over the value, which may be NULL. */
struct MHD_Response *reply_json(ServerExchange *exchange, json_t *value);

struct MHD_Response *reply_fault(ServerExchange *exchange);

/* Returns the response, or NULL after freeing it. */
struct MHD_Response *reply_with_header(struct MHD_Response *response, const char *name,
                                       const char *value);

/* Takes over the response. */
enum MHD_Result reply_send(ServerExchange *exchange, unsigned status,
                           struct MHD_Response *response);

#endif
