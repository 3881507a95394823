#include "text/spoken/english/english.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/spoken/english/addresses.h"
#include "text/spoken/english/amounts.h"
#include "text/spoken/english/calendar.h"
#include "text/spoken/english/shortenings.h"
#include "text/words.h"

/* COMMON_WORDS are about a fifth of English prose, and under a fiftieth of its neighbours'. */
#define LIKELY_SHARE 0.1
#define COMMON_WORDS " the and that it his you with had he she this they not but from have were "

typedef enum {
    SIGN_ANYWHERE,
    SIGN_BEFORE_NUMBER,
    SIGN_BEGINS_NUMBER, /* and follows no word */
    SIGN_BETWEEN_NUMBERS,
    SIGN_BETWEEN_SPACES,
} SignPlace;

/* The first that fits counts. */
static const struct {
    const char *written, *said;
    SignPlace place;
} signs[] = {
    {"%", "percent", SIGN_ANYWHERE},
    {"&", "and", SIGN_ANYWHERE},
    {"+", "plus", SIGN_ANYWHERE},
    {"=", "equals", SIGN_ANYWHERE},
    {"@", "at", SIGN_ANYWHERE},
    {"×", "times", SIGN_ANYWHERE},
    {"÷", "divided by", SIGN_ANYWHERE},
    {"±", "plus or minus", SIGN_ANYWHERE},
    {"§", "section", SIGN_ANYWHERE},
    {"©", "copyright", SIGN_ANYWHERE},
    {"≤", "at most", SIGN_ANYWHERE},
    {"≥", "at least", SIGN_ANYWHERE},
    {"−", "minus", SIGN_ANYWHERE},
    {"#", "number", SIGN_BEFORE_NUMBER},
    {"~", "about", SIGN_BEFORE_NUMBER},
    {"-", "minus", SIGN_BEGINS_NUMBER},
    {".", "point", SIGN_BEGINS_NUMBER},
    {"<", "less than", SIGN_BEGINS_NUMBER},
    {">", "more than", SIGN_BEGINS_NUMBER},
    {"<", "less than", SIGN_BETWEEN_SPACES},
    {">", "greater than", SIGN_BETWEEN_SPACES},
    {"*", "times", SIGN_BETWEEN_NUMBERS},
    {"^", "to the power of", SIGN_BETWEEN_NUMBERS},
};

bool english_is_likely(const char *text)
{
    double words = 0, common = 0;
    for (; *text; text = words_next(text)) {
        words++;
        common += scan_is_listed(COMMON_WORDS, (ScannedWord){text, strcspn(text, " ")});
    }
    return common > LIKELY_SHARE * words;
}

const char *english_homophone(const char *word)
{
    static const char *const pairs[][2] = {{"aitch", "h"}, {"ef", "f"}, {"miz", "ms"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (strcmp(word, pairs[i][0]) == 0) return pairs[i][1];
    }
    return NULL;
}

static bool stands(SignPlace place, const char *text, const char *at, const char *end)
{
    bool spaced = scan_follows(text, at, " ") && *end == ' ';
    switch (place) {
    case SIGN_BEFORE_NUMBER:
        return amounts_begin(end);
    case SIGN_BEGINS_NUMBER:
        return amounts_begin(end) && (at == text || scan_follows(text, at, " (=-"));
    case SIGN_BETWEEN_NUMBERS:
        return scan_follows(text, at - spaced, DIGITS) && amounts_begin(end + spaced);
    case SIGN_BETWEEN_SPACES:
        return spaced && scan_follows(text, at - 1, LETTERS DIGITS) && scan_word(end + 1).size <= 1;
    default:
        return true;
    }
}

/* Two amounts with a dash between, unless they are the same or part of a longer chain. */
static bool is_range(const char *text, const char *at, const char *end)
{
    const char *first = at, *after = end + strspn(end, DIGITS);
    while (scan_follows(text, first, LETTERS DIGITS ".,:%")) first--;
    bool same = at - first == after - end && strncmp(first, end, (size_t)(at - first)) == 0;
    bool chained =
        (scan_follows(text, first, "-") && scan_follows(text, first - 1, LETTERS DIGITS)) ||
        (*after == '-' && scan_is_one_of(after[1], DIGITS));
    return first < at && scan_is_one_of(*first, DIGITS) && amounts_begin(end) && !same && !chained;
}

/* NULL if it is left as it is. */
static const char *name_sign(const char *text, const char *at, const char *end, int32_t code)
{
    enum { EN_DASH = 0x2013 };
    if ((code == '-' || code == EN_DASH) && is_range(text, at, end)) return "to";
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strncmp(at, signs[i].written, strlen(signs[i].written)) == 0 &&
            stands(signs[i].place, text, at, end))
            return signs[i].said;
    }
    /* It is no pause, though what it joins may have become several words. */
    bool joins = code == '-' && scan_follows(text, at, LETTERS DIGITS ".%") && scan_word(end).size;
    return joins || (code == '\'' && scan_past_pattern(end, "00s")) ? "" : NULL;
}

static const char *say_sign(const char *text, const char *at, Buffer *out)
{
    int32_t code = 0;
    const char *end = at + utf8_next(at, strnlen(at, 4), &code);
    const char *name = name_sign(text, at, end, code);
    utf8proc_category_t category = utf8proc_category(code);
    if (name) {
        buffer_printf(out, " %s ", name);
    } else if (category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO) {
        /* Set apart, or the lexicon would not find the word beside it. */
        buffer_printf(out, " %.*s ", (int)(end - at), at);
    } else {
        return at;
    }
    return end;
}

const char *english_say(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    const char *end = at;
    if (scan_is_one_of(*at, LETTERS)) {
        end = addresses_say(speller, at, out);
        return end > at ? end : shortenings_say(speller, text, at, out);
    }
    if (scan_is_one_of(*at, DIGITS)) {
        if (!numbers_ready(speller)) return at;
        end = calendar_say_number(speller, text, at, out);
        return end > at ? end : amounts_say_number(speller, text, at, out);
    }
    end = amounts_say_money(speller, text, at, out);
    return end > at ? end : say_sign(text, at, out);
}
