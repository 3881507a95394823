#include "store/hub/http.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "store/hub/settings.h"

enum { MOST_REDIRECTS = 10, POLL_MILLISECONDS = 100 };

/* A busy hub is worth a longer wait than a network that may not be there at all. The hub counts
 * requests over five minutes. */
enum { BUSY_RETRIES = 5, BROKEN_RETRIES = 3, LONGEST_BACK_OFF = 8, LONGEST_WAITING = 360 };

struct HubClient {
    HubSettings settings;
    const char *repository;
    char *origin; /* the only one that is sent the token */
    bool patient;
    bool anonymous; /* the token was refused */
    Progress progress;
    CURLM *multi; /* keeps connections open between requests */
};

/* One request and its answer. */
typedef struct {
    CURL *curl;
    const char *activity;
    HubTarget *target; /* NULL for HEAD */
    HubReply *reply;
    Error *error;
    bool linked_tag, linked_size; /* these headers outrank the ordinary ones */
    bool receiving, failed;
    bool *may_pass; /* set if it fails in a way that another try may not */
    double last_heard;
} Exchange;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool hub_is_hash(const char *text, size_t digits)
{
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

/* "scheme://host:port", which also names a server in messages without showing a signed query. */
static char *origin_of(const char *address, Error *error)
{
    CURLU *url = curl_url();
    char *scheme = NULL, *host = NULL, *port = NULL, *origin = NULL;
    if (url && !curl_url_set(url, CURLUPART_URL, address, 0) &&
        !curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
        (strcmp(scheme, "https") == 0 || strcmp(scheme, "http") == 0)) {
        curl_url_get(url, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
        origin = text_format(error, "%s://%s%s%s", scheme, host, port ? ":" : "", port ? port : "");
    } else {
        error_set(error, ASR_ERROR_NETWORK, "'%.200s' is not an HTTP address; check HF_ENDPOINT",
                  address);
    }
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(url);
    return origin;
}

/* ---- Receiving ---- */

static void read_tag(char *value, HubReply *reply)
{
    if (strncmp(value, "W/", 2) == 0) value += 2;
    value += *value == '"';
    value[strcspn(value, "\"")] = '\0';
    bool valid = hub_is_hash(value, HUB_COMMIT_DIGITS) || hub_is_hash(value, HUB_SHA256_DIGITS);
    snprintf(reply->tag, sizeof reply->tag, "%.64s", valid ? value : "");
}

static int64_t read_size(const char *value)
{
    size_t digits = strspn(value, "0123456789");
    return digits && digits < 19 && !value[digits] ? strtoll(value, NULL, 10) : -1;
}

/* Seconds, or a date. */
static int64_t read_delay(const char *line, const char *value)
{
    if (read_size(value) >= 0) return read_size(value);
    time_t date = curl_getdate(strchr(line, ':') + 1, NULL);
    return date < 0 ? -1 : (int64_t)fmax(difftime(date, time(NULL)), 0);
}

static size_t on_header(char *bytes, size_t one, size_t size, void *user)
{
    (void)one;
    Exchange *exchange = user;
    HubReply *reply = exchange->reply;
    exchange->last_heard = seconds_now();
    curl_easy_getinfo(exchange->curl, CURLINFO_RESPONSE_CODE, &reply->status);
    char line[256], name[32], value[128];
    snprintf(line, sizeof line, "%.*s", (int)size, bytes);
    if (sscanf(line, "%31[^:]: %127s", name, value) != 2) return size;
    bool linked_tag = strcasecmp(name, "X-Linked-ETag") == 0;
    bool linked_size = strcasecmp(name, "X-Linked-Size") == 0;
    bool own_size = strcasecmp(name, "Content-Length") == 0 && reply->status == 200;
    if (linked_tag || (strcasecmp(name, "ETag") == 0 && !exchange->linked_tag)) {
        read_tag(value, reply);
        exchange->linked_tag = linked_tag;
    } else if (linked_size || (own_size && !exchange->linked_size)) {
        reply->size = read_size(value);
        exchange->linked_size = linked_size;
    } else if (strcasecmp(name, "X-Repo-Commit") == 0 && hub_is_hash(value, HUB_COMMIT_DIGITS)) {
        memcpy(reply->commit, value, sizeof reply->commit);
    } else if (strcasecmp(name, "X-Error-Code") == 0) {
        snprintf(reply->error_code, sizeof reply->error_code, "%.31s", value);
    } else if (strcasecmp(name, "Retry-After") == 0) {
        reply->retry_after = read_delay(line, value);
    } else if (strcasecmp(name, "RateLimit") == 0 && reply->status == 429 &&
               reply->retry_after < 0 && strstr(line, ";t=")) {
        /* The hub's own way to say it: "resolvers";r=0;t=55 */
        reply->retry_after = strtoll(strstr(line, ";t=") + strlen(";t="), NULL, 10);
    }
    return size;
}

static bool append_to_target(HubTarget *target, const char *bytes, size_t size, Error *error)
{
    if (size > target->total - target->size) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the hub sent more than the %" PRIu64 " bytes it named", target->total);
    }
    while (size) {
        ssize_t written = write(target->descriptor, bytes, size);
        if (written < 0) return FAIL_ERRNO(error, target->path, "write");
        bytes += written;
        size -= (size_t)written;
        target->size += (uint64_t)written;
    }
    return true;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *user)
{
    (void)one;
    Exchange *exchange = user;
    HubTarget *target = exchange->target;
    long status = exchange->reply->status;
    if (!target || (status != 200 && status != 206)) return size;
    exchange->last_heard = seconds_now();
    bool ok = true;
    if (!exchange->receiving && status == 200 && target->size) {
        ok = ftruncate(target->descriptor, 0) == 0 ||
             FAIL_ERRNO(exchange->error, target->path, "write");
        target->size = 0;
    }
    exchange->receiving = true;
    exchange->failed = !ok || !append_to_target(target, bytes, size, exchange->error);
    return exchange->failed ? 0 : size;
}

/* ---- Requesting ---- */

static void set_options(const HubSettings *settings, Exchange *exchange, const char *url,
                        bool with_token)
{
    CURL *curl = exchange->curl;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)!exchange->target);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "asr/" ASR_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "identity");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 1L << 18);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Otherwise giving up waits for a name lookup that may be the very thing that hangs. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (settings->ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
    if (settings->ca_folder) curl_easy_setopt(curl, CURLOPT_CAPATH, settings->ca_folder);
    if (with_token && *settings->token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, settings->token);
    }
    if (exchange->target && exchange->target->size) {
        char range[32];
        snprintf(range, sizeof range, "%" PRIu64 "-", exchange->target->size);
        curl_easy_setopt(curl, CURLOPT_RANGE, range);
    }
}

