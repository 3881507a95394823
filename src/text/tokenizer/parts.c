#include "text/tokenizer/parts.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text/text_file.h"

#define CONFIG_NAME "tokenizer_config.json"
#define MERGES_NAME "merges.txt"

bool tokenizer_parts_are_in(const char *folder)
{
    return folder_holds(folder, VOCABULARY_NAME) && folder_holds(folder, MERGES_NAME);
}

static bool read_merges(const char *folder, json_t *merges, Error *error)
{
    Buffer text = {0};
    char *path = text_format(error, "%s/" MERGES_NAME, folder);
    bool ok = path && text_file_read(path, JSON_MAX_BYTES, &text, error);
    const char *line = buffer_text(&text);
    for (size_t number = 1; ok && *line; number++) {
        size_t length = strcspn(line, "\r\n");
        if (length && (number > 1 || strncmp(line, "#version", strlen("#version")) != 0)) {
            ok = (memchr(line, ' ', length) &&
                  json_array_append_new(merges, json_stringn(line, length)) == 0) ||
                 FAIL(error, ASR_ERROR_FORMAT, "%s:%zu: not two tokens with a space between them",
                      path, number);
        }
        line += length + (line[length] == '\r');
        line += *line == '\n';
    }
    buffer_free(&text);
    free(path);
    return ok;
}

/* Its numbers are read as reals, since model_max_length is often an integer of 31 digits. */
static bool read_config(const char *folder, json_t **config, Error *error)
{
    if (!folder_holds(folder, CONFIG_NAME)) return true;
    Buffer text = {0};
    json_error_t fault;
    char *path = text_format(error, "%s/" CONFIG_NAME, folder);
    if (path && text_file_read(path, JSON_MAX_BYTES, &text, error)) {
        *config = json_loadb(text.data, text.size, JSON_DECODE_INT_AS_REAL, &fault);
        if (!*config)
            error_set(error, ASR_ERROR_FORMAT, "%s: invalid JSON at line %d: %s", path, fault.line,
                      fault.text);
    }
    buffer_free(&text);
    free(path);
    return *config;
}

bool tokenizer_parts_add(json_t *root, json_int_t id, const char *content, bool special,
                         Error *error)
{
    json_t *entry =
        json_pack("{sI ss sb sb sb sb sb}", "id", id, "content", content, "single_word", false,
                  "lstrip", false, "rstrip", false, "normalized", !special, "special", special);
    return json_array_append_new(json_object_get(root, "added_tokens"), entry) == 0 ||
           FAIL_MEMORY(error);
}

/* Where no file says which tokens are special: <|en|> is, and <|0.02|> is not. */
static bool looks_special(const char *content)
{
    return strncmp(content, "<|", 2) == 0 && content[2] >= 'a' && content[2] <= 'z' &&
           strstr(content, "|>");
}

/* `seen` has the contents so far. A bad id is left for the loader to refuse. */
static bool add_from_map(json_t *root, json_t *map, bool only_special, json_t *seen, Error *error)
{
    const char *content = NULL;
    json_t *id = NULL;
    json_object_foreach(map, content, id)
    {
        bool special = looks_special(content);
        if ((only_special && !special) || json_object_get(seen, content)) continue;
        if (!tokenizer_parts_add(root, json_is_integer(id) ? json_integer_value(id) : -1, content,
                                 special, error))
            return false;
        if (json_object_set(seen, content, id) != 0) return FAIL_MEMORY(error);
    }
    return true;
}

static bool add_from_config(json_t *root, const json_t *config, json_t *seen, Error *error)
{
    const char *key = NULL;
    json_t *entry = NULL, *entries = json_object_get(config, "added_tokens_decoder");
    json_object_foreach(entries, key, entry)
    {
        char *end = NULL;
        json_int_t id = strtoll(key, &end, 10);
        const char *content = json_string_value(json_object_get(entry, "content"));
        if (!content) continue;
        if (!tokenizer_parts_add(root, *key && !*end ? id : -1, content,
                                 json_is_true(json_object_get(entry, "special")), error))
            return false;
        if (json_object_set(seen, content, entry) != 0) return FAIL_MEMORY(error);
    }
    return true;
}

static json_t *assemble(json_t *vocabulary, json_t *merges, const json_t *config, Error *error)
{
    json_t *byte_level = json_pack("{ss sb sb sb}", "type", "ByteLevel", "add_prefix_space",
                                   json_is_true(json_object_get(config, "add_prefix_space")),
                                   "trim_offsets", true, "use_regex", true);
    json_t *root =
        json_pack("{ss s[] sn sO sn sO s{ss sO sO}}", "version", "1.0", "added_tokens",
                  "normalizer", "pre_tokenizer", byte_level, "post_processor", "decoder",
                  byte_level, "model", "type", "BPE", "vocab", vocabulary, "merges", merges);
    json_decref(byte_level);
    if (!root) error_set(error, ASR_ERROR_MEMORY, "out of memory");
    return root;
}

json_t *tokenizer_parts_join(const char *folder, Error *error)
{
    json_t *vocabulary = NULL, *config = NULL, *added = NULL, *root = NULL;
    json_t *merges = json_array(), *seen = json_object();
    bool ok = json_read_optional(folder, VOCABULARY_NAME, &vocabulary, error) &&
              read_config(folder, &config, error) &&
              json_read_optional(folder, "added_tokens.json", &added, error) &&
              read_merges(folder, merges, error) &&
              (root = assemble(vocabulary, merges, config, error)) &&
              add_from_config(root, config, seen, error) &&
              add_from_map(root, added, false, seen, error) &&
              add_from_map(root, vocabulary, true, seen, error);
    json_t *spent[] = {vocabulary, config, added, merges, seen, ok ? NULL : root};
    for (size_t i = 0; i < COUNT_OF(spent); i++) json_decref(spent[i]);
    return ok ? root : NULL;
}
