/* A number is an optional sign, a run of cardinals and an optional unit. Cardinals that follow one
 * another are written side by side, which reads years and telephone numbers: "nineteen oh five" is
 * 19, 0 and 5. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "text/normalize/english.h"
#include "text/words.h"

/* Sums and products stay below 10^MAX_DIGITS. Longer numerals are copied as they are. */
enum { MAX_DIGITS = 18 };
#define MAX_VALUE UINT64_C(999999999999999999)
#define DIGITS "0123456789"

typedef struct {
    uint64_t value;
    const char *cardinal, *ordinal, *plural;
} NumberName;

static const NumberName names[] = {
    {0, "zero", "zeroth", NULL},
    {0, "oh", NULL, NULL},
    {0, "o", NULL, NULL},
    {1, "one", "first", "ones"},
    {2, "two", "second", "twos"},
    {3, "three", "third", "threes"},
    {4, "four", "fourth", "fours"},
    {5, "five", "fifth", "fives"},
    {6, "six", "sixth", "sixes"},
    {7, "seven", "seventh", "sevens"},
    {8, "eight", "eighth", "eights"},
    {9, "nine", "ninth", "nines"},
    {10, "ten", "tenth", "tens"},
    {11, "eleven", "eleventh", "elevens"},
    {12, "twelve", "twelfth", "twelves"},
    {13, "thirteen", "thirteenth", "thirteens"},
    {14, "fourteen", "fourteenth", "fourteens"},
    {15, "fifteen", "fifteenth", "fifteens"},
    {16, "sixteen", "sixteenth", "sixteens"},
    {17, "seventeen", "seventeenth", "seventeens"},
    {18, "eighteen", "eighteenth", "eighteens"},
    {19, "nineteen", "nineteenth", "nineteens"},
    {20, "twenty", "twentieth", "twenties"},
    {30, "thirty", "thirtieth", "thirties"},
    {40, "forty", "fortieth", "forties"},
    {50, "fifty", "fiftieth", "fifties"},
    {60, "sixty", "sixtieth", "sixties"},
    {70, "seventy", "seventieth", "seventies"},
    {80, "eighty", "eightieth", "eighties"},
    {90, "ninety", "ninetieth", "nineties"},
    {100, "hundred", "hundredth", "hundreds"},
    {1000, "thousand", "thousandth", "thousands"},
    {1000000, "million", "millionth", "millions"},
    {1000000000, "billion", "billionth", "billions"},
    {1000000000000, "trillion", "trillionth", "trillions"},
    {1000000000000000, "quadrillion", "quadrillionth", "quadrillions"},
};

typedef struct {
    const char *words, *symbol;
} SpokenSymbol;

static const SpokenSymbol signs[] = {
    {"minus", "-"}, {"negative", "-"}, {"plus", "+"}, {"positive", "+"}};
static const SpokenSymbol units[] = {
    {"dollar", "$"}, {"dollars", "$"}, {"pound", "£"}, {"pounds", "£"},  {"euro", "€"},
    {"euros", "€"},  {"cent", "¢"},    {"cents", "¢"}, {"percent", "%"}, {"per cent", "%"},
};

typedef struct {
    uint64_t value;
    const char *ending; /* "" for a cardinal; NULL if the word names no number */
} NumberWord;

typedef struct {
    const char *sign, *ending;
    char currency[4];
    Buffer digits;  /* those that are settled, with any decimal point */
    bool has_point; /* in `digits` */
    bool is_open;   /* a cardinal is being added up in `value` */
    uint64_t value;
    uint64_t room; /* a word worth less than this adds to the cardinal */
} Number;

static bool is_word(const char *words, const char *word)
{
    return word && *words == *word && words_after(words, word);
}

static NumberWord look_up(const char *words)
{
    static const char *const ordinals[] = {"th", "st", "nd", "rd"};
    for (const NumberName *name = names; name < names + COUNT_OF(names); name++) {
        uint64_t value = name->value;
        if (is_word(words, name->cardinal)) return (NumberWord){value, ""};
        if (is_word(words, name->plural)) return (NumberWord){value, "s"};
        if (is_word(words, name->ordinal))
            return (NumberWord){value, ordinals[value < 4 ? value : 0]};
    }
    return (NumberWord){0};
}

