/* A recogniser's model: the network, its weights, a tokenizer, and the family that says how to
 * feed and prompt it. Read-only once open, so threads may share it. */
#ifndef ASR_DECODE_MODEL_H
#define ASR_DECODE_MODEL_H

#include "decode/family.h"
#include "frontend/features/log_mel.h"
#include "models/layers/padding.h"
#include "text/tokenizer/tokenizer.h"

typedef struct Decoder Decoder;

/* Stands for a special token that a model lacks, and is above every real one. */
enum { NO_TOKEN = INT32_MAX };

/* Text comes before `text_end` and from `first_added` on, with any timestamps between them. */
typedef struct {
    int32_t end, start, translate, transcribe, previous, no_speech, no_timestamps, first_time;
    int32_t text_end, first_added;
    int32_t blank;       /* of CTC or a transducer */
    int32_t final_sigma; /* 0, or what the unknown token means after a Greek letter */
} SpecialTokens;

enum { MAX_MODEL_DECODERS = 4 };

struct Model {
    const Family *family;
    char *name, *folder; /* in a ModelSet: what users are told, and where it lies */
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
    int most_in_a_frame;   /* tokens of a TDT or RNN-T */
    int window_frames;     /* the most mel frames in one window, or tokens in a source */
    double ctc_weight;     /* its own, in joint decoding */
    double length_scale;   /* its own, of a predicted length */
    double phrase_bonus;   /* its own, for the attention decoder; or 0 */

    MelConfig mel;
    const Decoder *decoders[MAX_MODEL_DECODERS + 1]; /* as they are listed, and then NULL */
    const Decoder *default_decoder;

    ModelLanguage *languages;
    int language_count;
    const ModelLanguage *language; /* its own; NULL if it detects one */
    char *unlisted_language;       /* what `language` stands for, or NULL */
    const char *script;            /* "Hans" or "Hant" if it was taught one for Chinese, or NULL */
    bool multilingual;             /* it is told the language, and can detect it */
    bool short_context;            /* it was taught to do without its family's padding */
    bool translates;               /* it was trained to */
    bool prefers_translation;      /* that is its own task */

    /* Unused when the network and the tokenizer are borrowed. */
    Transformer own_network;
    Tokenizer *own_tokenizer;
    char *tokenizer_folder; /* if its family may look beyond its own folder */
    Weights weights;
};

/* In nats for a token, where tokens are most of a word. */
#define USUAL_PHRASE_BONUS 1.5

void model_close(Model *model);

static inline bool model_attends_in_int8(const Model *model)
{
    return model->quantized && model->family->attends_in_int8;
}

static inline bool model_has_timestamps(const Model *model)
{
    return model->tokens.first_time != NO_TOKEN;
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

/* The frontend's settings, and the name of their file. They are NULL if the folder has none. The
 * caller releases them. */
bool model_read_processor(const char *folder, json_t **features, const char **file, Error *error);

/* All the heads in the upper half of the decoder. */
bool model_guess_alignment_heads(Model *model, Error *error);

/* Passes `ok` on, after naming FOLDER/FILE in a failure. */
static inline bool in_model_file(const char *folder, const char *file, bool ok, Error *error)
{
    if (!ok) error_prefix(error, "%s/%s", folder, file);
    return ok;
}

#endif
