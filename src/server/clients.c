#include "server/clients.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "server/clock.h"

enum { LEAST_BYTES_PER_SECOND = 1000, LINGER_MILLISECONDS = 5000 };

struct Client {
    Client *next;
    int socket;
    int idle_milliseconds;
    _Atomic int64_t deadline; /* in milliseconds */
    atomic_bool is_taken_over;
};

static int64_t milliseconds_now(void)
{
    return (int64_t)(clock_seconds() * 1000);
}

static int64_t milliseconds_for(size_t bytes)
{
    return (int64_t)bytes * 1000 / LEAST_BYTES_PER_SECOND;
}

static Client *add(Clients *clients, int socket)
{
    Client *client = calloc(1, sizeof *client);
    if (!client) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    client->socket = socket;
    client->idle_milliseconds = clients->idle_seconds * 1000;
    client_expect(client, 0);
    /* These find a client that has stopped reading, or has vanished without a word. */
    setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &client->idle_milliseconds, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &clients->idle_seconds, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    client->next = clients->first;
    return clients->first = client;
}

static void forget(Clients *clients, Client *client)
{
    Client **link = &clients->first;
    while (*link != client) link = &(*link)->next;
    *link = client->next;
    free(client);
}

void clients_notice(void *user, struct MHD_Connection *connection, void **context,
                    enum MHD_ConnectionNotificationCode event)
{
    Clients *clients = user;
    pthread_mutex_lock(&clients->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *context =
            add(clients,
                MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else if (*context) {
        forget(clients, *context);
    }
    pthread_mutex_unlock(&clients->lock);
}

/* A client leaves the list before its socket is closed, so none here has been reused. */
void clients_drop_late(Clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    for (const Client *client = clients->first; client; client = client->next) {
        if (!client->is_taken_over && client_is_late(client)) shutdown(client->socket, SHUT_RDWR);
    }
    pthread_mutex_unlock(&clients->lock);
}

Client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void client_expect(Client *client, size_t bytes)
{
    client->deadline = milliseconds_now() + client->idle_milliseconds + milliseconds_for(bytes);
}

void client_credit(Client *client, size_t bytes)
{
    int64_t earned = client->deadline + milliseconds_for(bytes);
    int64_t most = milliseconds_now() + client->idle_milliseconds;
    client->deadline = MIN(earned, most);
}

void client_hold(Client *client)
{
    client->deadline = INT64_MAX;
}

void client_take_over(Client *client)
{
    client->is_taken_over = true;
    client_expect(client, 0);
}

bool client_is_late(const Client *client)
{
    return client->deadline < milliseconds_now();
}

bool client_wait(Client *client, int descriptor, int milliseconds)
{
    struct pollfd events[] = {{client->socket, POLLRDHUP, 0}, {descriptor, POLLIN, 0}};
    client_hold(client);
    poll(events, 2, milliseconds);
    return !events[0].revents;
}

void client_linger(Client *client)
{
    shutdown(client->socket, SHUT_WR);
    int64_t end = milliseconds_now() + LINGER_MILLISECONDS;
    for (int64_t left = 0; (left = end - milliseconds_now()) > 0;) {
        char unwanted[1 << 14];
        poll(&(struct pollfd){client->socket, POLLIN, 0}, 1, (int)left);
        ssize_t size = recv(client->socket, unwanted, sizeof unwanted, MSG_DONTWAIT);
        if (size == 0 || (size < 0 && errno != EAGAIN)) return;
    }
}
