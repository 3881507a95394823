#include "train/loop/run_folder.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"

#define EPOCH_PREFIX "epoch-"
#define REMEDY "choose another --out, or delete it"

enum { FORMAT_VERSION = 1, LONGEST_NAME = 64 };

/* What a run would overwrite, or would mix with its own model. */
static const char *const taken_names[] = {
    "*.safetensors",
    "pytorch_model*",
    "config.json",
    RUN_TOKENIZER,
    RUN_KEYS,
    RUN_METRICS,
    RUN_REPORT,
    RUN_IDENTITY,
    "adapter",
    "adapter_*",
    "generation_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "tokenizer_config.json",
    "vocab.json",
    "merges.txt",
    "normalizer.json",
    "added_tokens.json",
    "special_tokens_map.json",
    "lexicon.tsv",
};

RunPath run_folder_file(const RunFolder *folder, const char *name)
{
    RunPath path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder->path, name);
    return path;
}

RunPath run_folder_epoch(const RunFolder *folder, int epoch)
{
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, EPOCH_PREFIX "%d.safetensors", epoch);
    return run_folder_file(folder, name);
}

/* The next name that fits the pattern. After the last it gives NULL, and starts again. */
static const char *next_match(const RunFolder *folder, const char *pattern)
{
    for (const struct dirent *entry; (entry = readdir(folder->listing));) {
        if (fnmatch(pattern, entry->d_name, 0) == 0) return entry->d_name;
    }
    rewinddir(folder->listing);
    return NULL;
}

void run_folder_keep_epochs(const RunFolder *folder, const int *epochs, int count)
{
    rewinddir(folder->listing);
    for (const char *name; (name = next_match(folder, EPOCH_PREFIX "[1-9]*.safetensors"));) {
        int epoch = (int)strtol(name + strlen(EPOCH_PREFIX), NULL, 10);
        bool kept = false;
        for (int i = 0; i < count; i++) kept = kept || epochs[i] == epoch;
        if (!kept) unlink(run_folder_epoch(folder, epoch).text);
    }
}

static const char *first_match(const RunFolder *folder, const char *pattern)
{
    rewinddir(folder->listing);
    return next_match(folder, pattern);
}

static bool check_unused(const RunFolder *folder, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(taken_names); i++) {
        const char *name = first_match(folder, taken_names[i]);
        if (name) {
            return FAIL(error, ASR_ERROR_FILE, "%s: already holds a model or its %s; " REMEDY,
                        folder->path, name);
        }
    }
    return true;
}

static bool begin_run(const RunFolder *folder, json_t *identity, Error *error)
{
    json_t *content = json_pack("{si}", "format_version", FORMAT_VERSION);
    bool ok = json_object_update(content, identity) == 0
                  ? json_write(run_folder_file(folder, RUN_IDENTITY).text, content, error)
                  : FAIL_MEMORY(error);
    json_decref(content);
    return ok;
}

static void list_differences(json_t *stored, json_t *identity, const char *group, Buffer *out)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(identity, group), key, value)
    {
        json_t *old = json_object_get(json_object_get(stored, group), key);
        /* A run has no word on keys that are newer than it is. */
        if (!old || json_equal(old, value)) continue;
        if (out->size) buffer_append_text(out, "; ");
        if (strcmp(group, "settings") == 0 && json_is_string(old)) {
            buffer_printf(out, "%s=%s, not %s", key, json_string_value(old),
                          json_string_value(value));
        } else {
            buffer_printf(out, "other %s", key);
        }
    }
}

static bool differs_only_in_data(json_t *stored, json_t *identity)
{
    Buffer others = {0};
    list_differences(stored, identity, "settings", &others);
    bool same = !others.size && !others.failed;
    buffer_free(&others);
    return same && json_equal(json_object_get(json_object_get(stored, "data"), RUN_ORIGIN_KEY),
                              json_object_get(json_object_get(identity, "data"), RUN_ORIGIN_KEY));
}

static bool go_on_with_changes(const RunFolder *folder, json_t *identity, DataChanges changes,
                               const char *differences, Error *error)
{
    if (first_match(folder, RUN_MODEL) && !first_match(folder, EPOCH_PREFIX "*"))
        return FAIL(error, ASR_ERROR_FILE,
                    "%s: holds a finished run (with %s); to go on from it, give it to -m, and "
                    "choose another --out",
                    folder->path, differences);
    if (changes == CHANGES_ACCEPTED) return begin_run(folder, identity, error);
    return FAIL(error, ASR_ERROR_FILE,
                "%s: holds an unfinished run (with %s); to go on with corrected data, add "
                "--accept-changes, or else " REMEDY,
                folder->path, differences);
}

