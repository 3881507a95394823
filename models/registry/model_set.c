#include "models/registry/model_set.h"

#include <dirent.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/cores.h"
#include "base/path.h"
#include "models/parakeet/languages.h"
#include "models/parakeet/parakeet.h"
#include "models/registry/locate.h"
#include "models/registry/registry.h"
#include "store/hub/settings.h"

typedef enum {
    NO_CANDIDATE,
    PARAKEET,
    TURBO,
    LARGE,
    MEDIUM,
    SMALL,
    BASE,
    TINY,
    CANDIDATE_COUNT
} CandidateModel;

static const struct {
    const char *name, *repository;
    int download_mb, million_weights;
} candidates[CANDIDATE_COUNT] = {
    [PARAKEET] = {"parakeet", "nvidia/parakeet-tdt-0.6b-v3", 2510, 627},
    [TURBO] = {"turbo", "openai/whisper-large-v3-turbo", 1620, 809},
    [LARGE] = {"large-v3", "openai/whisper-large-v3", 3090, 1543},
    [MEDIUM] = {"medium", "openai/whisper-medium", 3060, 764},
    [SMALL] = {"small", "openai/whisper-small", 970, 242},
    [BASE] = {"base", "openai/whisper-base", 290, 73},
    [TINY] = {"tiny", "openai/whisper-tiny", 150, 38},
};

/* Only the first of each list, and base, are ever downloaded. Turbo cannot translate, and medium is
 * three times the download of small. */
static const struct {
    const char *purpose;
    CandidateModel order[CANDIDATE_COUNT];
} uses[USE_COUNT] = {
    [USE_MAIN] = {"European languages", {PARAKEET, TURBO, LARGE, MEDIUM, SMALL, BASE, TINY}},
    [USE_OTHER_LANGUAGES] = {"other languages, and options that only Whisper has",
                             {TURBO, LARGE, MEDIUM, SMALL, BASE, TINY}},
    [USE_TRANSLATION] = {"translation", {SMALL, MEDIUM, LARGE, BASE, TINY}},
    [USE_QUICK] = {"identifying languages", {BASE, SMALL, TINY, TURBO, MEDIUM, LARGE}},
};

/* Beside its weights, a model needs about so much to work in. */
enum { WORKING_MB = 300 };

struct ModelSet {
    pthread_mutex_t lock;
    ModelPrecision precision;
    bool cached_only;
    const Model *first;
    Model *named, *opened[CANDIDATE_COUNT];
    const Model *chosen[USE_COUNT];
    Error lacks[USE_COUNT]; /* why a use has no model, so that the hub is not asked again */
};

static void free_model(Model *model)
{
    if (model) model_close(model);
    free(model);
}

/* Takes over the folder. A folder goes by its last part, since its path is nobody else's business.
 */
static Model *open_folder(const ModelSet *set, const char *name, char *folder, Progress progress,
                          Error *error)
{
    Model *model = folder ? allocate(1, sizeof *model, error) : NULL;
    char *lasting = model && model_open(model, folder, set->precision.packed, progress, error)
                        ? model_lasting_name(name, error)
                        : NULL;
    if (lasting) {
        model->name = text_format(error, "%s", *lasting == '/' ? path_name(lasting) : lasting);
        model->quantized = set->precision.quantized;
        model->folder = folder;
    } else {
        free(folder);
    }
    free(lasting);
    if (model && model->name) return model;
    free_model(model);
    return NULL;
}

static void announce(Reporter reporter, CandidateModel candidate, ModelUse use)
{
    char line[256];
    snprintf(line, sizeof line,
             "downloading %s (%.1f GB, once) for %s; -m base is the small choice, at 0.3 GB",
             candidates[candidate].repository, candidates[candidate].download_mb / 1000.0,
             uses[use].purpose);
    if (candidate != BASE && !hub_offline_variable()) reporter_notify(reporter, line);
}

