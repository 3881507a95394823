#include "text/spoken/english/amounts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/spoken/english/scan.h"
#include "text/words.h"

#define FRACTION_BAR "⁄" /* what ½ is written out with */

enum { EXACT_DIGITS = 15 };

typedef struct {
    const char *sign, *one, *many, *hundredth, *hundredths;
} Measure;

static const Measure currencies[] = {
    {"$", "dollar", "dollars", "cent", "cents"},
    {"£", "pound", "pounds", "penny", "pence"},
    {"€", "euro", "euros", "cent", "cents"},
    {"¥", "yen", .many = "yen"},
    {"₹", "rupee", .many = "rupees"},
};

#define UNIT(sign, name)                                                                           \
    {                                                                                              \
        sign, name, .many = name "s"                                                               \
    }

/* A sign with a space before it needs that, since 5m may be millions. ² has become " 2". */
static const Measure units[] = {
    {"km/h", "kilometer an hour", .many = "kilometers an hour"},
    {"kph", "kilometer an hour", .many = "kilometers an hour"},
    {"mph", "mile an hour", .many = "miles an hour"},
    {"m/s", "meter a second", .many = "meters a second"},
    {"Mbps", "megabit a second", .many = "megabits a second"},
    {"sq ft", "square foot", .many = "square feet"},
    {"ft", "foot", .many = "feet"},
    {"°C", "degree celsius", .many = "degrees celsius"},
    {"°F", "degree fahrenheit", .many = "degrees fahrenheit"},
    {"Hz", "hertz", .many = "hertz"},
    {"kHz", "kilohertz", .many = "kilohertz"},
    {"MHz", "megahertz", .many = "megahertz"},
    {"GHz", "gigahertz", .many = "gigahertz"},
    {"am", "ay em", .many = "ay em"},
    {"pm", "pee em", .many = "pee em"},
    {"AM", "ay em", .many = "ay em"},
    UNIT("km 2", "square kilometer"),
    UNIT("m 2", "square meter"),
    UNIT("km", "kilometer"),
    UNIT(" m", "meter"),
    UNIT("cm", "centimeter"),
    UNIT("mm", "millimeter"),
    UNIT("mi", "mile"),
    UNIT("kg", "kilogram"),
    UNIT("g", "gram"),
    UNIT("mg", "milligram"),
    UNIT("ml", "milliliter"),
    UNIT("mL", "milliliter"),
    UNIT(" L", "liter"),
    UNIT("lbs", "pound"),
    UNIT("lb", "pound"),
    UNIT("oz", "ounce"),
    UNIT("tsp", "teaspoon"),
    UNIT("tbsp", "tablespoon"),
    UNIT("ms", "millisecond"),
    UNIT(" s", "second"),
    UNIT("sec", "second"),
    UNIT("secs", "second"),
    UNIT("min", "minute"),
    UNIT("mins", "minute"),
    UNIT("h", "hour"),
    UNIT("hr", "hour"),
    UNIT("hrs", "hour"),
    UNIT("kB", "kilobyte"),
    UNIT("KB", "kilobyte"),
    UNIT("MB", "megabyte"),
    UNIT("GB", "gigabyte"),
    UNIT("TB", "terabyte"),
    UNIT("kWh", "kilowatt hour"),
    UNIT("kW", "kilowatt"),
    UNIT("°", "degree"),
    UNIT("¢", "cent"),
};

static const char *const scales[][2] = {
    {" thousand", "thousand"}, {"k", "thousand"},         {"K", "thousand"},
    {" million", "million"},   {"m", "million"},          {"M", "million"},
    {" billion", "billion"},   {"bn", "billion"},         {" bn", "billion"},
    {"B", "billion"},          {" trillion", "trillion"}, {"tn", "trillion"},
};

static bool is_digit(char letter)
{
    return scan_is_one_of(letter, DIGITS);
}

static bool is_whole(Numeral number)
{
    return number.point == number.end && number.digits <= EXACT_DIGITS;
}

/* As in "a $5 bill". */
static bool describes_a_noun(const char *text, const char *begin, const char *end)
{
    return scan_is_listed(" a an ", scan_word_before(text, begin)) && *end == ' ' &&
           scan_is_one_of(end[1], SMALL_LETTERS);
}

/* ---- Money ---- */

static const Measure *find_currency(const char *at)
{
    for (size_t i = 0; i < COUNT_OF(currencies); i++) {
        if (strncmp(at, currencies[i].sign, strlen(currencies[i].sign)) == 0) return &currencies[i];
    }
    return NULL;
}

