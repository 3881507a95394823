#include <stdlib.h>
#include <string.h>

#include "base/options/suggest.h"
#include "cli/command.h"
#include "cli/manual/generate.h"
#include "cli/process/memory_limit.h"

extern const Command transcribe_command, stream_command, serve_command, align_command, edit_command,
    convert_command, score_command, train_command, prepare_command, finetune_command, plot_command,
    info_command, pull_command, generate_command, speak_command;

static const Command *const commands[] = {
    &transcribe_command, &stream_command,   &serve_command,    &align_command,
    &edit_command,       &convert_command,  &score_command,    &train_command,
    &prepare_command,    &finetune_command, &generate_command, &speak_command,
    &plot_command,       &info_command,     &pull_command,     NULL,
};

static int print_commands(FILE *stream, int status)
{
    fputs("usage: asr COMMAND [OPTIONS]\n\nSpeech to text on a CPU.\n\n", stream);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'asr COMMAND --help' describes one, and 'asr --version' gives the version.\n"
          "'asr --generate man|bash|zsh|fish' prints the manual or a shell's completions.\n\n"
          "Example:\n  asr transcribe talk.mp3\n",
          stream);
    return status;
}

static int dispatch(int count, char **words)
{
    if (count < 2) return print_commands(stderr, EXIT_USAGE);
    const char *name = words[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        return print_commands(stdout, EXIT_SUCCESS);
    }
    if (strcmp(name, "--version") == 0) {
        printf("asr %s\n", asr_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--generate") == 0) return generate_run(commands, count - 2, words + 2);
    Suggestion suggestion = {.typed = name};
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return command_run_ranked(*command, count - 2, words + 2);
        suggestion_offer(&suggestion, (*command)->name);
    }
    if (!suggestion.nearest) return report_usage("%s: no such command; see 'asr --help'", name);
    return report_usage("%s: no such command; did you mean %s?", name, suggestion.nearest);
}

int main(int count, char **words)
{
    memory_limit_heed();
    int status = dispatch(count, words);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        Error error;
        error_set_errno(&error, "standard output", "write");
        return report_error(&error);
    }
    return status;
}
