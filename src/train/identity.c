#include "train/identity.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/option_text.h"
#include "base/random.h"
#include "comm/comm.h"
#include "train/config_file.h"

static json_t *fingerprint_text(uint64_t fingerprint)
{
    return json_sprintf("%016" PRIx64, fingerprint);
}

bool run_folder_claim(RunFolder *folder, const char *path, const RunIdentity *identity,
                      Error *error)
{
    json_t *settings = identity->flags;
    json_object_set_new(settings, "command", json_string(identity->command));
    for (size_t i = 0; settings && i < identity->keys->count; i++) {
        const Option *key = &identity->keys->options[i];
        if (key->offset == offsetof(TrainConfig, loop.checkpoint_minutes)) continue;
        json_object_set_new(settings, key->info.name,
                            json_string(option_text(key, identity->config).text));
    }
    json_t *packed = json_pack("{so s{so so so so*}}", "settings", settings, "data",
                               "training data", fingerprint_text(identity->train),
                               "validation data", fingerprint_text(identity->valid), "replay data",
                               fingerprint_text(identity->replay), "initial weights",
                               identity->origin ? fingerprint_text(*identity->origin) : NULL);
    char *text = json_dumps(packed, 0);
    *folder = (RunFolder){.path = path};
    bool ok =
        (text || FAIL_MEMORY(error)) &&
        comm_check_same(random_mix_bytes(0, text, strlen(text)),
                        "its settings, data or model differ from those of rank 0", error) &&
        comm_agree(!comm_leads() || run_folder_open(folder, path, packed, error), error) &&
        comm_agree(path_exists(run_folder_file(folder, RUN_IDENTITY).text) ||
                       FAIL(error, ASR_ERROR_FILE,
                            "%s: not the folder that rank 0 writes; put it on a shared file system",
                            path),
                   error);
    free(text);
    json_decref(packed);
    return ok;
}

bool run_folder_write_keys(const RunFolder *folder, const OptionTable *keys, const void *config,
                           Error *error)
{
    Buffer text = {0};
    config_describe(keys, config, &text);
    bool ok = buffer_check(&text, error) &&
              file_write(run_folder_file(folder, RUN_KEYS).text, text.data, text.size, error);
    buffer_free(&text);
    return ok;
}
