/* asr edit */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/files/fingerprint.h"
#include "cli/files/replace.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"
#include "server/server.h"

extern const Command transcribe_command;

#define LOOPBACK "127.0.0.1"

/* Small, since it only times words that are known. */
#define TIMING_MODEL "base"

/* Below those that Linux hands out to clients. */
enum { FIRST_PORT = 20000, PORT_COUNT = 12000 };

typedef struct {
    char *output;
    int port;
    bool no_browser;
} EditFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(EditFlags, name)

static const Option options[] = {
    {{"output", 'o', "FILE", NULL, "the .json that corrections are saved in"},
     FIELD(OPTION_TEXT, output)},
    {{"port", 0, "N", NULL, "0 takes any free one (default the same for each transcript)"},
     FIELD(OPTION_INT, port),
     .most = UINT16_MAX},
    {{"no-browser", 0, NULL, NULL, "only print the page's address"},
     FIELD(OPTION_SWITCH, no_browser)},
};

/* ---- The files ---- */

static bool names_json(const char *path)
{
    return strcasecmp(path_extension(path), "json") == 0;
}

static bool check_file(const char *path, Error *error)
{
    struct stat status;
    bool is_input = strcmp(path, "-") == 0;
    if (!is_input && stat(path, &status) != 0) return FAIL_ERRNO(error, path, "open");
    return (!is_input && S_ISREG(status.st_mode)) ||
           FAIL(error, ASR_ERROR_USAGE, "%s: not a file; name one that can be read again and again",
                path);
}

static bool check_operands(const Arguments *arguments, Error *error)
{
    const EditFlags *flags = arguments->values;
    char *const *operands = arguments->operands;
    int count = arguments->operand_count;
    if (count < 1 || count > 2) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "name a recording, and its transcript if it has one; see 'asr edit --help'");
    }
    if (names_json(operands[0]) || (count == 2 && path_names_recording(operands[1])))
        return FAIL(error, ASR_ERROR_USAGE, "give the recording first, then its transcript");
    if (flags->output && !names_json(flags->output)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "--output: %s: corrections are saved as JSON, so end it with .json; the page "
                    "exports the other formats",
                    flags->output);
    }
    return check_file(operands[0], error) && (count == 1 || check_file(operands[1], error));
}

/* The caller frees it. */
static char *choose_saved_file(const Arguments *arguments, Error *error)
{
    const EditFlags *flags = arguments->values;
    const char *last = arguments->operands[arguments->operand_count - 1];
    if (flags->output || names_json(last))
        return replace_resolve(flags->output ? flags->output : last, error);
    size_t stem =
        arguments->operand_count == 1 ? path_recording_stem_length(last) : path_stem_length(last);
    char *name = text_format(error, "%.*s.json", (int)stem, last);
    char *path = name ? replace_resolve(name, error) : NULL;
    free(name);
    return path;
}

static bool check_saved_file(const char *path, const char *recording, Error *error)
{
    if (fingerprint_place(path) == fingerprint_place(recording))
        return FAIL(error, ASR_ERROR_USAGE, "%s: this is the recording; choose another -o", path);
    return (!path_exists(path) || check_file(path, error)) && replace_check(path, error) &&
           output_probe_file(path, error);
}

static bool import_draft(DraftFile *file, const char *source, const char *origin, Error *error)
{
    if (!draft_file_import(file, source, origin, error)) return false;
    if (file->draft.transcript.styled_cues)
        report_notice("warning: %s: exports will lack its italics, colours and positions", source);
    return true;
}

/* A file that this source was corrected into before is taken up again. */
static bool open_draft(DraftFile *file, const char *source, Error *error)
{
    if (!draft_file_refresh(file, error)) return false;
    uint64_t identity = 0;
    if (!source || (file_identity(source, &identity) && identity == file->version)) return true;
    char origin[sizeof file->draft.origin];
    snprintf(origin, sizeof origin, "%016" PRIx64, fingerprint_content(source));
    if (!file->version) return import_draft(file, source, origin, error);
    return strcmp(origin, file->draft.origin) == 0 ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s: already there, and not made from %s as it is now; edit that file instead, or "
                "save to another with -o",
                file->path, source);
}

/* ---- Recognition ---- */

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0) names++;
    return *names;
}

static const char *const timing_options[] = {"model",  "precision", "threads",
                                             "device", "language",  NULL};

