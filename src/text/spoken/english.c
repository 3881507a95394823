#include "text/spoken/english.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "text/words.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz"

/* COMMON_WORDS are about a fifth of English prose, and under a fiftieth of its neighbours'. */
#define LIKELY_SHARE 0.1
#define COMMON_WORDS " the and that it his you with had he she this they not but from have were "

#define MONTHS                                                                                     \
    " january february march april may june july august september october november december jan "  \
    "feb mar apr jun jul aug sep sept oct nov dec "

/* In capitals these are stressed, where others of their length are initials. */
#define SHORT_WORDS                                                                                \
    " am an as at be by do go he if in is it me my no of oh on or so to up we all and any are "    \
    "but "                                                                                         \
    "can did for had has her him his how new not now off one our out she the too was who why yes " \
    "you "

typedef enum {
    SHORT_PLAIN,    /* needs no full stop */
    SHORT_DOTTED,   /* is another word without one */
    SHORT_TITLE,    /* stands before a name, with or without one */
    SHORT_NUMBERED, /* needs a full stop, and a number after it */
} Shortening;

static const struct {
    const char *written, *said;
    Shortening kind;
    const char *otherwise; /* for a title that no name follows */
} abbreviations[] = {
    {"mr", "mister", SHORT_TITLE, NULL},       {"mrs", "missus", SHORT_TITLE, NULL},
    {"ms", "miz", SHORT_TITLE, NULL},          {"dr", "doctor", SHORT_TITLE, "drive"},
    {"st", "saint", SHORT_TITLE, "street"},    {"prof", "professor", SHORT_TITLE, NULL},
    {"capt", "captain", SHORT_TITLE, NULL},    {"sgt", "sergeant", SHORT_TITLE, NULL},
    {"lt", "lieutenant", SHORT_TITLE, NULL},   {"gov", "governor", SHORT_TITLE, "gov"},
    {"gen", "general", SHORT_TITLE, "gen"},    {"col", "colonel", SHORT_TITLE, "col"},
    {"rev", "reverend", SHORT_TITLE, "rev"},   {"mt", "mount", SHORT_TITLE, NULL},
    {"vs", "versus", SHORT_TITLE, NULL},       {"e.g", "for example", SHORT_TITLE, NULL},
    {"i.e", "that is", SHORT_TITLE, NULL},     {"jr", "junior", SHORT_PLAIN, NULL},
    {"sr", "senior", SHORT_PLAIN, NULL},       {"etc", "et cetera", SHORT_PLAIN, NULL},
    {"ltd", "limited", SHORT_PLAIN, NULL},     {"inc", "incorporated", SHORT_PLAIN, NULL},
    {"dept", "department", SHORT_PLAIN, NULL}, {"approx", "approximately", SHORT_PLAIN, NULL},
    {"blvd", "boulevard", SHORT_PLAIN, NULL},  {"rd", "road", SHORT_PLAIN, NULL},
    {"ok", "okay", SHORT_PLAIN, NULL},         {"ave", "avenue", SHORT_DOTTED, NULL},
    {"co", "company", SHORT_DOTTED, NULL},     {"corp", "corporation", SHORT_DOTTED, NULL},
    {"no", "number", SHORT_NUMBERED, NULL},    {"fig", "figure", SHORT_NUMBERED, NULL},
    {"vol", "volume", SHORT_NUMBERED, NULL},   {"p", "page", SHORT_NUMBERED, NULL},
    {"pp", "pages", SHORT_NUMBERED, NULL},     {"jan", "january", SHORT_NUMBERED, NULL},
    {"feb", "february", SHORT_DOTTED, NULL},   {"mar", "march", SHORT_NUMBERED, NULL},
    {"apr", "april", SHORT_DOTTED, NULL},      {"jun", "june", SHORT_NUMBERED, NULL},
    {"jul", "july", SHORT_DOTTED, NULL},       {"aug", "august", SHORT_DOTTED, NULL},
    {"sep", "september", SHORT_DOTTED, NULL},  {"sept", "september", SHORT_DOTTED, NULL},
    {"oct", "october", SHORT_DOTTED, NULL},    {"nov", "november", SHORT_DOTTED, NULL},
    {"dec", "december", SHORT_DOTTED, NULL},
};