static bool is_cardinal_below(const char *words, uint64_t limit)
{
    NumberWord word = look_up(words);
    return word.ending && !*word.ending && word.value < limit;
}

/* Digits and points, after any currency sign, and with nothing attached to their end. */
static bool is_numeral(const char *words)
{
    words += english_currency_size(words);
    size_t size = strspn(words, DIGITS ".");
    return size && (!words[size] || words[size] == ' ');
}

/* Moves past one of the symbols' words and returns its symbol, or returns "". */
static const char *take_symbol(const char **words, const SpokenSymbol *symbols, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_word(*words, symbols[i].words)) continue;
        *words = words_after(*words, symbols[i].words);
        return symbols[i].symbol;
    }
    return "";
}

static bool is_empty(const Number *number)
{
    return !number->is_open && !number->digits.size;
}

static void settle(Number *number)
{
    if (number->is_open) buffer_printf(&number->digits, "%" PRIu64, number->value);
    number->is_open = false;
    number->value = number->room = 0;
}

static void add_small(Number *number, uint64_t value)
{
    if (!value || value >= number->room) settle(number);
    number->is_open = true;
    number->value += value;
    number->room = value >= 20 ? 10 : 0;
}

/* Replaces the digits by the cardinal that is `scale` times as much, if that is a whole number. */
static bool scale_digits(Number *number, uint64_t scale)
{
    settle(number);
    const char *digits = buffer_text(&number->digits), *point = strchrnul(digits, '.');
    size_t size = number->digits.size;
    if (size > MAX_DIGITS || (*point && strchr(point + 1, '.'))) return false;
    while (digits + size > point && digits[size - 1] == '0') size--;
    uint64_t value = 0;
    for (const char *at = digits; at < digits + size; at++) {
        if (at > point) scale /= 10;
        if (at != point) value = value * 10 + (uint64_t)(*at - '0');
    }
    if (!scale || value > MAX_VALUE / scale) return false;
    buffer_truncate(&number->digits, 0);
    number->has_point = false;
    number->is_open = true;
    number->value = value * scale;
    return true;
}

/* In "two million three thousand", the thousand multiplies only the three. */
static bool add_scale(Number *number, uint64_t scale)
{
    if (number->has_point || (!number->is_open && number->digits.size)) {
        if (!scale_digits(number, scale)) return false;
    } else {
        uint64_t value = number->is_open ? number->value : 1;
        uint64_t last = value % (scale < 1000 ? 1000 : scale);
        if (!last) last = value;
        if (last > (MAX_VALUE - (value - last)) / scale) return false;
        number->value = value - last + last * scale;
        number->is_open = true;
    }
    number->room = 100;
    return true;
}

/* A numeral begins a number, or gives its decimals. */
static bool add_numeral(Number *number, const char *words)
{
    size_t sign = english_currency_size(words), size = strcspn(words + sign, " ");
    bool first = is_empty(number), has_point = memchr(words + sign, '.', size);
    if (!first && (sign || has_point || number->is_open || !number->digits.size ||
                   number->digits.data[number->digits.size - 1] != '.')) {
        return false;
    }
    memcpy(number->currency, words, sign);
    buffer_append(&number->digits, words + sign, size);
    number->has_point = number->has_point || has_point;
    if (first && scale_digits(number, 1) && number->value) {
        number->room = number->value % 100 == 0 ? 100 : number->value % 10 == 0 ? 10 : 0;
    }
    return true;
}

static void add_point(Number *number)
{
    settle(number);
    buffer_append(&number->digits, ".", 1);
    number->has_point = true;
}

/* 2 for "double five", 3 for "triple five", and otherwise 0. */
static int count_repeats(const char *words)
{
    int repeats = is_word(words, "double") ? 2 : is_word(words, "triple") ? 3 : 0;
    return repeats && is_cardinal_below(words_next(words), 20) ? repeats : 0;
}

static bool begins_decimals(const char *words)
{
    return is_cardinal_below(words, 100) || count_repeats(words) ||
           (*words && strspn(words, DIGITS) == strcspn(words, " "));
}

