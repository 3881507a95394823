/* Numbers as words, by ICU's rules for about 90 languages. One belongs to one thread at a time. */
#ifndef ASR_TEXT_SPOKEN_NUMBERS_H
#define ASR_TEXT_SPOKEN_NUMBERS_H

#include "base/buffer.h"

/* Start from the language alone, whose rules are loaded at the first number. */
typedef struct {
    char language[8]; /* a code, or "" */
    bool loaded;
    void *rules;       /* NULL if there are none */
    char point, group; /* the marks before decimals and between thousands */
} NumberSpeller;

/* The digits of a number as it is written, which lie in the text. */
typedef struct {
    const char *begin, *point, *end; /* `point` is `end` in a whole number */
    double value;
    int digits;
    bool grouped;
} Numeral;

/* Only English has the last two. */
typedef enum { NUMBER_CARDINAL, NUMBER_ORDINAL, NUMBER_YEAR } NumberForm;

/* Whether the language has rules. The rest need that. */
bool numbers_ready(NumberSpeller *speller);

/* `text` begins with a digit, or with the point before one. */
Numeral numbers_scan(const NumberSpeller *speller, const char *text);

/* Each of these appends a space, then words. */
void numbers_say(NumberSpeller *speller, double value, NumberForm form, Buffer *out);

/* One with a leading zero, or with very many digits, is said a digit at a time. */
void numbers_say_numeral(NumberSpeller *speller, Numeral numeral, Buffer *out);

void numbers_free(NumberSpeller *speller);

#endif
