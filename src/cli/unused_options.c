#include "cli/unused_options.h"

#include <string.h>

#include "base/buffer.h"

#define NOT_LIVE "cannot go with live text, which follows the speech"
#define FOR_AUDIO "is for audio, and generate reads text"

static const struct {
    const char *command, *option;
    const char *harmless; /* the value that asks for what happens anyway, if there is one */
    const char *reason;
} unused[] = {
    {"stream", "reference", "false", NOT_LIVE},
    {"stream", "no-vad", "false", NOT_LIVE},
    {"stream", "mixed-languages", "false", NOT_LIVE},
    {"stream", "nbest", "1", NOT_LIVE},
    {"stream", "end", NULL, NOT_LIVE},
    {"stream", "lm", NULL, NOT_LIVE},
    {"stream", "speakers", "none", NOT_LIVE},
    {"stream", "voices", NULL, NOT_LIVE},
    {"stream", "channel", "1", "needs a file, and stream reads 16 kHz mono samples"},
    {"stream", "no-bleed", "false", "needs a file, and stream reads 16 kHz mono samples"},
    {"stream", "track", "1", "needs a file, and stream reads 16 kHz mono samples"},
    {"stream", "batch", "1", "needs several windows, and stream decodes one at a time"},
    {"align", "nbest", "1", "is for transcribe, since align writes the text that it is given"},
    {"plot", "nbest", "1", "is for transcribe, since plot draws one hypothesis"},
    {"plot", "word-times", "false", "is for transcribe, since plot draws tokens"},
    {"plot", "speakers", "none", "is for transcribe, since plot draws tokens"},
    {"plot", "voices", NULL, "is for transcribe, since plot draws tokens"},
    {"plot", "batch", "1", "needs several windows, and plot draws one"},
    {"generate", "language", "auto", FOR_AUDIO},
    {"generate", "mixed-languages", "false", FOR_AUDIO},
    {"generate", "no-vad", "false", FOR_AUDIO},
    {"generate", "full-context", "false", FOR_AUDIO},
    {"generate", "word-times", "false", FOR_AUDIO},
    {"generate", "start", "0", FOR_AUDIO},
    {"generate", "end", NULL, FOR_AUDIO},
    {"generate", "track", NULL, FOR_AUDIO},
    {"generate", "channel", NULL, FOR_AUDIO},
    {"generate", "no-bleed", "false", FOR_AUDIO},
    {"generate", "speakers", "none", FOR_AUDIO},
    {"generate", "voices", NULL, FOR_AUDIO},
};

static bool check_speaker_options(const Command *command, const Arguments *arguments, Error *error)
{
    /* Any request may ask for speakers. */
    if (strcmp(command->name, "serve") == 0 || strcmp(command->name, "edit") == 0) return true;
    const char *count = arguments_typed(arguments, "speakers");
    const char *voices = arguments_typed(arguments, "voices");
    if (count ? strcmp(count, "none") != 0 : voices != NULL) return true;
    return (!voices && !arguments_typed(arguments, "speaker-model")) ||
           FAIL(error, ASR_ERROR_USAGE, "--%s is for labelling speakers; give --speakers auto",
                voices ? "voices" : "speaker-model");
}

bool unused_options_check(const Command *command, const Arguments *arguments, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        const char *value = arguments_typed(arguments, unused[i].option);
        if (!value || strcmp(unused[i].command, command->name) != 0 ||
            (unused[i].harmless && strcmp(value, unused[i].harmless) == 0))
            continue;
        return FAIL(error, ASR_ERROR_USAGE, "--%s %s; leave it out", unused[i].option,
                    unused[i].reason);
    }
    /* Any request may bring a temperature, so a server's seed is never idle. */
    if (strcmp(command->name, "serve") == 0 && !arguments_typed(arguments, "temperature") &&
        asr_options_set(arguments->library, "temperature", "0", error) != ASR_OK)
        return false;
    return check_speaker_options(command, arguments, error) &&
           asr_options_check(arguments->library, error) == ASR_OK;
}
