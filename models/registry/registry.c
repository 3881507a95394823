#include "models/registry/registry.h"

#include <stdlib.h>
#include <string.h>

#include "models/native/native.h"
#include "models/parakeet/parakeet.h"
#include "models/registry/locate.h"
#include "models/voice/config.h"
#include "models/whisper/whisper.h"

static const Family *const families[] = {
    &whisper_family,      &parakeet_tdt_family, &parakeet_rnnt_family,
    &parakeet_ctc_family, &native_family,
};

const Family *model_family_of(const json_t *config, Error *error)
{
    const char *type = json_string_value(json_object_get(config, "model_type"));
    if (type && strcmp(type, VOICE_MODEL_TYPE) == 0) {
        error_set(error, ASR_ERROR_FORMAT, "this is a voice, which 'asr speak' takes");
        return NULL;
    }
    char known[256] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(families); i++, used = strlen(known)) {
        if (type && strcmp(type, families[i]->model_type) == 0) return families[i];
        snprintf(known + used, sizeof known - used, "%s%s",
                 !i                           ? ""
                 : i + 1 < COUNT_OF(families) ? ", "
                                              : " and ",
                 families[i]->model_type);
    }
    error_set(error, ASR_ERROR_FORMAT, "model_type is %s, and only %s are supported%s",
              type ? type : "missing", known,
              type ? "" : "; for a converted model, use the one that it was converted from");
    return NULL;
}

bool model_files_open(WeightFiles *files, const char *folder, Progress progress, Error *error)
{
    return weight_files_open(files, folder, model_locate_base, progress, error);
}

static bool find_family(Model *model, const json_t *config, Error *error)
{
    model->family = model_family_of(config, error);
    return model->family;
}

static bool read_description(Model *model, const ModelSource *source, Error *error)
{
    const char *folder = source->folder;
    char *path = text_format(error, "%s/config.json", folder);
    json_t *config = path ? json_read_object(path, error) : NULL;
    bool ok = config &&
              in_model_file(folder, "config.json", find_family(model, config, error), error) &&
              model->family->read(model, source, config, error);
    json_decref(config);
    free(path);
    return ok;
}

bool model_open(Model *model, const char *folder, bool quantized, Progress progress, Error *error)
{
    *model = (Model){.quantized = quantized};
    /* First, because it knows what to say about a model in another format. */
    WeightFiles files;
    bool ok = model_files_open(&files, folder, progress, error) &&
              read_description(model,
                               &(ModelSource){files.folder, files.adapter_folder, &files, progress},
                               error) &&
              weights_load(&model->weights, &files, &model->own_network.parameters, quantized,
                           progress, error);
    weight_files_close(&files);
    return ok;
}

bool model_open_with(Model *model, const char *folder, WeightSource source, Error *error)
{
    *model = (Model){.quantized = true};
    return read_description(model, &(ModelSource){.folder = folder}, error) &&
           weights_pack(&model->weights, source, &model->own_network.parameters, error);
}
