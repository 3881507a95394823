#include "text/tokenizer/file.h"

#include <string.h>

/* Below, `*at` is a place in NUL-terminated text, which a function moves past what it reads. */

static char peek(char **at)
{
    while (**at == ' ' || **at == '\n' || **at == '\r' || **at == '\t') ++*at;
    return **at;
}

static bool take(char **at, char wanted)
{
    if (peek(at) != wanted) return false;
    ++*at;
    return true;
}

/* Gives what is between the quotes, escapes and all. */
static bool read_raw_string(char **at, TokenSpelling *raw)
{
    if (!take(at, '"')) return false;
    char *end = *at;
    for (; *end != '"'; end++) {
        end += *end == '\\';
        if ((uint8_t)*end < ' ') return false;
    }
    *raw = (TokenSpelling){*at, (size_t)(end - *at)};
    *at = end + 1;
    return true;
}

/* Jansson resolves any escapes. The result is shorter, so it can overwrite them. */
static bool read_string(char **at, TokenSpelling *string)
{
    if (!read_raw_string(at, string)) return false;
    if (!memchr(string->text, '\\', string->size)) return true;
    char *text = *at - 1 - string->size;
    json_t *value = json_loadb(text - 1, string->size + 2, JSON_DECODE_ANY, NULL);
    if (!value) return false;
    string->size = json_string_length(value);
    memcpy(text, json_string_value(value), string->size);
    json_decref(value);
    return true;
}

static bool read_vocabulary_entry(char **at, Buffer *entries)
{
    VocabularyEntry entry = {0};
    if (!read_string(at, &entry.spelling) || !take(at, ':') || !peek(at)) return false;
    int digits = 0;
    for (; digits < 18 && **at >= '0' && **at <= '9'; digits++, ++*at) {
        entry.id = entry.id * 10 + (**at - '0');
    }
    buffer_append(entries, &entry, sizeof entry);
    return digits > 0;
}

static bool read_merge_entry(char **at, Buffer *entries)
{
    MergeEntry entry;
    if (take(at, '[')) {
        if (!read_string(at, &entry.left) || !take(at, ',') || !read_string(at, &entry.right) ||
            !take(at, ']')) {
            return false;
        }
    } else {
        TokenSpelling both;
        const char *space = read_string(at, &both) ? memchr(both.text, ' ', both.size) : NULL;
        if (!space) return false;
        entry.left = (TokenSpelling){both.text, (size_t)(space - both.text)};
        entry.right = (TokenSpelling){space + 1, both.size - entry.left.size - 1};
    }
    buffer_append(entries, &entry, sizeof entry);
    return true;
}

/* Reads from just after an opening bracket to just before its partner. */
static bool read_table(char **at, char closer, bool (*read_entry)(char **, Buffer *),
                       Buffer *entries)
{
    if (peek(at) == closer) return true;
    do {
        if (!read_entry(at, entries)) return false;
    } while (take(at, ','));
    return peek(at) == closer;
}

static bool spells(TokenSpelling spelling, const char *text)
{
    return spelling.size == strlen(text) && memcmp(spelling.text, text, spelling.size) == 0;
}

/* Reads the two tables, and copies all else to `rest`, for Jansson to parse and to judge. */
static bool extract_tables(TokenizerFile *file, char *at, Buffer *rest)
{
    const char *uncopied = at;
    TokenSpelling last = {0}; /* before an opening bracket, the last string is its key */
    bool in_model = false;
    for (int depth = 0; *at;) {
        if (*at == '"') {
            if (!read_raw_string(&at, &last)) return false;
            continue;
        }
        char mark = *at++;
        depth -= mark == '}' || mark == ']';
        if (mark != '{' && mark != '[') continue;
        if (++depth == 2) in_model = spells(last, "model");
        if (depth != 3 || !in_model || !spells(last, mark == '{' ? "vocab" : "merges")) continue;
        buffer_append(rest, uncopied, (size_t)(at - uncopied));
        if (!(mark == '{' ? read_table(&at, '}', read_vocabulary_entry, &file->vocabulary)
                          : read_table(&at, ']', read_merge_entry, &file->merges))) {
            return false;
        }
        uncopied = at;
    }
    buffer_append(rest, uncopied, (size_t)(at - uncopied));
    return at == file->content.data + file->content.size;
}

/* Only the whole file, as it was, gives the line of a fault. */
static void explain_fault(const char *json, size_t size, const char *path, Error *error)
{
    json_t *whole = json_parse_object(json, size, path, error);
    if (whole) {
        error_set(error, ASR_ERROR_FORMAT,
                  "%s: 'vocab' must map tokens to ids, and 'merges' must list pairs of tokens",
                  path);
    }
    json_decref(whole);
}

bool tokenizer_file_parse(TokenizerFile *file, const char *json, size_t size, const char *path,
                          Error *error)
{
    *file = (TokenizerFile){0};
    char *text = buffer_extend(&file->content, size);
    if (!text) return FAIL_MEMORY(error);
    memcpy(text, json, size);
    Buffer rest = {0};
    if (extract_tables(file, text, &rest)) {
        file->root = json_parse_object(buffer_text(&rest), rest.size, path, error);
    }
    bool ok = buffer_check(&rest, error) && buffer_check(&file->vocabulary, error) &&
              buffer_check(&file->merges, error);
    buffer_free(&rest);
    if (ok && !file->root) explain_fault(json, size, path, error);
    return ok && file->root;
}

void tokenizer_file_free(TokenizerFile *file)
{
    buffer_free(&file->content);
    json_decref(file->root);
    buffer_free(&file->vocabulary);
    buffer_free(&file->merges);
    *file = (TokenizerFile){0};
}
