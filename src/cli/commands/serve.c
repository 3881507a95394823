/* asr serve */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text/text_file.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"
#include "server/server.h"
#include "store/hub/hub.h"

#define KEY_VARIABLE "ASR_API_KEY"

enum { MOST_KEY_BYTES = 4096 };

typedef struct {
    char *host, *key_file;
    int port;
    ServerLimits limits;
} ServeFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(ServeFlags, name)
#define RANGE(from, to) .least = (from), .most = (to)

static const Option options[] = {
    {{"host", 0, "ADDRESS", "127.0.0.1", "where to listen; 0.0.0.0 or :: is every interface"},
     FIELD(OPTION_TEXT, host)},
    {{"port", 0, "N", "8000", "0 takes any free one"}, FIELD(OPTION_INT, port), RANGE(0, 65535)},
    {{"api-key-file", 0, "FILE", NULL, "holds the key that clients need (default $ASR_API_KEY)"},
     FIELD(OPTION_TEXT, key_file)},
    {{"max-upload", 0, "MIB", "1024", "the largest request"},
     FIELD(OPTION_INT, limits.upload_mib),
     RANGE(1, 1 << 20)},
    {{"max-duration", 0, "SECONDS", "14400", "the longest recording"},
     FIELD(OPTION_INT, limits.duration_seconds),
     RANGE(1, 1e7)},
    {{"max-requests", 0, "N", "32", "recordings being uploaded or recognised at once"},
     FIELD(OPTION_INT, limits.requests),
     RANGE(1, 4096)},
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

/* A folder goes by its last part, since clients have no business with the server's paths. */
static bool name_model(const Arguments *arguments, Buffer *name, Error *error)
{
    const char *given = arguments_typed(arguments, "model");
    if (!given) given = model_default_name();
    char *folder = path_is_folder(given) ? realpath(given, NULL) : NULL;
    if (folder) given = path_name(folder);
    utf8_append_repaired(name, given, strlen(given));
    free(folder);
    return buffer_check(name, error);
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

/* So that the first request does not wait for the main model's download. */
static bool warm_up(const Arguments *arguments, asr_recognizer *recognizer, Error *error)
{
    const char *model = arguments_typed(arguments, "model");
    if (!model_name_is_auto(model ? model : model_default_name()) ||
        arguments_typed(arguments, "language"))
        return true;
    asr_options *english = NULL;
    asr_job *trial = NULL;
    bool ok = asr_options_copy(arguments->library, &english, error) == ASR_OK &&
              asr_options_set(english, "language", "en", error) == ASR_OK &&
              (asr_job_submit(recognizer, english, &trial, error) == ASR_OK ||
               error->status == ASR_ERROR_USAGE);
    asr_job_free(trial);
    asr_options_free(english);
    return ok;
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
    Buffer key = {0}, name = {0};
    asr_model *model = NULL;
    ServerSettings settings = {.options = arguments->library, .limits = flags->limits};
    interrupt_install();
    Server *server = read_key(flags, &key, &error) && name_model(arguments, &name, &error)
                         ? server_create(flags->host, flags->port, &error)
                         : NULL;
    settings.key = key.data;
    settings.model_name = buffer_text(&name);
    int status = EXIT_SUCCESS;
    if (!server || !launch_load(arguments->library, &model, &settings.recognizer, &error) ||
        !warm_up(arguments, settings.recognizer, &error)) {
        status = interrupt_report(&error);
    } else if (!serve(server, &settings, &error)) {
        status = report_error(&error);
    }
    server_free(server);
    asr_recognizer_free(settings.recognizer);
    asr_model_free(model);
    buffer_free(&name);
    buffer_free(&key);
    return status;
}

const Command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Offer OpenAI's audio API, and a web page.",
    .details =
        "The decoding options hold for every request, which may set its own language, prompt and\n"
        "temperature. SIGTERM or Ctrl-C lets the requests that have begun finish.\n\n"
        "Example:\n"
        "  asr serve -m small &\n"
        "  curl http://127.0.0.1:8000/v1/audio/transcriptions -F file=@talk.mp3",
    .options = {options, COUNT_OF(options), sizeof(ServeFlags)},
    .takes_library_options = true,
    .run = run,
};
