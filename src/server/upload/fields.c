#include "server/upload/fields.h"

#include <ctype.h>
#include <string.h>

#include "base/options/options.h"

typedef struct {
    int granularity, channels, task, chunking, inclusion;
    bool stream, verbatim;
    double temperature;
} Values;

enum { GRANULARITY_SEGMENT, GRANULARITY_WORD };
enum { CHANNELS_MIX, CHANNELS_SEPARATE };
enum { INCLUDE_LOGPROBS, INCLUDE_SRT, INCLUDE_VTT };

#define VALUE(kind, name) .type = (kind), .offset = offsetof(Values, name)

static const Option checked[] = {
    {{"timestamp_granularities[]", .argument = "segment|word"}, VALUE(OPTION_CHOICE, granularity)},
    {{"include[]", .argument = "logprobs|srt|vtt"}, VALUE(OPTION_CHOICE, inclusion)},
    {{"channels", .argument = "mix|separate"}, VALUE(OPTION_CHOICE, channels)},
    {{"task", .argument = "transcribe|translate"}, VALUE(OPTION_CHOICE, task)},
    /* Both describe what is always done. */
    {{"chunking_strategy", .argument = "auto|server_vad"}, VALUE(OPTION_CHOICE, chunking)},
    {{.name = "stream"}, VALUE(OPTION_SWITCH, stream)},
    {{.name = "verbatim"}, VALUE(OPTION_SWITCH, verbatim)},
    {{.name = "temperature"}, VALUE(OPTION_REAL, temperature), .least = 0, .most = 1},
};

static const OptionTable table = {checked, COUNT_OF(checked), sizeof(Values)};

#define REFUSE_FIELD(fault, field, ...)                                                            \
    REFUSE(fault, FAULT_REQUEST, form_field_names[field], __VA_ARGS__)

/* Any case is taken, since Python's `requests` writes True. */
static char *lowered(char *text)
{
    for (char *at = text; at && *at; at++) *at = (char)tolower((unsigned char)*at);
    return text;
}

static bool read_value(Values *values, Field field, char *text, Fault *fault)
{
    const char *name = form_field_names[field];
    return !text || options_set(&table, values, name, lowered(text), &fault->error) ||
           BLAME(fault, FAULT_REQUEST, name);
}

/* Some clients send an object as its JSON. */
static void unwrap_chunking(Buffer *value)
{
    json_t *parsed = json_loads(buffer_text(value), JSON_DECODE_ANY, NULL);
    const char *type =
        json_string_value(json_object_size(parsed) == 1 ? json_object_get(parsed, "type") : parsed);
    if (type) {
        buffer_truncate(value, 0);
        buffer_append_text(value, type);
    }
    json_decref(parsed);
}

static bool read_values(Form *form, Values *values, Fault *fault)
{
    static const Field single[] = {FIELD_STREAM, FIELD_TEMPERATURE, FIELD_CHANNELS,
                                   FIELD_TASK,   FIELD_CHUNKING,    FIELD_VERBATIM};
    unwrap_chunking(&form->values[FIELD_CHUNKING]);
    for (size_t i = 0; i < COUNT_OF(single); i++) {
        if (!read_value(values, single[i], form_value(form, single[i]), fault)) return false;
    }
    return true;
}

/* ---- The answer's shape ---- */

