/* A family says what a kind of checkpoint is: how to read it, feed it and prompt it, and what the
 * stages may expect of it. Each is one folder in models/, and one line in models/registry. */
#ifndef ASR_DECODE_FAMILY_H
#define ASR_DECODE_FAMILY_H

#include "base/json.h"
#include "decode/languages.h"
#include "models/weights/weights.h"
#include "search/search.h"

/* Where a model is read from. */
typedef struct {
    const char *folder;
    const char *adapter_folder; /* NULL, or one whose settings replace the folder's */
    const WeightFiles *files;   /* NULL if the weights come from elsewhere */
    Progress progress;          /* of any download */
} ModelSource;

/* What a job asks for that not every model can do. */
typedef struct {
    const char *language; /* as the user wrote it; NULL for the model's own */
    bool detect_language; /* in place of either */
    bool translate, prompt, reference;
} JobRequest;

/* A window's unclamped log-mel. */
typedef struct {
    const float *values; /* [count][mel_bins] */
    int count;
    float peak;          /* that a clamp may be measured from */
    bool pad_with_zeros; /* else with silence */
    int padded_count;    /* in a family that pads */
} RawFrames;

/* The longest prompt, with earlier text and a closing no-timestamps token. */
enum { MAX_EARLIER_TOKENS = 255, MAX_PROMPT_LENGTH = MAX_EARLIER_TOKENS + 5 };

typedef struct {
    int32_t tokens[MAX_PROMPT_LENGTH];
    int length;
    int start_at; /* where the start token is */
} Prompt;

typedef struct Finetuning Finetuning;

typedef struct {
    const char *model_type; /* in config.json */

    /* Fills in all of the model but the weights: its network, frontend, window, tokenizer,
     * languages and decoders. `config` is the content of the folder's config.json. */
    bool (*read)(Model *model, const ModelSource *source, json_t *config, Error *error);

    /* Refuses what cannot apply. The language is NULL if it must be detected. */
    bool (*admit)(const Model *model, const JobRequest *request, const ModelLanguage **language,
                  Error *error);

    /* Writes the encoder's input, of at most `window_frames`, and returns its frames. */
    int (*features)(const Model *model, RawFrames raw, float *out);

    /* These four are for the attention decoder, and NULL in a family without one. */
    void (*prompt)(const Model *model, const int32_t *earlier, size_t earlier_count,
                   const ModelLanguage *language, bool translate, Prompt *prompt);
    /* The most tokens generated for a window of so many frames. */
    int (*token_limit)(const Model *model, int frames);
    /* A Filter's function, whose rules are the model. */
    void (*filter)(const void *model, const int32_t *tokens, int length, Bans *bans);
    /* For text without timestamps, in a family that has them. */
    void (*untimed_filter)(const void *model, const int32_t *tokens, int length, Bans *bans);

    const char *credit; /* for its published weights, with their licence; optional */

    const Finetuning *finetuning; /* NULL if its models cannot be fine-tuned */

    bool pads_windows;       /* to their full length, as in its training */
    bool attends_in_int8;    /* if its weights are; attention that moves through the audio cannot */
    bool vad_by_default;     /* else only with the option "vad" */
    bool skips_quiet_speech; /* so that phrases far below the rest must be raised */
    /* Its cross-attention shows where each token was spoken, so the review checks a finished text
     * by it. Otherwise "monotonic" constrains the attention during the search. */
    bool guarded;
    /* Its decoder says when each token was spoken, and the review checks the text by that. It
     * decodes a window at once, so the scheduler encodes several together. */
    bool places_tokens;
    bool falls_back;        /* a doubtful window is tried again at a higher temperature */
    bool searches_to_proof; /* see SearchSettings.proven */
    bool mixes_scripts;     /* of Chinese */
} Family;

#endif
