/* The languages of one model: every one that is known by name, and any of its own. */
#ifndef ASR_DECODE_LANGUAGES_H
#define ASR_DECODE_LANGUAGES_H

#include "base/buffer.h"
#include "text/languages.h"

typedef struct Model Model;

enum { MAX_OWN_LANGUAGES = 2048, MAX_LANGUAGE_CODE = 31 };

typedef struct {
    char code[MAX_LANGUAGE_CODE + 1]; /* empty for a language that only labels the text */
    const char *name;                 /* NULL for one of the model's own */
    int32_t token;                    /* that asks for it; NO_TOKEN if there is none */
    bool detected;                    /* unless it is used only when it is asked for */
    bool written; /* by a model that knows some languages, but has no tokens for them */
} ModelLanguage;

/* For a family's `read`: lists those known by name, with no tokens, and leaves room for more. */
bool model_list_languages(Model *model, int room, Error *error);

/* Copies the code out of a token's spelling, "<|de|>". False for any other text. */
bool language_unwrap(const char *text, size_t size, char code[MAX_LANGUAGE_CODE + 1]);

/* As language_find, with the model's own first. Any may be written as its token is. */
const ModelLanguage *model_find_language(const Model *model, const char *text, Error *error);

/* In a model that takes any language as a label: the last, which stands for none. */
const ModelLanguage *model_unnamed_language(const Model *model);

/* NULL if there is none. */
const ModelLanguage *model_language_of_token(const Model *model, int32_t token);

/* Whether there is one, and the model can be asked for it. */
bool language_has_token(const ModelLanguage *language);

/* Whether its token stands for the model's unlisted language. */
bool model_borrows(const Model *model, const ModelLanguage *language);

/* Its code, or NULL if the text is in another language or an unlisted one. Accepts NULL. */
const char *model_language_code(const Model *model, const ModelLanguage *language);

/* What users are told. Both strings are NULL while it is unknown. */
Language model_language_label(const Model *model, const ModelLanguage *language);

/* How many it can detect. */
int model_count_languages(const Model *model);

/* Detection chooses among the tokens from `first` to `end` - 1, but for those that are banned. */
typedef struct {
    int32_t first, end;
    Buffer banned; /* of int32_t; the caller frees it */
} LanguageChoice;

/* Among those in a list such as "de,en" or, if that is NULL, all that the model detects. */
bool language_choice_make(LanguageChoice *choice, const Model *model, const char *list,
                          Error *error);

#endif
