#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/json.h"
#include "base/options/options.h"
#include "frontend/audio/sound_writer.h"
#include "synthesize/synthesizer.h"

#define OWN_PRONOUNCER "pronouncer" /* in the voice's folder */

typedef struct {
    double speed;
    int seed;
    bool no_noise;
    char *language, *pronouncer;
} VoiceSettings;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(VoiceSettings, name)

static const Option settings[] = {
    {{.name = "speed", .preset = "1"}, FIELD(OPTION_REAL, speed), .least = 0.25, .most = 4},
    {{.name = "seed"}, FIELD(OPTION_INT, seed), .most = INT_MAX},
    {{.name = "no-noise"}, FIELD(OPTION_SWITCH, no_noise)},
    {{.name = "language"}, FIELD(OPTION_TEXT, language)},
    {{.name = "pronouncer"}, FIELD(OPTION_TEXT, pronouncer)},
};

static const OptionTable table = {settings, COUNT_OF(settings), sizeof(VoiceSettings)};

typedef struct {
    asr_model *model;
    asr_recognizer *recognizer;
} TextModel;

struct asr_voice {
    Synthesizer synthesizer;
    VoiceSettings settings;
    TextModel pronouncer;
};

/* A word that the model refuses is left to its letters. */
static bool ask_pronouncer(void *user, const char *word, Buffer *phonemes, Error *error)
{
    asr_recognizer *recognizer = user;
    asr_job *job = NULL;
    asr_status status = asr_job_submit_text(recognizer, NULL, word, &job, error);
    while (status == ASR_OK && asr_job_running(job))
        status = asr_recognizer_step(recognizer, error);
    if (status == ASR_OK) status = asr_job_status(job, error);
    const asr_segment *answer = status == ASR_OK ? asr_job_poll(job) : NULL;
    if (answer) buffer_append_text(phonemes, answer->text);
    asr_job_free(job);
    return status == ASR_OK || status == ASR_ERROR_FORMAT;
}

static void close_text_model(TextModel *text)
{
    asr_recognizer_free(text->recognizer);
    asr_model_free(text->model);
}

static bool check_reads_text(const asr_model *model, const char *folder, Error *error)
{
    const char *description = asr_model_describe(model);
    json_t *facts = json_parse_object(description, strlen(description), folder, error);
    const char *source = json_string_value(json_object_get(facts, "source"));
    bool ok = facts &&
              ((source && strcmp(source, "text") == 0) ||
               FAIL(error, ASR_ERROR_USAGE,
                    "pronouncer: %s reads audio; give a model trained with source=text", folder));
    json_decref(facts);
    return ok;
}

static bool open_pronouncer(asr_voice *voice, const char *folder, Error *error)
{
    if (!voice->synthesizer.model.config.has_lexicon) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "pronouncer: this voice was trained with no lexicon, and knows no phonemes");
    }
    if (!path_is_folder(folder)) return FAIL(error, ASR_ERROR_FILE, "%s: no such folder", folder);
    TextModel text = {0};
    asr_options *options = NULL;
    bool ok = asr_options_create(&options, error) == ASR_OK &&
              asr_options_set(options, "model", folder, error) == ASR_OK &&
              asr_options_set(options, "threads", "1", error) == ASR_OK &&
              asr_model_open(options, NULL, NULL, &text.model, error) == ASR_OK &&
              check_reads_text(text.model, folder, error) &&
              asr_recognizer_create(text.model, options, &text.recognizer, error) == ASR_OK;
    asr_options_free(options);
    close_text_model(ok ? &voice->pronouncer : &text);
    if (!ok) return false;
    voice->pronouncer = text;
    voice->synthesizer.pronouncer = (Pronouncer){ask_pronouncer, text.recognizer};
    return true;
}

