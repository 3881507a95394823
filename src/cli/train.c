/* asr train */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/train_display.h"
#include "train/config_file.h"
#include "train/scratch.h"

typedef struct {
    TrainRequest request;
    bool show_config;
} Flags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(Flags, name)

static const Option options[] = {
    {{"train", 0, "MANIFEST", NULL, "recordings and their transcripts"},
     FIELD(OPTION_TEXT, request.train)},
    {{"valid", 0, "MANIFEST", NULL, "to validate on (default some speakers held out of --train)"},
     FIELD(OPTION_TEXT, request.valid)},
    {{"out", 'o', "FOLDER", NULL, "for the model, its checkpoint and its report"},
     FIELD(OPTION_TEXT, request.out)},
    {{"init", 0, "MODEL", NULL, "start from this model's matching tensors"},
     FIELD(OPTION_TEXT, request.init)},
    {{"language", 'l', "CODE", NULL, "labels the model's transcripts (default the manifest's)"},
     FIELD(OPTION_TEXT, request.language)},
    {{"skip-bad-rows", 0, NULL, NULL, "list bad rows, and train on the rest"},
     FIELD(OPTION_SWITCH, request.skip_bad_rows)},
    {{"threads", 't', "N", NULL, "at most this many (default the cores this process may use)"},
     FIELD(OPTION_INT, request.threads),
     .least = 1,
     .most = 1024},
    {{"show-config", 0, NULL, NULL, "print every key with its value and meaning, and stop"},
     FIELD(OPTION_SWITCH, show_config)},
};

static int show_config(const TrainConfig *config)
{
    Error error;
    Buffer text = {0};
    train_config_describe(config, &text);
    bool ok = buffer_check(&text, &error);
    if (ok) fputs(text.data, stdout);
    buffer_free(&text);
    return ok ? EXIT_SUCCESS : report_error(&error);
}

static int run(const Arguments *arguments)
{
    const Flags *flags = arguments->values;
    const TrainRequest *request = &flags->request;
    if (!arguments->operand_count)
        return report_usage(
            "name a preset, such as tiny, or a config file; see 'asr train --help'");
    Error error;
    TrainConfig config;
    if (!train_config_load(&config, arguments->operands[0], arguments->operands + 1,
                           arguments->operand_count - 1, &error)) {
        return report_error(&error);
    }
    if (flags->show_config) return show_config(&config);
    if (!request->train || !request->out || !*request->out)
        return report_usage("--train and --out are both needed; see 'asr train --help'");

    interrupt_install();
    TrainDisplay display;
    Observer observer = train_display_observe(&display, request->out);
    bool ok = train_from_scratch(&config, request, &observer, &error);
    progress_bar_clear(&display.bar);
    if (ok) return EXIT_SUCCESS;
    /* Once training has begun, an interruption's own error says whether the run was saved. */
    return display.begun ? report_error(&error) : interrupt_report(&error);
}

const Command train_command = {
    .name = "train",
    .operands = "CONFIG --train MANIFEST --out FOLDER [KEY=VALUE...]",
    .summary = "Train a new model from scratch.",
    .details = "CONFIG is an INI file or a preset: tiny for an hour of speech, small for ten, and\n"
               "librispeech-100 for a hundred. The same command run again resumes.\n\n"
               "Example:\n  asr train tiny --train mine.tsv --out my-model epochs=40\n"
               "  asr transcribe -m my-model new.wav",
    .options = {options, COUNT_OF(options), sizeof(Flags)},
    .run = run,
};
