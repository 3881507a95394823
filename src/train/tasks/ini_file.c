#include "train/tasks/ini_file.h"

#include <assert.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/options/suggest.h"
#include "base/text/lines.h"
#include "train/loop/keys.h"

enum { LONGEST_LINE = 200 };

typedef struct {
    const ConfigSchema *schema;
    void *config;
    Lines lines;
    size_t *set_at; /* the line that set each key, or 0 */
    bool any_set;
    Error *error;
    size_t failed_at; /* the line that `error` is about, or 0 */
} Parser;

static bool apply_preset(const ConfigSchema *schema, void *config, const Preset *preset,
                         Error *error);

static const Preset *find_preset(const ConfigSchema *schema, const char *name, const char *what,
                                 Error *error)
{
    Suggestion suggestion = {.typed = name};
    Buffer names = {0};
    const Preset *preset = schema->presets;
    for (; preset->name && strcmp(preset->name, name) != 0; preset++) {
        suggestion_offer(&suggestion, preset->name);
        buffer_printf(&names, "%s%s", names.size ? ", " : "", preset->name);
    }
    for (const Preset *other = schema->other_presets; other && other->name; other++) {
        if (strcmp(other->name, name) != 0) suggestion_offer(&suggestion, other->name);
        buffer_printf(&names, ", %s", other->name);
    }
    if (!preset->name && suggestion.nearest) {
        error_set(error, ASR_ERROR_USAGE, "%s: no such %s; did you mean %s?", name, what,
                  suggestion.nearest);
    } else if (!preset->name) {
        error_set(error, ASR_ERROR_USAGE, "%s: no such %s; the presets are %s", name, what,
                  buffer_text(&names));
    }
    buffer_free(&names);
    return preset->name ? preset : NULL;
}

static bool set_key(Parser *parser, const char *key, const char *value, Error *error)
{
    if (strcmp(key, "preset") == 0) {
        if (parser->any_set) {
            return FAIL(error, ASR_ERROR_USAGE, "preset must be the first key; move it to the top");
        }
        const Preset *preset = find_preset(parser->schema, value, "preset", error);
        return preset && apply_preset(parser->schema, parser->config, preset, error);
    }
    if (!options_set(parser->schema->keys, parser->config, key, value, error)) return false;
    size_t index = 0;
    while (strcmp(parser->schema->keys->options[index].info.name, key) != 0) index++;
    if (parser->set_at[index]) {
        return FAIL(error, ASR_ERROR_USAGE, "%s is already set on line %zu; keep one of them", key,
                    parser->set_at[index]);
    }
    parser->set_at[index] = parser->lines.number;
    return true;
}

/* Without the spaces that pasting leaves, or the quotes that TOML would want. */
static char *bare_text(char *text)
{
    TextSpan span = span_trim((TextSpan){text, strlen(text)});
    if (span.size >= 2 && strchr("\"'", span.data[0]) && span.data[span.size - 1] == span.data[0])
        span = (TextSpan){span.data + 1, span.size - 2};
    return span_text(span);
}

/* Sections only group keys for the reader. */
static int on_pair(void *user, const char *section, const char *key, const char *value)
{
    (void)section;
    Parser *parser = user;
    char name[LONGEST_LINE], setting[LONGEST_LINE];
    snprintf(name, sizeof name, "%s", key);
    snprintf(setting, sizeof setting, "%s", value);
    for (char *at = name; *at; at++) {
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
    }
    if (!set_key(parser, bare_text(name), bare_text(setting), parser->error))
        parser->failed_at = parser->lines.number;
    parser->any_set = true;
    return !parser->failed_at;
}

/* inih would take an indented line to continue the last value, split a long comment in two, and
 * keep a # comment in a value, so it is given each line without either. */
static char *next_line(char *out, int capacity, void *user)
{
    Parser *parser = user;
    TextSpan line;
    if (parser->failed_at || !lines_next(&parser->lines, &line)) return NULL;
    if (capacity > LONGEST_LINE) capacity = LONGEST_LINE;
    size_t size = 0;
    while (size < line.size && !strchr("#;", line.data[size])) size++;
    line = span_trim((TextSpan){line.data, size});
    if (snprintf(out, (size_t)capacity, "%.*s", (int)line.size, line.data) < capacity) return out;
    error_set(parser->error, ASR_ERROR_USAGE, "longer than %d bytes; expected KEY = VALUE",
              capacity - 1);
    parser->failed_at = parser->lines.number;
    return NULL;
}

