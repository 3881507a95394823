/* What the editor's page asks for: GET /editor/setup and POST /editor/export, and for `asr edit`
 * GET /editor/transcript and POST /editor/change. src/edit/draft.h describes the JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "base/text/seconds.h"
#include "base/text/utf8.h"
#include "server/reply.h"

/* A day of speech takes 25 MB. */
enum { MOST_BODY_MIB = 32 };

/* Not a Format, since it is no transcript. */
#define PHRASES "phrases"

static bool begin_body(ServerExchange *exchange)
{
    if (!service_take_place(exchange->service, &exchange->fault)) return false;
    exchange->state = calloc(1, sizeof(Buffer));
    if (!exchange->state) exchange->service->places--;
    return exchange->state || REFUSE_MEMORY(&exchange->fault);
}

static bool receive_body(ServerExchange *exchange, const char *bytes, size_t size)
{
    Buffer *body = exchange->state;
    if (body->size + size > (size_t)MOST_BODY_MIB << 20) {
        return REFUSE(&exchange->fault, FAULT_SIZE, NULL,
                      "the transcript is larger than the editor's limit of %d MiB", MOST_BODY_MIB);
    }
    buffer_append(body, bytes, size);
    return !body->failed || REFUSE_MEMORY(&exchange->fault);
}

static void end_body(ServerExchange *exchange)
{
    buffer_free(exchange->state);
    free(exchange->state);
    exchange->service->places--;
}

static json_t *parse_body(ServerExchange *exchange)
{
    const Buffer *body = exchange->state;
    json_t *value =
        json_parse_object(buffer_text(body), body->size, "the body", &exchange->fault.error);
    if (!value) fault_classify(&exchange->fault, FAULT_REQUEST, NULL);
    return value;
}

static struct MHD_Response *refuse_work(ServerExchange *exchange)
{
    bool is_malformed = exchange->fault.error.status == ASR_ERROR_USAGE;
    fault_classify(&exchange->fault, is_malformed ? FAULT_REQUEST : FAULT_FILE, NULL);
    return NULL;
}

/* As text, since JavaScript's numbers have too few bits. */
static json_t *describe_hash(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

static json_t *describe_name(const char *path)
{
    Buffer name = {0};
    utf8_append_repaired(&name, path_name(path), strlen(path_name(path)));
    json_t *value = json_string(buffer_text(&name));
    buffer_free(&name);
    return value;
}

/* A tab can outlast its program, and another one may then have the port. */
static bool check_identity(ServerExchange *exchange)
{
    const char *given = exchange_argument(exchange, "id");
    return (given && strtoull(given, NULL, 16) == exchange->service->settings.editing->id) ||
           REFUSE(&exchange->fault, FAULT_REQUEST, NULL,
                  "asr edit now has another transcript at this address");
}

/* ---- Setup ---- */

static bool matches_setup(const char *path)
{
    return strcmp(path, "/editor/setup") == 0;
}

static json_t *describe_format(const asr_format *format)
{
    json_t *options = json_array();
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_layout_option_at(i)); i++) {
        if (!asr_format_heeds(format, option->name)) continue;
        json_array_append_new(options, json_pack("{ss ss? ss? ss}", "name", option->name,
                                                 "argument", option->argument, "preset",
                                                 option->preset, "help", option->help));
    }
    return json_pack("{ss ss sb so}", "name", format->name, "extension", format->extension,
                     "has_cues", format->has_cues, "options", options);
}

static struct MHD_Response *answer_setup(ServerExchange *exchange)
{
    json_t *list = json_array();
    for (size_t i = 0; asr_format_at(i); i++)
        json_array_append_new(list, describe_format(asr_format_at(i)));
    json_t *setup = json_pack("{so}", "formats", list);
    const Editing *editing = exchange->service->settings.editing;
    if (editing) {
        json_object_set_new(setup, "editing",
                            json_pack("{so so so sb}", "id", describe_hash(editing->id),
                                      "recording", describe_name(editing->sound.path), "file",
                                      describe_name(editing->file.path), "needs_decoding",
                                      editing->sound.track || editing->sound.channel));
    }
    return reply_json(exchange, setup);
}

const Route setup_route = {"GET", "editor", .is_public = true, .matches = matches_setup,
                           .answer = answer_setup};

/* ---- The transcript ---- */

static bool matches_transcript(const char *path)
{
    return strcmp(path, "/editor/transcript") == 0;
}

/* Only the version, if it is the one that the page has. */
static struct MHD_Response *answer_transcript(ServerExchange *exchange)
{
    Editing *editing = exchange->service->settings.editing;
    DraftFile *file = &editing->file;
    const char *known = exchange_argument(exchange, "known");
    json_t *answer = NULL;
    pthread_mutex_lock(&editing->lock);
    bool ok = draft_file_refresh(file, &exchange->fault.error);
    if (ok) {
        bool is_known = known && *known && strtoull(known, NULL, 16) == file->version;
        answer = is_known ? json_object() : draft_describe(&file->draft);
        json_object_set_new(answer, "version", describe_hash(file->version));
    }
    pthread_mutex_unlock(&editing->lock);
    return ok ? reply_json(exchange, answer) : refuse_work(exchange);
}

