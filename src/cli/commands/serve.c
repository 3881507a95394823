/* asr serve */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/text/text_file.h"
#include "cli/process/interrupt.h"
#include "cli/serve/catalogue.h"

#define KEY_VARIABLE "ASR_API_KEY"

enum { MOST_KEY_BYTES = 4096 };

typedef struct {
    char *host, *key_file, *models, *origins;
    int port;
    ServerLimits limits;
} ServeFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(ServeFlags, name)
#define RANGE(from, to) .least = (from), .most = (to)

static const Option options[] = {
    {{"host", 0, "ADDRESS", "127.0.0.1", "where to listen; 0.0.0.0 or :: is every interface"},
     FIELD(OPTION_TEXT, host)},
    {{"port", 0, "N", "8000", "0 takes any free one"}, FIELD(OPTION_INT, port), RANGE(0, 65535)},
    {{"models", 0, "LIST", NULL, "that a request may choose among, such as base,mine=./tuned"},
     FIELD(OPTION_TEXT, models)},
    {{"allow-origin", 0, "LIST", NULL,
      "sites whose pages may call it, such as https://app.example"},
     FIELD(OPTION_TEXT, origins),
     .check = server_check_origins},
    {{"api-key-file", 0, "FILE", NULL, "holds the key that clients need (default $ASR_API_KEY)"},
     FIELD(OPTION_TEXT, key_file)},
    {{"max-upload", 0, "MIB", "1024", "the largest request"},
     FIELD(OPTION_INT, limits.upload_mib),
     RANGE(1, 1 << 20)},
    {{"max-duration", 0, "SECONDS", "14400", "the longest recording or live session"},
     FIELD(OPTION_INT, limits.duration_seconds),
     RANGE(1, 1e7)},
    {{"max-requests", 0, "N", "32", "recordings being uploaded or recognised at once"},
     FIELD(OPTION_INT, limits.requests),
     RANGE(1, 4096)},
    {{"max-streams", 0, "N", "16", "live sessions at once"},
     FIELD(OPTION_INT, limits.streams),
     RANGE(0, 4096)},
    {{"idle-timeout", 0, "SECONDS", "60", "how long a client may keep the server waiting"},
     FIELD(OPTION_INT, limits.idle_seconds),
     RANGE(1, 3600)},
};

/* Leaves `key` empty if there is none. An empty one is an error, so that a slip in a script cannot
 * open the server to all. */
static bool read_key(const ServeFlags *flags, Buffer *key, Error *error)
{
    const char *variable = getenv(KEY_VARIABLE);
    if (flags->key_file) {
        if (!text_file_read(flags->key_file, MOST_KEY_BYTES, key, error)) return false;
    } else if (variable) {
        buffer_append_text(key, variable);
    } else {
        return true;
    }
    if (!buffer_check(key, error)) return false;
    buffer_consume(key, strspn(buffer_text(key), " \t\r\n"));
    while (key->size && isspace((unsigned char)key->data[key->size - 1]))
        buffer_truncate(key, key->size - 1);
    size_t printable = 0;
    while (printable < key->size && isgraph((unsigned char)key->data[printable])) printable++;
    return (key->size && printable == key->size) ||
           FAIL(error, ASR_ERROR_USAGE, "%s: the key must be one word of ASCII characters",
                flags->key_file ? flags->key_file : KEY_VARIABLE);
}

/* A request takes up to six, and the usual allowance is 1,024. */
static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void announce(const Server *server, const ServerSettings *settings)
{
    if (!settings->key && !server_is_on_loopback(server)) {
        fputs("asr: warning: there is no API key, so anyone who can reach this address may use "
              "it; set " KEY_VARIABLE " or --api-key-file\n",
              stderr);
    }
    fprintf(stderr, "asr: listening on %s\n", server_url(server));
}

static bool serve(Server *server, const ServerSettings *settings, Error *error)
{
    interrupt_wait_for_saving();
    allow_more_descriptors();
    if (!server_start(server, settings, error)) return false;
    announce(server, settings);
    bool ok = true;
    while (ok && !interrupt_requested()) ok = server_tend(server, error);

    server_drain(server);
    signal(SIGINT, SIG_DFL);
    if (ok && server_is_busy(server))
        fputs("asr: finishing the requests that have begun; Ctrl-C abandons them\n", stderr);
    while (server_is_busy(server)) ok = server_tend(server, error);
    return ok;
}

static int run(const Arguments *arguments)
{
    if (arguments->operand_count) {
        return report_usage("%s: recordings come from clients; see 'asr serve --help'",
                            arguments->operands[0]);
    }
    if (arguments_typed(arguments, "task") || arguments_typed(arguments, "word-times"))
        return report_usage("--task and --word-times are for each request to choose");
    const ServeFlags *flags = arguments->values;
    Error error;
    Buffer key = {0};
    Catalogue catalogue = {0};
    interrupt_install();
    Server *server = read_key(flags, &key, &error) &&
                             catalogue_read(&catalogue, arguments, flags->models, &error)
                         ? server_create(flags->host, flags->port, &error)
                         : NULL;
    ServerSettings settings = {.models = catalogue.served,
                               .model_count = catalogue.count,
                               .lists_models = flags->models,
                               .options = arguments->library,
                               .prompt = arguments_typed(arguments, "prompt"),
                               .key = key.data,
                               .origins = flags->origins,
                               .limits = flags->limits};
    int status = EXIT_SUCCESS;
    if (!server || !catalogue_open(&catalogue, arguments, &error)) {
        status = interrupt_report(&error);
    } else if (!serve(server, &settings, &error)) {
        status = report_error(&error);
    }
    server_free(server);
    catalogue_free(&catalogue);
    buffer_free(&key);
    return status;
}

const Command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Offer OpenAI's audio API, live text, and a web page.",
    .details =
        "The decoding options hold for every request, which may set its own language, prompt,\n"
        "keywords and more. No request starts a download. SIGTERM or Ctrl-C lets the requests\n"
        "that have begun finish.\n\n"
        "Example:\n"
        "  asr serve -m small &\n"
        "  curl http://127.0.0.1:8000/v1/audio/transcriptions -F file=@talk.mp3",
    .options = {options, COUNT_OF(options), sizeof(ServeFlags)},
    .takes_library_options = true,
    .run = run,
};