/* Polls instead of blocking, so that the caller can cancel whatever the network does. */
static bool await_answer(HubClient *client, Exchange *exchange, const char *origin, Error *error)
{
    const HubTarget *target = exchange->target;
    int patience = target ? client->settings.download_timeout : client->settings.metadata_timeout;
    for (int running = 1;;) {
        if (curl_multi_perform(client->multi, &running)) return FAIL_MEMORY(error);
        if (exchange->failed) return false;
        if (running && seconds_now() - exchange->last_heard > patience) {
            *exchange->may_pass = true;
            return FAIL(error, ASR_ERROR_NETWORK, "%s sent nothing for %d s; check the network",
                        origin, patience);
        }
        if (!progress_report(client->progress, exchange->activity, target ? target->size : 0,
                             target ? target->total : 0, error)) {
            return false;
        }
        if (!running) break;
        if (curl_multi_poll(client->multi, NULL, 0, POLL_MILLISECONDS, NULL))
            return FAIL_MEMORY(error);
    }
    int queued = 0;
    const CURLMsg *message = curl_multi_info_read(client->multi, &queued);
    CURLcode result = message ? message->data.result : CURLE_FAILED_INIT;
    *exchange->may_pass = result != CURLE_OK && result != CURLE_PEER_FAILED_VERIFICATION &&
                          result != CURLE_SSL_CACERT_BADFILE;
    return result == CURLE_OK ||
           FAIL(error, ASR_ERROR_NETWORK, "cannot download from %s: %s; check the network", origin,
                curl_easy_strerror(result));
}