const Route transcript_route = {"GET", "editor", .matches = matches_transcript,
                                .begin = check_identity, .answer = answer_transcript};

static bool matches_change(const char *path)
{
    return strcmp(path, "/editor/change") == 0;
}

static struct MHD_Response *answer_change(ServerExchange *exchange)
{
    Editing *editing = exchange->service->settings.editing;
    json_t *change = check_identity(exchange) ? parse_body(exchange) : NULL;
    if (!change) return NULL;
    uint64_t previous = 0;
    bool clashed = false;
    pthread_mutex_lock(&editing->lock);
    bool ok =
        draft_file_change(&editing->file, change, &previous, &clashed, &exchange->fault.error);
    uint64_t version = editing->file.version;
    pthread_mutex_unlock(&editing->lock);
    json_decref(change);
    if (!ok) return refuse_work(exchange);
    return reply_json(exchange, json_pack("{so so sb}", "version", describe_hash(version),
                                          "previous", describe_hash(previous), "clashed", clashed));
}

const Route change_route = {"POST",
                            "editor",
                            .matches = matches_change,
                            .begin = begin_body,
                            .receive = receive_body,
                            .answer = answer_change,
                            .end = end_body};

/* ---- Exports ---- */

static bool matches_export(const char *path)
{
    return strcmp(path, "/editor/export") == 0;
}

static bool write_phrases(const TranscriptDraft *draft, Buffer *out, Error *error)
{
    json_t *phrases = draft_phrases(draft);
    if (!phrases) return FAIL_MEMORY(error);
    for (size_t i = 0; i < json_array_size(phrases); i++)
        buffer_printf(out, "%s\n", json_string_value(json_array_get(phrases, i)));
    json_decref(phrases);
    return buffer_check(out, error);
}

typedef struct {
    const Format *format; /* NULL for the phrases */
    Layout layout;
    Buffer out;
} Export;

static bool write_draft(const TranscriptDraft *draft, Export *export, Error *error)
{
    return export->format ? draft_write(draft, export->format, &export->layout, &export->out, error)
                          : write_phrases(draft, &export->out, error);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool write_given(const json_t *given, Export *export, Error *error)
{
    double duration = json_number_value(json_object_get(given, "duration"));
    TranscriptSummary summary = {text_at(given, "task"), text_at(given, "language"),
                                 .duration = fmin(fmax(duration, 0), SECONDS_MAX)};
    TranscriptDraft draft = {0};
    bool ok = draft_change(&draft, given, &(bool){false}, error) &&
              transcript_end(&draft.transcript, &summary, error) &&
              transcript_set_source(&draft.transcript, text_at(given, "file"), NULL, error) &&
              write_draft(&draft, export, error);
    draft_free(&draft);
    return ok;
}

static bool write_own(Editing *editing, Export *export, Error *error)
{
    pthread_mutex_lock(&editing->lock);
    bool ok = draft_file_refresh(&editing->file, error) &&
              write_draft(&editing->file.draft, export, error);
    pthread_mutex_unlock(&editing->lock);
    return ok;
}

static bool read_export(const json_t *body, Export *export, Error *error)
{
    const char *format = text_at(body, "format");
    if (!format) return FAIL(error, ASR_ERROR_USAGE, "an export needs a format");
    if (strcmp(format, PHRASES) == 0) return true;
    export->format = format_find(format, error);
    bool ok = export->format;
    for (size_t i = 0; ok && i < layout_table.count; i++) {
        const char *name = layout_table.options[i].info.name;
        const char *value = text_at(json_object_get(body, "layout"), name);
        ok = !value || layout_set(&export->layout, name, value, error);
    }
    export->layout.keeps_cues = json_is_true(json_object_get(body, "keeps_cues"));
    return ok &&
           layout_check(&export->layout, (const asr_format *[]){&export->format->public}, 1, error);
}

/* The body is {format, keeps_cues, layout, transcript}. The last is a change to an empty
 * transcript, with its summary; without it, `asr edit` exports its own. */
static struct MHD_Response *answer_export(ServerExchange *exchange)
{
    json_t *body = parse_body(exchange);
    if (!body) return NULL;
    Error *error = &exchange->fault.error;
    Editing *editing = exchange->service->settings.editing;
    const json_t *given = json_object_get(body, "transcript");
    Export export = {.layout = DEFAULT_LAYOUT};
    bool ok = read_export(body, &export, error) &&
              (editing && !given ? write_own(editing, &export, error)
                                 : write_given(given, &export, error));
    struct MHD_Response *response = ok ? reply_bytes(exchange, "application/octet-stream",
                                                     buffer_text(&export.out), export.out.size)
                                       : refuse_work(exchange);
    buffer_free(&export.out);
    json_decref(body);
    return response;
}

const Route export_route = {"POST",
                            "editor",
                            .matches = matches_export,
                            .begin = begin_body,
                            .receive = receive_body,
                            .answer = answer_export,
                            .end = end_body};
