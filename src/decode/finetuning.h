/* What only a family knows about fine-tuning one of its models. A Family that can be fine-tuned
 * points to one constant table. */
#ifndef ASR_DECODE_FINETUNING_H
#define ASR_DECODE_FINETUNING_H

#include "decode/model.h"

/* Parameters that a user can name. A list ends with a NULL name, and may repeat a name. */
typedef struct {
    const char *name;
    const char *pattern; /* for fnmatch */
} ParameterGroup;

/* An utterance's text, and its place in its window. */
typedef struct {
    const int32_t *tokens;
    int count;
    size_t start, length; /* in samples */
} PlacedText;

/* What is said in one window of training audio. */
typedef struct {
    /* Gives its utterances from 0 to `count` - 1, and those before it from -1 to -`earlier`. */
    PlacedText (*utterance)(const void *user, ptrdiff_t index);
    const void *user;
    int count;
    size_t earlier;
    size_t
        cut_start; /* above 0, one more starts at this sample, and the window's end cuts it off */
    const ModelLanguage *language;
    bool timed, translate;
    uint64_t random; /* decides the prompt's length */
} WindowText;

enum { UNSCORED = -1 };

/* A window as the decoder is fed it. Each array has room for the decoder's positions. */
typedef struct {
    int count;
    int32_t *inputs, *targets; /* a target may be UNSCORED */
    /* The place of a text target and the length of its utterance, in encoder positions; else 0. */
    float *centres, *lengths;
} DecoderRows;

/* The language that a fine-tuned model remembers. */
typedef struct {
    const ModelLanguage *token; /* NULL if it was trained on several */
    const char *unlisted;       /* the code that borrows that token, or NULL */
    const char *script;         /* as Model has it */
    bool *taught; /* of a model that is told none: each of its list, if rows have it */
} TunedLanguage;

/* How a fine-tuned model differs from its original, but for the weights. */
typedef struct {
    const Model *original;
    const WeightFiles *files; /* the original's */
    const int32_t *tokens;    /* of all the training texts, which it must be free to write */
    size_t token_count;
    TunedLanguage language;
    bool translates, short_context;
} TunedModel;

struct Finetuning {
    const char *name; /* of the family, in a sentence */

    const ParameterGroup *parts;   /* that can be frozen; one is named "embeddings" */
    const char *usually_frozen;    /* of those, unless the user names some; optional */
    const ParameterGroup *modules; /* that can have an adapter */
    bool bare_names;               /* its files have no "model." before a parameter's name */

    /* The most rows that a window of one utterance needs beside its text. */
    int special_tokens;

    /* Refuses a model that cannot be trained for this, and leaves its name to the caller. */
    bool (*admit)(const Model *model, bool translate, Error *error);

    /* NULL, like the next, in a family with no attention decoder. */
    void (*make_rows)(const Model *model, const WindowText *text, DecoderRows *rows);

    /* Appends one of those rows' tokens, for people to read. */
    void (*spell_token)(const Model *model, int32_t token, Buffer *out);

    /* Writes all the files of the model but its weights. `adapter_folder` is NULL, or one that
     * exists, and gets the settings that go with an adapter. */
    bool (*write_folder)(const TunedModel *tuned, const char *folder, const char *adapter_folder,
                         Error *error);
};

/* Whether it learns windows of several utterances, with prompts and timestamps. Otherwise it
 * learns one utterance and its tokens alone. */
static inline bool learns_windows(const Model *model)
{
    return model->family->finetuning->make_rows;
}

#endif
