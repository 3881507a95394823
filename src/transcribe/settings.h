/* The options of models, recognisers and jobs. */
#ifndef ASR_TRANSCRIBE_SETTINGS_H
#define ASR_TRANSCRIBE_SETTINGS_H

#include "base/options.h"
#include "device/choice.h"
#include "models/model.h"

enum { TASK_TRANSCRIBE, TASK_TRANSLATE };
enum {
    DECODER_AUTO,
    DECODER_ATTENTION,
    DECODER_CTC,
    DECODER_JOINT,
    DECODER_TRANSDUCER,
    DECODER_CMLM,
    DECODER_ONE_PASS,
    DECODER_MASK_CTC
};
enum { GUARD_AUTO, GUARD_MONOTONIC, GUARD_FREE };
enum { PRECISION_INT8, PRECISION_F32 };
enum { MAX_BEAM = 16, MAX_BATCH = 64 };

typedef struct asr_options {
    char *model;
    int precision;

    int threads, batch; /* 0 while unset */
    int device;

    char *language;
    int task, decoder, attention;
    int beam, nbest, seed;
    double temperature, length_penalty, ctc_weight;
    int passes;
    double length_scale, mask_threshold;
    char *prompt, *phrases, *lm;
    double phrase_bonus, lm_weight, word_bonus;
    bool word_times, no_fallback, reference, no_vad, mixed_languages, full_context;
    double start, end;
    char *track;
    int channel;
    int live_frames; /* between the rounds of a live job; else 0. It is no option. */
    bool validating; /* a model in training, whose text may run on. Nor is this one. */
    uint64_t given;  /* a bit for each row of the table */
} Settings;

extern const OptionTable settings_table;

/* As options_set, and notes that the option was given. */
bool settings_set(Settings *settings, const char *name, const char *text, Error *error);

/* Whether the option of that name was set, even to its default. A copy remembers. */
bool settings_given(const Settings *settings, const char *name);

/* Refuses values that cannot go together, whatever the model. */
bool settings_check(const Settings *settings, Error *error);

/* Passes any code, a name that Whisper knows, and auto. */
bool settings_check_one_language(const char *text, Error *error);

/* The one language that the settings name, or NULL. */
const char *settings_language(const Settings *settings);

/* Makes `no_vad` say what will happen, and `attention` too if the model is a Whisper. */
bool settings_choose_guard(Settings *settings, const Model *model, Error *error);

/* After that: whether to decode without timestamps, and check the reading against the speech. */
static inline bool settings_guard_whisper(const Settings *settings)
{
    return !settings->no_vad && settings->attention == GUARD_MONOTONIC;
}

/* Marks the languages, by their place in whisper_languages, that a list such as "de,en" names. */
bool settings_read_languages(const char *list, bool *named, Error *error);

#endif
