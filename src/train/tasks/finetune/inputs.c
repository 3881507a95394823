#include "train/tasks/finetune/inputs.h"

#include <stdlib.h>

#include "models/registry/locate.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"
#include "train/tasks/finetune/crops.h"

bool finetune_inputs_open_model(FinetuneInputs *inputs, const FinetuneRequest *request,
                                Progress progress, Error *error)
{
    *inputs = (FinetuneInputs){0};
    const char *name = request->common.init ? request->common.init : model_default_name();
    inputs->name = name = model_name_is_auto(name) ? "base" : name;
    char *folder = model_locate(name, progress, error);
    bool ok = folder && model_files_open(&inputs->files, folder, progress, error) &&
              model_open(&inputs->original, folder, true, progress, error);
    free(folder);
    if (!ok) return false;
    inputs->original.translates = true; /* it may learn to, and is scored before that */
    const Model *model = &inputs->original;
    const Finetuning *finetuning = model->family->finetuning;
    if (!finetuning)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: its family cannot be fine-tuned; go on from it with 'asr train --init'",
                    name);
    if (!finetuning->admit(model, request->common.task == TASK_TRANSLATE, error)) {
        error_prefix(error, "%s", name);
        return false;
    }
    if (model->short_context && request->short_context)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: has a short context already, and keeps it; leave out --short-context",
                    name);
    return !request->lora || !inputs->files.adapter_folder ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s: an adapter cannot be the base of another; leave out --lora, or give the "
                "merged model",
                name);
}

/* Validation rows without a token of their own take that of the training rows. */
static bool settle_languages(FinetuneInputs *inputs, const char *given, Offline *recognizer,
                             const Observer *observer, Error *error)
{
    const Model *model = &inputs->original;
    TunedLanguage *language = &inputs->language, other;
    if (!row_languages_settle(&inputs->splits.train, given, model, recognizer, observer, language,
                              error))
        return false;
    Model tuned = *model;
    tuned.language = language->token;
    tuned.unlisted_language = (char *)language->unlisted;
    return row_languages_settle(&inputs->splits.valid, given, &tuned, recognizer, observer, &other,
                                error) &&
           (!inputs->replay.manifest.count ||
            row_languages_settle(&inputs->replay, NULL, model, recognizer, observer, &other,
                                 error));
}

static bool encode_texts(FinetuneInputs *inputs, const FinetuneRequest *request, Error *error)
{
    const Tokenizer *tokenizer = inputs->original.tokenizer;
    const Corpus *train = request->short_context ? &inputs->crops : &inputs->splits.train;
    PackingSource *sources[] = {&inputs->train, &inputs->valid, &inputs->replayed};
    const Corpus *corpora[] = {train, &inputs->splits.valid, &inputs->replay};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!packing_source_init(sources[i], corpora[i], tokenizer, error)) return false;
        const Buffer *tokens = &sources[i]->tokens;
        for (size_t t = 0; t < tokens->size / sizeof(int32_t); t++) {
            if (((const int32_t *)tokens->data)[t] >= inputs->original.tokens.text_end)
                return FAIL(error, ASR_ERROR_FORMAT,
                            "the model's tokenizer.json has text among its special tokens");
        }
    }
    inputs->train.translate = inputs->valid.translate = request->common.task == TASK_TRANSLATE;
    return true;
}

bool finetune_inputs_open_data(FinetuneInputs *inputs, const FinetuneRequest *request,
                               FinetuneConfig *config, const Observer *observer, Error *error)
{
    enum { LONGEST_TEXT = 8192 }; /* characters; the limit on tokens comes first */
    const TrainRequest *common = &request->common;
    const Model *model = &inputs->original;
    finetune_config_complete(config, request, &model->network->config);
    CorpusRules rules = {(double)model->window_frames / MEL_FRAMES_PER_SECOND,
                         LONGEST_TEXT,
                         common->skip_bad_rows,
                         observer->note,
                         observer->user,
                         observer->progress,
                         request_threads(common),
                         .tokenizer = model->tokenizer,
                         .longest_tokens = model->network->config.decoder.positions -
                                           model->family->finetuning->special_tokens};
    if (request->replay && !corpus_open(&inputs->replay, request->replay, &rules, error))
        return false;
    rules.translate = common->task == TASK_TRANSLATE;
    if (!splits_open(&inputs->splits, common->train, common->valid, rules, observer, error))
        return false;
    Offline *recognizer = offline_create(model, common->task, finetune_device(request), 1,
                                         observer->interrupted, error);
    bool ok = recognizer &&
              settle_languages(inputs, common->language, recognizer, observer, error) &&
              (!request->short_context ||
               crops_make(&inputs->crops, &inputs->splits.train, &rules, recognizer, error));
    offline_free(recognizer);
    return ok && encode_texts(inputs, request, error);
}

void finetune_inputs_close(FinetuneInputs *inputs)
{
    packing_source_free(&inputs->train);
    packing_source_free(&inputs->valid);
    packing_source_free(&inputs->replayed);
    corpus_free(&inputs->crops);
    corpus_free(&inputs->replay);
    splits_free(&inputs->splits);
    model_close(&inputs->original);
    weight_files_close(&inputs->files);
}

bool finetune_inputs_plan(const FinetuneInputs *inputs, const FinetuneConfig *config, int epoch,
                          Packing *packing, Error *error)
{
    const PackingSource *replay = inputs->replay.manifest.count ? &inputs->replayed : NULL;
    return packing_plan(packing, &inputs->train, replay, &config->packing, epoch, error);
}
