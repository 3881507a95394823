/* What a shell offers for a value, judged by what the help calls it. */
#ifndef ASR_CLI_MANUAL_OFFER_H
#define ASR_CLI_MANUAL_OFFER_H

#include "cli/command.h"

typedef enum {
    OFFER_NOTHING,
    OFFER_FILES,   /* for FILE, PATH or MANIFEST */
    OFFER_FOLDERS, /* for FOLDER or DIR */
    OFFER_MODELS,  /* the words, and folders */
    OFFER_CHOICE,  /* one of the words */
    OFFER_LIST,    /* several of the words, with commas */
} OfferKind;

typedef struct {
    OfferKind kind;
    char words[256]; /* between spaces; none needs quoting */
} Offer;

Offer offer_for_option(const asr_option_info *option);
Offer offer_for_operands(const Command *command);

#endif
