#include "decode/settings.h"

#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/options/speaker_count.h"
#include "base/text/utf8.h"
#include "decode/decoder.h"
#include "decode/idle_options.h"
#include "frontend/audio/audio.h"
#include "frontend/audio/tracks.h"
#include "text/languages.h"

enum { MAX_PROMPT_BYTES = 1 << 16 };
#define MAX_SECONDS 1e8

static bool check_file(const char *path, Error *error)
{
    return path_exists(path) || FAIL(error, ASR_ERROR_USAGE, "%s: no such file", path);
}

static bool check_folder(const char *path, Error *error)
{
    return path_is_folder(path) || FAIL(error, ASR_ERROR_USAGE, "%s: no such folder", path);
}

static bool check_speakers(const char *text, Error *error)
{
    return strcmp(text, "none") == 0 || speaker_count_parse(text, &(SpeakerCount){0}, error);
}

/* Any code passes, such as wo or pt-BR, since a model may speak a language that has no name here.
 */
bool settings_check_one_language(const char *text, Error *error)
{
    size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz");
    bool is_code =
        (letters == 2 || letters == 3) && (!text[letters] || strchr("-_", text[letters]));
    is_code |= fnmatch("<|?*|>", text, 0) == 0; /* a token of the model's own */
    return (is_code && utf8_valid(text, strlen(text))) || strcasecmp(text, "auto") == 0 ||
           language_find(text, error);
}

static bool check_listed(void *user, const char *item, Error *error)
{
    (void)user;
    return fnmatch("<|?*|>", item, 0) == 0 || language_find(item, error);
}

static bool check_language(const char *text, Error *error)
{
    return strchr(text, ',') ? language_list_visit(text, check_listed, NULL, error)
                             : settings_check_one_language(text, error);
}

static bool check_prompt(const char *text, Error *error)
{
    size_t size = strlen(text);
    if (size > MAX_PROMPT_BYTES) {
        return FAIL(error, ASR_ERROR_USAGE, "longer than the limit of %d bytes", MAX_PROMPT_BYTES);
    }
    return utf8_valid(text, size) || FAIL(error, ASR_ERROR_USAGE, "not valid UTF-8");
}

#define FIELD(kind, name) .type = (kind), .offset = offsetof(Settings, name)
#define RANGE(from, to) .least = (from), .most = (to)

