#include "text/languages.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/buffer.h"
#include "base/options/suggest.h"

static const Language languages[] = {
    {"af", "afrikaans"},      {"am", "amharic"},     {"ar", "arabic"},
    {"as", "assamese"},       {"az", "azerbaijani"}, {"ba", "bashkir"},
    {"be", "belarusian"},     {"bg", "bulgarian"},   {"bn", "bengali"},
    {"bo", "tibetan"},        {"br", "breton"},      {"bs", "bosnian"},
    {"ca", "catalan"},        {"cs", "czech"},       {"cy", "welsh"},
    {"da", "danish"},         {"de", "german"},      {"el", "greek"},
    {"en", "english"},        {"es", "spanish"},     {"et", "estonian"},
    {"eu", "basque"},         {"fa", "persian"},     {"fi", "finnish"},
    {"fo", "faroese"},        {"fr", "french"},      {"gl", "galician"},
    {"gu", "gujarati"},       {"ha", "hausa"},       {"haw", "hawaiian"},
    {"he", "hebrew"},         {"hi", "hindi"},       {"hr", "croatian"},
    {"ht", "haitian creole"}, {"hu", "hungarian"},   {"hy", "armenian"},
    {"id", "indonesian"},     {"is", "icelandic"},   {"it", "italian"},
    {"ja", "japanese"},       {"jw", "javanese"},    {"ka", "georgian"},
    {"kk", "kazakh"},         {"km", "khmer"},       {"kn", "kannada"},
    {"ko", "korean"},         {"la", "latin"},       {"lb", "luxembourgish"},
    {"ln", "lingala"},        {"lo", "lao"},         {"lt", "lithuanian"},
    {"lv", "latvian"},        {"mg", "malagasy"},    {"mi", "maori"},
    {"mk", "macedonian"},     {"ml", "malayalam"},   {"mn", "mongolian"},
    {"mr", "marathi"},        {"ms", "malay"},       {"mt", "maltese"},
    {"my", "myanmar"},        {"ne", "nepali"},      {"nl", "dutch"},
    {"nn", "nynorsk"},        {"no", "norwegian"},   {"oc", "occitan"},
    {"pa", "punjabi"},        {"pl", "polish"},      {"ps", "pashto"},
    {"pt", "portuguese"},     {"ro", "romanian"},    {"ru", "russian"},
    {"sa", "sanskrit"},       {"sd", "sindhi"},      {"si", "sinhala"},
    {"sk", "slovak"},         {"sl", "slovenian"},   {"sn", "shona"},
    {"so", "somali"},         {"sq", "albanian"},    {"sr", "serbian"},
    {"su", "sundanese"},      {"sv", "swedish"},     {"sw", "swahili"},
    {"ta", "tamil"},          {"te", "telugu"},      {"tg", "tajik"},
    {"th", "thai"},           {"tk", "turkmen"},     {"tl", "tagalog"},
    {"tr", "turkish"},        {"tt", "tatar"},       {"uk", "ukrainian"},
    {"ur", "urdu"},           {"uz", "uzbek"},       {"vi", "vietnamese"},
    {"yi", "yiddish"},        {"yo", "yoruba"},      {"yue", "cantonese"},
    {"zh", "chinese"},
};

static const Language aliases[] = {
    {"my", "burmese"},   {"ca", "valencian"}, {"nl", "flemish"},  {"ht", "haitian"},
    {"pa", "panjabi"},   {"ps", "pushto"},    {"ro", "moldovan"}, {"si", "sinhalese"},
    {"es", "castilian"}, {"zh", "mandarin"},  {"fa", "farsi"},    {"tl", "filipino"},
    {"tl", "fil"},       {"jw", "jv"},        {"no", "nb"},
};

const Language *language_at(size_t index)
{
    return index < COUNT_OF(languages) ? &languages[index] : NULL;
}

const Language *language_find(const char *text, Error *error)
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
    for (const Language *language = languages; language < languages + COUNT_OF(languages);
         language++) {
        if (strcasecmp(text, language->code) == 0 || strcasecmp(text, language->name) == 0)
            return language;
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
    return NULL;
}

bool language_list_visit(const char *list,
                         bool (*visit)(void *user, const char *item, Error *error), void *user,
                         Error *error)
{
    if (!list[strspn(list, ", ")]) return FAIL(error, ASR_ERROR_USAGE, "the list is empty");
    for (const char *rest = list; *(rest += strspn(rest, ", "));) {
        char item[40];
        size_t length = strcspn(rest, ","), kept = length;
        while (rest[kept - 1] == ' ') kept--;
        snprintf(item, sizeof item, "%.*s", (int)MIN(kept, sizeof item), rest);
        if (!visit(user, item, error)) return false;
        rest += length;
    }
    return true;
}
