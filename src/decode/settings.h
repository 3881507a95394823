/* The options of models, recognisers and jobs. */
#ifndef ASR_DECODE_SETTINGS_H
#define ASR_DECODE_SETTINGS_H

#include "base/options/options.h"
#include "decode/model.h"
#include "device/choice.h"

enum { TASK_TRANSCRIBE, TASK_TRANSLATE };
enum { GUARD_AUTO, GUARD_MONOTONIC, GUARD_FREE };
enum { PRECISION_INT8, PRECISION_F32 };
enum { MAX_BEAM = 16, MAX_BATCH = 64 };

typedef struct asr_options {
    char *model;
    int precision;

    int threads, batch; /* 0 while unset */
    int device;

    char *language;
    int task, attention;
    int decoder_choice; /* see decoder_named */
    int beam, nbest, seed;
    double temperature, length_penalty, ctc_weight;
    int passes;
    double length_scale, mask_threshold;
    char *prompt, *phrases, *hotwords, *lm;
    double phrase_bonus, lm_weight, word_bonus;
    bool word_times, no_fallback, reference, vad, no_vad, mixed_languages, full_context;
    double start, end, vad_pause;
    char *track;
    int channel;
    bool no_bleed;
    char *speakers, *voices, *speaker_model;

    /* These are no options. */
    int live_frames;        /* between the rounds of a live job; else 0 */
    bool validating;        /* a model in training, whose text may run on */
    const Decoder *decoder; /* from settings_choose_decoder */
    bool guarded; /* from settings_choose_guard: the review checks the text against the speech */
    Reporter reporter;
    uint64_t given; /* a bit for each row of the table */
} Settings;

extern const OptionTable settings_table;

/* As options_set, and notes that the option was given. */
bool settings_set(Settings *settings, const char *name, const char *text, Error *error);

/* Whether the option of that name was set, even to its default. A copy remembers. */
bool settings_given(const Settings *settings, const char *name);

/* Refuses values that cannot go together, whatever the model. */
bool settings_check(const Settings *settings, Error *error);

/* Passes any code, a name that is known, and auto. */
bool settings_check_one_language(const char *text, Error *error);

/* The one language that the settings name, or NULL. */
const char *settings_language(const Settings *settings);

bool settings_label_speakers(const Settings *settings);

/* Sets `guarded`, and makes `no_vad` say what will happen. */
bool settings_choose_guard(Settings *settings, const Model *model, Error *error);

#endif