static const Option options[] = {
    {{"model", 'm', "MODEL", NULL,
      "parakeet, a Whisper size, owner/name or folder (default $ASR_MODEL, else auto)"},
     FIELD(OPTION_TEXT, model)},
    {{"language", 'l', "LANGUAGE", NULL,
      "a code, a name, a list to choose from, or auto (default the model's, else auto)"},
     FIELD(OPTION_TEXT, language),
     .check = check_language},
    {{"mixed-languages", 0, NULL, NULL, "detect the language anew after each pause"},
     FIELD(OPTION_SWITCH, mixed_languages)},
    {{"task", 0, "transcribe|translate", "transcribe",
      "translate writes English; a model's own task comes first"},
     FIELD(OPTION_CHOICE, task)},
    {{"decoder", 0, DECODER_CHOICES, "auto",
      "auto is the model's own, and joint if that is attention with a CTC head"},
     FIELD(OPTION_CHOICE, decoder_choice)},
    {{"ctc-weight", 0, "X", NULL, "CTC's share of the joint score (default the model's own)"},
     FIELD(OPTION_REAL, ctc_weight),
     RANGE(0, 1)},
    {{"passes", 0, "N", "10", "the most that cmlm and mask-ctc make over a text"},
     FIELD(OPTION_INT, passes),
     RANGE(1, 1000)},
    {{"length-scale", 0, "X", NULL, "multiplies cmlm's predicted length (default the model's own)"},
     FIELD(OPTION_REAL, length_scale),
     RANGE(0.1, 10)},
    {{"mask-threshold", 0, "X", "0.99", "mask-ctc redoes the tokens that CTC finds less probable"},
     FIELD(OPTION_REAL, mask_threshold),
     RANGE(0, 1)},
    {{"attention", 0, "auto|monotonic|free", "auto",
      "monotonic guards against loops, skips and invented text"},
     FIELD(OPTION_CHOICE, attention)},
    {{"vad", 0, NULL, NULL, "give the model only the speech, as Whisper gets by default"},
     FIELD(OPTION_SWITCH, vad)},
    {{"no-vad", 0, NULL, NULL, "give the model all of the audio, not only the speech"},
     FIELD(OPTION_SWITCH, no_vad)},
    {{"vad-pause", 0, "SECONDS", NULL,
      "longer pauses are shortened to this (default 0.64, and 3 for Parakeet)"},
     FIELD(OPTION_REAL, vad_pause),
     RANGE(0.2, 3)},
    {{"full-context", 0, NULL, NULL, "encode all of a short window's padding, which is slower"},
     FIELD(OPTION_SWITCH, full_context)},
    {{"beam", 0, "N", "5", "hypotheses kept; 1 is greedy"},
     FIELD(OPTION_INT, beam),
     RANGE(1, MAX_BEAM)},
    {{"temperature", 0, "T", "0", "above 0, draw --beam samples and keep the best"},
     FIELD(OPTION_REAL, temperature),
     RANGE(0, 2)},
    {{"seed", 0, "N", "0", "for sampling"}, FIELD(OPTION_INT, seed), RANGE(0, INT_MAX)},
    {{"no-fallback", 0, NULL, NULL, "never retry a doubtful window at a higher temperature"},
     FIELD(OPTION_SWITCH, no_fallback)},
    {{"nbest", 0, "N", "1", "hypotheses of each window to report, up to --beam"},
     FIELD(OPTION_INT, nbest),
     RANGE(1, MAX_BEAM)},
    {{"length-penalty", 0, "X", NULL,
      "rank by log-probability over ((5 + length) / 6)^X (default over length; 0 for joint)"},
     FIELD(OPTION_REAL, length_penalty),
     RANGE(0, 4)},
    {{"prompt", 0, "TEXT", NULL, "context that suggests spelling and style"},
     FIELD(OPTION_TEXT, prompt),
     .check = check_prompt},
    {{"phrases", 0, "FILE", NULL, "names and jargon to favour, one a line"},
     FIELD(OPTION_TEXT, phrases),
     .check = check_file},
    {{"hotwords", 0, "TEXT", NULL, "such phrases in place, with commas between"},
     FIELD(OPTION_TEXT, hotwords),
     .check = check_prompt},
    {{"phrase-bonus", 0, "X", NULL,
      "added to the log-probability of each of their tokens (default 1.5, or the model's own)"},
     FIELD(OPTION_REAL, phrase_bonus),
     RANGE(0, 20)},
    {{"lm", 0, "FILE", NULL, "an n-gram language model over words, in ARPA format"},
     FIELD(OPTION_TEXT, lm),
     .check = check_file},
    {{"lm-weight", 0, "X", "0.15", "of its log-probability"},
     FIELD(OPTION_REAL, lm_weight),
     RANGE(0, 10)},
    {{"word-bonus", 0, "X", "0", "with --lm, added for each word; raise it if words go missing"},
     FIELD(OPTION_REAL, word_bonus),
     RANGE(-20, 20)},
    {{"word-times", 0, NULL, NULL, "the start, end and confidence of each word"},
     FIELD(OPTION_SWITCH, word_times)},
    {{"speakers", 0, "COUNT", NULL, "label who speaks: auto, a number, or a range such as 2-4"},
     FIELD(OPTION_TEXT, speakers),
     .check = check_speakers},
    {{"voices", 0, "FOLDER", NULL, "name speakers after samples such as Ada.wav"},
     FIELD(OPTION_TEXT, voices),
     .check = check_folder},
    {{"speaker-model", 0, "FOLDER", NULL,
      "the speaker embedder (default $ASR_SPEAKER_MODEL, else from its makers)"},
     FIELD(OPTION_TEXT, speaker_model),
     .check = check_folder},
    {{"start", 0, "TIME", "0", "skip the audio before this, as 62.5 or 1:02.5"},
     FIELD(OPTION_TIME, start),
     RANGE(0, MAX_SECONDS)},
    {{"end", 0, "TIME", NULL, "skip the audio after this"},
     FIELD(OPTION_TIME, end),
     RANGE(0, MAX_SECONDS)},
    {{"track", 0, "N|LANGUAGE", NULL,
      "one of a file's audio tracks, from 1 (default by -l, else the file's own choice)"},
     FIELD(OPTION_TEXT, track),
     .check = tracks_check_name},
    {{"channel", 0, "N", NULL, "hear only this one, from 1 (default their mix)"},
     FIELD(OPTION_INT, channel),
     RANGE(1, AUDIO_MAX_CHANNELS)},
    {{"no-bleed", 0, NULL, NULL, "with --channel, leave out what leaks in from the others"},
     FIELD(OPTION_SWITCH, no_bleed)},
    {{"reference", 0, NULL, NULL, "OpenAI's sequential algorithm, for comparisons"},
     FIELD(OPTION_SWITCH, reference)},
    {{"precision", 0, "int8|f32", "int8", "of the weights and products; a GPU takes bf16 for int8"},
     FIELD(OPTION_CHOICE, precision)},
    {{"threads", 't', "N", NULL, "at most this many (default the cores this process may use)"},
     FIELD(OPTION_INT, threads),
     RANGE(1, 1024)},
    {{"batch", 0, "N", NULL, "windows decoded together (default by the model's size)"},
     FIELD(OPTION_INT, batch),
     RANGE(1, MAX_BATCH)},
    {{"device", 0, DEVICE_NAMES, "cpu", "where the model runs"}, FIELD(OPTION_CHOICE, device)},
};

