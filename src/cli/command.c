#include "cli/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/options/suggest.h"
#include "cli/console/progress_bar.h"
#include "cli/help.h"
#include "cli/process/memory_limit.h"
#include "cli/unused_options.h"
#include "comm/comm.h"

/* A rank other than the leader keeps its error for the leader to print. */
static Error last_error = {ASR_ERROR_FILE, "failed"};

int report_error(const Error *error)
{
    last_error = *error;
    Error shown = *error;
    memory_limit_explain(&shown);
    if (comm_leads()) fprintf(stderr, "asr: %s\n", shown.message);
    if (error->status == ASR_ERROR_USAGE) return EXIT_USAGE;
    return error->status == ASR_ERROR_CANCELLED ? EXIT_INTERRUPTED : EXIT_FAILURE;
}

static Error describe(asr_status status, const char *format, va_list arguments)
{
    Error error;
    char message[sizeof error.message];
    vsnprintf(message, sizeof message, format, arguments);
    error_set(&error, status, "%s", message);
    return error;
}

void report_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error notice = describe(ASR_OK, format, arguments);
    va_end(arguments);
    progress_bar_erase();
    fprintf(stderr, "asr: %s\n", notice.message);
}

void report_line(void *user, const char *line)
{
    (void)user;
    report_notice("%s", line);
}

void report_model_work(asr_options *options)
{
    static ProgressBar bar;
    bar = progress_bar_create();
    asr_options_set_reporter(options, progress_bar_report, report_line, &bar);
}

static void print_note(void *user, const Error *note)
{
    (void)user;
    if (note->status == ASR_OK) {
        report_notice("%s", note->message);
    } else {
        progress_bar_erase();
        report_error(note);
    }
}

const Notes printed_notes = {.report = print_note};

int report_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Error error = describe(ASR_ERROR_USAGE, format, arguments);
    va_end(arguments);
    return report_error(&error);
}

const asr_option_info help_option = {.name = "help", .letter = 'h', .help = "show this help"};

static const asr_option_info *borrowed_option_at(const Command *command, size_t index)
{
    if (command->borrows == BORROWS_LAYOUT) return asr_layout_option_at(index);
    return command->borrows == BORROWS_SCORER ? asr_scorer_option_at(index) : NULL;
}

size_t command_option_count(const Command *command)
{
    size_t borrowed = 0;
    while (borrowed_option_at(command, borrowed)) borrowed++;
    return command->options.count + borrowed;
}

const asr_option_info *command_option_at(const Command *command, size_t index)
{
    size_t own = command->options.count, count = command_option_count(command);
    if (index < own) return &command->options.options[index].info;
    if (index < count) return borrowed_option_at(command, index - own);
    return command->takes_library_options ? asr_option_at(index - count) : NULL;
}

const char *arguments_typed(const Arguments *arguments, const char *name)
{
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) {
        if (strcmp(option->name, name) == 0) return arguments->typed[i];
    }
    for (size_t i = 0; i < arguments->own->count; i++) {
        if (strcmp(arguments->own->options[i].info.name, name) == 0) return arguments->typed_own[i];
    }
    return NULL;
}

/* `flag` is "--name" or "-x". */
static bool find_option(const Command *command, const char *flag, size_t *index, Error *error)
{
    Suggestion suggestion = {.typed = flag + strspn(flag, "-")};
    const asr_option_info *option = NULL;
    for (*index = 0; (option = command_option_at(command, *index)); ++*index) {
        if (flag[1] == '-' ? strcmp(flag + 2, option->name) == 0 : flag[1] == option->letter) {
            return true;
        }
        suggestion_offer(&suggestion, option->name);
    }
    if (suggestion.nearest) {
        return FAIL(error, ASR_ERROR_USAGE, "%s: no such option; did you mean --%s?", flag,
                    suggestion.nearest);
    }
    return FAIL(error, ASR_ERROR_USAGE, "%s: no such option; see 'asr %s --help'", flag,
                command->name);
}