/* As if the user had, since it is what was typed that a transcript is known by. */
static void type_word_times(const Arguments *arguments)
{
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) {
        if (strcmp(option->name, "word-times") == 0) arguments->typed[i] = "true";
    }
}

/* So that the command that made a transcript also opens it again. */
static bool was_made_so(const Arguments *arguments, const char *path)
{
    Error ignored;
    Provenance made;
    Destination destination = {path, .formats = {format_named("json")}, 1};
    Inputs inputs = {0};
    Plan plan = {&inputs, .destination = &destination};
    type_word_times(arguments);
    bool same = provenance_load(path, &made) &&
                inputs_add_operand(&inputs, arguments->operands[0], &ignored) &&
                plan_make(&plan, arguments, &ignored) &&
                plan_provenance(&plan, &inputs.items[0], 0).options == made.options;
    plan_free(&plan);
    inputs_free(&inputs);
    return same;
}

static bool check_unused_options(const Arguments *arguments, const char *transcript, Error *error)
{
    static const char *const playing_options[] = {"track", "channel", NULL};
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) {
        if (!arguments->typed[i] || is_among(option->name, timing_options) ||
            is_among(option->name, playing_options))
            continue;
        return was_made_so(arguments, transcript) ||
               FAIL(error, ASR_ERROR_USAGE,
                    "--%s is for a new transcript, and there is already %s; leave it out, or name "
                    "only the recording and a new file with -o",
                    option->name, transcript);
    }
    return true;
}

/* Runs `asr transcribe`, which shows its progress and goes on after an interruption. */
static int transcribe(const Arguments *arguments, const char *path)
{
    Error error;
    PathList words = {0};
    type_word_times(arguments);
    bool ok = path_list_add(&words, text_format(&error, "--output=%s", path), &error) &&
              path_list_add(&words, text_format(&error, "--format=json"), &error);
    const asr_option_info *option = NULL;
    for (size_t i = 0; ok && (option = asr_option_at(i)); i++) {
        const char *value = arguments->typed[i];
        ok = !value ||
             path_list_add(&words, text_format(&error, "--%s=%s", option->name, value), &error);
    }
    /* A copy, since a command reorders its words. */
    char **copy = ok ? allocate(words.count + 2, sizeof *copy, &error) : NULL;
    int status = copy ? EXIT_SUCCESS : report_error(&error);
    if (copy) {
        memcpy(copy, words.items, words.count * sizeof *copy);
        copy[words.count] = "--";
        copy[words.count + 1] = arguments->operands[0];
        report_notice("transcribing %s into %s first", arguments->operands[0], path);
        status = command_run(&transcribe_command, (int)words.count + 2, copy);
    }
    free(copy);
    path_list_free(&words);
    return status;
}

static bool make_timing_options(const Arguments *arguments, asr_options **timing, Error *error)
{
    const char *model = getenv("ASR_MODEL");
    if (!model || !*model || strcmp(model, "auto") == 0) model = TIMING_MODEL;
    bool ok = asr_options_create(timing, error) == ASR_OK &&
              asr_options_set(*timing, "model", model, error) == ASR_OK;
    for (const char *const *name = timing_options; ok && *name; name++) {
        const char *value = arguments_typed(arguments, *name);
        ok = !value || asr_options_set(*timing, *name, value, error) == ASR_OK;
    }
    return ok;
}

/* The track and the channel that a transcript with these options is of. */
static bool choose_sound(const Arguments *arguments, SoundWish *wish, Error *error)
{
    const char *channel = arguments_typed(arguments, "channel");
    char *notice = NULL;
    wish->channel = channel ? (int)strtol(channel, NULL, 10) : 0;
    if (asr_choose_track(arguments->library, wish->path, &wish->track, &notice, error) != ASR_OK)
        return false;
    if (notice) report_notice("%s", notice);
    free(notice);
    SoundStream *trial = sound_open(*wish, error);
    sound_close(trial);
    return trial;
}

/* ---- Serving ---- */

