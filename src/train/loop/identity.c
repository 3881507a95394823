#include "train/loop/identity.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/options/option_text.h"
#include "base/random.h"
#include "comm/comm.h"
#include "train/loop/keys.h"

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
        /* It changes no weight. */
        if (strcmp(key->info.name, "checkpoint_minutes") == 0) continue;
        json_object_set_new(settings, key->info.name,
                            json_string(option_text(key, identity->config).text));
    }
    json_t *packed = json_pack("{so s{so so so so*}}", "settings", settings, "data",
                               "training data", fingerprint_text(identity->train),
                               "validation data", fingerprint_text(identity->valid), "replay data",
                               fingerprint_text(identity->replay), RUN_ORIGIN_KEY,
                               identity->origin ? fingerprint_text(*identity->origin) : NULL);
    char *text = json_dumps(packed, 0);
    *folder = (RunFolder){.path = path};
    bool ok =
        (text || FAIL_MEMORY(error)) &&
        comm_check_same(random_mix_bytes(0, text, strlen(text)),
                        "its settings, data or model differ from those of rank 0", error) &&
        comm_agree(!comm_leads() ||
                       run_folder_open_as(folder, path, packed, identity->changes, error),
                   error) &&
        comm_agree(path_exists(run_folder_file(folder, RUN_IDENTITY).text) ||
                       FAIL(error, ASR_ERROR_FILE,
                            "%s: not the folder that rank 0 writes; put it on a shared file system",
                            path),
                   error);
    free(text);
    json_decref(packed);
    return ok;
}

/* The user may have edited those of a run that failed. */
static bool keep_other_keys(const RunFolder *folder, const Buffer *text, Error *error)
{
    RunPath path = run_folder_file(folder, RUN_KEYS), backup = path;
    Buffer old = {0};
    bool same = file_read(path.text, text->size, &old, &(Error){0}) &&
                strcmp(buffer_text(&old), text->data) == 0;
    buffer_free(&old);
    if (same) return true;
    for (int number = 1; path_exists(backup.text); number++) {
        char name[32];
        snprintf(name, sizeof name, RUN_KEYS ".~%d~", number);
        backup = run_folder_file(folder, name);
    }
    return rename(path.text, backup.text) == 0 || FAIL_ERRNO(error, backup.text, "write");
}

bool run_folder_write_keys(const RunFolder *folder, const OptionTable *keys, const void *config,
                           Error *error)
{
    RunPath path = run_folder_file(folder, RUN_KEYS);
    bool exists = path_exists(path.text);
    if (exists && path_exists(run_folder_file(folder, RUN_CHECKPOINT).text)) return true;
    Buffer text = {0};
    config_describe(keys, config, &text);
    bool ok = buffer_check(&text, error) && (!exists || keep_other_keys(folder, &text, error)) &&
              file_write(path.text, text.data, text.size, error);
    buffer_free(&text);
    return ok;
}