/* Makes one request. If it is redirected, `*next` is where to. */
static bool request_once(HubClient *client, Exchange exchange, const char *url, char **next)
{
    Error *error = exchange.error;
    *exchange.reply = (HubReply){.size = -1, .retry_after = -1};
    char *origin = origin_of(url, error), *location = NULL;
    if (!origin) return false;
    exchange.curl = curl_easy_init();
    exchange.last_heard = seconds_now();
    bool ok = exchange.curl || FAIL_MEMORY(error);
    if (ok) {
        set_options(&client->settings, &exchange, url,
                    !client->anonymous && strcasecmp(origin, client->origin) == 0);
        ok = (!curl_multi_add_handle(client->multi, exchange.curl) || FAIL_MEMORY(error)) &&
             await_answer(client, &exchange, origin, error);
        curl_easy_getinfo(exchange.curl, CURLINFO_REDIRECT_URL, &location);
        if (ok && location) *next = text_format(error, "%s", location);
        ok = ok && (!location || *next);
        curl_multi_remove_handle(client->multi, exchange.curl);
        curl_easy_cleanup(exchange.curl);
    }
    free(origin);
    return ok;
}

static char *address_of(const HubClient *client, const char *revision, const char *file,
                        Error *error)
{
    char *at = curl_easy_escape(NULL, revision, 0), *name = curl_easy_escape(NULL, file, 0);
    char *url = (at && name) || FAIL_MEMORY(error)
                    ? text_format(error, "%s/%s/resolve/%s/%s", client->settings.endpoint,
                                  client->repository, at, name)
                    : NULL;
    curl_free(at);
    curl_free(name);
    return url;
}

static bool follow_redirects(HubClient *client, const char *revision, const char *file,
                             Exchange exchange)
{
    Error *error = exchange.error;
    const HubReply *reply = exchange.reply;
    char *url = address_of(client, revision, file, error);
    bool ok = url != NULL;
    for (int redirects = 0; ok && url; redirects++) {
        char *next = NULL;
        ok = redirects <= MOST_REDIRECTS
                 ? request_once(client, exchange, url, &next)
                 : FAIL(error, ASR_ERROR_NETWORK, "%s redirects without end", client->origin);
        free(url);
        url = next;
        /* A large file is described by the redirect itself. Its store has tags of its own. */
        if (!exchange.target && *reply->commit && *reply->tag && reply->size >= 0) break;
    }
    free(url);
    return ok;
}

/* ---- Trying again ---- */

static bool is_denied(const HubReply *reply)
{
    return reply->status == 401 || reply->status == 403;
}

static bool is_busy(const HubReply *reply)
{
    return reply->status == 408 || reply->status == 429 || reply->status >= 500;
}

/* A token that has expired is refused even for a model that needs none. */
static bool request_either_way(HubClient *client, const char *revision, const char *file,
                               Exchange exchange)
{
    if (!follow_redirects(client, revision, file, exchange)) return false;
    if (!is_denied(exchange.reply) || client->anonymous || !*client->settings.token) return true;
    HubReply with_token = *exchange.reply;
    client->anonymous = true;
    bool ok = follow_redirects(client, revision, file, exchange);
    if (!ok || is_busy(exchange.reply) || is_denied(exchange.reply)) client->anonymous = false;
    if (ok && is_denied(exchange.reply)) *exchange.reply = with_token;
    return ok;
}

static bool pause_for(const HubClient *client, double seconds, Error *error)
{
    double end = seconds_now() + seconds, left = seconds;
    while (left > 0) {
        char activity[64];
        snprintf(activity, sizeof activity, "trying the hub again in %.0f s", ceil(left));
        if (!progress_report(client->progress, activity, 0, 0, error)) return false;
        usleep((useconds_t)(1000 * fmin(1000 * left, POLL_MILLISECONDS)));
        left = end - seconds_now();
    }
    return true;
}

