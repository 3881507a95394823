/* Open connections, and how long each may keep the server waiting. libmicrohttpd's own timeout
 * starts again with every byte, so a trickle could hold a connection for ever. */
#ifndef ASR_SERVER_CLIENTS_H
#define ASR_SERVER_CLIENTS_H

#include <microhttpd.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct Client Client;

typedef struct {
    pthread_mutex_t lock;
    Client *first;
    int idle_seconds;
} Clients;

/* An MHD_NotifyConnectionCallback, whose `user` is the Clients. */
void clients_notice(void *user, struct MHD_Connection *connection, void **context,
                    enum MHD_ConnectionNotificationCode event);

/* Shuts the connections whose time is up. */
void clients_drop_late(Clients *clients);

/* NULL if memory ran out. The rest are for the connection's own thread. */
Client *client_of(struct MHD_Connection *connection);

/* It is the client's turn: it has the idle time, and enough more to move so many bytes. */
void client_expect(Client *client, size_t bytes);

/* Bytes that arrive earn time, up to the idle time. */
void client_credit(Client *client, size_t bytes);

/* It is the server's turn, until the next client_expect. */
void client_hold(Client *client);

/* From now on its thread asks whether it is late, so that it can be told why it is dropped. */
void client_take_over(Client *client);
bool client_is_late(const Client *client);

/* It is the server's turn. Waits until `descriptor` can be read, for at most `milliseconds` unless
 * that is negative. False if the client has left. The turn stays the server's. */
bool client_wait(Client *client, int descriptor, int milliseconds);

/* After an answer that came before the request's end, reads on for a few seconds. Closing at once
 * would reset the connection, and many clients would then never see the answer. */
void client_linger(Client *client);

#endif