static bool check_same_run(const RunFolder *folder, json_t *identity, DataChanges changes,
                           Error *error)
{
    json_t *stored = json_read_object(run_folder_file(folder, RUN_IDENTITY).text, error);
    if (!stored) return false;
    Buffer differences = {0};
    if (json_integer_value(json_object_get(stored, "format_version")) == FORMAT_VERSION) {
        list_differences(stored, identity, "data", &differences);
        list_differences(stored, identity, "settings", &differences);
    } else {
        buffer_append_text(&differences, "another format of " RUN_IDENTITY);
        changes = CHANGES_REFUSED;
    }
    bool ok = buffer_check(&differences, error);
    if (ok && differences.size) {
        ok = changes != CHANGES_REFUSED && differs_only_in_data(stored, identity)
                 ? go_on_with_changes(folder, identity, changes, differences.data, error)
                 : FAIL(error, ASR_ERROR_FILE, "%s: holds another run (with %.600s); " REMEDY,
                        folder->path, differences.data);
    }
    buffer_free(&differences);
    json_decref(stored);
    return ok;
}

/* Other programs write a run.json too. */
static bool has_our_identity(const RunFolder *folder)
{
    Error ignored;
    json_t *stored = json_read_object(run_folder_file(folder, RUN_IDENTITY).text, &ignored);
    bool ours = json_is_integer(json_object_get(stored, "format_version")) &&
                (json_object_get(stored, "settings") || json_object_size(stored) == 1);
    json_decref(stored);
    return ours;
}

/* A run keeps its best epoch until it is complete. Starting again would replace the final model. */
static bool check_resumable(const RunFolder *folder, Error *error)
{
    return !first_match(folder, RUN_MODEL) || first_match(folder, RUN_CHECKPOINT) ||
           first_match(folder, EPOCH_PREFIX "*") ||
           FAIL(error, ASR_ERROR_FILE,
                "%s: holds a finished model, without its checkpoint; " REMEDY, folder->path);
}

/* A run that failed before it stored any has nothing to lose. */
static bool has_weights(const RunFolder *folder)
{
    return first_match(folder, "*.safetensors") || first_match(folder, "pytorch_model*") ||
           path_exists(run_folder_file(folder, "adapter/adapter_model.safetensors").text);
}

json_t *run_folder_settings(const char *path)
{
    RunFolder folder = {path, opendir(path)};
    json_t *stored =
        folder.listing && has_weights(&folder)
            ? json_read_object(run_folder_file(&folder, RUN_IDENTITY).text, &(Error){0})
            : NULL;
    json_t *settings = json_incref(json_object_get(stored, "settings"));
    json_decref(stored);
    run_folder_close(&folder);
    return settings;
}

bool run_folder_open(RunFolder *folder, const char *path, json_t *identity, Error *error)
{
    return run_folder_open_as(folder, path, identity, CHANGES_REFUSED, error);
}

bool run_folder_open_as(RunFolder *folder, const char *path, json_t *identity, DataChanges changes,
                        Error *error)
{
    *folder = (RunFolder){.path = path};
    if (strlen(path) >= PATH_MAX - LONGEST_NAME) {
        return FAIL(error, ASR_ERROR_FILE, "%.60s...: the path is too long", path);
    }
    if (!folder_create(path, error)) return false;
    folder->listing = opendir(path);
    if (!folder->listing) return FAIL_ERRNO(error, path, "open");
    /* The lock goes with the process, however that ends. Some network file systems have none. */
    if (flock(dirfd(folder->listing), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return FAIL(error, ASR_ERROR_FILE,
                    "%s: a run is in progress there; wait for it, or choose another --out", path);
    }
    if (!has_our_identity(folder))
        return check_unused(folder, error) && begin_run(folder, identity, error);
    bool ok = has_weights(folder) ? check_same_run(folder, identity, changes, error) &&
                                        check_resumable(folder, error)
                                  : begin_run(folder, identity, error);
    if (!ok) return false;
    rewinddir(folder->listing);
    for (const char *name; (name = next_match(folder, NEW_FILE_PATTERN));) {
        unlinkat(dirfd(folder->listing), name, 0);
    }
    return true;
}

void run_folder_close(RunFolder *folder)
{
    if (folder->listing) closedir(folder->listing);
    *folder = (RunFolder){0};
}
