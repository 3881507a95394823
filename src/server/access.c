#include "server/access.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "server/peer.h"

/* The time that this takes depends only on the length of the guess. */
static bool is_key(const char *guess, const char *key)
{
    size_t guess_size = strlen(guess), key_size = strlen(key);
    volatile size_t difference = guess_size ^ key_size;
    for (size_t i = 0; i < guess_size; i++)
        difference |= (unsigned char)guess[i] ^ (unsigned char)key[i % key_size];
    return !difference;
}

static bool check_key(ServerExchange *exchange, const char *key)
{
    static const char scheme[] = "Bearer ";
    const char *header = exchange_header(exchange, "Authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0) {
        return REFUSE(&exchange->fault, FAULT_KEY, NULL,
                      "this server needs its API key, as the header 'Authorization: Bearer KEY'");
    }
    header += strlen(scheme);
    return is_key(header + strspn(header, " "), key) ||
           REFUSE(&exchange->fault, FAULT_KEY, NULL, "the API key is wrong");
}

/* A site can make its own name lead here (DNS rebinding), but not an address or "localhost". */
static bool cannot_be_rebound(const char *host)
{
    char name[256];
    struct in6_addr address;
    if (host[0] == '[') {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(host + 1, "]"), host + 1);
        return inet_pton(AF_INET6, name, &address) == 1;
    }
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, ":"), host);
    return strcasecmp(name, "localhost") == 0 || inet_pton(AF_INET, name, &address) == 1;
}

/* Only browsers send these headers. The first survives a proxy that changes the host. */
static bool is_from_another_site(const ServerExchange *exchange, const char *host)
{
    const char *site = exchange_header(exchange, "Sec-Fetch-Site");
    if (site) return strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0;
    const char *origin = exchange_header(exchange, "Origin");
    if (!origin) return false;
    const char *separator = strstr(origin, "://");
    return !separator || !host || strcasecmp(separator + strlen("://"), host) != 0;
}

/* A secret in the address would show in the browser's command line, which other users can read. */
static bool check_user(ServerExchange *exchange)
{
    uid_t user = 0;
    int connection =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd;
    if (!peer_find_user(connection, &user)) {
        return REFUSE(&exchange->fault, FAULT_ORIGIN, NULL,
                      "the system does not say whose connection this is; use a browser on the "
                      "machine that runs asr edit, or ssh -L");
    }
    return user == geteuid() || user == 0 ||
           REFUSE(&exchange->fault, FAULT_ORIGIN, NULL, "this editor belongs to another user");
}

bool access_check(ServerExchange *exchange)
{
    const Service *service = exchange->service;
    if (service->settings.editing && !check_user(exchange)) return false;
    /* The setup of `asr edit` has the names of files. */
    if (exchange->route->is_public &&
        !(service->settings.editing && exchange->route == &setup_route))
        return true;
    if (service->settings.key) return check_key(exchange, service->settings.key);
    const char *host = exchange_header(exchange, "Host");
    if (service->on_loopback && host && !cannot_be_rebound(host)) {
        return REFUSE(&exchange->fault, FAULT_ORIGIN, NULL,
                      "without an API key this server answers only to localhost or an address, "
                      "not to '%s'",
                      host);
    }
    return !is_from_another_site(exchange, host) ||
           REFUSE(&exchange->fault, FAULT_ORIGIN, NULL,
                  "pages of other sites may not use this server");
}