static bool request(HubClient *client, const char *revision, const char *file, Exchange exchange)
{
    const HubReply *reply = exchange.reply;
    uint64_t had = exchange.target ? exchange.target->size : 0;
    int busy = 0, broken = 0;
    for (double waited = 0;;) {
        bool may_pass = false;
        exchange.may_pass = &may_pass;
        bool answered = request_either_way(client, revision, file, exchange);
        double delay = INFINITY;
        if (answered && is_busy(reply) && busy < BUSY_RETRIES) {
            delay = reply->retry_after >= 0 ? (double)reply->retry_after
                                            : fmin(1 << busy, LONGEST_BACK_OFF);
            busy++;
        } else if (!answered && may_pass && broken < BROKEN_RETRIES &&
                   (!exchange.target || exchange.target->size <= had)) {
            delay = 0.5 * (1 << broken++);
        }
        waited += delay;
        if (!client->patient || waited > LONGEST_WAITING) return answered;
        if (!pause_for(client, delay, exchange.error)) return false;
    }
}

bool hub_client_head(HubClient *client, const char *revision, const char *file,
                     const char *activity, HubReply *reply, Error *error)
{
    return request(client, revision, file,
                   (Exchange){.activity = activity, .reply = reply, .error = error});
}

bool hub_client_get(HubClient *client, const char *revision, const char *file, const char *activity,
                    HubTarget *target, HubReply *reply, Error *error)
{
    return request(
        client, revision, file,
        (Exchange){.activity = activity, .target = target, .reply = reply, .error = error});
}

bool hub_client_explain(const HubClient *client, const char *file, const HubReply *reply,
                        Error *error)
{
    long status = reply->status;
    if (strcmp(reply->error_code, "GatedRepo") == 0) {
        return FAIL(error, ASR_ERROR_FILE,
                    "the model is gated; accept its terms on the hub, and set HF_TOKEN");
    }
    if (strcmp(reply->error_code, "EntryNotFound") == 0) {
        return FAIL(error, ASR_ERROR_FILE, "the model has no %s", file);
    }
    if (strcmp(reply->error_code, "RevisionNotFound") == 0) {
        return FAIL(error, ASR_ERROR_FILE,
                    "the model has no such branch, tag or commit; check the revision");
    }
    /* The hub answers 401 for a misspelt name too, so as not to reveal private ones. */
    if (is_denied(reply) || status == 404) {
        return FAIL(error, ASR_ERROR_FILE,
                    "no such folder, and %s has no such model or denies access (HTTP %ld for %s); "
                    "check the name and any revision, %s",
                    client->origin, status, file,
                    *client->settings.token ? "and that your token is valid for it"
                                            : "or set HF_TOKEN if it is private");
    }
    if (reply->retry_after > 0) {
        return FAIL(error, ASR_ERROR_NETWORK,
                    "%s answered HTTP %ld for %s; try again in %" PRId64 " s", client->origin,
                    status, file, reply->retry_after);
    }
    return FAIL(error, ASR_ERROR_NETWORK, "%s answered HTTP %ld for %s; try again later",
                client->origin, status, file);
}

/* Before libcurl 7.84, initialisation is not thread-safe. */
static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

HubClient *hub_client_create(const char *repository, bool patient, Progress progress, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    HubClient *client = allocate(1, sizeof *client, error);
    if (!client) return NULL;
    *client = (HubClient){.repository = repository, .patient = patient, .progress = progress};
    if (hub_settings_read(&client->settings, error)) {
        client->origin = origin_of(client->settings.endpoint, error);
        client->multi = curl_multi_init();
        if (client->origin && (client->multi || FAIL_MEMORY(error))) return client;
    }
    hub_client_free(client);
    return NULL;
}

bool hub_client_leave_for(HubClient *client, const char *endpoint, Error *error)
{
    free(client->settings.endpoint);
    free(client->origin);
    *client->settings.token = '\0';
    client->settings.endpoint = text_format(error, "%s", endpoint);
    client->origin = client->settings.endpoint ? origin_of(endpoint, error) : NULL;
    return client->origin;
}

void hub_client_free(HubClient *client)
{
    if (!client) return;
    curl_multi_cleanup(client->multi);
    hub_settings_free(&client->settings);
    free(client->origin);
    free(client);
}