static bool set_option(const Command *command, Arguments *arguments, size_t index,
                       const char *value, Error *error)
{
    const char *name = command_option_at(command, index)->name;
    size_t count = command_option_count(command);
    if (index < command->options.count) {
        arguments->typed_own[index] = value;
        return options_set(&command->options, arguments->values, name, value, error);
    }
    if (index >= count) {
        arguments->typed[index - count] = value;
        return asr_options_set(arguments->library, name, value, error) == ASR_OK;
    }
    return (arguments->layout ? asr_layout_set(arguments->layout, name, value, error)
                              : asr_scorer_set(arguments->scorer, name, value, error)) == ASR_OK;
}

/* Takes "--name", "--name=value", "--name value", "-x", "-xvalue" or "-x value" at `*at`. */
static bool parse_option(const Command *command, Arguments *arguments, int count, char **words,
                         int *at, Error *error)
{
    const char *word = words[*at];
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2, index = 0;
    const char *value = word[length] ? word + length + is_long : NULL;
    char flag[128];
    snprintf(flag, sizeof flag, "%.*s", (int)length, word);
    if (!find_option(command, flag, &index, error)) return false;

    const asr_option_info *option = command_option_at(command, index);
    if (!value && option->argument) {
        if (++*at == count) {
            return FAIL(error, ASR_ERROR_USAGE, "%s needs a value: %s", flag, option->argument);
        }
        value = words[*at];
    }
    if (!value) value = "true";
    Error cause;
    bool ok = set_option(command, arguments, index, value, &cause);
    return ok || FAIL(error, cause.status, "--%s", cause.message);
}

static int parse_and_run(const Command *command, Arguments *arguments, int count, char **words)
{
    Error error;
    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        char *word = words[at];
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments->operands[arguments->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            if (comm_leads()) help_print(command);
            return EXIT_SUCCESS;
        } else if (!parse_option(command, arguments, count, words, &at, &error)) {
            return report_error(&error);
        }
    }
    if (!unused_options_check(command, arguments, &error)) return report_error(&error);
    return command->run(arguments);
}

int command_run(const Command *command, int count, char **words)
{
    Error error;
    /* Operands are gathered at the front of `words`, behind the word being read. */
    Arguments arguments = {.values = allocate(command->options.struct_size, 1, &error),
                           .operands = words,
                           .own = &command->options};
    if (!arguments.values) return report_error(&error);
    size_t library_count = 0;
    while (asr_option_at(library_count)) library_count++;
    arguments.typed =
        allocate(library_count + command->options.count, sizeof *arguments.typed, &error);
    if (arguments.typed) arguments.typed_own = arguments.typed + library_count;
    bool ready = arguments.typed && options_init(&command->options, arguments.values, &error) &&
                 (command->borrows != BORROWS_LAYOUT ||
                  asr_layout_create(&arguments.layout, &error) == ASR_OK) &&
                 (command->borrows != BORROWS_SCORER ||
                  asr_scorer_create(&arguments.scorer, &error) == ASR_OK) &&
                 (!command->takes_library_options ||
                  asr_options_create(&arguments.library, &error) == ASR_OK);
    if (ready && arguments.library) report_model_work(arguments.library);
    int status = ready ? parse_and_run(command, &arguments, count, words) : report_error(&error);
    asr_options_free(arguments.library);
    asr_layout_free(arguments.layout);
    asr_scorer_free(arguments.scorer);
    options_free(&command->options, arguments.values);
    free(arguments.values);
    free(arguments.typed);
    return status;
}

int command_run_ranked(const Command *command, int count, char **words)
{
    Error error;
    if (command->writes_alone && comm_launched() > 1)
        return report_usage("%s does not share its work between ranks; run it without the launcher",
                            command->name);
    if (command->shares_work && !comm_begin(&error)) return report_error(&error);
    int status = command_run(command, count, words);
    error = last_error;
    if (!comm_agree(status == EXIT_SUCCESS, &error) && status == EXIT_SUCCESS && comm_leads())
        status = report_error(&error);
    fflush(stdout);
    comm_end();
    return status;
}
