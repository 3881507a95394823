#include "text/spoken/numbers.h"

#include <string.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#define DIGITS "0123456789"

enum { MOST_DIGITS = 15 /* that a double holds */, MOST_UNGROUPED_DIGITS = 9, LONGEST = 1024 };

static char mark_of(const UNumberFormat *format, UNumberFormatSymbol symbol)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar mark[8] = {0};
    unum_getSymbol(format, symbol, mark, COUNT_OF(mark), &status);
    /* The others are spaces of some width. */
    return (char)(mark[0] == ',' || mark[0] == '.' ? mark[0] : ' ');
}

bool numbers_ready(NumberSpeller *speller)
{
    if (speller->loaded || !*speller->language) return speller->rules;
    speller->loaded = true;
    UErrorCode status = U_ZERO_ERROR;
    UNumberFormat *rules = unum_open(UNUM_SPELLOUT, NULL, 0, speller->language, NULL, &status);
    UNumberFormat *digits = unum_open(UNUM_DECIMAL, NULL, 0, speller->language, NULL, &status);
    /* For a language that it lacks, ICU gives another's. */
    const char *given = rules ? unum_getLocaleByType(rules, ULOC_VALID_LOCALE, &status) : NULL;
    if (U_SUCCESS(status) && given && strcspn(given, "_") == strlen(speller->language) &&
        strncmp(given, speller->language, strlen(speller->language)) == 0) {
        speller->rules = rules;
        speller->point = mark_of(digits, UNUM_DECIMAL_SEPARATOR_SYMBOL) == ',' ? ',' : '.';
        speller->group = mark_of(digits, UNUM_GROUPING_SEPARATOR_SYMBOL);
    } else if (rules) {
        unum_close(rules);
    }
    if (digits) unum_close(digits);
    return speller->rules;
}

Numeral numbers_scan(const NumberSpeller *speller, const char *text)
{
    Numeral numeral = {text, text + strspn(text, DIGITS), NULL, 0, 0, false};
    bool may_group = numeral.point - text <= 3 && *text != '0';
    while (may_group && *numeral.point == speller->group &&
           strspn(numeral.point + 1, DIGITS) == 3) {
        numeral.point += 4;
        numeral.grouped = true;
    }
    size_t decimals = *numeral.point == speller->point ? strspn(numeral.point + 1, DIGITS) : 0;
    numeral.end = numeral.point + (decimals ? 1 + decimals : 0);
    double scale = 1;
    for (const char *at = text; at < numeral.end; at++) {
        if (!strchr(DIGITS, *at) || ++numeral.digits > MOST_DIGITS) continue;
        numeral.value = numeral.value * 10 + (*at - '0');
        if (at > numeral.point) scale *= 10;
    }
    numeral.value /= scale;
    return numeral;
}

void numbers_say(NumberSpeller *speller, double value, NumberForm form, Buffer *out)
{
    static const UChar *const sets[] = {
        [NUMBER_CARDINAL] = u"%spellout-numbering",
        [NUMBER_ORDINAL] = u"%spellout-ordinal",
        [NUMBER_YEAR] = u"%spellout-numbering-year",
    };
    UErrorCode status = U_ZERO_ERROR;
    UChar wide[LONGEST];
    char words[3 * LONGEST] = "";
    unum_setTextAttribute(speller->rules, UNUM_DEFAULT_RULESET, sets[form], -1, &status);
    int32_t length = unum_formatDouble(speller->rules, value, wide, LONGEST, NULL, &status);
    u_strToUTF8(words, sizeof words, NULL, wide, length, &status);
    buffer_printf(out, " %s", words);
    out->failed |= U_FAILURE(status);
}

static void say_digits(NumberSpeller *speller, const char *begin, const char *end, Buffer *out)
{
    for (const char *at = begin; at < end; at++) {
        if (strchr(DIGITS, *at)) numbers_say(speller, *at - '0', NUMBER_CARDINAL, out);
    }
}

/* The word for it is what is left of "0.1" without its digits. */
static void say_point(NumberSpeller *speller, Buffer *out)
{
    Buffer tenth = {0}, zero = {0}, one = {0};
    numbers_say(speller, 0.1, NUMBER_CARDINAL, &tenth);
    numbers_say(speller, 0, NUMBER_CARDINAL, &zero);
    numbers_say(speller, 1, NUMBER_CARDINAL, &one);
    bool framed = tenth.size > zero.size + one.size && zero.size && one.size &&
                  strncmp(tenth.data, zero.data, zero.size) == 0 &&
                  strcmp(tenth.data + tenth.size - one.size + 1, one.data + 1) == 0;
    if (framed) {
        buffer_append(out, tenth.data + zero.size, tenth.size - zero.size - one.size + 1);
    } else {
        buffer_append_text(out, ",");
    }
    buffer_free(&tenth);
    buffer_free(&zero);
    buffer_free(&one);
}

void numbers_say_numeral(NumberSpeller *speller, Numeral numeral, Buffer *out)
{
    double whole = 0;
    int digits = 0;
    for (const char *at = numeral.begin; at < numeral.point; at++) {
        if (strchr(DIGITS, *at) && ++digits <= MOST_DIGITS) whole = whole * 10 + (*at - '0');
    }
    if (*numeral.begin == '0' || digits > (numeral.grouped ? MOST_DIGITS : MOST_UNGROUPED_DIGITS)) {
        say_digits(speller, numeral.begin, numeral.point, out);
    } else {
        numbers_say(speller, whole, NUMBER_CARDINAL, out);
    }
    if (numeral.point == numeral.end) return;
    say_point(speller, out);
    say_digits(speller, numeral.point, numeral.end, out);
}

void numbers_free(NumberSpeller *speller)
{
    if (speller->rules) unum_close(speller->rules);
    *speller = (NumberSpeller){0};
}
