#include "cli/files/model_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>

static int is_model_file(const struct dirent *entry)
{
    static const char *const patterns[] = {
        "*config.json",        "tokenizer.json",    "vocab.json",
        "merges.txt",          "added_tokens.json", "special_tokens_map.json",
        "*model*.safetensors", "*model*.bin",       "*model*.index.json",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], entry->d_name, FNM_PERIOD) == 0) return true;
    }
    return false;
}

bool model_files_list(const char *folder, PathList *files, Error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_model_file, alphasort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok &&
             path_list_add(files, text_format(error, "%s/%s", folder, entries[i]->d_name), error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}
