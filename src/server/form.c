#include "server/form.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"

enum { MOST_FIELD_BYTES = 1 << 16, PARSER_BYTES = 1 << 15 };

const char *const form_field_names[FIELD_COUNT] = {
    [FIELD_LANGUAGE] = "language",       [FIELD_PROMPT] = "prompt",
    [FIELD_TEMPERATURE] = "temperature", [FIELD_RESPONSE_FORMAT] = "response_format",
    [FIELD_STREAM] = "stream",           [FIELD_GRANULARITIES] = "timestamp_granularities[]",
    [FIELD_INCLUDE] = "include[]",       [FIELD_TRACK] = "track",
    [FIELD_SPEAKERS] = "speakers",
};

static bool is_list(Field field)
{
    return strchr(form_field_names[field], '[');
}

/* Some clients leave out a list's brackets. */
static bool is_key_of(const char *key, const char *name)
{
    size_t bare = strcspn(name, "[");
    return strncmp(key, name, bare) == 0 && (!key[bare] || strcmp(key, name) == 0);
}

/* FIELD_COUNT if it is unknown. */
static Field find_field(const char *key)
{
    Field field = 0;
    while (field < FIELD_COUNT && !is_key_of(key, form_field_names[field])) field++;
    return field;
}

static bool take_value(Form *form, Field field, bool is_new, const char *bytes, size_t size)
{
    const char *name = form_field_names[field];
    Buffer *value = &form->values[field];
    if (is_new && value->size) {
        if (!is_list(field))
            return REFUSE(form->fault, FAULT_REQUEST, name, "%s: given more than once", name);
        buffer_append_text(value, ",");
    }
    if (value->size + size > MOST_FIELD_BYTES) {
        return REFUSE(form->fault, FAULT_REQUEST, name, "%s: longer than the limit of %d bytes",
                      name, MOST_FIELD_BYTES);
    }
    if (memchr(bytes, '\0', size))
        return REFUSE(form->fault, FAULT_REQUEST, name, "%s: holds a NUL byte", name);
    buffer_append(value, bytes, size);
    return !value->failed || REFUSE_MEMORY(form->fault);
}

static bool fail_to_spool(Form *form)
{
    error_set_errno(&form->fault->error, "an upload", "write it to the temporary folder");
    return BLAME(form->fault, FAULT_SERVER, NULL);
}

static bool take_audio(Form *form, const char *name, bool is_new, const char *bytes, size_t size)
{
    if (is_new && form->spooled)
        return REFUSE(form->fault, FAULT_REQUEST, "file", "file: send one in each request");
    if (!form->spool) {
        form->spool = file_open_scratch(&form->fault->error);
        if (!form->spool) return BLAME(form->fault, FAULT_SERVER, NULL);
        snprintf(form->path, sizeof form->path, "/proc/self/fd/%d", fileno(form->spool));
        buffer_append_text(&form->file_name, name && *name ? name : "file");
    }
    form->spooled += size;
    return fwrite(bytes, 1, size, form->spool) == size || fail_to_spool(form);
}

static bool take_part(Form *form, const char *key, const char *file_name, bool is_new,
                      const char *bytes, size_t size)
{
    if (!key) {
        return REFUSE(form->fault, FAULT_REQUEST, NULL,
                      "a part of the form has no name in quotes, such as name=\"file\"");
    }
    if (strcmp(key, "file") == 0) return take_audio(form, file_name, is_new, bytes, size);
    if (size && is_key_of(key, KNOWN_NAMES))
        return known_speakers_take_name(&form->known, is_new, bytes, size, form->fault);
    if (size && is_key_of(key, KNOWN_REFERENCES))
        return known_speakers_take_sample(&form->known, is_new, bytes, size, form->fault);
    Field field = find_field(key);
    return field == FIELD_COUNT || !size || take_value(form, field, is_new, bytes, size);
}

static enum MHD_Result on_part(void *user, enum MHD_ValueKind kind, const char *key,
                               const char *file_name, const char *type, const char *encoding,
                               const char *bytes, uint64_t offset, size_t size)
{
    (void)kind, (void)type, (void)encoding;
    return take_part(user, key, file_name, offset == 0, bytes, size) ? MHD_YES : MHD_NO;
}

bool form_begin(Form *form, struct MHD_Connection *connection, Fault *fault)
{
    static const char wanted[] = MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA;
    const char *type = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Type");
    form->fault = fault;
    /* The parser takes all the rest of the header for the boundary. */
    const char *boundary = type ? strstr(type, "boundary=") : NULL;
    if (boundary && strchr(boundary, ';'))
        return REFUSE(fault, FAULT_REQUEST, NULL, "the boundary must come last in Content-Type");
    if (boundary && strncasecmp(type, wanted, strlen(wanted)) == 0)
        form->parser = MHD_create_post_processor(connection, PARSER_BYTES, on_part, form);
    return form->parser ||
           REFUSE(fault, FAULT_REQUEST, NULL,
                  "the body must be %s with a boundary, as from: curl -F file=@talk.mp3", wanted);
}

/* Unless a part has been refused for a better reason. */
static bool refuse_form(Form *form)
{
    return !form->fault->kind &&
           REFUSE(form->fault, FAULT_REQUEST, NULL, "the multipart form is damaged or cut short");
}

bool form_receive(Form *form, const char *bytes, size_t size)
{
    return MHD_post_process(form->parser, bytes, size) == MHD_YES || refuse_form(form);
}

bool form_end(Form *form)
{
    bool whole = MHD_destroy_post_processor(form->parser) == MHD_YES;
    form->parser = NULL;
    if (!whole) return refuse_form(form);
    if (!form->spool) {
        return REFUSE(form->fault, FAULT_REQUEST, "file",
                      "file: missing; send the recording in a part of that name");
    }
    return known_speakers_end(&form->known, form->fault) &&
           (fflush(form->spool) == 0 || fail_to_spool(form));
}

void form_free(Form *form)
{
    if (form->parser) MHD_destroy_post_processor(form->parser);
    if (form->spool) fclose(form->spool);
    for (size_t i = 0; i < FIELD_COUNT; i++) buffer_free(&form->values[i]);
    buffer_free(&form->file_name);
    known_speakers_free(&form->known);
    *form = (Form){0};
}
