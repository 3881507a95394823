/* The socket that a server accepts connections on. */
#ifndef ASR_SERVER_LISTENER_H
#define ASR_SERVER_LISTENER_H

#include "base/error.h"

typedef struct {
    int socket;
    bool on_loopback;
    char url[128];
} ServerSocket;

/* Takes the host's first address that can be had. Call listener_close even if it fails. */
bool listener_bind(ServerSocket *listener, const char *host, int port, Error *error);
bool listener_listen(const ServerSocket *listener, Error *error);
void listener_close(ServerSocket *listener);

#endif
