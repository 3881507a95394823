#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static bool bind_to(ServerSocket *listener, const struct addrinfo *address)
{
    listener_close(listener);
    listener->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* So that a restart need not wait for the last run's connections to time out. */
    return listener->socket >= 0 &&
           setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(listener->socket, address->ai_addr, address->ai_addrlen) == 0;
}

static bool describe(ServerSocket *listener)
{
    Address address = {.v6 = {0}};
    socklen_t size = sizeof address;
    char host[96], port[8];
    if (getsockname(listener->socket, &address.any, &size) != 0 ||
        getnameinfo(&address.any, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    bool is_v6 = address.any.sa_family == AF_INET6;
    snprintf(listener->url, sizeof listener->url, is_v6 ? "http://[%s]:%s" : "http://%s:%s", host,
             port);
    listener->on_loopback =
        is_v6 ? IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr)
              : ntohl(address.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return true;
}

bool listener_bind(ServerSocket *listener, const char *host, int port, Error *error)
{
    *listener = (ServerSocket){.socket = -1};
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *addresses = NULL;
    int code =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (code) return FAIL(error, ASR_ERROR_USAGE, "--host: '%s': %s", host, gai_strerror(code));

    bool bound = false;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        bound = bind_to(listener, address);
        /* Otherwise two servers could answer to one name. */
        if (bound || errno == EADDRINUSE) break;
    }
    bool ok = (bound && describe(listener)) ||
              FAIL(error, ASR_ERROR_FILE,
                   "cannot listen on %s, port %d: %m; choose another --host or --port", host, port);
    freeaddrinfo(addresses);
    return ok;
}

bool listener_listen(const ServerSocket *listener, Error *error)
{
    return listen(listener->socket, SOMAXCONN) == 0 || FAIL_ERRNO(error, listener->url, "listen");
}

void listener_close(ServerSocket *listener)
{
    if (listener->socket >= 0) close(listener->socket);
    listener->socket = -1;
}