const OptionTable settings_table = {options, COUNT_OF(options), sizeof(Settings)};

_Static_assert(COUNT_OF(options) <= 64, "Settings.given needs more bits");

static uint64_t bit_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (strcmp(options[i].info.name, name) == 0) return UINT64_C(1) << i;
    }
    return 0;
}

bool settings_set(Settings *settings, const char *name, const char *text, Error *error)
{
    if (!options_set(&settings_table, settings, name, text, error)) return false;
    settings->given |= bit_of(name);
    return true;
}

bool settings_given(const Settings *settings, const char *name)
{
    return settings->given & bit_of(name);
}

const char *settings_language(const Settings *settings)
{
    const char *language = settings->language;
    return language && strcasecmp(language, "auto") != 0 && !strchr(language, ',') ? language
                                                                                   : NULL;
}

bool settings_label_speakers(const Settings *settings)
{
    return settings->speakers ? strcmp(settings->speakers, "none") != 0 : settings->voices != NULL;
}

/* A translation does not follow the order of the speech. */
bool settings_choose_guard(Settings *settings, const Model *model, Error *error)
{
    const Family *family = model->family;
    settings->no_vad |= !(family->vad_by_default || settings->vad) || settings->reference;
    if (!family->guarded) return true;
    bool possible = !settings->no_vad && settings->task != TASK_TRANSLATE;
    settings->guarded = settings->attention == GUARD_MONOTONIC || settings->live_frames ||
                        (settings->attention == GUARD_AUTO && possible && !model->guessed_heads);
    return possible || !settings->guarded ||
           FAIL(error, ASR_ERROR_USAGE,
                "attention: monotonic cannot go with no-vad, reference or translate; leave it out");
}

bool settings_check(const Settings *settings, Error *error)
{
    if (!idle_options_check(settings, error)) return false;
    if (settings->nbest > settings->beam) {
        return FAIL(error, ASR_ERROR_USAGE, "nbest (%d) cannot be more than beam (%d)",
                    settings->nbest, settings->beam);
    }
    if (settings->mixed_languages && settings_language(settings)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "mixed-languages needs language to be auto, or a list such as de,en");
    }
    return !(settings->end <= settings->start) ||
           FAIL(error, ASR_ERROR_USAGE, "end (%g) must be after start (%g)", settings->end,
                settings->start);
}
