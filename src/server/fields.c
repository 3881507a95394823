#include "server/fields.h"

#include <ctype.h>
#include <string.h>

#include "base/options/options.h"

typedef struct {
    int format, granularity;
    bool stream;
    double temperature;
} Values;

enum { GRANULARITY_SEGMENT, GRANULARITY_WORD };

#define VALUE(kind, name) .type = (kind), .offset = offsetof(Values, name)

static const Option checked[] = {
    {{"response_format", .argument = RESPONSE_FORMATS}, VALUE(OPTION_CHOICE, format)},
    {{"timestamp_granularities[]", .argument = "segment|word"}, VALUE(OPTION_CHOICE, granularity)},
    {{.name = "stream"}, VALUE(OPTION_SWITCH, stream)},
    {{.name = "temperature"}, VALUE(OPTION_REAL, temperature), .least = 0, .most = 1},
};

static const OptionTable table = {checked, COUNT_OF(checked), sizeof(Values)};

/* In any case, since Python's `requests` writes True. */
static bool read_value(Values *values, Field field, char *text, Fault *fault)
{
    for (char *at = text; at && *at; at++) *at = (char)tolower((unsigned char)*at);
    const char *name = form_field_names[field];
    return !text || options_set(&table, values, name, text, &fault->error) ||
           BLAME(fault, FAULT_REQUEST, name);
}

static bool read_shape(Form *form, ResponseShape *shape, Fault *fault)
{
    static const Field single[] = {FIELD_RESPONSE_FORMAT, FIELD_STREAM, FIELD_TEMPERATURE};
    Values values = {.format = RESPONSE_JSON};
    for (size_t i = 0; i < COUNT_OF(single); i++) {
        if (!read_value(&values, single[i], form->values[single[i]].data, fault)) return false;
    }
    *shape = (ResponseShape){.format = values.format, .stream = values.stream};
    for (char *rest = form->values[FIELD_GRANULARITIES].data; rest;) {
        if (!read_value(&values, FIELD_GRANULARITIES, strsep(&rest, ","), fault)) return false;
        shape->words |= values.granularity == GRANULARITY_WORD;
    }
    /* OpenAI's own items, such as logprobs, are for other models. */
    for (char *rest = form->values[FIELD_INCLUDE].data; rest;) {
        const char *item = strsep(&rest, ",");
        shape->with_srt |= strcmp(item, "srt") == 0;
        shape->with_vtt |= strcmp(item, "vtt") == 0;
    }
    return true;
}

static bool check_shape(const ResponseShape *shape, Fault *fault)
{
    if (shape->words && shape->format != RESPONSE_VERBOSE_JSON) {
        return REFUSE(fault, FAULT_REQUEST, form_field_names[FIELD_GRANULARITIES],
                      "word times need response_format=verbose_json");
    }
    if (shape->stream && shape_is_document(shape)) {
        return REFUSE(fault, FAULT_REQUEST, form_field_names[FIELD_STREAM],
                      "documents and subtitles are not streamed; include[]=srt or vtt adds "
                      "subtitles to the last event");
    }
    return shape->stream || !(shape->with_srt || shape->with_vtt) ||
           REFUSE(fault, FAULT_REQUEST, form_field_names[FIELD_INCLUDE],
                  "include[]=srt or vtt needs stream=true; otherwise use response_format");
}

static bool set(asr_options *options, const char *name, const char *value, Fault *fault)
{
    asr_status status = asr_options_set(options, name, value, &fault->error);
    return status == ASR_OK ||
           BLAME(fault, status == ASR_ERROR_USAGE ? FAULT_REQUEST : FAULT_SERVER, name);
}

static bool ask_for_speakers(const Form *form, const ResponseShape *shape, asr_options *options,
                             Fault *fault)
{
    const char *name = form_field_names[FIELD_SPEAKERS], *count = form->values[FIELD_SPEAKERS].data;
    if (shape->format != RESPONSE_DIARIZED_JSON && !form->known.names)
        return !count || set(options, name, count, fault);
    if (count && strcmp(count, "none") == 0) {
        return REFUSE(fault, FAULT_REQUEST, name,
                      "speakers: none cannot go with diarized_json or known speakers");
    }
    return set(options, name, count ? count : "auto", fault);
}

bool fields_apply(Form *form, bool translate, ResponseShape *shape, asr_options *options,
                  Fault *fault)
{
    static const Field passed_on[] = {FIELD_LANGUAGE, FIELD_PROMPT, FIELD_TRACK, FIELD_TEMPERATURE};
    if (!read_shape(form, shape, fault) || !check_shape(shape, fault)) return false;
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        const char *value = form->values[passed_on[i]].data;
        if (value && !set(options, form_field_names[passed_on[i]], value, fault)) return false;
    }
    return ask_for_speakers(form, shape, options, fault) &&
           set(options, "task", translate ? "translate" : "transcribe", fault) &&
           set(options, "word-times", shape_needs_word_times(shape) ? "true" : "false", fault);
}