static bool read_format(const char *name, ResponseShape *shape, Fault *fault)
{
    static const char *const own[] = {[RESPONSE_JSON] = "json",
                                      [RESPONSE_TEXT] = "text",
                                      [RESPONSE_VERBOSE_JSON] = "verbose_json",
                                      [RESPONSE_DIARIZED_JSON] = "diarized_json"};
    for (shape->format = 0; shape->format < RESPONSE_DOCUMENT; shape->format++) {
        if (strcmp(name, own[shape->format]) == 0) return true;
    }
    if (asr_format_find(name, &shape->document, NULL) == ASR_OK) return true;
    Buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(own); i++) buffer_printf(&names, "%s%s", i ? "|" : "", own[i]);
    for (size_t i = 0; asr_format_at(i); i++) {
        if (strcmp(asr_format_at(i)->name, "json") != 0)
            buffer_printf(&names, "|%s", asr_format_at(i)->name);
    }
    (void)REFUSE_FIELD(fault, FIELD_RESPONSE_FORMAT, "response_format: '%.100s' is not one of %s",
                       name, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool read_shape(Form *form, const char *usual_format, ResponseShape *shape, Fault *fault)
{
    Values values = {0};
    const char *format = lowered(form_value(form, FIELD_RESPONSE_FORMAT));
    if (!read_format(format ? format : usual_format, shape, fault)) return false;
    for (char *rest = form_value(form, FIELD_GRANULARITIES); rest;) {
        if (!read_value(&values, FIELD_GRANULARITIES, strsep(&rest, ","), fault)) return false;
        shape->words |= values.granularity == GRANULARITY_WORD;
    }
    for (char *rest = form_value(form, FIELD_INCLUDE); rest;) {
        if (!read_value(&values, FIELD_INCLUDE, strsep(&rest, ","), fault)) return false;
        shape->logprobs |= values.inclusion == INCLUDE_LOGPROBS;
        shape->with_srt |= values.inclusion == INCLUDE_SRT;
        shape->with_vtt |= values.inclusion == INCLUDE_VTT;
    }
    return true;
}

static bool check_shape(const ResponseShape *shape, Fault *fault)
{
    if (shape->words && shape->format != RESPONSE_VERBOSE_JSON)
        return REFUSE_FIELD(fault, FIELD_GRANULARITIES,
                            "word times need response_format=verbose_json");
    if (shape->logprobs && shape->format != RESPONSE_JSON)
        return REFUSE_FIELD(fault, FIELD_INCLUDE, "include[]=logprobs needs response_format=json");
    if (shape->stream && shape->document) {
        return REFUSE_FIELD(fault, FIELD_STREAM,
                            "documents and subtitles are not streamed; include[]=srt or vtt adds "
                            "subtitles to the last event");
    }
    return shape->stream || !(shape->with_srt || shape->with_vtt) ||
           REFUSE_FIELD(fault, FIELD_INCLUDE,
                        "include[]=srt or vtt needs stream=true; otherwise use response_format");
}

/* ---- The job's options ---- */

static bool pass_on(const Form *form, asr_options *options, Fault *fault)
{
    static const struct {
        Field field;
        const char *option;
    } passed[] = {
        {FIELD_LANGUAGE, "language"}, {FIELD_LANGUAGES, "language"},
        {FIELD_PROMPT, "prompt"},     {FIELD_KEYWORDS, "hotwords"},
        {FIELD_TRACK, "track"},       {FIELD_TEMPERATURE, "temperature"},
        {FIELD_CHANNEL, "channel"},   {FIELD_BEAM, "beam"},
    };
    if (form_value(form, FIELD_LANGUAGE) && form_value(form, FIELD_LANGUAGES))
        return REFUSE_FIELD(fault, FIELD_LANGUAGES, "give either language or languages[]");
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        const char *value = form_value(form, passed[i].field);
        if (value && !fault_set_option(fault, form_field_names[passed[i].field], options,
                                       passed[i].option, value))
            return false;
    }
    return true;
}

static bool check_channels(const Form *form, const UploadPlan *plan, Fault *fault)
{
    const char *names = form_value(form, FIELD_CHANNEL_NAMES);
    if (!plan->keeps_channels_apart) {
        return !names ||
               REFUSE_FIELD(fault, FIELD_CHANNEL_NAMES, "channel_names[] needs channels=separate");
    }
    if (form->known.names || form_value(form, FIELD_CHANNEL) || form_value(form, FIELD_TEXT)) {
        return REFUSE_FIELD(fault, FIELD_CHANNELS,
                            "channels=separate cannot go with channel, known speakers or a text");
    }
    return asr_channels_check(NULL, names, &fault->error) == ASR_OK ||
           BLAME_OPTION(fault, form_field_names[FIELD_CHANNEL_NAMES]);
}

