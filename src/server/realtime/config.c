#include "server/realtime/config.h"

#include <string.h>
#include <strings.h>

#define LOGPROBS "item.input_audio_transcription.logprobs"

enum { USUAL_RATE = 24000, TELEPHONE_RATE = 8000, HIGHEST_RATE = 192000 };

/* OpenAI's defaults. */
static const TurnDetection usual_detection = {true, 0.5, .prefix_ms = 300, .silence_ms = 500};

static const struct {
    const char *type, *beta_name;
} codings[] = {
    [PCM_LINEAR] = {"audio/pcm", "pcm16"},
    [PCM_MU_LAW] = {"audio/pcmu", "g711_ulaw"},
    [PCM_A_LAW] = {"audio/pcma", "g711_alaw"},
};

typedef struct {
    const char *name;
    double value;
} NamedValue;

/* In seconds between rounds, and in milliseconds of silence. The first is the default. */
static const NamedValue delays[] = {{"medium", 1}, {"minimal", 0.3}, {"low", 0.5},
                                    {"high", 2},   {"xhigh", 4},     {0}};
static const NamedValue eagernesses[] = {
    {"auto", 1000}, {"high", 500}, {"medium", 1000}, {"low", 2000}, {0}};

/* ---- Values ---- */

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool is_text(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* `keys` has a space on both sides of each. Any other must be null. */
static bool check_keys(json_t *object, const char *name, const char *keys, Fault *fault)
{
    if (!is_absent(object) && !json_is_object(object))
        return REFUSE(fault, FAULT_REQUEST, name, "%s: must be an object", name);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        char spaced[64];
        snprintf(spaced, sizeof spaced, " %.60s ", key);
        if (!json_is_null(value) && !strstr(keys, spaced)) {
            return REFUSE(fault, FAULT_REQUEST, name,
                          "%s: %.100s is not for this server, which only transcribes", name, key);
        }
    }
    return true;
}

/* Leaves `*number` alone if the key is absent. */
static bool read_number(const json_t *object, const char *key, double least, double most,
                        double *number, Fault *fault)
{
    const json_t *value = json_object_get(object, key);
    if (is_absent(value)) return true;
    *number = json_number_value(value);
    return (json_is_number(value) && *number >= least && *number <= most) ||
           REFUSE(fault, FAULT_REQUEST, key, "%s: must be from %g to %g", key, least, most);
}

static bool read_named(const json_t *object, const char *key, const NamedValue *choices,
                       double *number, Fault *fault)
{
    const json_t *value = json_object_get(object, key);
    const NamedValue *choice = choices;
    while (!is_absent(value) && choice->name && !is_text(value, choice->name)) choice++;
    *number = choice->value;
    return choice->name || REFUSE(fault, FAULT_REQUEST, key, "%s: must be such as %s or %s", key,
                                  choices[0].name, choices[1].name);
}

static void warn(SessionConfig *config, const char *line)
{
    json_array_append_new(config->warnings, json_string(line));
}

/* ---- An update's parts ---- */

static bool read_format(SessionConfig *config, json_t *format, Fault *fault)
{
    if (is_absent(format)) return true;
    if (!json_is_string(format) && !check_keys(format, "format", " type rate ", fault))
        return false;
    const json_t *type = json_is_string(format) ? format : json_object_get(format, "type");
    size_t coding = 0;
    while (!is_absent(type) && coding < COUNT_OF(codings) && !is_text(type, codings[coding].type) &&
           !is_text(type, codings[coding].beta_name))
        coding++;
    if (coding == COUNT_OF(codings)) {
        return REFUSE(fault, FAULT_REQUEST, "format",
                      "format: must be audio/pcm, audio/pcmu or audio/pcma");
    }
    double rate = coding == PCM_LINEAR ? USUAL_RATE : TELEPHONE_RATE;
    if (!read_number(format, "rate", TELEPHONE_RATE, HIGHEST_RATE, &rate, fault)) return false;
    config->format = (PcmFormat){(PcmCoding)coding, (int)rate};
    return true;
}

