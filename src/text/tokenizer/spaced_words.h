/* How our own vocabularies see text: composed to NFC, with one space before each word and no other
 * white space. */
#ifndef ASR_TEXT_TOKENIZER_SPACED_WORDS_H
#define ASR_TEXT_TOKENIZER_SPACED_WORDS_H

#include "text/tokenizer/bpe_words.h"

/* The same steps in a tokenizer.json. Metaspace keeps the space itself as its mark, so that no
 * other character can be mistaken for one. */
#define SPACED_WORDS_NORMALIZER                                                                    \
    "{\"type\": \"Sequence\", \"normalizers\": [{\"type\": \"NFC\"}, "                             \
    "{\"type\": \"Replace\", \"pattern\": {\"Regex\": \"\\\\s+\"}, \"content\": \" \"}, "          \
    "{\"type\": \"Strip\", \"strip_left\": true, \"strip_right\": true}]}"
#define SPACED_WORDS_METASPACE                                                                     \
    "{\"type\": \"Metaspace\", \"replacement\": \" \", \"prepend_scheme\": \"always\", "           \
    "\"split\": true}"

/* Visits the words of UTF-8 text in order, each with its space. */
bool spaced_words_run(const char *text, BpeWordVisitor *visit, void *user, Error *error);

/* The characters in the words, and in the spaces between them. */
bool spaced_words_length(const char *text, size_t *characters, Error *error);

#endif
