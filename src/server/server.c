#include "server/server.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "server/access.h"
#include "server/listener.h"

/* Beyond the limit on requests: for refusals, the page, and connections that are kept alive. */
enum { SPARE_CONNECTIONS = 256 };
enum { CONNECTION_MEMORY = 64 << 10, TENDING_MILLISECONDS = 100 };

struct Server {
    ServerSocket listener;
    Clients clients;
    Service service;
    struct MHD_Daemon *daemon;
};

bool server_check_origins(const char *origins, Error *error)
{
    return access_check_origins(origins, error);
}

Server *server_create(const char *host, int port, Error *error)
{
    Server *server = allocate(1, sizeof *server, error);
    if (!server) return NULL;
    pthread_mutex_init(&server->clients.lock, NULL);
    pthread_mutex_init(&server->service.metrics.lock, NULL);
    if (listener_bind(&server->listener, host, port, error)) return server;
    server_free(server);
    return NULL;
}

const char *server_url(const Server *server)
{
    return server->listener.url;
}

bool server_is_on_loopback(const Server *server)
{
    return server->listener.on_loopback;
}

static bool start_daemon(Server *server, Error *error)
{
    const ServerLimits *limits = &server->service.settings.limits;
    unsigned connections = (unsigned)(limits->requests + limits->streams) + SPARE_CONNECTIONS;
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
        MHD_ALLOW_UPGRADE, 0, NULL, NULL, exchange_advance, &server->service,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, clients_notice, &server->clients,
        MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
        MHD_OPTION_CONNECTION_LIMIT, connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || FAIL_ERRNO(error, server->listener.url, "start serving");
}

/* Threads inherit this mask. A signal would fail a job that is waiting for ffmpeg. */
static sigset_t block_signals(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

bool server_wants_recognizer(const Server *server)
{
    const Service *service = &server->service;
    return service->wants_recognizer && !service->engine && !service->lack_of_recognizer;
}

static bool start_engine(Service *service, const ServedModel *models, int count, Error *error)
{
    sigset_t previous = block_signals();
    service->engine = engine_start(models, count, error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return service->engine != NULL;
}

bool server_give_recognizer(Server *server, asr_recognizer *recognizer, Error *error)
{
    return start_engine(&server->service, &(ServedModel){.recognizer = recognizer}, 1, error);
}

void server_deny_recognizer(Server *server, const Error *reason)
{
    server->service.lack_of_recognizer = reason;
}

bool server_start(Server *server, const ServerSettings *settings, Error *error)
{
    Service *service = &server->service;
    service->settings = *settings;
    service->on_loopback = server->listener.on_loopback;
    service->started = time(NULL);
    server->clients.idle_seconds = settings->limits.idle_seconds;

    if (settings->model_count &&
        !start_engine(service, settings->models, settings->model_count, error))
        return false;
    sigset_t previous = block_signals();
    bool ok = listener_listen(&server->listener, error) && start_daemon(server, error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return ok;
}

bool server_tend(Server *server, Error *error)
{
    poll(NULL, 0, TENDING_MILLISECONDS);
    clients_drop_late(&server->clients);
    return !server->service.engine || engine_check(server->service.engine, error);
}

void server_drain(Server *server)
{
    if (atomic_exchange(&server->service.draining, true)) return;
    /* The daemon hands the socket back, but may still be polling it, so it is not yet closed. */
    MHD_quiesce_daemon(server->daemon);
    shutdown(server->listener.socket, SHUT_RDWR);
}

bool server_is_busy(const Server *server)
{
    return server->service.exchanges > 0;
}

void server_free(Server *server)
{
    if (!server) return;
    if (server->daemon) {
        server_drain(server);
        MHD_stop_daemon(server->daemon);
    }
    engine_stop(server->service.engine);
    listener_close(&server->listener);
    pthread_mutex_destroy(&server->clients.lock);
    pthread_mutex_destroy(&server->service.metrics.lock);
    free(server);
}
