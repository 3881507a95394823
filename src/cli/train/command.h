/* What `asr train` and `asr finetune` share. */
#ifndef ASR_CLI_TRAIN_COMMAND_H
#define ASR_CLI_TRAIN_COMMAND_H

#include "cli/command.h"
#include "cli/train/display.h"
#include "train/tasks/request.h"

#define REQUEST_FIELD(kind, name) .type = (kind), .offset = offsetof(TrainRequest, name)

/* For a table of flags that begin with a TrainRequest. */
#define TRAINING_OPTIONS                                                                           \
    {{"train", 0, "MANIFEST", NULL, "recordings and their transcripts"},                           \
     REQUEST_FIELD(OPTION_TEXT, train)},                                                           \
        {{"valid", 0, "MANIFEST", NULL,                                                            \
          "to validate on (default some speakers held out of --train)"},                           \
         REQUEST_FIELD(OPTION_TEXT, valid)},                                                       \
        {{"out", 'o', "FOLDER", NULL, "for the model, its checkpoint and its report"},             \
         REQUEST_FIELD(OPTION_TEXT, out)},                                                         \
        {{"task", 0, "transcribe|translate", "transcribe",                                         \
          "translate learns the translation column"},                                              \
         REQUEST_FIELD(OPTION_CHOICE, task)},                                                      \
        {{"skip-bad-rows", 0, NULL, NULL, "list bad rows, and train on the rest"},                 \
         REQUEST_FIELD(OPTION_SWITCH, skip_bad_rows)},                                             \
        {{"device", 0, DEVICE_NAMES, "cpu", "where the model learns"},                             \
         REQUEST_FIELD(OPTION_CHOICE, device)},                                                    \
    {                                                                                              \
        {"threads", 't', "N", NULL, "at most this many (default the cores this process may use)"}, \
            REQUEST_FIELD(OPTION_INT, threads), .least = 1, .most = 1024                           \
    }

/* Each of these that returns an int gives the exit status. */
int train_command_show_keys(const OptionTable *keys, const void *config);

Observer train_command_begin(TrainDisplay *display, const char *folder);
int train_command_end(TrainDisplay *display, bool ok, const Error *error);

#endif