typedef struct {
    const char *sign, *one, *many, *hundredth, *hundredths;
} Measure;

static const Measure currencies[] = {
    {"$", "dollar", "dollars", "cent", "cents"},
    {"£", "pound", "pounds", "penny", "pence"},
    {"€", "euro", "euros", "cent", "cents"},
};

static const Measure units[] = {
    {"km/h", "kilometer an hour", .many = "kilometers an hour"},
    {"mph", "mile an hour", .many = "miles an hour"},
    {"km", "kilometer", .many = "kilometers"},
    {"cm", "centimeter", .many = "centimeters"},
    {"mm", "millimeter", .many = "millimeters"},
    {"kg", "kilogram", .many = "kilograms"},
    {"mg", "milligram", .many = "milligrams"},
    {"ml", "milliliter", .many = "milliliters"},
    {"lbs", "pound", .many = "pounds"},
    {"lb", "pound", .many = "pounds"},
    {"oz", "ounce", .many = "ounces"},
    {"ft", "foot", .many = "feet"},
    {"ms", "millisecond", .many = "milliseconds"},
    {"min", "minute", .many = "minutes"},
    {"MB", "megabyte", .many = "megabytes"},
    {"GB", "gigabyte", .many = "gigabytes"},
    {"°C", "degree celsius", .many = "degrees celsius"},
    {"°F", "degree fahrenheit", .many = "degrees fahrenheit"},
    {"°", "degree", .many = "degrees"},
    {"am", "ay em", .many = "ay em"},
    {"pm", "pee em", .many = "pee em"},
    {"AM", "ay em", .many = "ay em"},
};

static const char *const signs[][2] = {
    {"%", "percent"}, {"&", "and"}, {"+", "plus"}, {"=", "equals"}, {"@", "at"}, {"×", "times"},
};

static const char *const letter_names[] = {
    "ay",  "bee", "see", "dee", "ee",         "ef", "gee", "aitch", "eye",
    "jay", "kay", "el",  "em",  "en",         "oh", "pee", "cue",   "are",
    "ess", "tee", "you", "vee", "double you", "ex", "why", "zee",
};

static bool is_one_of(char letter, const char *set)
{
    return letter && strchr(set, letter);
}

/* Each word in the list has a space on both sides. */
static bool is_listed(const char *list, const char *word, size_t size)
{
    for (list++; *list; list += strcspn(list, " ") + 1) {
        if (strcspn(list, " ") == size && strncasecmp(list, word, size) == 0) return true;
    }
    return false;
}

/* The end of `word` if `at` begins with all of it, else NULL. */
static const char *after_word(const char *at, const char *word)
{
    size_t size = strlen(word);
    return strncmp(at, word, size) == 0 && !word_character_size(at + size) ? at + size : NULL;
}

static int find_abbreviation(const char *word, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
        const char *written = abbreviations[i].written;
        if (strlen(written) == size && strncasecmp(word, written, size) == 0) return (int)i;
    }
    return -1;
}

bool english_is_title(const char *word, size_t size)
{
    int found = find_abbreviation(word, size);
    return found >= 0 && abbreviations[found].kind == SHORT_TITLE;
}

bool english_is_abbreviation(const char *word, size_t size)
{
    return find_abbreviation(word, size) >= 0;
}

bool english_is_likely(const char *text)
{
    double words = 0, common = 0;
    for (; *text; text = words_next(text)) {
        words++;
        common += is_listed(COMMON_WORDS, text, strcspn(text, " "));
    }
    return common > LIKELY_SHARE * words;
}

static const char *say_abbreviation(const char *at, Buffer *out)
{
    size_t size = strspn(at, LETTERS);
    if (size == 1 && at[1] == '.' && strspn(at + 2, LETTERS) == 1) size = 3;
    int found = word_character_size(at + size) ? -1 : find_abbreviation(at, size);
    if (found < 0 || (size == 2 && strncmp(at, "MS", 2) == 0)) return at;
    bool dotted = at[size] == '.';
    const char *end = at + size + dotted, *next = end + (*end == ' ');
    Shortening kind = abbreviations[found].kind;
    if ((kind == SHORT_DOTTED || kind == SHORT_NUMBERED) && !dotted) return at;
    if (kind == SHORT_NUMBERED && !is_one_of(*next, DIGITS)) return at;
    const char *otherwise = abbreviations[found].otherwise;
    bool named = is_one_of(*at, CAPITALS) && is_one_of(*next, CAPITALS);
    buffer_printf(out, " %s ", otherwise && !named ? otherwise : abbreviations[found].said);
    return end;
}