static bool read_detection(SessionConfig *config, json_t *given, Fault *fault)
{
    static const char name[] = "turn_detection";
    TurnDetection *detection = &config->detection;
    if (!given) return true;
    *detection = usual_detection;
    detection->is_on = !json_is_null(given);
    const json_t *type = json_object_get(given, "type");
    if (is_text(type, "semantic_vad")) {
        warn(config, "semantic_vad: turns end at pauses, whatever has been said");
        return check_keys(given, name, " type eagerness create_response interrupt_response ",
                          fault) &&
               read_named(given, "eagerness", eagernesses, &detection->silence_ms, fault);
    }
    if (!is_absent(type) && !is_text(type, "server_vad"))
        return REFUSE(fault, FAULT_REQUEST, name, "%s: must be server_vad or null", name);
    return check_keys(given, name,
                      " type threshold prefix_padding_ms silence_duration_ms create_response "
                      "interrupt_response ",
                      fault) &&
           read_number(given, "threshold", 0, 1, &detection->threshold, fault) &&
           read_number(given, "prefix_padding_ms", 0, 10000, &detection->prefix_ms, fault) &&
           read_number(given, "silence_duration_ms", 0, 60000, &detection->silence_ms, fault);
}

static bool read_transcription(SessionConfig *config, json_t *given, Fault *fault)
{
    if (!check_keys(given, "transcription", " model language languages prompt keywords delay ",
                    fault))
        return false;
    if (is_absent(given)) return true;
    if (json_object_get(given, "language") || json_object_get(given, "languages")) {
        json_object_del(config->transcription, "language");
        json_object_del(config->transcription, "languages");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(given, key, value)
    {
        if (json_is_null(value)) {
            json_object_del(config->transcription, key);
        } else if (json_object_set(config->transcription, key, value) != 0) {
            return REFUSE_MEMORY(fault);
        }
    }
    /* Programs that are written for these commit their own turns. */
    const json_t *model = json_object_get(given, "model");
    if (is_text(model, "gpt-live-transcribe") || is_text(model, "gpt-realtime-whisper"))
        config->detection.is_on = false;
    return true;
}

static bool read_include(SessionConfig *config, const json_t *list, Fault *fault)
{
    if (!list) return true;
    bool ok = json_is_null(list) || json_is_array(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        ok &= is_text(json_array_get(list, i), LOGPROBS);
    config->has_logprobs = json_array_size(list);
    return ok || REFUSE(fault, FAULT_REQUEST, "include", "include: may list only " LOGPROBS);
}

/* The earlier shape has a prefix where the later has nested objects. */
static json_t *setting_of(const json_t *session, const char *key)
{
    const json_t *input = json_object_get(json_object_get(session, "audio"), "input");
    char flat[64];
    snprintf(flat, sizeof flat, "input_audio_%s", key);
    return input ? json_object_get(input, key) : json_object_get(session, flat);
}

static bool read_session(SessionConfig *config, json_t *session, Fault *fault)
{
    const json_t *type = json_object_get(session, "type");
    if (!json_is_object(session) || (!is_absent(type) && !is_text(type, "transcription"))) {
        return REFUSE(fault, FAULT_REQUEST, "session",
                      "session: must be an object whose type is transcription");
    }
    json_t *audio = json_object_get(session, "audio"), *input = json_object_get(audio, "input");
    if (!check_keys(session, "session",
                    input ? " id object type audio include "
                          : " id object type audio include modalities input_audio_format "
                            "input_audio_transcription input_audio_noise_reduction turn_detection ",
                    fault) ||
        !check_keys(audio, "audio", " input ", fault) ||
        !check_keys(input, "input", " format transcription noise_reduction turn_detection ", fault))
        return false;
    if (!is_absent(setting_of(session, "noise_reduction")))
        warn(config, "noise_reduction: the model hears the audio as it is");
    return read_format(config, setting_of(session, "format"), fault) &&
           read_transcription(config, setting_of(session, "transcription"), fault) &&
           read_detection(config, json_object_get(input ? input : session, "turn_detection"),
                          fault) &&
           read_include(config, json_object_get(session, "include"), fault);
}

/* ---- The job's options ---- */

/* A text, or a list of them. An empty one counts as absent. */
static bool pass_on(SessionConfig *config, const char *key, const char *option, Fault *fault)
{
    const json_t *value = json_object_get(config->transcription, key);
    bool ok = !value || json_is_string(value) || json_is_array(value);
    Buffer text = {0};
    if (json_is_string(value)) buffer_append_text(&text, json_string_value(value));
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        const char *item = json_string_value(json_array_get(value, i));
        ok = item;
        if (item && *item) buffer_printf(&text, "%s%s", text.size ? "," : "", item);
    }
    ok = (ok || REFUSE(fault, FAULT_REQUEST, key, "%s: must be text", key)) &&
         (!text.failed || REFUSE_MEMORY(fault)) &&
         (!text.size || fault_set_option(fault, key, config->options, option, text.data));
    buffer_free(&text);
    return ok;
}

static bool choose_model(SessionConfig *config, const Service *service, Fault *fault)
{
    const json_t *name = json_object_get(config->transcription, "model");
    if (name && !json_is_string(name))
        return REFUSE(fault, FAULT_REQUEST, "model", "model: must be text");
    Error warning;
    if (!service_choose_model(service, json_string_value(name), &config->model, &warning, fault))
        return false;
    if (*warning.message) warn(config, warning.message);
    return true;
}

static bool derive(SessionConfig *config, Service *service, Fault *fault)
{
    const json_t *given = config->transcription;
    if (json_string_length(json_object_get(given, "language")) &&
        json_array_size(json_object_get(given, "languages")))
        return REFUSE(fault, FAULT_REQUEST, "languages", "give either language or languages");
    if (asr_options_copy(service->settings.options, &config->options, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    asr_options *options = config->options;
    return choose_model(config, service, fault) &&
           read_named(given, "delay", delays, &config->interval, fault) &&
           pass_on(config, "language", "language", fault) &&
           pass_on(config, "languages", "language", fault) &&
           pass_on(config, "prompt", "prompt", fault) &&
           pass_on(config, "keywords", "hotwords", fault) &&
           fault_set_option(fault, NULL, options, "task", "transcribe") &&
           fault_set_option(fault, NULL, options, "speakers", "none") &&
           fault_set_option(fault, NULL, options, "word-times",
                            config->has_logprobs ? "true" : "false") &&
           engine_try(service->engine,
                      (OrderWish){config->model, options, .interval = config->interval}, fault);
}

bool session_config_init(SessionConfig *config, Service *service, const char *model, Fault *fault)
{
    config->format = (PcmFormat){PCM_LINEAR, USUAL_RATE};
    config->detection = usual_detection;
    config->transcription = json_object();
    config->warnings = json_array();
    json_t *given = json_pack("{ss*}", "model", model);
    bool ok = (given || REFUSE(fault, FAULT_REQUEST, "model", "model: not valid UTF-8")) &&
              read_transcription(config, given, fault) && derive(config, service, fault);
    json_decref(given);
    return ok;
}

bool session_config_update(SessionConfig *config, Service *service, json_t *session, Fault *fault)
{
    SessionConfig next = *config;
    next.transcription = json_copy(config->transcription);
    next.warnings = json_array();
    next.options = NULL;
    bool ok = (next.transcription || REFUSE_MEMORY(fault)) && read_session(&next, session, fault) &&
              derive(&next, service, fault);
    session_config_free(ok ? config : &next);
    if (ok) *config = next;
    return ok;
}

bool session_config_leaves_language(const SessionConfig *config)
{
    return !json_string_length(json_object_get(config->transcription, "language")) &&
           !json_array_size(json_object_get(config->transcription, "languages"));
}

bool session_config_names_language(const SessionConfig *config)
{
    const char *one = json_string_value(json_object_get(config->transcription, "language"));
    return (one && *one && !strchr(one, ',') && strcasecmp(one, "auto") != 0) ||
           json_array_size(json_object_get(config->transcription, "languages")) == 1;
}

/* ---- Describing ---- */

static json_t *describe_detection(const TurnDetection *detection)
{
    if (!detection->is_on) return json_null();
    return json_pack("{ss sf si si}", "type", "server_vad", "threshold", detection->threshold,
                     "prefix_padding_ms", (int)detection->prefix_ms, "silence_duration_ms",
                     (int)detection->silence_ms);
}

json_t *session_config_describe(const SessionConfig *config, const Service *service, const char *id)
{
    static const char object[] = "realtime.transcription_session";
    json_t *transcription = json_copy(config->transcription);
    json_object_set_new(transcription, "model",
                        json_string(service->settings.models[config->model].name));
    json_t *include = config->has_logprobs ? json_pack("[s]", LOGPROBS) : json_null();
    json_t *detection = describe_detection(&config->detection);
    if (config->is_beta) {
        return json_pack("{ss ss ss so sn so so}", "id", id, "object", object, "input_audio_format",
                         codings[config->format.coding].beta_name, "input_audio_transcription",
                         transcription, "input_audio_noise_reduction", "turn_detection", detection,
                         "include", include);
    }
    return json_pack("{ss ss ss s{s{s{ss si} so sn so}} so}", "id", id, "object", object, "type",
                     "transcription", "audio", "input", "format", "type",
                     codings[config->format.coding].type, "rate", config->format.rate,
                     "transcription", transcription, "noise_reduction", "turn_detection", detection,
                     "include", include);
}

void session_config_free(SessionConfig *config)
{
    json_decref(config->transcription);
    json_decref(config->warnings);
    asr_options_free(config->options);
}