static bool open_voice(asr_voice *voice, const char *folder, Reporter reporter, Error *error)
{
    if (!synthesizer_open(&voice->synthesizer, folder, reporter, error) ||
        !options_init(&table, &voice->settings, error))
        return false;
    if (!folder_holds(folder, OWN_PRONOUNCER)) return true;
    char *own = text_format(error, "%s/" OWN_PRONOUNCER, folder);
    bool ok = own && open_pronouncer(voice, own, error);
    free(own);
    return ok;
}

asr_status asr_voice_open(const char *folder, asr_notify *notify, void *user, asr_voice **voice,
                          asr_error *error)
{
    Error cause;
    *voice = allocate(1, sizeof **voice, &cause);
    bool ok = *voice && (folder || FAIL(&cause, ASR_ERROR_USAGE, "a voice needs its folder")) &&
              open_voice(*voice, folder, (Reporter){.notify = notify, .user = user}, &cause);
    if (!ok) {
        asr_voice_free(*voice);
        *voice = NULL;
    }
    return api_status(ok, &cause, error);
}

static bool set(asr_voice *voice, const char *name, const char *value, Error *error)
{
    Synthesizer *synthesizer = &voice->synthesizer;
    VoiceSettings *chosen = &voice->settings;
    if (!options_set(&table, chosen, name, value, error)) return false;
    if (strcmp(name, "pronouncer") == 0) return open_pronouncer(voice, value, error);
    if (strcmp(name, "language") == 0 && !synthesizer_set_language(synthesizer, value, error)) {
        error_prefix(error, "%s", name);
        return false;
    }
    if (chosen->no_noise && synthesizer->model.config.shape.design != DESIGN_AUTOREGRESSIVE) {
        chosen->no_noise = false;
        return FAIL(error, ASR_ERROR_USAGE,
                    "no-noise: only an autoregressive voice has that noise");
    }
    synthesizer->delivery = (Delivery){chosen->speed, (uint64_t)chosen->seed, !chosen->no_noise};
    return true;
}

asr_status asr_voice_set(asr_voice *voice, const char *name, const char *value, asr_error *error)
{
    Error cause;
    return api_status(set(voice, name, value, &cause), &cause, error);
}

asr_status asr_voice_push(asr_voice *voice, const char *text, size_t size, bool last,
                          asr_error *error)
{
    Error cause;
    return api_status(synthesizer_push(&voice->synthesizer, text, size, last, &cause), &cause,
                      error);
}

asr_status asr_voice_next(asr_voice *voice, const asr_speech **speech, asr_error *error)
{
    Error cause;
    return api_status(synthesizer_next(&voice->synthesizer, speech, &cause), &cause, error);
}

void asr_voice_cancel(asr_voice *voice)
{
    synthesizer_cancel(&voice->synthesizer);
}

asr_status asr_voice_resynthesize(asr_voice *voice, const float *samples, size_t count,
                                  const asr_speech **speech, asr_error *error)
{
    Error cause;
    return api_status(synthesizer_resynthesize(&voice->synthesizer, samples, count, speech, &cause),
                      &cause, error);
}

void asr_voice_free(asr_voice *voice)
{
    if (!voice) return;
    synthesizer_close(&voice->synthesizer);
    close_text_model(&voice->pronouncer);
    options_free(&table, &voice->settings);
    free(voice);
}

const char *asr_sound_format_at(size_t index)
{
    return sound_format_at(index);
}

asr_status asr_sound_writer_open(int descriptor, const char *format, asr_sound_writer **writer,
                                 asr_error *error)
{
    Error cause;
    *writer = sound_writer_open(descriptor, format, &cause);
    return api_status(*writer, &cause, error);
}

asr_status asr_sound_writer_add(asr_sound_writer *writer, const float *samples, size_t count,
                                asr_error *error)
{
    Error cause;
    return api_status(sound_writer_add(writer, samples, count, &cause), &cause, error);
}

asr_status asr_sound_writer_close(asr_sound_writer *writer, asr_error *error)
{
    Error cause;
    return api_status(sound_writer_close(writer, &cause), &cause, error);
}