static char *locate_cached(CandidateModel candidate, Progress progress, Error *error)
{
    return model_locate_as(candidates[candidate].repository,
                           (HubRequest){.progress = progress, .cached_only = true}, error);
}

static bool check_memory(const ModelSet *set, CandidateModel candidate, Error *error)
{
    size_t weights =
        (size_t)candidates[candidate].million_weights * (set->precision.packed ? 11 : 40) / 10;
    size_t needed = weights + WORKING_MB, available = memory_available() / 1000000;
    return candidate >= BASE || needed <= available ||
           FAIL(error, ASR_ERROR_MEMORY, "%s needs %zu MB of memory, and there are %zu",
                candidates[candidate].name, needed, available);
}

static const Model *open_candidate(ModelSet *set, CandidateModel candidate, ModelUse use,
                                   Reporter reporter, Error *error)
{
    if (set->opened[candidate]) return set->opened[candidate];
    if (!check_memory(set, candidate, error)) return NULL;
    const char *repository = candidates[candidate].repository;
    char *folder = locate_cached(candidate, reporter.progress, error);
    bool may_download = candidate == BASE || (candidate == uses[use].order[0] && !set->named);
    if (!folder && may_download && !set->cached_only && error->status != ASR_ERROR_CANCELLED) {
        announce(reporter, candidate, use);
        folder = model_locate_as(
            repository, (HubRequest){.progress = reporter.progress, .impatient = set->first},
            error);
    }
    return set->opened[candidate] = open_folder(set, repository, folder, reporter.progress, error);
}

static const Model *choose(ModelSet *set, ModelUse use, Reporter reporter, Error *error)
{
    const CandidateModel *order = uses[use].order;
    for (const CandidateModel *candidate = order; *candidate; candidate++) {
        Error cause = {ASR_OK}, notice;
        const Model *model = open_candidate(set, *candidate, use, reporter, &cause);
        if (!model && (candidate == order || cause.status == ASR_ERROR_CANCELLED)) *error = cause;
        if (!model && cause.status == ASR_ERROR_CANCELLED) return NULL;
        if (!model) continue;
        if (set->cached_only) {
            const char *best = candidates[*order].name;
            if (error->status == ASR_ERROR_FILE || error->status == ASR_ERROR_NETWORK)
                error_set(error, error->status, "fetch it with 'asr pull %s', and restart", best);
            error_set(&notice, ASR_OK, "for %s, %s stands in for %s: %s", uses[use].purpose,
                      candidates[*candidate].name, best, error->message);
            if (candidate > order && use != USE_QUICK) reporter_notify(reporter, notice.message);
        } else if (set->named && use == USE_OTHER_LANGUAGES) {
            error_set(&notice, ASR_OK,
                      "some speech is in a language that %s lacks, and is given to %s",
                      set->named->name, candidates[*candidate].name);
            reporter_notify(reporter, notice.message);
        } else if (candidate > order && use != USE_QUICK) {
            error_set(&notice, ASR_OK, "using %s, the best model at hand, in place of %s: %s",
                      candidates[*candidate].name, candidates[*order].name, error->message);
            reporter_notify(reporter, notice.message);
        }
        return model;
    }
    return NULL;
}

const Model *model_set_get(ModelSet *set, ModelUse use, Reporter reporter, Error *error)
{
    pthread_mutex_lock(&set->lock);
    if (set->lacks[use].status != ASR_OK) {
        *error = set->lacks[use];
    } else if (!set->chosen[use]) {
        set->chosen[use] = choose(set, use, reporter, error);
        if (!set->chosen[use] && error->status != ASR_ERROR_CANCELLED) set->lacks[use] = *error;
    }
    const Model *model = set->chosen[use];
    pthread_mutex_unlock(&set->lock);
    return model;
}