static void say_letters(const char *at, const char *end, Buffer *out)
{
    for (; at < end; at++) {
        int letter = (*at | 0x20) - 'a';
        if (letter >= 0 && letter < (int)COUNT_OF(letter_names))
            buffer_printf(out, " %s ", letter_names[letter]);
    }
}

/* "U.S.", "p.m.", the "J." of a name, and capitals that make no word. */
static const char *say_initials(const char *text, const char *at, Buffer *out)
{
    const char *end = at;
    while (is_one_of(end[0], LETTERS) && end[1] == '.') end += 2;
    if (end > at && is_one_of(end[0], LETTERS) && !word_character_size(end + 1)) end++;
    bool initial = end - at == 2 && is_one_of(*at, CAPITALS) && *at != 'I';
    if (end - at <= 2 && !initial) {
        size_t size = strspn(at, CAPITALS);
        bool shouted = !strpbrk(text, "aeiou");
        bool spelled = strcspn(at, "AEIOUY") >= size ||
                       (size > 1 && size <= 3 && !shouted && !is_listed(SHORT_WORDS, at, size));
        bool whole = !word_character_size(at + size) || is_one_of(at[size], DIGITS);
        end = spelled && whole && at[size] != '\'' ? at + size : at;
    }
    say_letters(at, end, out);
    return end;
}

static void say_counted(NumberSpeller *speller, double count, const char *one, const char *many,
                        Buffer *out)
{
    numbers_say(speller, count, NUMBER_CARDINAL, out);
    buffer_printf(out, " %s ", count == 1 ? one : many);
}

static const char *say_money(NumberSpeller *speller, const Measure *currency, Numeral amount,
                             Buffer *out)
{
    static const char *const scales[] = {" thousand", " million", " billion", " trillion"};
    const char *end = NULL;
    for (size_t i = 0; !end && i < COUNT_OF(scales); i++) end = after_word(amount.end, scales[i]);
    if (!end && amount.end - amount.point == 3 && amount.digits <= 15) {
        double whole = floor(amount.value), cents = round((amount.value - whole) * 100);
        if (whole > 0 || cents == 0)
            say_counted(speller, whole, currency->one, currency->many, out);
        if (cents > 0) say_counted(speller, cents, currency->hundredth, currency->hundredths, out);
        return amount.end;
    }
    numbers_say_numeral(speller, amount, out);
    if (end) buffer_append(out, amount.end, (size_t)(end - amount.end));
    buffer_printf(out, " %s ", amount.value == 1 && !end ? currency->one : currency->many);
    return end ? end : amount.end;
}

static const char *say_unit(const char *at, bool one, Buffer *out)
{
    for (const Measure *unit = units; unit < units + COUNT_OF(units); unit++) {
        const char *end = after_word(at + (*at == ' '), unit->sign);
        if (!end) continue;
        buffer_printf(out, " %s ", one ? unit->one : unit->many);
        return end;
    }
    return at;
}

static const char *say_time(NumberSpeller *speller, Numeral hour, Buffer *out)
{
    const char *end = hour.end + 3, *next = end + (*end == ' ');
    int minutes = (hour.end[1] - '0') * 10 + hour.end[2] - '0';
    numbers_say(speller, hour.value, NUMBER_CARDINAL, out);
    if (minutes && minutes < 10) buffer_append_text(out, " oh");
    if (minutes) numbers_say(speller, minutes, NUMBER_CARDINAL, out);
    bool halved = is_one_of(next[0], "apAP") && is_one_of(next[1], ".mM");
    buffer_append_text(out, minutes || halved ? " " : " o'clock ");
    return say_unit(end, false, out);
}

static const char *say_fraction(NumberSpeller *speller, Numeral above, Numeral below, Buffer *out)
{
    numbers_say_numeral(speller, above, out);
    bool one = above.value == 1;
    if (below.value == 2) buffer_append_text(out, one ? " half" : " halve");
    if (below.value == 4) buffer_append_text(out, " quarter");
    if (below.value != 2 && below.value != 4)
        numbers_say(speller, below.value, NUMBER_ORDINAL, out);
    buffer_append_text(out, one ? " " : "s ");
    return below.end;
}