/* "point", "double", "triple" and "and" belong to a number only when more of it follows. */
static const char *add_link(Number *number, const char *words)
{
    const char *next = words_next(words), *rest = NULL;
    if (is_word(words, "point") && begins_decimals(next)) {
        add_point(number);
        return next;
    }
    int repeats = count_repeats(words);
    if (repeats) {
        while (repeats--) {
            settle(number);
            add_small(number, look_up(next).value);
        }
        return words_next(next);
    }
    if (!is_empty(number) && !number->has_point && (rest = words_after(words, "and a half"))) {
        add_point(number);
        add_small(number, 5);
        return rest;
    }
    if (number->room != 100 || !is_word(words, "and")) return NULL;
    NumberWord word = look_up(next);
    return word.ending && word.value && word.value < 100 ? next : NULL;
}

/* Takes as much of the number as the next word or phrase gives. NULL if it gives nothing. */
static const char *add_part(Number *number, const char *words)
{
    if (is_numeral(words)) return add_numeral(number, words) ? words_next(words) : NULL;
    NumberWord word = look_up(words);
    if (!word.ending) return add_link(number, words);
    if (word.value < 100) {
        add_small(number, word.value);
    } else if (!add_scale(number, word.value)) {
        return NULL;
    }
    number->ending = word.ending;
    return words_next(words);
}

/* Returns what follows the number that `words` begins with, or NULL if there is none. The caller
 * frees the digits either way. */
static const char *read_number(const char *words, Number *number)
{
    *number = (Number){.sign = take_symbol(&words, signs, COUNT_OF(signs)), .ending = ""};
    for (const char *rest = NULL; !*number->ending && (rest = add_part(number, words));)
        words = rest;
    if (is_empty(number)) return NULL;
    settle(number);
    const char *unit = *number->ending ? "" : take_symbol(&words, units, COUNT_OF(units));
    if (*unit == '%') {
        number->ending = unit;
    } else if (*unit) {
        snprintf(number->currency, sizeof number->currency, "%s", unit);
    }
    return words;
}

/* Gives an amount one form: "$5 and ¢7" becomes $5.07, and $0.07 becomes ¢7. */
static const char *join_cents(Number *amount, const char *words)
{
    if (!*amount->currency || strcmp(amount->currency, "¢") == 0 || *amount->ending) return words;
    if (!amount->has_point) {
        Number cents;
        const char *rest = read_number(is_word(words, "and") ? words_next(words) : words, &cents);
        if (rest && strcmp(cents.currency, "¢") == 0 && cents.digits.size <= 2 &&
            !cents.has_point && !*cents.sign && !*cents.ending) {
            buffer_append_text(&amount->digits, cents.digits.size == 1 ? ".0" : ".");
            buffer_append(&amount->digits, cents.digits.data, cents.digits.size);
            words = rest;
        }
        amount->digits.failed = amount->digits.failed || cents.digits.failed;
        buffer_free(&cents.digits);
    }
    const char *digits = buffer_text(&amount->digits);
    if (amount->digits.size == 4 && strncmp(digits, "0.", 2) == 0) {
        buffer_consume(&amount->digits, digits[2] == '0' ? 3 : 2);
        snprintf(amount->currency, sizeof amount->currency, "¢");
    }
    return words;
}

static void write_number(const Number *number, Buffer *out)
{
    const char *digits = buffer_text(&number->digits);
    /* A lone "one" is more often a pronoun than a count. */
    if (strcmp(digits, "1") == 0 && !*number->sign && !*number->currency &&
        (!*number->ending || strcmp(number->ending, "s") == 0)) {
        digits = "one";
    }
    buffer_printf(out, "%s%s%s%s%s", out->size ? " " : "", number->sign, number->currency, digits,
                  number->ending);
}

void english_write_numbers(const char *words, Buffer *out)
{
    while (*words) {
        Number number;
        const char *rest = read_number(words, &number);
        if (rest) {
            words = join_cents(&number, rest);
            write_number(&number, out);
        } else {
            words_add(out, words, strcspn(words, " "));
            words = words_next(words);
        }
        out->failed = out->failed || number.digits.failed;
        buffer_free(&number.digits);
    }
}
