/* Who may use the API. */
#ifndef ASR_SERVER_ACCESS_H
#define ASR_SERVER_ACCESS_H

#include "server/exchange.h"

/* With a key, whoever gives it. Without one, anybody but a page of another site that has not been
 * allowed, which a browser would otherwise let in on its user's behalf. A public route is open to
 * all, except in `asr edit`, where only the user and root may ask for anything. */
bool access_check(ServerExchange *exchange);

/* The request's origin, if the operator has allowed it and the path is of the API; else NULL. */
const char *access_allowed_origin(const ServerExchange *exchange);

/* As server_check_origins. */
bool access_check_origins(const char *origins, Error *error);

#endif
