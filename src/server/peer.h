/* Who is at the other end of a connection on this machine. */
#ifndef ASR_SERVER_PEER_H
#define ASR_SERVER_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* The user whose program has the other end of an IPv4 loopback connection open. False if the
 * kernel does not say. */
bool peer_find_user(int connection, uid_t *user);

#endif
