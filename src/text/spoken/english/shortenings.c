#include "text/spoken/english/shortenings.h"

#include <string.h>
#include <strings.h>

#include "text/spoken/english/calendar.h"
#include "text/words.h"

/* In capitals these are stressed, where others of their length are initials. */
#define SHORT_WORDS                                                                                \
    " am an as at be by do go he if in is it me my no of oh on or so to up we act add ago air "    \
    "all "                                                                                         \
    "and any are ask bad big box boy but buy can car cat cut day did die dog eat end far few fix " \
    "for fun get god got had has her him his hot how job key law let lie lot low man may men new " \
    "nor not now off old one our out own pay put red run saw say see set she sit six ten the too " \
    "top try two use war was way who why win wow yes yet you "

/* With a capital, these begin a sentence and are no name. */
#define OPENERS                                                                                    \
    " a after all an and as at but for he her here his how however i if in it its my no not now "  \
    "on our she so that the their then there these they this those we what when where which "      \
    "while who why yes yet you your "

/* A Roman numeral counts after these, and gives a place in a line after the names. */
#define LABELS                                                                                     \
    " act appendix article book bowl chapter class level part phase scene section stage title "    \
    "type volume war "
#define RULERS                                                                                     \
    " alexander alfonso benedict catherine charles clement constantine edward elizabeth felipe "   \
    "ferdinand francis frederick george gregory henry innocent ivan james john leo louis mary "    \
    "napoleon nicholas paul peter philip pius ramses richard wilhelm william "

typedef enum {
    SHORT_PLAIN,    /* needs no full stop */
    SHORT_DOTTED,   /* is another word without one */
    SHORT_TITLE,    /* stands before a name, with or without one */
    SHORT_LINK,     /* never ends a sentence */
    SHORT_NUMBERED, /* needs a full stop, and a number after it */
} Shortening;

typedef struct {
    const char *written, *said;
    Shortening kind;
    const char *otherwise; /* for a title that no name follows */
} Abbreviation;

static const Abbreviation abbreviations[] = {
    {"mr", "mister", SHORT_TITLE, NULL},
    {"mrs", "missus", SHORT_TITLE, NULL},
    {"ms", "miz", SHORT_TITLE, NULL},
    {"dr", "doctor", SHORT_TITLE, "drive"},
    {"st", "saint", SHORT_TITLE, "street"},
    {"prof", "professor", SHORT_TITLE, NULL},
    {"capt", "captain", SHORT_TITLE, NULL},
    {"sgt", "sergeant", SHORT_TITLE, NULL},
    {"lt", "lieutenant", SHORT_TITLE, NULL},
    {"gov", "governor", SHORT_TITLE, "gov"},
    {"gen", "general", SHORT_TITLE, "gen"},
    {"col", "colonel", SHORT_TITLE, "col"},
    {"rev", "reverend", SHORT_TITLE, "rev"},
    {"mt", "mount", SHORT_TITLE, NULL},
    {"sen", "senator", SHORT_TITLE, "sen"},
    {"rep", "representative", SHORT_TITLE, "rep"},
    {"ft", "fort", SHORT_TITLE, "feet"},
    {"vs", "versus", SHORT_LINK, NULL},
    {"e.g", "for example", SHORT_LINK, NULL},
    {"i.e", "that is", SHORT_LINK, NULL},
    {"cf", "compare", SHORT_LINK, NULL},
    {"jr", "junior", SHORT_PLAIN, NULL},
    {"sr", "senior", SHORT_PLAIN, NULL},
    {"etc", "et cetera", SHORT_PLAIN, NULL},
    {"ltd", "limited", SHORT_PLAIN, NULL},
    {"inc", "incorporated", SHORT_PLAIN, NULL},
    {"dept", "department", SHORT_PLAIN, NULL},
    {"approx", "approximately", SHORT_PLAIN, NULL},
    {"blvd", "boulevard", SHORT_PLAIN, NULL},
    {"rd", "road", SHORT_PLAIN, NULL},
    {"phd", "pee aitch dee", SHORT_PLAIN, NULL},
    {"ph.d", "pee aitch dee", SHORT_PLAIN, NULL},
    {"w/o", "without", SHORT_PLAIN, NULL},
    {"ok", "okay", SHORT_PLAIN, NULL},
    {"ave", "avenue", SHORT_DOTTED, NULL},
    {"co", "company", SHORT_DOTTED, NULL},
    {"corp", "corporation", SHORT_DOTTED, NULL},
    {"no", "number", SHORT_NUMBERED, NULL},
    {"fig", "figure", SHORT_NUMBERED, NULL},
    {"vol", "volume", SHORT_NUMBERED, NULL},
    {"p", "page", SHORT_NUMBERED, NULL},
    {"pp", "pages", SHORT_NUMBERED, NULL},
    {"ch", "chapter", SHORT_NUMBERED, NULL},
};

