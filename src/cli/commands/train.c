/* asr train */

#include "cli/train/command.h"
#include "train/tasks/recognition/config_file.h"
#include "train/tasks/recognition/recognition.h"
#include "train/tasks/voice/voice.h"

typedef struct {
    TrainRequest request;
    char *lexicon;
    bool show_config;
} TrainFlags;

#define BOTH_NEEDED "--train and --out are both needed; see 'asr train --help'"
#define FIELD(kind, name) .type = (kind), .offset = offsetof(TrainFlags, name)

static const Option options[] = {
    TRAINING_OPTIONS,
    {{"init", 0, "MODEL", NULL, "start from this model's matching tensors"},
     FIELD(OPTION_TEXT, request.init)},
    {{"language", 'l', "CODE", NULL, "labels the model's transcripts (default the manifest's)"},
     FIELD(OPTION_TEXT, request.language)},
    {{"lexicon", 0, "FILE", NULL,
      "a voice's pronunciations, or none (default CMUdict for English)"},
     FIELD(OPTION_TEXT, lexicon)},
    {{"show-config", 0, NULL, NULL, "print every key with its value and meaning, and stop"},
     FIELD(OPTION_SWITCH, show_config)},
};

static int run_voice(const Arguments *arguments)
{
    const TrainFlags *flags = arguments->values;
    const TrainRequest *request = &flags->request;
    Error error;
    VoiceTraining config;
    if (!voice_training_load(&config, arguments->operands[0], arguments->operands + 1,
                             arguments->operand_count - 1, &error)) {
        return report_error(&error);
    }
    if (flags->show_config) return train_command_show_keys(&voice_training_table, &config);
    if (!request->train || !request->out || !*request->out) return report_usage(BOTH_NEEDED);

    TrainDisplay display;
    Observer observer = train_command_begin(&display, request->out);
    return train_command_end(
        &display, train_voice(&config, request, flags->lexicon, &observer, &error), &error);
}

static int run(const Arguments *arguments)
{
    const TrainFlags *flags = arguments->values;
    const TrainRequest *request = &flags->request;
    if (!arguments->operand_count)
        return report_usage(
            "name a preset, such as tiny, or a config file; see 'asr train --help'");
    if (voice_training_is_named(arguments->operands[0])) return run_voice(arguments);
    if (flags->lexicon) return report_usage("--lexicon is for training a voice; leave it out");
    Error error;
    TrainConfig config;
    if (!train_config_load(&config, arguments->operands[0], arguments->operands + 1,
                           arguments->operand_count - 1, &error)) {
        return report_error(&error);
    }
    if (flags->show_config) return train_command_show_keys(&train_config_table, &config);
    if (!request->train || !request->out || !*request->out) return report_usage(BOTH_NEEDED);

    TrainDisplay display;
    Observer observer = train_command_begin(&display, request->out);
    return train_command_end(&display, train_recognizer(&config, request, &observer, &error),
                             &error);
}

const Command train_command = {
    .name = "train",
    .operands = "CONFIG --train MANIFEST --out FOLDER [KEY=VALUE...]",
    .summary = "Train a new model from scratch.",
    .details = "CONFIG is an INI file or a preset: tiny or conformer for an hour of speech, small\n"
               "for ten, librispeech-100 for a hundred, and text for text as the source. The same\n"
               "command run again resumes. The presets voice and voice-autoregressive learn to\n"
               "speak, from an hour of one speaker who has agreed to it; see 'asr speak'.\n\n"
               "Example:\n  asr train tiny --train mine.tsv --out my-model epochs=40\n"
               "  asr transcribe -m my-model new.wav",
    .options = {options, COUNT_OF(options), sizeof(TrainFlags)},
    .run = run,
    .shares_work = true,
};
