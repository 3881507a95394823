#include "cli/manual/offer.h"

#include <ctype.h>
#include <string.h>

static const Offer models = {OFFER_MODELS,
                             "auto parakeet parakeet-ctc tiny base small medium large-v3 turbo "
                             "tiny.en base.en small.en medium.en"};

/* Takes "a|b" or "a, b", as far as any remark in brackets. */
static Offer offer_words(OfferKind kind, const char *text)
{
    Offer offer = {.kind = kind};
    size_t size = 0;
    for (; *text && *text != '(' && size + 1 < sizeof offer.words; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._", *text)) {
            offer.words[size++] = *text;
        } else if (size && offer.words[size - 1] != ' ') {
            offer.words[size++] = ' ';
        }
    }
    if (size && offer.words[size - 1] == ' ') offer.words[size - 1] = '\0';
    return offer;
}

Offer offer_for_option(const asr_option_info *option)
{
    const char *value = option->argument;
    if (!value) return (Offer){.kind = OFFER_NOTHING};
    if (strchr(value, '|') || islower((unsigned char)*value)) {
        return offer_words(OFFER_CHOICE, value);
    }
    if (strcmp(option->name, "format") == 0 && strcmp(value, "LIST") == 0) {
        return offer_words(OFFER_LIST, option->help);
    }
    if (strcmp(value, "MODEL") == 0) return models;
    if (strstr(value, "FILE") || strstr(value, "PATH") || strstr(value, "MANIFEST")) {
        return (Offer){.kind = OFFER_FILES};
    }
    bool is_folder = strstr(value, "FOLDER") || strstr(value, "DIR");
    return (Offer){.kind = is_folder ? OFFER_FOLDERS : OFFER_NOTHING};
}

Offer offer_for_operands(const Command *command)
{
    if (strcmp(command->operands, "[MODEL]") == 0) return models;
    return (Offer){.kind = *command->operands ? OFFER_FILES : OFFER_NOTHING};
}