static const char *const letter_names[] = {
    "ay",  "bee", "see", "dee", "ee",         "ef", "gee", "aitch", "eye",
    "jay", "kay", "el",  "em",  "en",         "oh", "pee", "cue",   "are",
    "ess", "tee", "you", "vee", "double you", "ex", "why", "zee",
};

static bool is_name(ScannedWord word)
{
    /* As in "A. A. Milne" and "Noé". */
    bool goes_on = (word.size == 1 && word.at[1] == '.') || (word.at[word.size] & 0x80);
    return scan_is_capitalised(word) && (goes_on || !scan_is_listed(OPENERS, word));
}

/* ---- Abbreviations ---- */

static const Abbreviation *find_abbreviation(const char *at)
{
    for (size_t i = 0; i < COUNT_OF(abbreviations); i++) {
        size_t size = strlen(abbreviations[i].written);
        if (strncasecmp(at, abbreviations[i].written, size) == 0 &&
            !word_character_size(at + size) && at[size] != '\'')
            return &abbreviations[i];
    }
    return NULL;
}

static const Abbreviation *abbreviation_of(ScannedWord word)
{
    const Abbreviation *known = find_abbreviation(word.at);
    return known && strlen(known->written) == word.size ? known : NULL;
}

/* As "J" and "U.S" do. */
static bool ends_in_initial(ScannedWord word)
{
    return word.size && scan_is_one_of(word.at[word.size - 1], CAPITALS) &&
           (word.size == 1 ? *word.at != 'I' : word.at[word.size - 2] == '.');
}

bool shortenings_may_own_stop(ScannedWord word)
{
    return abbreviation_of(word) || calendar_is_short_name(word) || ends_in_initial(word);
}

bool shortenings_own_stop(ScannedWord word, ScannedWord next)
{
    const Abbreviation *known = abbreviation_of(word);
    bool numbered = scan_is_one_of(*next.at, DIGITS);
    if (calendar_is_short_name(word))
        return scan_is_capitalised(word) && (numbered || calendar_is_short_name(next));
    bool is_title = known && known->kind == SHORT_TITLE;
    if (known && (numbered || known->kind == SHORT_LINK || (is_title && !known->otherwise)))
        return true;
    bool wants_name = known ? is_title && scan_is_capitalised(word) : ends_in_initial(word);
    /* The name may be on the next line, or begin with a letter of another alphabet. */
    if (!next.size) return wants_name && (known || word.size == 1);
    return wants_name && is_name(next);
}

static const char *say_abbreviation(const char *text, const char *at, Buffer *out)
{
    const Abbreviation *known = find_abbreviation(at);
    if (!known) return at;
    const char *end = at + strlen(known->written);
    bool dotted = *end == '.';
    /* As in "MS Word" and "a CF card". */
    if (!dotted && (scan_past(at, "MS") || scan_past(at, "ms") || scan_past(at, "CF"))) return at;
    end += dotted;
    ScannedWord next = scan_word(end + (*end == ' '));
    if ((known->kind == SHORT_DOTTED || known->kind == SHORT_NUMBERED) && !dotted) return at;
    if (known->kind == SHORT_NUMBERED && !scan_is_one_of(*next.at, DIGITS)) return at;
    bool is_title = scan_is_one_of(*at, CAPITALS) && is_name(next);
    /* A drive has a name before it, which "the Dr." and "dr. lee" lack. */
    if (strcmp(known->written, "dr") == 0) is_title |= !is_name(scan_word_before(text, at));
    buffer_printf(out, " %s ", known->otherwise && !is_title ? known->otherwise : known->said);
    return end;
}

/* ---- Roman numerals ---- */

