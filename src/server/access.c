#include "server/access.h"

#include <arpa/inet.h>
#include <stdlib.h>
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

/* A page cannot give a WebSocket headers, so OpenAI's clients offer the key as a protocol. */
static bool offers_key(const ServerExchange *exchange, const char *key)
{
    static const char prefix[] = "openai-insecure-api-key.";
    const char *protocols = exchange_header(exchange, "Sec-WebSocket-Protocol");
    const char *offer = protocols ? strstr(protocols, prefix) : NULL;
    if (!offer || exchange->route != &realtime_route) return false;
    offer += strlen(prefix);
    char *guess = strndup(offer, strcspn(offer, ", \t"));
    bool matches = guess && is_key(guess, key);
    free(guess);
    return matches;
}

static bool check_key(ServerExchange *exchange, const char *key)
{
    if (offers_key(exchange, key)) return true;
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

/* Moves `*list` past its next origin, and gives that one's length without a closing slash. */
static const char *take_origin(const char **list, size_t *size)
{
    const char *origin = *list + strspn(*list, ", ");
    *size = strcspn(origin, ", ");
    *list = origin + *size;
    *size -= *size > 1 && origin[*size - 1] == '/';
    return *size ? origin : NULL;
}

bool access_check_origins(const char *origins, Error *error)
{
    size_t size = 0;
    for (const char *origin; (origin = take_origin(&origins, &size));) {
        size_t scheme = strcspn(origin, ":, "), host = scheme + strlen("://");
        if (scheme && host < size && strncmp(origin + scheme, "://", 3) == 0 &&
            host + strcspn(origin + host, "/*?#@, ") == size)
            continue;
        return FAIL(error, ASR_ERROR_USAGE,
                    "'%.*s' is not an origin, such as https://app.example.com or "
                    "http://localhost:3000",
                    (int)size, origin);
    }
    return true;
}

/* Browsers leave out a scheme's usual port. */
static bool is_origin(const char *given, const char *listed, size_t size)
{
    size_t length = strlen(given);
    if (length > size || strncasecmp(given, listed, length) != 0) return false;
    const char *port = strncasecmp(given, "https:", 6) == 0 ? ":443" : ":80";
    return length == size ||
           (size - length == strlen(port) && strncmp(listed + length, port, strlen(port)) == 0);
}

const char *access_allowed_origin(const ServerExchange *exchange)
{
    const char *list = exchange->service->settings.origins;
    const char *given = exchange_header(exchange, "Origin");
    if (!list || !given ||
        (strncmp(exchange->path, "/v1/", 4) != 0 && strcmp(exchange->path, "/health") != 0))
        return NULL;
    size_t size = 0;
    for (const char *listed; (listed = take_origin(&list, &size));) {
        if (is_origin(given, listed, size)) return given;
    }
    return NULL;
}

static bool refuse_site(ServerExchange *exchange)
{
    return REFUSE(&exchange->fault, FAULT_ORIGIN, NULL,
                  "pages of other sites may not use this server, unless --allow-origin names them");
}

static bool check_site(ServerExchange *exchange)
{
    return !is_from_another_site(exchange, exchange_header(exchange, "Host")) ||
           access_allowed_origin(exchange) || refuse_site(exchange);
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
    if (exchange->route == &preflight_route)
        return access_allowed_origin(exchange) || refuse_site(exchange);
    /* A browser asks no leave before it opens a WebSocket. */
    if (service->settings.key) {
        return check_key(exchange, service->settings.key) &&
               (exchange->route != &realtime_route || check_site(exchange));
    }
    const char *host = exchange_header(exchange, "Host");
    if (service->on_loopback && host && !cannot_be_rebound(host)) {
        return REFUSE(&exchange->fault, FAULT_ORIGIN, NULL,
                      "without an API key this server answers only to localhost or an address, "
                      "not to '%s'",
                      host);
    }
    return check_site(exchange);
}