bool amounts_begin(const char *at)
{
    const Measure *currency = find_currency(at);
    return is_digit(at[currency ? strlen(currency->sign) : 0]);
}

static void say_counted(NumberSpeller *speller, double count, const char *one, const char *many,
                        Buffer *out)
{
    numbers_say(speller, count, NUMBER_CARDINAL, out);
    buffer_printf(out, " %s ", count == 1 ? one : many);
}

/* The sign is at `at`, and the amount at `digits`. */
static const char *say_sum(NumberSpeller *speller, const char *text, const char *at,
                           const char *digits, Buffer *out)
{
    const Measure *currency = find_currency(at);
    Numeral amount = numbers_scan(speller, digits);
    size_t dash = *amount.end == '-' ? 1 : strncmp(amount.end, "–", 3) == 0 ? 3 : 0;
    if (dash && is_digit(amount.end[dash])) {
        numbers_say_numeral(speller, amount, out);
        buffer_append_text(out, " to");
        amount = numbers_scan(speller, amount.end + dash);
    }
    const char *end = NULL, *scale = "";
    for (size_t i = 0; !end && i < COUNT_OF(scales); i++) {
        if ((end = scan_past(amount.end, scales[i][0]))) scale = scales[i][1];
    }
    if (!end && currency->hundredth && amount.end - amount.point == 3 &&
        amount.digits <= EXACT_DIGITS) {
        double whole = floor(amount.value), cents = round((amount.value - whole) * 100);
        if (whole > 0 || cents == 0)
            say_counted(speller, whole, currency->one, currency->many, out);
        if (cents > 0) say_counted(speller, cents, currency->hundredth, currency->hundredths, out);
        return amount.end;
    }
    bool one = amount.value == 1 && !end;
    if (!end) end = amount.end;
    numbers_say_numeral(speller, amount, out);
    buffer_printf(out, " %s %s ", scale,
                  one || describes_a_noun(text, at, end) ? currency->one : currency->many);
    return end;
}

const char *amounts_say_money(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    const Measure *currency = find_currency(at);
    if (!currency) return at;
    const char *digits = at + strlen(currency->sign);
    if (is_digit(digits[*digits == '.']) && numbers_ready(speller))
        return say_sum(speller, text, at, digits, out);
    buffer_printf(out, " %s ", currency->many);
    return digits;
}

/* ---- Numbers in several parts. Each gives NULL if it says nothing. ---- */

static const char *say_telephone(NumberSpeller *speller, const char *at, Buffer *out)
{
    static const char *const patterns[] = {"0-000-000-0000", "000-000-0000", "000) 000-0000",
                                           "000.000.0000",   "000 000 0000", "000-00-0000"};
    const char *end = NULL;
    for (size_t i = 0; !end && i < COUNT_OF(patterns); i++)
        end = scan_past_pattern(at, patterns[i]);
    /* 500-1000 is a range. */
    if (!end && scan_past_pattern(at, "000-0000") && (at[2] != '0' || at[7] != '0'))
        end = at + strlen("000-0000");
    for (; end && at < end; at++) {
        if (is_digit(*at)) numbers_say(speller, *at - '0', NUMBER_CARDINAL, out);
        if (!is_digit(*at) && is_digit(at[-1])) buffer_append_text(out, ",");
    }
    return end;
}

/* A version, or a machine's address. */
static const char *say_dotted(NumberSpeller *speller, Numeral first, Buffer *out)
{
    if (first.point == first.end || *first.end != '.' || !is_digit(first.end[1])) return NULL;
    for (const char *at = first.begin;;) {
        Numeral part = numbers_scan(speller, at);
        part.end = part.point;
        numbers_say_numeral(speller, part, out);
        if (*part.end != '.' || !is_digit(part.end[1])) return part.end;
        buffer_append_text(out, " point");
        at = part.end + 1;
    }
}

/* As in 5'10". */
static const char *say_height(NumberSpeller *speller, Numeral feet, Buffer *out)
{
    if (feet.digits != 1 || *feet.end != '\'' || !is_digit(feet.end[1])) return NULL;
    Numeral inches = numbers_scan(speller, feet.end + 1);
    numbers_say_numeral(speller, feet, out);
    buffer_append_text(out, " foot");
    numbers_say_numeral(speller, inches, out);
    return inches.end + (*inches.end == '"');
}

