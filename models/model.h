/* A recogniser's model: the network, its weights, a tokenizer, and the family that says how to
 * feed and prompt it. Read-only once open, so threads may share it. */
#ifndef ASR_MODELS_MODEL_H
#define ASR_MODELS_MODEL_H

#include "base/json.h"
#include "models/padding.h"
#include "models/weights.h"
#include "search/search.h"
#include "text/tokenizer.h"

typedef struct Model Model;
typedef struct ModelLanguages ModelLanguages;

/* Stands for a special token that a model lacks, and is above every real one. */
enum { NO_TOKEN = INT32_MAX };

/* Text comes before `text_end`, the languages follow `start`, and timestamps come last, but for
 * the tokens that a fine-tuning added. */
typedef struct {
    int32_t end, start, translate, transcribe, previous, no_speech, no_timestamps, first_time;
    int32_t text_end, first_added;
    int language_count; /* of whisper_languages, in their usual places */
} SpecialTokens;

/* The longest prompt, with earlier text and a closing no-timestamps token. */
enum { MAX_EARLIER_TOKENS = 255, MAX_PROMPT_LENGTH = MAX_EARLIER_TOKENS + 5 };

typedef struct {
    int32_t tokens[MAX_PROMPT_LENGTH];
    int length;
    int start_at; /* where the start token is */
} Prompt;

/* What a job asks for that not every model can do. */
typedef struct {
    const char *language; /* as the user wrote it; NULL for the model's own */
    bool detect_language; /* in place of either */
    bool translate, prompt, reference;

} Request;

/* A window's unclamped log-mel. */
typedef struct {
    const float *values; /* [count][mel_bins] */
    int count;
    float peak;          /* for Whisper's clamp */
    bool pad_with_zeros; /* else with silence */
    int padded_count;    /* in a family that pads */
} RawFrames;

/* Where a model is read from. */
typedef struct {
    const char *folder;
    const char *adapter_folder; /* NULL, or one whose settings replace the folder's */
    const WeightFiles *files;   /* NULL if the weights come from elsewhere */
    Progress progress;          /* of any download */
} ModelSource;

typedef struct {
    const char *model_type; /* in config.json */

    /* Reads all but the weights. `config` is the content of the folder's config.json. */
    bool (*read)(Model *model, const ModelSource *source, json_t *config, Error *error);

    /* Refuses what cannot apply. The language is a place in whisper_languages, or
     * LANGUAGE_UNLISTED, or one of the model's own after that, or -1 if it must be detected. */
    bool (*admit)(const Model *model, const Request *request, int *language, Error *error);

    /* Writes the encoder's input, of at most `window_frames`, and returns its frames. */
    int (*features)(const Model *model, RawFrames raw, float *out);

    void (*prompt)(const Model *model, const int32_t *earlier, size_t earlier_count, int language,
                   bool translate, Prompt *prompt);

    /* The most tokens generated for a window of so many frames. */
    int (*token_limit)(const Model *model, int frames);

    /* A Filter's function, whose rules are the model. */
    void (*filter)(const void *model, const int32_t *tokens, int length, Bans *bans);

    /* For text without timestamps, in a family that has them. */
    void (*untimed_filter)(const void *model, const int32_t *tokens, int length, Bans *bans);

    /* Our own models pad nothing, have heard their own kind of pauses, and keep attention in
     * floats whatever the weights are, as windows and stops need. */
    bool is_whisper;
    bool falls_back;        /* a doubtful window is tried again at a higher temperature */
    bool searches_to_proof; /* see SearchSettings.proven */
} Family;

struct Model {
    const Family *family;
    const Transformer *network;
    const Tokenizer *tokenizer;
    bool quantized;
    SpecialTokens tokens;
    int32_t *suppressed;
    int suppressed_count;
    int suppressed_at_first; /* a longer count, for a text's first token */
    int latest_first_time;   /* in timestamps */
    Repeats repeats;
    bool *alignment_heads; /* [decoder layers][heads] */
    bool guessed_heads;    /* since it lists none */
    int window_frames;     /* the most mel frames in one window, or tokens in a source */
    double ctc_weight;     /* its own, in joint decoding */
    double length_scale;   /* its own, of a predicted length */

    int language; /* its own, numbered as by `admit` */
    char *
        language_text; /* of an unlisted one, for which a Whisper borrows `language`; may be NULL */
    ModelLanguages *languages; /* a Whisper's */
    bool multilingual;
    bool short_context;       /* a Whisper that was taught to do without padding */
    bool translates;          /* a model of our own that was trained to */
    bool prefers_translation; /* a Whisper whose own task it is */
    bool ignores_translate;   /* the published turbo */

    /* Unused when the network and the tokenizer are borrowed. */
    Transformer own_network;
    Tokenizer *own_tokenizer;
    char *tokenizer_folder; /* where a Whisper found it */
    Weights weights;
};

/* The family that a config.json names. */
const Family *model_family_of(const json_t *config, Error *error);

/* `model` must not move afterwards. Call model_close even if this fails. */
bool model_open(Model *model, const char *folder, bool quantized, Progress progress, Error *error);
/* The same in int8, with weights from elsewhere than the folder. */
bool model_open_with(Model *model, const char *folder, WeightSource source, Error *error);
void model_close(Model *model);

static inline bool model_attends_in_int8(const Model *model)
{
    return model->quantized && model->family->is_whisper;
}

static inline bool model_is_text(const Model *model, int32_t token)
{
    return token < model->tokens.text_end || token >= model->tokens.first_added;
}

/* Appends the bytes of the text tokens among these, which may end inside a character. */
void model_append_bytes(const Model *model, const int32_t *tokens, int count, Buffer *bytes);

/* For a family's `read`. */

/* Lists the network's parameters. */
bool model_create_network(Model *model, const TransformerConfig *shape, Error *error);

/* The same, and loads the folder's tokenizer. */
bool model_create_parts(Model *model, const char *folder, const TransformerConfig *shape,
                        Error *error);

/* All the heads in the upper half of the decoder. */
bool model_guess_alignment_heads(Model *model, Error *error);

/* Passes `ok` on, after naming FOLDER/FILE in a failure. */
static inline bool in_model_file(const char *folder, const char *file, bool ok, Error *error)
{
    if (!ok) error_prefix(error, "%s/%s", folder, file);
    return ok;
}

/* Whether a language's token stands for another language in this model. */
static inline bool model_borrows(const Model *model, int language)
{
    return model->family->is_whisper && model->language_text && language == model->language;
}

#endif
