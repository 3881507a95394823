#include "train/tasks/finetune/inputs.h"

#include <stdlib.h>

#include "base/file.h"
#include "models/registry/locate.h"
#include "models/registry/registry.h"
#include "store/hub/hub.h"
#include "train/loop/run_folder.h"
#include "train/tasks/finetune/choice.h"
#include "train/tasks/finetune/crops.h"
#include "train/tasks/finetune/spelling.h"
#include "train/tasks/finetune/tuned.h"

/* On so much Czech, at a WER of 11, the interval of a change was 1.6 points either way. */
#define ENOUGH_VALIDATION_SECONDS 300

static bool is_same_folder(const char *one, const char *other)
{
    uint64_t first = 0, second = 0;
    return one && other && file_identity(one, &first) && file_identity(other, &second) &&
           first == second;
}

/* The usual advice for a folder that is taken is to delete it. */
static bool check_output(const FinetuneInputs *inputs, Error *error)
{
    const char *out = inputs->request.common.out;
    if (!out) return true;
    char *adapter = text_format(error, "%s/" RUN_ADAPTER, out);
    bool ok = adapter && (!(is_same_folder(out, inputs->files.folder) ||
                            is_same_folder(out, inputs->files.adapter_folder) ||
                            is_same_folder(adapter, inputs->files.adapter_folder)) ||
                          FAIL(error, ASR_ERROR_USAGE,
                               "--out: %s holds the model that is to be adapted, which must stay "
                               "as it is; name a new folder",
                               out));
    free(adapter);
    return ok;
}

