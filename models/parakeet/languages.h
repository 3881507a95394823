/* Which languages a Parakeet writes. Its files do not say, so that is told from its vocabulary,
 * unless config.json lists them under "languages". */
#ifndef ASR_MODELS_PARAKEET_LANGUAGES_H
#define ASR_MODELS_PARAKEET_LANGUAGES_H

#include "decode/model.h"

#define PARAKEET_LANGUAGES_KEY "languages"
#define PARAKEET_GENERATION_CONFIG "generation_config.json"

#define PARAKEET_V3_LANGUAGES                                                                      \
    "bg,cs,da,de,el,en,es,et,fi,fr,hr,hu,it,lt,lv,mt,nl,pl,pt,ro,ru,sk,sl,sv,uk"

/* For a model that has its tokenizer. If they cannot be told, it takes any as a label. */
bool parakeet_read_languages(Model *model, const json_t *config, Error *error);

/* `text` is NULL where the user names none. See Family.admit. */
bool parakeet_find_language(const Model *model, const char *text, const ModelLanguage **language,
                            Error *error);

#endif
