#include "server/upload/form.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { MOST_FIELD_BYTES = 1 << 16, MOST_TEXT_BYTES = 1 << 22, MOST_PASSED_OVER_BYTES = 200 };

const char *const form_field_names[FIELD_COUNT] = {
    [FIELD_MODEL] = "model",
    [FIELD_LANGUAGE] = "language",
    [FIELD_LANGUAGES] = "languages[]",
    [FIELD_PROMPT] = "prompt",
    [FIELD_KEYWORDS] = "keywords[]",
    [FIELD_TASK] = "task",
    [FIELD_BEAM] = "beam",
    [FIELD_TRACK] = "track",
    [FIELD_CHANNEL] = "channel",
    [FIELD_CHANNELS] = "channels",
    [FIELD_CHANNEL_NAMES] = "channel_names[]",
    [FIELD_SPEAKERS] = "speakers",
    [FIELD_TEMPERATURE] = "temperature",
    [FIELD_CHUNKING] = "chunking_strategy",
    [FIELD_RESPONSE_FORMAT] = "response_format",
    [FIELD_STREAM] = "stream",
    [FIELD_GRANULARITIES] = "timestamp_granularities[]",
    [FIELD_INCLUDE] = "include[]",
    [FIELD_TEXT] = "text",
    [FIELD_VERBATIM] = "verbatim",
};

/* As our commands, other servers and OpenAI's client for nested values call them. */
static const struct {
    const char *name;
    Field field;
} synonyms[] = {
    {"hotwords[]", FIELD_KEYWORDS},
    {"phrases[]", FIELD_KEYWORDS},
    {"initial_prompt", FIELD_PROMPT},
    {"beam_size", FIELD_BEAM},
    {"chunking_strategy[type]", FIELD_CHUNKING},
};

/* What faster-whisper, whisper.cpp and servers like them take, and we do not. */
static const char *const foreign_fields[] = {
    "chunking_strategy[[]*",
    "vad_*",
    "*_threshold",
    "*_thold",
    "*_penalty",
    "suppress_*",
    "*timestamps",
    "diariz*",
    "*_speakers",
    "translate",
    "prefix",
    "best_of",
    "condition_on_*",
    "patience",
    "no_repeat_*",
    "max_len",
    "max_*",
    "offset_*",
    "duration",
    "split_on_*",
    "temperature_*",
    "multilingual",
    "output",
    "format",
    "lang",
    "detect_language",
};

static bool is_list(const char *name)
{
    return fnmatch("*[[]]", name, 0) == 0;
}

/* Some clients leave out a list's brackets, and some number its items. */
static bool is_key_of(const char *key, const char *name)
{
    if (!is_list(name)) return strcmp(key, name) == 0;
    size_t bare = strlen(name) - strlen("[]");
    if (strncmp(key, name, bare) != 0) return false;
    key += bare;
    return !*key || (*key == '[' && strcmp(key + 1 + strspn(key + 1, "0123456789"), "]") == 0);
}

/* FIELD_COUNT if it is unknown. */
static Field find_field(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (is_key_of(key, synonyms[i].name)) return synonyms[i].field;
    }
    Field field = 0;
    while (field < FIELD_COUNT && !is_key_of(key, form_field_names[field])) field++;
    return field;
}

static bool names_an_option(const char *key)
{
    char name[64];
    snprintf(name, sizeof name, "%s", key);
    for (char *at = name; (at = strchr(at, '_'));) *at = '-';
    bool found = false;
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) found |= !strcmp(name, option->name);
    for (size_t i = 0; (option = asr_layout_option_at(i)); i++)
        found |= !strcmp(name, option->name);
    for (size_t i = 0; i < COUNT_OF(foreign_fields); i++)
        found |= !fnmatch(foreign_fields[i], key, 0);
    return found;
}