/* From 1 to 89, since C, D and M make words too; 0 if it is none. */
static int roman_value(ScannedWord word)
{
    static const char *const tens[] = {"", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX"};
    static const char *const ones[] = {"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"};
    for (size_t ten = 0; ten < COUNT_OF(tens); ten++) {
        size_t size = strlen(tens[ten]);
        for (size_t one = 0; one < COUNT_OF(ones) && strncmp(word.at, tens[ten], size) == 0;
             one++) {
            if (size + strlen(ones[one]) == word.size &&
                strncmp(word.at + size, ones[one], word.size - size) == 0)
                return (int)(10 * ten + one);
        }
    }
    return 0;
}

static const char *say_roman(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    ScannedWord word = scan_word(at), before = scan_word_before(text, at);
    const char *end = at + word.size;
    int value = word_character_size(end) ? 0 : roman_value(word);
    if (!value || !numbers_ready(speller)) return at;
    bool labelled = scan_is_listed(LABELS, before), rules = scan_is_listed(RULERS, before);
    if (word.size == 1) {
        /* "I" is mostly the pronoun, and "John V. Smith" has an initial. */
        bool shouted = !strpbrk(text, "aeiou"), goes_on = scan_is_one_of(end[*end == '.'], " '");
        if (value == 50 || !scan_is_capitalised(before) || *end == '\'' ||
            (goes_on && (shouted || (rules && (value == 1 || *end == '.')))) || (rules && shouted))
            return at;
    }
    bool is_sure = word.size > 1 && value < 40 && (value != 4 || is_name(before));
    if (!labelled && !rules && !is_sure) return at;
    if (rules) buffer_append_text(out, " the");
    numbers_say(speller, value, rules ? NUMBER_ORDINAL : NUMBER_CARDINAL, out);
    const char *owner = scan_past(end, "'s");
    buffer_append_text(out, owner ? "'s " : " ");
    return owner ? owner : end;
}

/* ---- Initials ---- */

void shortenings_spell(const char *at, const char *end, Buffer *out)
{
    for (; at < end; at++) {
        int letter = (*at | 0x20) - 'a';
        if (letter >= 0 && letter < (int)COUNT_OF(letter_names))
            buffer_printf(out, " %s", letter_names[letter]);
    }
}

/* The end of "U.S.", "p.m." or the "J." of a name; otherwise `at`. */
static const char *end_of_dotted(const char *at)
{
    const char *end = at;
    while (scan_is_one_of(end[0], LETTERS) && end[1] == '.') end += 2;
    if (end > at && scan_is_one_of(end[0], LETTERS) && !word_character_size(end + 1)) end++;
    bool initial = end - at == 2 && scan_is_one_of(*at, CAPITALS) && *at != 'I';
    return end - at > 2 || initial ? end : at;
}

/* Whether these capitals make no word. */
static bool are_initials(const char *text, ScannedWord word)
{
    if (strcspn(word.at, "AEIOUY") >= word.size) return true;
    if (!strpbrk(text, "aeiou")) return false;
    if (word.size > 1) return word.size <= 3 && !scan_is_listed(SHORT_WORDS, word);
    ScannedWord before = scan_word_before(text, word.at);
    return *word.at == 'A' && (scan_is_one_of(word.at[1], DIGITS) ||
                               (before.size && scan_follows(text, word.at - 1, SMALL_LETTERS)));
}

static const char *say_initials(const char *text, const char *at, Buffer *out)
{
    const char *end = end_of_dotted(at), *plural = NULL;
    if (end == at) {
        ScannedWord word = {at, strspn(at, CAPITALS)};
        end = at + word.size;
        plural = word.size > 1 || *end == '\'' ? scan_past(end + (*end == '\''), "s") : NULL;
        bool whole = (!word_character_size(end) || scan_is_one_of(*end, DIGITS)) && *end != '\'';
        if (!word.size || !(whole || plural) || !are_initials(text, word)) return at;
    }
    shortenings_spell(at, end, out);
    buffer_append_text(out, plural ? "'s " : " ");
    return plural ? plural : end;
}

const char *shortenings_say(NumberSpeller *speller, const char *text, const char *at, Buffer *out)
{
    const char *end = say_abbreviation(text, at, out);
    if (end == at) end = calendar_say_name(text, at, out);
    if (end == at) end = say_roman(speller, text, at, out);
    return end > at ? end : say_initials(text, at, out);
}