static bool follows_month(const char *text, const char *at)
{
    if (at == text || *--at != ' ') return false;
    if (at > text && at[-1] == '.') at--;
    const char *end = at;
    while (at > text && is_one_of(at[-1], LETTERS)) at--;
    return is_one_of(*at, CAPITALS) && is_listed(MONTHS, at, (size_t)(end - at));
}

static void make_plural(Buffer *out)
{
    bool in_y = out->size && out->data[out->size - 1] == 'y';
    if (in_y) buffer_truncate(out, out->size - 1);
    buffer_append_text(out, in_y ? "ies " : "s ");
}

static const char *say_number(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    Numeral number = numbers_scan(speller, at);
    const char *end = number.end;
    bool whole = number.point == end && number.digits <= 15;
    if (whole && number.digits <= 2 && number.value <= 24 && *end == ':' &&
        strspn(end + 1, DIGITS) == 2 && end[1] < '6')
        return say_time(speller, number, out);
    size_t bar = strlen("⁄"); /* what ½ is written out with */
    if (whole && strncmp(end, "⁄", bar) == 0 && is_one_of(end[bar], DIGITS))
        return say_fraction(speller, number, numbers_scan(speller, end + bar), out);
    size_t suffix = strspn(end, LETTERS);
    bool ordinal = is_listed(" st nd rd th ", end, suffix);
    if (whole &&
        (ordinal || (number.value >= 1 && number.value <= 31 && follows_month(text, at)))) {
        numbers_say(speller, number.value, NUMBER_ORDINAL, out);
        buffer_append_text(out, " ");
        return ordinal ? end + suffix : end;
    }
    Buffer unit = {0};
    const char *after = say_unit(end, number.value == 1 && whole, &unit);
    if (whole && end - at == 4 && number.value >= 1100 && number.value < 2100 && after == end) {
        numbers_say(speller, number.value, NUMBER_YEAR, out);
    } else {
        numbers_say_numeral(speller, number, out);
    }
    const char *decade = whole && end[-1] == '0' ? after_word(end + (*end == '\''), "s") : NULL;
    if (decade) make_plural(out);
    buffer_printf(out, " %s", buffer_text(&unit));
    out->failed |= unit.failed;
    buffer_free(&unit);
    return decade ? decade : after;
}

/* Those that are read only before a number. */
static const char *name_before_number(const char *text, const char *at, size_t *size)
{
    bool begins = at == text || is_one_of(at[-1], " ("),
         after_digit = at > text && is_one_of(at[-1], DIGITS);
    bool dash = strncmp(at, "–", 3) == 0, minus = strncmp(at, "−", 3) == 0;
    *size = dash || minus ? 3 : 1;
    if (!is_one_of(at[*size], DIGITS)) return NULL;
    if (minus || (*at == '-' && begins)) return "minus";
    if (dash && after_digit) return "to";
    if (*at == '.' && (begins || after_digit)) return "point";
    return *at == '#' ? "number" : NULL;
}

const char *english_say(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    if (is_one_of(*at, LETTERS)) {
        const char *end = say_abbreviation(at, out);
        return end > at ? end : say_initials(text, at, out);
    }
    if (is_one_of(*at, DIGITS))
        return numbers_ready(speller) ? say_number(speller, text, at, out) : at;
    for (const Measure *currency = currencies; currency < currencies + COUNT_OF(currencies);
         currency++) {
        size_t size = strlen(currency->sign);
        if (strncmp(at, currency->sign, size) != 0) continue;
        if (is_one_of(at[size], DIGITS) && numbers_ready(speller))
            return say_money(speller, currency, numbers_scan(speller, at + size), out);
        buffer_printf(out, " %s ", currency->many);
        return at + size;
    }
    size_t size = 0;
    const char *name = name_before_number(text, at, &size);
    for (size_t i = 0; !name && i < COUNT_OF(signs); i++) {
        size = strlen(signs[i][0]);
        if (strncmp(at, signs[i][0], size) == 0) name = signs[i][1];
    }
    if (name) buffer_printf(out, " %s ", name);
    return name ? at + size : at;
}
