#include "models/whisper/languages.h"

#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/suggest.h"

const Language whisper_languages[LANGUAGE_COUNT] = {
    {"en", "english"},        {"zh", "chinese"},     {"de", "german"},        {"es", "spanish"},
    {"ru", "russian"},        {"ko", "korean"},      {"fr", "french"},        {"ja", "japanese"},
    {"pt", "portuguese"},     {"tr", "turkish"},     {"pl", "polish"},        {"ca", "catalan"},
    {"nl", "dutch"},          {"ar", "arabic"},      {"sv", "swedish"},       {"it", "italian"},
    {"id", "indonesian"},     {"hi", "hindi"},       {"fi", "finnish"},       {"vi", "vietnamese"},
    {"he", "hebrew"},         {"uk", "ukrainian"},   {"el", "greek"},         {"ms", "malay"},
    {"cs", "czech"},          {"ro", "romanian"},    {"da", "danish"},        {"hu", "hungarian"},
    {"ta", "tamil"},          {"no", "norwegian"},   {"th", "thai"},          {"ur", "urdu"},
    {"hr", "croatian"},       {"bg", "bulgarian"},   {"lt", "lithuanian"},    {"la", "latin"},
    {"mi", "maori"},          {"ml", "malayalam"},   {"cy", "welsh"},         {"sk", "slovak"},
    {"te", "telugu"},         {"fa", "persian"},     {"lv", "latvian"},       {"bn", "bengali"},
    {"sr", "serbian"},        {"az", "azerbaijani"}, {"sl", "slovenian"},     {"kn", "kannada"},
    {"et", "estonian"},       {"mk", "macedonian"},  {"br", "breton"},        {"eu", "basque"},
    {"is", "icelandic"},      {"hy", "armenian"},    {"ne", "nepali"},        {"mn", "mongolian"},
    {"bs", "bosnian"},        {"kk", "kazakh"},      {"sq", "albanian"},      {"sw", "swahili"},
    {"gl", "galician"},       {"mr", "marathi"},     {"pa", "punjabi"},       {"si", "sinhala"},
    {"km", "khmer"},          {"sn", "shona"},       {"yo", "yoruba"},        {"so", "somali"},
    {"af", "afrikaans"},      {"oc", "occitan"},     {"ka", "georgian"},      {"be", "belarusian"},
    {"tg", "tajik"},          {"sd", "sindhi"},      {"gu", "gujarati"},      {"am", "amharic"},
    {"yi", "yiddish"},        {"lo", "lao"},         {"uz", "uzbek"},         {"fo", "faroese"},
    {"ht", "haitian creole"}, {"ps", "pashto"},      {"tk", "turkmen"},       {"nn", "nynorsk"},
    {"mt", "maltese"},        {"sa", "sanskrit"},    {"lb", "luxembourgish"}, {"my", "myanmar"},
    {"bo", "tibetan"},        {"tl", "tagalog"},     {"mg", "malagasy"},      {"as", "assamese"},
    {"tt", "tatar"},          {"haw", "hawaiian"},   {"ln", "lingala"},       {"ha", "hausa"},
    {"ba", "bashkir"},        {"jw", "javanese"},    {"su", "sundanese"},     {"yue", "cantonese"},
};

static const Language aliases[] = {
    {"my", "burmese"},   {"ca", "valencian"}, {"nl", "flemish"},  {"ht", "haitian"},
    {"pa", "panjabi"},   {"ps", "pushto"},    {"ro", "moldovan"}, {"si", "sinhalese"},
    {"es", "castilian"}, {"zh", "mandarin"},  {"fa", "farsi"},    {"tl", "filipino"},
    {"tl", "fil"},       {"jw", "jv"},        {"no", "nb"},
};

int language_find(const char *text, Error *error)
{
    /* A code may have a region or a script, as in Common Voice's sv-SE. */
    char code[4];
    size_t length = strcspn(text, "-_");
    if (text[length] && length >= 2 && length < sizeof code) {
        snprintf(code, sizeof code, "%.*s", (int)length, text);
        text = code;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcasecmp(text, aliases[i].name) == 0) text = aliases[i].code;
    }
    Suggestion suggestion = {.typed = text};
    for (int i = 0; i < LANGUAGE_COUNT; i++) {
        const Language *language = &whisper_languages[i];
        if (strcasecmp(text, language->code) == 0 || strcasecmp(text, language->name) == 0)
            return i;
        suggestion_offer(&suggestion, language->name);
    }
    if (suggestion.nearest) {
        error_set(error, ASR_ERROR_USAGE, "unknown language '%s'; did you mean %s?", text,
                  suggestion.nearest);
    } else {
        error_set(error, ASR_ERROR_USAGE,
                  "unknown language '%s'; give a code such as de, a name such as german, or auto",
                  text);
    }
    return -1;
}