/* In small letters with _ between words, as "responseFormat" or "Response-Format" was meant. */
static void regular_key(const char *key, char *regular, size_t capacity)
{
    size_t size = 0;
    for (const char *at = key; *at && size + 2 < capacity; at++) {
        if (at > key && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            regular[size++] = '_';
        regular[size++] = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    }
    regular[size] = '\0';
}

/* One that is meant to change the answer is refused. Clients add others for their own ends. */
static bool pass_over(Form *form, const char *key)
{
    char regular[64] = "";
    regular_key(key, regular, sizeof regular);
    if (find_field(regular) != FIELD_COUNT || is_key_of(regular, KNOWN_NAMES) ||
        is_key_of(regular, KNOWN_REFERENCES))
        return REFUSE(form->fault, FAULT_REQUEST, NULL, "%.100s: write it as %s", key, regular);
    if (names_an_option(regular)) {
        return REFUSE(form->fault, FAULT_REQUEST, NULL,
                      "%.100s: a request cannot set this here; leave it out", key);
    }
    Buffer *names = &form->passed_over;
    if (names->size < MOST_PASSED_OVER_BYTES)
        buffer_printf(names, "%s%.50s", names->size ? ", " : "", key);
    return true;
}

static bool take_value(Form *form, Field field, const PartPiece *piece)
{
    const char *name = form_field_names[field];
    Buffer *value = &form->values[field];
    if (piece->is_first && value->size) {
        if (!is_list(name))
            return REFUSE(form->fault, FAULT_REQUEST, name, "%s: given more than once", name);
        buffer_append_text(value, ",");
    }
    bool is_text = field == FIELD_TEXT;
    size_t most = is_text ? MOST_TEXT_BYTES : MOST_FIELD_BYTES;
    if (value->size + piece->size > most) {
        return REFUSE(form->fault, FAULT_REQUEST, name, "%s: longer than the limit of %zu bytes",
                      name, most);
    }
    if (!is_text && memchr(piece->bytes, '\0', piece->size))
        return REFUSE(form->fault, FAULT_REQUEST, name, "%s: holds a NUL byte", name);
    if (is_text && piece->is_first)
        buffer_append_text(&form->text_name, piece->file_name ? piece->file_name : name);
    buffer_append(value, piece->bytes, piece->size);
    return !value->failed || REFUSE_MEMORY(form->fault);
}

static bool take_audio(Form *form, const PartPiece *piece)
{
    if (piece->is_first && form->spooled)
        return REFUSE(form->fault, FAULT_REQUEST, "file", "file: send one in each request");
    if (!form->spool.stream) {
        if (!spool_open(&form->spool, form->fault)) return false;
        buffer_append_text(&form->file_name, piece->file_name ? piece->file_name : "file");
    }
    form->spooled += piece->size;
    return spool_write(&form->spool, piece->bytes, piece->size, form->fault);
}

static bool take_piece(void *user, const PartPiece *piece)
{
    Form *form = user;
    const char *key = piece->name;
    bool is_first = piece->is_first;
    if (strcmp(key, "file") == 0) return take_audio(form, piece);
    if (!piece->size) return true;
    if (is_key_of(key, KNOWN_NAMES))
        return known_speakers_take_name(&form->known, is_first, piece->bytes, piece->size,
                                        form->fault);
    if (is_key_of(key, KNOWN_REFERENCES))
        return known_speakers_take_sample(&form->known, is_first, piece->bytes, piece->size,
                                          form->fault);
    Field field = find_field(key);
    return field == FIELD_COUNT ? !is_first || pass_over(form, key)
                                : take_value(form, field, piece);
}

bool form_begin(Form *form, const char *content_type, Fault *fault)
{
    form->fault = fault;
    form->parser = (Multipart){take_piece, form, .fault = fault};
    return multipart_begin(&form->parser, content_type);
}

bool form_receive(Form *form, const char *bytes, size_t size)
{
    return multipart_read(&form->parser, bytes, size);
}

bool form_end(Form *form)
{
    if (!multipart_end(&form->parser)) return false;
    if (!form->spool.stream) {
        return REFUSE(form->fault, FAULT_REQUEST, "file",
                      "file: missing; send the recording in a part of that name");
    }
    return known_speakers_end(&form->known, form->fault);
}

void form_free(Form *form)
{
    multipart_free(&form->parser);
    spool_close(&form->spool);
    for (size_t i = 0; i < FIELD_COUNT; i++) buffer_free(&form->values[i]);
    buffer_free(&form->file_name);
    buffer_free(&form->text_name);
    buffer_free(&form->passed_over);
    known_speakers_free(&form->known);
    *form = (Form){0};
}