bool model_set_preload(ModelSet *set, Reporter reporter, Error *error)
{
    const Model *named = set->named;
    bool needs_help = !named || !(named->multilingual || named->language);
    pthread_mutex_lock(&set->lock);
    set->cached_only = true;
    pthread_mutex_unlock(&set->lock);
    for (ModelUse use = 0; needs_help && use < USE_COUNT; use++) {
        if (named && use == USE_TRANSLATION) continue;
        if (!model_set_get(set, use, reporter, error) && error->status == ASR_ERROR_CANCELLED)
            return false;
    }
    return true;
}

/* A run keeps its best epochs beside the model until it ends. */
static void warn_if_unfinished(const Model *model, Reporter reporter)
{
    DIR *listing = folder_holds(model->folder, "run.json") ? opendir(model->folder) : NULL;
    bool unfinished = false;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unfinished |= fnmatch("epoch-[1-9]*.safetensors", entry->d_name, 0) == 0;
    if (listing) closedir(listing);
    Error notice;
    error_set(&notice, ASR_OK,
              "%s: its training has not finished, and this is its best epoch so far; the command "
              "that began it resumes it",
              model->name);
    if (unfinished) reporter_notify(reporter, notice.message);
}

ModelSet *model_set_open(const char *name, ModelPrecision precision, Reporter reporter,
                         Error *error)
{
    ModelSet *set = allocate(1, sizeof *set, error);
    if (!set) return NULL;
    pthread_mutex_init(&set->lock, NULL);
    set->precision = precision;
    if (!model_name_is_auto(name)) {
        set->named = open_folder(set, name, model_locate(name, reporter.progress, error),
                                 reporter.progress, error);
        set->first = set->chosen[USE_MAIN] = set->named;
        if (set->named) warn_if_unfinished(set->named, reporter);
    } else if (!(set->first = model_set_get(set, USE_QUICK, reporter, error)) &&
               error->status != ASR_ERROR_CANCELLED) {
        /* With no Whisper to be had, Parakeet may still be at hand. */
        Error ignored;
        char *folder = locate_cached(PARAKEET, reporter.progress, &ignored);
        set->named =
            open_folder(set, candidates[PARAKEET].repository, folder, reporter.progress, &ignored);
        set->first = set->chosen[USE_MAIN] = set->named;
    }
    if (set->first) return set;
    model_set_free(set);
    return NULL;
}

void model_set_free(ModelSet *set)
{
    if (!set) return;
    free_model(set->named);
    for (int i = 0; i < CANDIDATE_COUNT; i++) free_model(set->opened[i]);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

const Model *model_set_first(const ModelSet *set)
{
    return set->first;
}

bool model_set_is_auto(const ModelSet *set)
{
    return !set->named;
}

bool model_set_prefers_main(const ModelSet *set, const char *code)
{
    if (!set->named) return strlen(code) == 2 && strstr(PARAKEET_V3_LANGUAGES, code);
    const ModelLanguage *language = model_find_language(set->named, code, &(Error){0});
    return language && language->written;
}

bool model_set_describe(const ModelSet *set, json_t *facts)
{
    return set->named ||
           json_object_update_new(
               facts, json_pack("{ss ss ss ss ss ss}", "auto",
                                "chooses among these, and the rest describes the one that "
                                "identifies the language",
                                "main_model", candidates[uses[USE_MAIN].order[0]].repository,
                                "main_languages", PARAKEET_V3_LANGUAGES, "main_credit",
                                parakeet_tdt_family.credit, "other_model",
                                candidates[uses[USE_OTHER_LANGUAGES].order[0]].repository,
                                "translation_model",
                                candidates[uses[USE_TRANSLATION].order[0]].repository)) == 0;
}

char *model_set_pull_auto(Reporter reporter, Error *error)
{
    char *folder = model_pull(candidates[BASE].repository, reporter.progress, error);
    if (!folder) return NULL;
    free(folder);
    folder = locate_cached(PARAKEET, reporter.progress, error);
    if (!folder) announce(reporter, PARAKEET, USE_MAIN);
    free(folder);
    return model_pull(candidates[PARAKEET].repository, reporter.progress, error);
}
