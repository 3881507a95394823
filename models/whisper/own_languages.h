/* The languages of one model, which a fine-tuning may have added to, renamed or moved. They are
 * numbered as in whisper_languages, and its own come after LANGUAGE_UNLISTED. */
#ifndef ASR_MODELS_WHISPER_OWN_LANGUAGES_H
#define ASR_MODELS_WHISPER_OWN_LANGUAGES_H

#include "models/model.h"
#include "models/whisper/languages.h"

enum { MAX_OWN_LANGUAGES = 2048, MAX_LANGUAGE_CODE = 31 };

struct ModelLanguages {
    struct {
        char code[MAX_LANGUAGE_CODE + 1]; /* of its own */
        int32_t token;                    /* 0 if it has none */
        bool detected;                    /* unless it is used only when it is asked for */
    } items[LANGUAGE_UNLISTED + 1 + MAX_OWN_LANGUAGES];
    int count;

    /* Detection chooses among the tokens from the start token to `end`, but for these. */
    int32_t end;
    int undetected_count;
    int32_t undetected[];
};

/* For a Whisper that has its special tokens. `listed` is lang_to_id, or NULL. */
bool model_read_languages(Model *model, json_t *listed, Error *error);

/* As language_find, with the model's own first. Any may be written as its token is, "<|de|>". */
int model_find_language(const Model *model, const char *text, Error *error);

/* Of any but LANGUAGE_UNLISTED. It lasts as long as the model. */
Language model_language(const Model *model, int language);

/* These two are for a Whisper, and give -1 if there is none. */
int32_t model_language_token(const Model *model, int language);
int model_language_of_token(const Model *model, int32_t token);

/* How many it can detect. */
int model_count_languages(const Model *model);

#endif