static bool apply_lines(const ConfigSchema *schema, void *config, Lines lines, size_t *set_at,
                        Error *error)
{
    Parser parser = {schema, config, .lines = lines, .error = error};
    parser.set_at = set_at;
    int first_bad = ini_parse_stream(next_line, &parser, on_pair, &parser);
    if (first_bad < 0) return FAIL_MEMORY(error);
    if (first_bad && (size_t)first_bad != parser.failed_at) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "%s:%d: expected KEY = VALUE, a [section] or a # comment", lines.path,
                    first_bad);
    }
    if (parser.failed_at) error_prefix(error, "%s:%zu", lines.path, parser.failed_at);
    return !parser.failed_at;
}

static bool apply_preset(const ConfigSchema *schema, void *config, const Preset *preset,
                         Error *error)
{
    char *text = text_format(error, "%s", preset->text);
    bool ok = text && apply_lines(schema, config, (Lines){.path = preset->name, .rest = text},
                                  (size_t[CONFIG_MAX_KEYS]){0}, error);
    free(text);
    return ok;
}

/* A preset wins over a file of its name, which may well be the last run's folder. */
static bool apply_source(const ConfigSchema *schema, void *config, const char *source,
                         size_t *set_at, Error *error)
{
    const Preset *preset = find_preset(schema, source, "file or preset", error);
    if (preset) return apply_preset(schema, config, preset, error);
    if (!path_exists(source)) return false;
    Lines lines;
    char *text = lines_load(source, &lines, error);
    bool ok = text && apply_lines(schema, config, lines, set_at, error);
    free(text);
    return ok;
}

/* A file may serve several runs, so its key need only act with the overrides or without them. One
 * that sets most keys is a listing, such as train.ini, which chose none of them. */
static bool check_file_keys(const ConfigSchema *schema, const void *filed, const void *config,
                            const char *path, const size_t *set_at, Error *error)
{
    const OptionTable *keys = schema->keys;
    size_t set = 0;
    for (size_t i = 0; i < keys->count; i++) set += set_at[i] > 0;
    for (size_t i = 0; set < keys->count * 3 / 4 && i < keys->count; i++) {
        const Option *key = &keys->options[i];
        const char *needs = set_at[i] ? schema->needs(key, config) : NULL;
        if (needs && schema->needs(key, filed)) {
            return FAIL(error, ASR_ERROR_USAGE, "%s:%zu: " IDLE_KEY, path, set_at[i],
                        key->info.name, needs);
        }
    }
    return true;
}

bool config_load(const ConfigSchema *schema, void *config, const char *source,
                 char *const *overrides, int count, Error *error)
{
    const OptionTable *keys = schema->keys;
    assert(keys->count <= CONFIG_MAX_KEYS);
    size_t set_at[CONFIG_MAX_KEYS] = {0}, size = keys->struct_size;
    char *filed = allocate(2, size, error);
    if (!filed) return false;
    bool ok = options_init(keys, config, error) &&
              apply_preset(schema, config, &schema->presets[0], error) &&
              apply_source(schema, config, source, set_at, error);
    memcpy(filed, config, size);
    ok = ok && config_override(keys, config, overrides, count, error);
    const void *asked = memcpy(filed + size, config, size);
    ok = ok && schema->complete(config, error) &&
         idle_keys_check(keys, asked, schema->needs, overrides, count, error) &&
         check_file_keys(schema, filed, asked, source, set_at, error);
    free(filed);
    return ok;
}

typedef struct {
    Parser parser; /* first, for next_line */
    const char *own_key;
    bool found;
} KeySearch;

static int look_at_pair(void *user, const char *section, const char *key, const char *value)
{
    (void)section;
    KeySearch *search = user;
    char name[LONGEST_LINE], setting[LONGEST_LINE];
    snprintf(name, sizeof name, "%s", key);
    snprintf(setting, sizeof setting, "%s", value);
    key = bare_text(name);
    search->found |=
        strcasecmp(key, search->own_key) == 0 ||
        (strcasecmp(key, "preset") == 0 &&
         find_preset(search->parser.schema, bare_text(setting), "preset", search->parser.error));
    return true;
}

bool config_is_of(const ConfigSchema *schema, const char *source, const char *own_key)
{
    Error ignored;
    if (find_preset(schema, source, "preset", &ignored)) return true;
    struct stat status;
    if (stat(source, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    KeySearch search = {{schema, .error = &ignored}, own_key, false};
    char *text = lines_load(source, &search.parser.lines, &ignored);
    if (text) ini_parse_stream(next_line, &search, look_at_pair, &search);
    free(text);
    return search.found;
}