/* With a slash, only what is unlikely to be a date or a score. */
static const char *say_fraction(NumberSpeller *speller, const char *text, Numeral above,
                                Buffer *out)
{
    bool slashed = *above.end == '/';
    const char *bar = slashed ? "/" : FRACTION_BAR;
    if (!is_whole(above) || strncmp(above.end, bar, strlen(bar)) != 0 ||
        !is_digit(above.end[strlen(bar)]))
        return NULL;
    Numeral below = numbers_scan(speller, above.end + strlen(bar));
    ScannedWord before = scan_word_before(text, above.begin);
    bool is_usual = above.value < below.value && *above.begin != '0' && below.digits == 1 &&
                    *below.end != '/' && !scan_follows(text, above.begin, "/") &&
                    !scan_is_listed(" on ", before);
    if (!is_whole(below) || (slashed && !is_usual)) return NULL;
    bool one = above.value == 1, mixed = before.size && strspn(before.at, DIGITS) == before.size;
    if (mixed) buffer_append_text(out, " and");
    if (mixed && one && below.value != 8) {
        buffer_append_text(out, " a");
    } else {
        numbers_say_numeral(speller, above, out);
    }
    if (below.value == 2) buffer_append_text(out, one ? " half" : " halve");
    if (below.value == 4) buffer_append_text(out, " quarter");
    if (below.value != 2 && below.value != 4)
        numbers_say(speller, below.value, NUMBER_ORDINAL, out);
    if (!one) buffer_append_text(out, "s");
    return below.end;
}

/* ---- Plain numbers ---- */

/* Moves `*end` past the unit. */
static const Measure *find_unit(const char **end)
{
    for (const Measure *unit = units; unit < units + COUNT_OF(units); unit++) {
        bool skips = *unit->sign != ' ' && scan_is_one_of(**end, " -");
        const char *after = scan_past(*end + skips, unit->sign);
        if (!after || *after == '\'' || (*after == '.' && word_character_size(after + 1))) continue;
        *end = after;
        return unit;
    }
    return NULL;
}

static void make_plural(Buffer *out)
{
    bool in_y = out->size && out->data[out->size - 1] == 'y';
    if (in_y) buffer_truncate(out, out->size - 1);
    buffer_append_text(out, in_y ? "ies" : "s");
}

static bool is_year(const char *text, Numeral number)
{
    bool dated = scan_is_listed(" in since ad ", scan_word_before(text, number.begin));
    return is_whole(number) && number.end - number.begin == 4 &&
           number.value >= (dated ? 1010 : 1100) && number.value < 2100;
}

static const char *say_plain(NumberSpeller *speller, const char *text, Numeral number, Buffer *out)
{
    const char *end = number.end;
    if (is_whole(number) && scan_is_listed(" st nd rd th ", scan_word(end))) {
        numbers_say(speller, number.value, NUMBER_ORDINAL, out);
        return end + 2;
    }
    const Measure *unit = find_unit(&end);
    if (!unit && is_year(text, number)) {
        numbers_say(speller, number.value, NUMBER_YEAR, out);
    } else {
        numbers_say_numeral(speller, number, out);
    }
    if (unit) {
        bool one = (number.value == 1 && is_whole(number)) || *number.end == '-' ||
                   describes_a_noun(text, number.begin, end);
        buffer_printf(out, " %s", one ? unit->one : unit->many);
        return end;
    }
    const char *decade =
        is_whole(number) && end[-1] == '0' ? scan_past(end + (*end == '\''), "s") : NULL;
    if (decade) make_plural(out);
    return decade ? decade : end;
}

/* Spaces may stand between thousands, which is plain only where a group begins with 0. */
static Numeral scan_numeral(const NumberSpeller *speller, const char *at)
{
    NumberSpeller spaced = *speller;
    spaced.group = ' ';
    Numeral wide = numbers_scan(&spaced, at);
    bool is_sure = wide.grouped && memmem(at, (size_t)(wide.point - at), " 0", 2);
    return is_sure ? wide : numbers_scan(speller, at);
}

const char *amounts_say_number(NumberSpeller *speller, const char *text, const char *at,
                               Buffer *out)
{
    Numeral number = scan_numeral(speller, at);
    const char *end = say_telephone(speller, at, out);
    if (!end) end = say_dotted(speller, number, out);
    if (!end) end = say_height(speller, number, out);
    if (!end && (end = say_fraction(speller, text, number, out))) {
        const Measure *unit = find_unit(&end);
        ScannedWord before = scan_word_before(text, at);
        if (unit)
            buffer_printf(out, " %s", is_digit(*before.at) && before.size ? unit->many : unit->one);
    }
    if (!end) end = say_plain(speller, text, number, out);
    buffer_append_text(out, " ");
    return end;
}
