/* Who may use the API. */
#ifndef ASR_SERVER_ACCESS_H
#define ASR_SERVER_ACCESS_H

#include "server/exchange.h"

/* With a key, whoever gives it. Without one, anybody but a page of another site, which a browser
 * would otherwise let in on its user's behalf. A public route is open to all, except in
 * `asr edit`, where only the user and root may ask for anything. */
bool access_check(ServerExchange *exchange);

#endif
