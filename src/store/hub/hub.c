#include "store/hub/hub.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/options/suggest.h"
#include "store/hub/snapshot.h"

enum { LONGEST_NAME_PART = 96, LONGEST_REVISION = 255 };

static const struct {
    const char *name, *repository;
} sizes[] = {
    {"tiny", "openai/whisper-tiny"},
    {"base", "openai/whisper-base"},
    {"small", "openai/whisper-small"},
    {"medium", "openai/whisper-medium"},
    {"large", "openai/whisper-large-v3"},
    {"turbo", "openai/whisper-large-v3-turbo"},
    {"large-v3", "openai/whisper-large-v3"},
    {"large-v2", "openai/whisper-large-v2"},
    {"large-v1", "openai/whisper-large"},
    {"large-v3-turbo", "openai/whisper-large-v3-turbo"},
    {"tiny.en", "openai/whisper-tiny.en"},
    {"base.en", "openai/whisper-base.en"},
    {"small.en", "openai/whisper-small.en"},
    {"medium.en", "openai/whisper-medium.en"},
    {"parakeet", "nvidia/parakeet-tdt-0.6b-v3"},
    {"parakeet-ctc", "nvidia/parakeet-ctc-0.6b"},
};

static const char *repository_of_size(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (strcmp(sizes[i].name, name) == 0) return sizes[i].repository;
    }
    return NULL;
}

static bool holds_config(const char *size)
{
    char path[64];
    snprintf(path, sizeof path, "%s/config.json", size);
    return path_exists(path);
}

/* The length of the owner or name that `text` begins with, or 0. */
static size_t name_part_length(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return length <= LONGEST_NAME_PART && *text != '.' && *text != '-' ? length : 0;
}

/* The hub forbids "--", which stands for the slash in the cache. */
static bool is_repository_name(const char *name)
{
    size_t owner = name_part_length(name);
    if (!owner || name[owner] != '/' || strstr(name, "--") || strstr(name, "..")) return false;
    size_t rest = name_part_length(name + owner + 1);
    return rest && !name[owner + 1 + rest];
}

/* As git has it, which also keeps its reference within the cache. */
static bool is_revision(const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)text[i] <= ' ' || strchr("~^:?*[\\\x7f", text[i])) return false;
    }
    return length && length <= LONGEST_REVISION && !strchr("./", *text) &&
           !strchr("./", text[length - 1]) && !strstr(text, "..") && !strstr(text, "//") &&
           !strstr(text, "/.");
}

/* A name up to its "@". Empty if that is too long for a hub name. */
typedef struct {
    char text[2 * LONGEST_NAME_PART + 2];
} Stem;

static Stem stem_of(const char *name)
{
    Stem stem = {""};
    size_t length = strcspn(name, "@");
    if (length < sizeof stem.text) memcpy(stem.text, name, length);
    return stem;
}

const char *model_name_revision(const char *name)
{
    const char *at = strchr(name, '@');
    Stem stem = stem_of(name);
    return at && !path_exists(name) &&
                   (repository_of_size(stem.text) || is_repository_name(stem.text))
               ? at + 1
               : NULL;
}

/* NULL unless the name is a size, pinned or not, that no folder outranks. */
static const char *repository_meant_by_size(const char *name)
{
    Stem stem = stem_of(name);
    if (model_name_revision(name)) return repository_of_size(stem.text);
    const char *repository = repository_of_size(name);
    return repository && !holds_config(name) ? repository : NULL;
}

/* "models/mine" has the form of a hub name, but is a mistyped path if "models" is a folder. */
static bool begins_with_folder(const char *repository)
{
    char owner[LONGEST_NAME_PART + 1];
    snprintf(owner, sizeof owner, "%.*s", (int)name_part_length(repository), repository);
    return path_is_folder(owner);
}

static void explain_unknown(const char *name, Error *error)
{
    static const char prefix[] = "whisper-";
    Stem stem = stem_of(name);
    Suggestion suggestion = {.typed = stem.text};
    if (strncmp(stem.text, prefix, strlen(prefix)) == 0) suggestion.typed += strlen(prefix);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) suggestion_offer(&suggestion, sizes[i].name);
    if (path_exists(name)) {
        error_set(error, ASR_ERROR_FILE,
                  "%s: a file, but a model is a folder that holds config.json, a tokenizer and "
                  "the weights",
                  name);
    } else if (strstr(name, "://")) {
        error_set(error, ASR_ERROR_FILE, "%s: give a hub model as owner/name, not as a URL", name);
    } else if (strchr(name, '/')) {
        error_set(error, ASR_ERROR_FILE, "%s: no such model folder", name);
    } else if (suggestion.nearest) {
        error_set(error, ASR_ERROR_FILE, "there is no model '%s'; did you mean '%s'?", name,
                  suggestion.nearest);
    } else {
        error_set(
            error, ASR_ERROR_FILE,
            "there is no model '%s'; give auto, parakeet, a size of Whisper (tiny, base, small, "
            "medium, large, turbo), "
            "a hub name (owner/name) or a folder",
            name);
    }
}

char *hub_locate(const char *name, HubRequest request, Error *error)
{
    const char *revision = model_name_revision(name), *repository = repository_meant_by_size(name);
    if (!repository && path_is_folder(name))
        return hub_snapshot_check(name, request, error) ? text_format(error, "%s", name) : NULL;
    Stem stem = stem_of(name);
    if (!repository && (path_exists(name) || !is_repository_name(stem.text))) {
        explain_unknown(name, error);
    } else if (!repository && begins_with_folder(stem.text) && !hub_snapshot_started(stem.text)) {
        error_set(
            error, ASR_ERROR_FILE,
            "%s: no such model folder (for the hub model of that name, run from another folder)",
            name);
    } else if (revision && !is_revision(revision)) {
        error_set(error, ASR_ERROR_FILE, "%s: after @, give a branch, a tag, refs/pr/N or a commit",
                  name);
    } else {
        return hub_snapshot_fetch(repository ? repository : stem.text,
                                  revision ? revision : HUB_MAIN, request, error);
    }
    return NULL;
}

char *model_locate_description(const char *name, Progress progress, Error *error)
{
    return hub_locate(name, (HubRequest){.progress = progress}, error);
}

const char *model_default_name(void)
{
    const char *name = getenv("ASR_MODEL");
    return name && *name ? name : "auto";
}

bool model_name_is_auto(const char *name)
{
    return strcmp(name, "auto") == 0 && !holds_config(name);
}

char *model_lasting_name(const char *name, Error *error)
{
    const char *repository = repository_meant_by_size(name);
    if (repository) return text_format(error, "%s%s", repository, name + strcspn(name, "@"));
    if (!path_is_folder(name) || model_name_is_auto(name)) return text_format(error, "%s", name);
    char *path = realpath(name, NULL);
    if (!path) error_set_errno(error, name, "find");
    return path;
}
