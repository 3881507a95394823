#include "train/tasks/finetune/syllabus.h"

#include <stdlib.h>

#include "models/registry/locate.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"
#include "train/tasks/finetune/crops.h"
#include "train/tasks/finetune/lesson.h"

static bool open_original(Syllabus *syllabus, const FinetuneRequest *request, Progress progress,
                          Error *error)
{
    const char *name = syllabus->name =
        request->common.init ? request->common.init : model_default_name();
    char *folder = model_locate(name, progress, error);
    bool ok = folder && model_files_open(&syllabus->files, folder, progress, error) &&
              model_open(&syllabus->original, folder, true, progress, error);
    free(folder);
    if (!ok) return false;
    syllabus->original.translates = true; /* it may learn to, and is scored before that */
    const Model *model = &syllabus->original;
    if (!model_has_timestamps(model))
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: not a Whisper; go on from it with 'asr train --init'", name);
    if (model->tokens.first_time + model->network->config.encoder.positions >=
        model->network->config.vocabulary)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: its vocabulary lacks timestamps for the whole window", name);
    if (!model->multilingual && request->common.task == TASK_TRANSLATE)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: has no token for translation; use a model without .en", name);
    if (model->short_context && request->short_context)
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s: has a short context already, and keeps it; leave out --short-context",
                    name);
    return !request->lora || !syllabus->files.adapter_folder ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s: an adapter cannot be the base of another; leave out --lora, or give the "
                "merged model",
                name);
}

/* Validation rows without a token of their own take that of the training rows. */
static bool settle_languages(Syllabus *syllabus, const char *given, Offline *listener,
                             const Observer *observer, Error *error)
{
    const Model *model = &syllabus->original;
    Tongue *tongue = &syllabus->tongue, other;
    if (!tongue_settle(&syllabus->material.train, given, model, listener, observer, tongue, error))
        return false;
    Model tuned = *model;
    tuned.language = tongue->token;
    tuned.unlisted_language = (char *)tongue->unlisted;
    return tongue_settle(&syllabus->material.valid, given, &tuned, listener, observer, &other,
                         error) &&
           (!syllabus->replay.manifest.count ||
            tongue_settle(&syllabus->replay, NULL, model, listener, observer, &other, error));
}

static bool encode_texts(Syllabus *syllabus, const FinetuneRequest *request, Error *error)
{
    const Tokenizer *tokenizer = syllabus->original.tokenizer;
    const Corpus *train = request->short_context ? &syllabus->crops : &syllabus->material.train;
    PackingSource *sources[] = {&syllabus->train, &syllabus->valid, &syllabus->replayed};
    const Corpus *corpora[] = {train, &syllabus->material.valid, &syllabus->replay};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!packing_source_init(sources[i], corpora[i], tokenizer, error)) return false;
        const Buffer *tokens = &sources[i]->tokens;
        for (size_t t = 0; t < tokens->size / sizeof(int32_t); t++) {
            if (((const int32_t *)tokens->data)[t] >= syllabus->original.tokens.text_end)
                return FAIL(error, ASR_ERROR_FORMAT,
                            "the model's tokenizer.json has text among its special tokens");
        }
    }
    syllabus->train.translate = syllabus->valid.translate = request->common.task == TASK_TRANSLATE;
    return true;
}

bool syllabus_open(Syllabus *syllabus, const FinetuneRequest *request, FinetuneConfig *config,
                   const Observer *observer, Error *error)
{
    enum { LONGEST_TEXT = 8192 }; /* characters; the limit on tokens comes first */
    *syllabus = (Syllabus){0};
    const TrainRequest *common = &request->common;
    if (!open_original(syllabus, request, observer->progress, error)) return false;
    const Model *model = &syllabus->original;
    finetune_config_complete(config, request, &model->network->config);
    CorpusRules rules = {(double)model->window_frames / MEL_FRAMES_PER_SECOND,
                         LONGEST_TEXT,
                         common->skip_bad_rows,
                         observer->note,
                         observer->user,
                         observer->progress,
                         request_threads(common),
                         .tokenizer = model->tokenizer,
                         .longest_tokens =
                             model->network->config.decoder.positions - LESSON_SPECIAL_TOKENS};
    if (request->replay && !corpus_open(&syllabus->replay, request->replay, &rules, error))
        return false;
    rules.translate = common->task == TASK_TRANSLATE;
    if (!material_open(&syllabus->material, common->train, common->valid, rules, observer, error))
        return false;
    Offline *listener = offline_create(model, common->task, finetune_device(request), 1,
                                       observer->interrupted, error);
    bool ok = listener && settle_languages(syllabus, common->language, listener, observer, error) &&
              (!request->short_context ||
               crops_make(&syllabus->crops, &syllabus->material.train, &rules, listener, error));
    offline_free(listener);
    return ok && encode_texts(syllabus, request, error);
}

void syllabus_close(Syllabus *syllabus)
{
    packing_source_free(&syllabus->train);
    packing_source_free(&syllabus->valid);
    packing_source_free(&syllabus->replayed);
    corpus_free(&syllabus->crops);
    corpus_free(&syllabus->replay);
    material_free(&syllabus->material);
    model_close(&syllabus->original);
    weight_files_close(&syllabus->files);
}

bool syllabus_plan(const Syllabus *syllabus, const FinetuneConfig *config, int epoch,
                   Packing *packing, Error *error)
{
    const PackingSource *replay = syllabus->replay.manifest.count ? &syllabus->replayed : NULL;
    return packing_plan(packing, &syllabus->train, replay, &config->packing, epoch, error);
}