static bool open_model(FinetuneInputs *inputs, Progress progress, Error *error)
{
    const FinetuneRequest *request = &inputs->request;
    const char *name = inputs->name;
    char *folder = model_locate(name, progress, error);
    bool ok = folder && model_files_open(&inputs->files, folder, progress, error) &&
              check_output(inputs, error) &&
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
    if (!tuned_check_names(finetuning, request, error)) return false;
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

static CorpusRules rules_for(const FinetuneInputs *inputs, const Model *model,
                             const Observer *observer)
{
    enum { LONGEST_TEXT = 8192 }; /* characters; the limit on tokens comes first */
    const TrainRequest *common = &inputs->request.common;
    int positions = model->network->config.decoder.positions;
    /* A stored run that knows no `minutes` has held out the usual share. */
    bool usual_share = inputs->stored && !json_object_get(inputs->stored, "minutes");
    return (CorpusRules){(double)model->window_frames / MEL_FRAMES_PER_SECOND,
                         LONGEST_TEXT,
                         common->skip_bad_rows,
                         observer->note,
                         observer->user,
                         observer->progress,
                         request_threads(common),
                         common->task == TASK_TRANSLATE,
                         model->tokenizer,
                         learns_windows(model)
                             ? positions - model->family->finetuning->special_tokens
                             : MAX_HYPOTHESIS_LENGTH,
                         .held_seconds = usual_share ? 0 : ENOUGH_VALIDATION_SECONDS};
}

static bool open_corpora(FinetuneInputs *inputs, const Model *model, const Observer *observer,
                         Error *error)
{
    const FinetuneRequest *request = &inputs->request;
    CorpusRules rules = rules_for(inputs, model, observer), transcribed = rules;
    transcribed.translate = false;
    /* With a row more or less, a new draw would validate on rows that have been learned. */
    bool resumes = inputs->stored && folder_holds(request->common.out, RUN_HELD_OUT);
    char *held = resumes ? text_format(error, "%s/" RUN_HELD_OUT, request->common.out) : NULL;
    rules.held_list = held;
    bool ok =
        (held || !resumes) &&
        (!request->replay || corpus_open(&inputs->replay, request->replay, &transcribed, error)) &&
        splits_open(&inputs->splits, request->common.train, request->common.valid, rules, observer,
                    error);
    free(held);
    return ok;
}

/* The rows are checked before the model is known, by the rules of the one that identifies their
 * language. Every model that auto may choose is too large to train whole. */
static bool open_for_auto(FinetuneInputs *inputs, const Observer *observer, Error *error)
{
    ModelSet *set =
        model_set_open("auto", (ModelPrecision){true, true}, choice_reporter(observer), error);
    if (set && open_corpora(inputs, model_set_first(set), observer, error))
        inputs->name =
            choice_make(set, &inputs->splits.train.manifest, &inputs->request, observer, error);
    model_set_free(set);
    inputs->request.lora = true;
    return inputs->name && open_model(inputs, observer->progress, error);
}

/* Only a few of Parakeet's blocks fit in memory whole, and on Czech the last four gained nothing.
 */
static bool prefers_lora(const FinetuneInputs *inputs, const FinetuneConfig *config)
{
    return !inputs->request.lora && !learns_windows(&inputs->original) && !inputs->request.freeze &&
           !config->layers && !finetune_key_given(config, "embedding_share") &&
           !inputs->files.adapter_folder;
}

static bool prepare_windows(FinetuneInputs *inputs, const Observer *observer, Error *error)
{
    const FinetuneRequest *request = &inputs->request;
    const TrainRequest *common = &request->common;
    CorpusRules rules = rules_for(inputs, &inputs->original, observer);
    Offline *recognizer = offline_create(&inputs->original, common->task, finetune_device(request),
                                         1, observer->interrupted, error);
    bool ok = recognizer &&
              settle_languages(inputs, common->language, recognizer, observer, error) &&
              (!request->short_context ||
               crops_make(&inputs->crops, &inputs->splits.train, &rules, recognizer, error));
    offline_free(recognizer);
    const char *other = NULL;
    return ok &&
           (rules.translate || inputs->language.unlisted ||
            (row_languages_add_script(&inputs->splits.train, &inputs->language.script, error) &&
             row_languages_add_script(&inputs->splits.valid, &other, error))) &&
           encode_texts(inputs, request, error);
}

static bool prepare_utterances(FinetuneInputs *inputs, const Observer *observer, Error *error)
{
    const Model *model = &inputs->original;
    const char *given = inputs->request.common.language;
    Splits *splits = &inputs->splits;
    bool *taught = inputs->language.taught = allocate(model->language_count, sizeof *taught, error);
    return taught && row_languages_label(&splits->train, given, model, taught, error) &&
           row_languages_label(&splits->valid, given, model, NULL, error) &&
           row_languages_label(&inputs->replay, NULL, model, NULL, error) &&
           spelling_encode(&inputs->train, &splits->train, model, observer, error) &&
           spelling_encode(&inputs->valid, &splits->valid, model, NULL, error) &&
           spelling_encode(&inputs->replayed, &inputs->replay, model, observer, error);
}

bool finetune_inputs_open(FinetuneInputs *inputs, const FinetuneRequest *request,
                          FinetuneConfig *config, const Observer *observer, Error *error)
{
    const TrainRequest *common = &request->common;
    *inputs =
        (FinetuneInputs){*request, .stored = common->out ? run_folder_settings(common->out) : NULL};
    const char *name = common->init ? common->init : model_default_name();
    bool automatic = model_name_is_auto(name), ok = false;
    if (choice_is_open(request, config)) {
        ok = open_for_auto(inputs, observer, error);
    } else {
        if (automatic) NOTE(observer, "adapting base, for these options; -m chooses another model");
        inputs->name = text_format(error, "%s", automatic ? "base" : name);
        ok = inputs->name && open_model(inputs, observer->progress, error) &&
             open_corpora(inputs, &inputs->original, observer, error);
    }
    const Model *model = &inputs->original;
    if (ok && prefers_lora(inputs, config)) {
        NOTE(observer, "adapting every block with LoRA; layers=N trains the last blocks whole");
        inputs->request.lora = true;
    }
    return ok &&
           finetune_config_complete(config, &inputs->request, model,
                                    corpus_minutes(&inputs->splits.train), inputs->stored, error) &&
           (learns_windows(model) ? prepare_windows(inputs, observer, error)
                                  : prepare_utterances(inputs, observer, error));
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
    json_decref(inputs->stored);
    free(inputs->language.taught);
    free(inputs->name);
}

bool finetune_inputs_plan(const FinetuneInputs *inputs, const FinetuneConfig *config, int epoch,
                          Packing *packing, Error *error)
{
    const PackingSource *replay = inputs->replay.manifest.count ? &inputs->replayed : NULL;
    return packing_plan(packing, &inputs->train, replay, &config->packing, epoch, error);
}
