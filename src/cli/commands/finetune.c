/* asr finetune */
#include <stdlib.h>

#include "cli/console/terminal.h"
#include "cli/train/command.h"
#include "train/tasks/finetune/finetune.h"

typedef struct {
    FinetuneRequest request;
    bool show_config;
} FinetuneFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(FinetuneFlags, name)

static const Option options[] = {
    {{"model", 'm', "MODEL", NULL,
      "parakeet, a size, owner/name or folder (default $ASR_MODEL, else auto)"},
     FIELD(OPTION_TEXT, request.common.init)},
    TRAINING_OPTIONS,
    {{"language", 'l', "CODE", NULL,
      "any code, even one that Whisper lacks (default the manifest's)"},
     FIELD(OPTION_TEXT, request.common.language)},
    {{"lora", 0, NULL, NULL, "train small adapters, not the weights, in less memory"},
     FIELD(OPTION_SWITCH, request.lora)},
    {{"lora-modules", 0, "NAMES", NULL,
      "some of q_proj,k_proj,v_proj and out_proj,fc1,fc2 or o_proj,linear1,linear2"},
     FIELD(OPTION_TEXT, request.lora_modules)},
    {{"freeze", 0, "PARTS", NULL,
      "some of stem,encoder,decoder,embeddings and cross-attention or joint,none"},
     FIELD(OPTION_TEXT, request.freeze)},
    {{"replay", 0, "MANIFEST", NULL, "other speech to mix in, so that it is not forgotten"},
     FIELD(OPTION_TEXT, request.replay)},
    {{"short-context", 0, NULL, NULL, "teach the model to do without padding, and nothing else"},
     FIELD(OPTION_SWITCH, request.short_context)},
    {{"accept-changes", 0, NULL, NULL, "resume although the manifests have been corrected"},
     FIELD(OPTION_SWITCH, request.accept_changes)},
    {{"show-example", 0, NULL, NULL, "print one window's tokens and loss mask, and stop"},
     FIELD(OPTION_SWITCH, request.show_example)},
    {{"show-config", 0, NULL, NULL, "print every key with its value and meaning, and stop"},
     FIELD(OPTION_SWITCH, show_config)},
};

static int run(const Arguments *arguments)
{
    const FinetuneFlags *flags = arguments->values;
    const FinetuneRequest *request = &flags->request;
    Error error;
    FinetuneConfig config;
    if (!finetune_config_load(&config, request, arguments->operands, arguments->operand_count,
                              &error))
        return report_error(&error);
    if (flags->show_config) {
        FinetuneKeys keys;
        finetune_keys(&keys);
        return train_command_show_keys(&keys.table, &config);
    }
    if (!request->common.train ||
        (!request->show_example && (!request->common.out || !*request->common.out)))
        return report_usage("--train and --out are both needed; see 'asr finetune --help'");

    TrainDisplay display;
    Observer observer = train_command_begin(&display, request->common.out);
    Buffer example = {0};
    bool ok = request->show_example
                  ? finetune_show_example(&config, request, &observer, &example, &error)
                  : finetune(&config, request, &observer, &error);
    int status = train_command_end(&display, ok, &error);
    if (ok) terminal_put(buffer_text(&example), stdout);
    buffer_free(&example);
    return status;
}

const Command finetune_command = {
    .name = "finetune",
    .operands = "[-m MODEL] --train MANIFEST --out FOLDER [KEY=VALUE...]",
    .summary = "Adapt Parakeet or Whisper to your own speech.",
    .details =
        "'asr prepare' makes a manifest, and --show-config lists the keys. The same command run\n"
        "again resumes.\n\n"
        "Example:\n  asr finetune -l cs --train mine.tsv --out my-model\n"
        "  asr transcribe -m my-model new.wav",
    .options = {options, COUNT_OF(options), sizeof(FinetuneFlags)},
    .run = run,
    .shares_work = true,
};