/* In a session of its own, so that Ctrl-C does not close it. 0 if none was started. */
static pid_t open_browser(const char *url)
{
    if (!isatty(STDERR_FILENO) || !(getenv("DISPLAY") || getenv("WAYLAND_DISPLAY"))) return 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t process = 0;
    char *words[] = {"xdg-open", (char *)url, NULL};
    if (posix_spawnp(&process, words[0], &actions, &attributes, words, environ) != 0) process = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

/* A transcript keeps its port, so that a tab that is left open finds the next run. */
static Server *create_server(const Arguments *arguments, uint64_t id, Error *error)
{
    const EditFlags *flags = arguments->values;
    if (arguments_typed(arguments, "port")) return server_create(LOOPBACK, flags->port, error);
    Server *server = server_create(LOOPBACK, FIRST_PORT + (int)(id % PORT_COUNT), error);
    return server ? server : server_create(LOOPBACK, 0, error);
}

static bool serve(const Arguments *arguments, Editing *editing, const asr_options *timing,
                  Error *error)
{
    enum { WEEK_SECONDS = 7 * 24 * 3600 };
    const EditFlags *flags = arguments->values;
    ServerSettings settings = {
        .options = timing,
        .limits = {.upload_mib = 1024, WEEK_SECONDS, .requests = 32, .idle_seconds = 600},
        .editing = editing};
    asr_model *model = NULL;
    asr_recognizer *recognizer = NULL;
    Error lack;
    Server *server = create_server(arguments, editing->id, error);
    interrupt_wait_for_saving();
    bool ok = server && server_start(server, &settings, error);
    if (ok) {
        report_notice("corrections are saved in %s as you make them; Ctrl-C ends",
                      editing->file.path);
        report_notice("listening on %s", server_url(server));
    }
    pid_t browser = ok && !flags->no_browser ? open_browser(server_url(server)) : 0;
    while (ok && !interrupt_requested()) {
        ok = server_tend(server, error);
        if (browser && waitpid(browser, NULL, WNOHANG)) browser = 0;
        if (!server_wants_recognizer(server)) continue;
        if (launch_load(timing, &model, &recognizer, &lack) &&
            server_give_recognizer(server, recognizer, &lack))
            continue;
        server_deny_recognizer(server, &lack);
        if (!interrupt_requested())
            report_notice("warning: the times of new words will be estimates: %s", lack.message);
    }
    server_free(server);
    asr_recognizer_free(recognizer);
    asr_model_free(model);
    return ok;
}

static int edit(const Arguments *arguments, const char *path)
{
    Error error;
    const char *recording = arguments->operands[0];
    const char *source = arguments->operand_count == 2 ? arguments->operands[1] : NULL;
    bool is_new = !source && !path_exists(path);
    if (!check_saved_file(path, recording, &error) ||
        (!is_new && !check_unused_options(arguments, source ? source : path, &error)))
        return report_error(&error);
    int status = is_new ? transcribe(arguments, path) : EXIT_SUCCESS;
    if (status != EXIT_SUCCESS) return status;

    Editing editing = {fingerprint_place(path),
                       {.path = recording},
                       PTHREAD_MUTEX_INITIALIZER,
                       .file = {path, recording, .back_up = replace_back_up}};
    asr_options *timing = NULL;
    interrupt_install();
    bool ok = open_draft(&editing.file, source, &error) &&
              choose_sound(arguments, &editing.sound, &error) &&
              make_timing_options(arguments, &timing, &error) &&
              serve(arguments, &editing, timing, &error);
    asr_options_free(timing);
    draft_file_close(&editing.file);
    buffer_free(&editing.levels);
    return ok ? EXIT_SUCCESS : interrupt_report(&error);
}

static int run(const Arguments *arguments)
{
    Error error;
    char *path = check_operands(arguments, &error) ? choose_saved_file(arguments, &error) : NULL;
    int status = path ? edit(arguments, path) : report_error(&error);
    free(path);
    return status;
}

const Command edit_command = {
    .name = "edit",
    .operands = "RECORDING [TRANSCRIPT]",
    .summary = "Correct a transcript in the browser.",
    .details =
        "The transcript is JSON, SRT, VTT or a TextGrid. Without one it is the .json beside the\n"
        "recording, which is made first if it is not there. Corrections are saved in the JSON as\n"
        "they are made, and the original is kept as NAME.~1~. Other formats are never changed:\n"
        "their corrections go to a .json beside them. The model that times new words is opened\n"
        "only when there are some, and is " TIMING_MODEL " unless you name one.\n\n"
        "Examples:\n"
        "  asr edit interview.mp3\n"
        "  asr edit film.mkv film.srt",
    .options = {options, COUNT_OF(options), sizeof(EditFlags)},
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