static bool ask_for_speakers(const Form *form, const UploadPlan *plan, asr_options *options,
                             Fault *fault)
{
    const ResponseShape *shape = &plan->shape;
    const char *name = form_field_names[FIELD_SPEAKERS], *count = form_value(form, FIELD_SPEAKERS);
    bool needs_them = shape->format == RESPONSE_DIARIZED_JSON || form->known.names ||
                      (shape->document && shape->document->needs_speakers);
    if (needs_them && count && strcmp(count, "none") == 0) {
        return REFUSE_FIELD(fault, FIELD_SPEAKERS,
                            "speakers: none cannot go with diarized_json, rttm or known speakers");
    }
    if (!count && !needs_them) return true;
    if (!fault_set_option(fault, name, options, name, count ? count : "auto")) return false;
    /* The server is offline by now, so this only looks. Channels need no models to tell them. */
    return plan->keeps_channels_apart || asr_speakers_pull(options, NULL) == ASR_OK ||
           REFUSE_FIELD(fault, FIELD_SPEAKERS,
                        "this server lacks the models that label speakers; its operator can fetch "
                        "them with 'asr pull --speakers'");
}

static bool read_script(const Form *form, const Values *values, UploadPlan *plan,
                        asr_options *options, Fault *fault)
{
    const Buffer *text = &form->values[FIELD_TEXT];
    if (!text->size) {
        return REFUSE_FIELD(fault, FIELD_TEXT,
                            "text: missing; send the transcript, script or subtitles in a part of "
                            "that name");
    }
    if (values->stream) return REFUSE_FIELD(fault, FIELD_STREAM, "an alignment is not streamed");
    if (!asr_script_parse(text->data, text->size, buffer_text(&form->text_name), values->verbatim,
                          &plan->script, &fault->error) &&
        !asr_script_set_options(plan->script, options, &fault->error))
        return true;
    return BLAME(fault, fault->error.status == ASR_ERROR_MEMORY ? FAULT_SERVER : FAULT_REQUEST,
                 form_field_names[FIELD_TEXT]);
}

static bool choose_task(const Form *form, Errand errand, const Values *values, asr_options *options,
                        Fault *fault)
{
    bool translates = form_value(form, FIELD_TASK) ? values->task : errand == ERRAND_TRANSLATE;
    if (errand != ERRAND_TRANSCRIBE && translates != (errand == ERRAND_TRANSLATE))
        return REFUSE_FIELD(fault, FIELD_TASK, "task: this route has its own; leave it out");
    if (errand != ERRAND_ALIGN && (form_value(form, FIELD_TEXT) || values->verbatim))
        return REFUSE_FIELD(fault, FIELD_TEXT, "text and verbatim are for /v1/audio/alignments");
    return fault_set_option(fault, NULL, options, "task", translates ? "translate" : "transcribe");
}

bool fields_apply(Form *form, Errand errand, UploadPlan *plan, asr_options *options, Fault *fault)
{
    Values values = {0};
    ResponseShape *shape = &plan->shape;
    bool aligns = errand == ERRAND_ALIGN;
    if (!read_values(form, &values, fault)) return false;
    shape->stream = values.stream;
    plan->keeps_channels_apart = values.channels == CHANNELS_SEPARATE;
    return read_shape(form, aligns ? "verbose_json" : "json", shape, fault) &&
           check_shape(shape, fault) && pass_on(form, options, fault) &&
           check_channels(form, plan, fault) && ask_for_speakers(form, plan, options, fault) &&
           choose_task(form, errand, &values, options, fault) &&
           fault_set_option(fault, NULL, options, "word-times",
                            shape_needs_word_times(shape) ? "true" : "false") &&
           (!aligns || read_script(form, &values, plan, options, fault));
}
