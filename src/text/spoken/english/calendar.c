#include "text/spoken/english/calendar.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "text/words.h"

enum { MONTHS = 12 };

static const char *const names[] = {
    "january",   "february",  "march",   "april",    "may",      "june",   "july",
    "august",    "september", "october", "november", "december", "monday", "tuesday",
    "wednesday", "thursday",  "friday",  "saturday", "sunday",
};

/* These are no other word or name, so a full stop is enough to tell them. */
#define ONLY_SHORT " feb apr jul aug sep sept oct nov dec tue tues thu thur thurs fri "

/* Its place in `names`, whether it is whole or short; -1 if it has none. */
static int find_name(ScannedWord word)
{
    bool is_short = word.size == 3 || scan_is_listed(ONLY_SHORT, word);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if ((is_short || word.size == strlen(names[i])) &&
            strncasecmp(word.at, names[i], word.size) == 0)
            return (int)i;
    }
    return -1;
}

static bool is_month(ScannedWord word)
{
    int found = scan_is_capitalised(word) ? find_name(word) : -1;
    return found >= 0 && found < MONTHS;
}

bool calendar_is_short_name(ScannedWord word)
{
    int found = find_name(word);
    return found >= 0 && word.size < strlen(names[found]);
}

const char *calendar_say_name(const char *text, const char *at, Buffer *out)
{
    ScannedWord word = {at, strspn(at, LETTERS)}, before = scan_word_before(text, at);
    if (word_character_size(at + word.size) || !calendar_is_short_name(word)) return at;
    int found = find_name(word);
    bool dotted = at[word.size] == '.';
    const char *end = at + word.size + dotted;
    const char *next = end + strspn(end, found < MONTHS ? " " : ", ");
    bool in_date = found < MONTHS ? scan_is_one_of(*next, DIGITS) ||
                                        (before.size && scan_is_one_of(*before.at, DIGITS))
                                  : scan_is_one_of(*next, DIGITS) || is_month(scan_word(next));
    if (!(in_date && scan_is_capitalised(word)) && !(dotted && scan_is_listed(ONLY_SHORT, word)))
        return at;
    buffer_printf(out, " %s ", names[found]);
    return end;
}

static int number_at(const char *at)
{
    return (int)strtol(at, NULL, 10);
}

/* As in 2024-03-15. */
static const char *say_iso_date(NumberSpeller *speller, const char *at, Buffer *out)
{
    const char *end = scan_past_pattern(at, "0000-00-00");
    int month = end ? number_at(at + 5) : 0, day = end ? number_at(at + 8) : 0;
    if (month < 1 || month > MONTHS || day < 1 || day > 31) return at;
    buffer_printf(out, " %s", names[month - 1]);
    numbers_say(speller, day, NUMBER_ORDINAL, out);
    buffer_append_text(out, ",");
    numbers_say(speller, number_at(at), NUMBER_YEAR, out);
    buffer_append_text(out, " ");
    return end;
}

/* "am", "P.M." and the like. */
static bool names_half_of_day(const char *at)
{
    at += *at == ' ';
    if (!scan_is_one_of(*at++, "apAP")) return false;
    at += *at == '.';
    return scan_is_one_of(*at, "mM") && !word_character_size(at + 1);
}

/* What follows the hour is at `mark`. */
static const char *say_time(NumberSpeller *speller, int hour, const char *mark, Buffer *out)
{
    const char *end = scan_past_pattern(mark, *mark == '.' ? ".00" : ":00");
    if (!end || hour > 24 || mark[1] > '5' || (*mark == '.' && !names_half_of_day(end)))
        return NULL;
    int minutes = number_at(mark + 1), seconds = 0;
    if (scan_past_pattern(end, ":00")) {
        seconds = number_at(end + 1);
        end += strlen(":00");
    }
    numbers_say(speller, hour, NUMBER_CARDINAL, out);
    if (minutes && minutes < 10) buffer_append_text(out, " oh");
    if (minutes) numbers_say(speller, minutes, NUMBER_CARDINAL, out);
    if (!minutes && !names_half_of_day(end))
        buffer_append_text(out, hour && hour <= 12 ? " o'clock" : " hundred");
    if (seconds) {
        buffer_append_text(out, " and");
        numbers_say(speller, seconds, NUMBER_CARDINAL, out);
        buffer_append_text(out, seconds == 1 ? " second" : " seconds");
    }
    buffer_append_text(out, " ");
    const char *half = end + (*end == ' ');
    if (!names_half_of_day(end) || half[1] == '.') return end;
    buffer_append_text(out, scan_is_one_of(*half, "aA") ? "ay em " : "pee em ");
    return half + 2;
}

static bool follows_month(const char *text, const char *at)
{
    if (!scan_follows(text, at, " ")) return false;
    bool dotted = scan_follows(text, at - 1, ".");
    const char *end = at -= 1 + dotted;
    while (scan_follows(text, at, LETTERS)) at--;
    ScannedWord word = {at, (size_t)(end - at)};
    return is_month(word) && (!dotted || calendar_is_short_name(word));
}

/* `end` is that of its digits. */
static const char *say_day(NumberSpeller *speller, const char *text, const char *at,
                           const char *end, Buffer *out)
{
    int day = number_at(at);
    if (day < 1 || day > 31 || (scan_is_one_of(*end, ".,") && scan_is_one_of(end[1], DIGITS)))
        return at;
    if (scan_is_listed(" st nd rd th ", scan_word(end))) end += 2;
    bool leads = !follows_month(text, at);
    if (word_character_size(end) || (leads && (*end != ' ' || !is_month(scan_word(end + 1)))))
        return at;
    if (leads && !scan_is_listed(" the ", scan_word_before(text, at)))
        buffer_append_text(out, " the");
    numbers_say(speller, day, NUMBER_ORDINAL, out);
    buffer_append_text(out, leads ? " of " : " ");
    return end;
}

const char *calendar_say_number(NumberSpeller *speller, const char *text, const char *at,
                                Buffer *out)
{
    size_t digits = strspn(at, DIGITS);
    if (digits > 2) return say_iso_date(speller, at, out);
    const char *end = say_time(speller, number_at(at), at + digits, out);
    return end ? end : say_day(speller, text, at, at + digits, out);
}
