/* A name is read as [prefix] role ["time"] ["in"] [unit], as in "Segment start time (ms)". */
#include "data/manifest/time_names.h"

#include <string.h>

enum { LONGEST_NAME = 64 };

static const char *const prefixes[] = {"",      "segment", "seg",  "utterance", "utt", "clip",
                                       "chunk", "audio",   "turn", "time",      "t"};

static const struct {
    const char *word;
    TimeName meaning;
} roles[] = {
    {"start", {.role = ROLE_START}},
    {"begin", {.role = ROLE_START}},
    {"beginning", {.role = ROLE_START}},
    {"beg", {.role = ROLE_START}},
    {"onset", {.role = ROLE_START, .is_onset = true}},
    {"from", {.role = ROLE_START, .is_vague = true}},
    {"stime", {.role = ROLE_START}},
    {"tmin", {.role = ROLE_START}},
    {"xmin", {.role = ROLE_START}},
    {"offset", {.role = ROLE_OFFSET}},
    {"end", {.role = ROLE_END}},
    {"stop", {.role = ROLE_END}},
    {"finish", {.role = ROLE_END}},
    {"to", {.role = ROLE_END, .is_vague = true}},
    {"until", {.role = ROLE_END, .is_vague = true}},
    {"etime", {.role = ROLE_END}},
    {"tmax", {.role = ROLE_END}},
    {"xmax", {.role = ROLE_END}},
    {"duration", {.role = ROLE_DURATION}},
    {"dur", {.role = ROLE_DURATION}},
    {"length", {.role = ROLE_DURATION, .is_vague = true}},
    {"len", {.role = ROLE_DURATION, .is_vague = true}},
};

/* In these lists each word has a space on both sides. ELAN writes ss.msec and hh:mm:ss.ms. */
static const char *const units[] = {
    [IN_SECONDS] = " s sec secs second seconds ssmsec hhmmssms hhmmss mmss hms ",
    [IN_MILLISECONDS] = " ms msec msecs milli millis millisec millisecond milliseconds ",
    [IN_SAMPLES] = " sample samples ",
    [IN_OTHER] = " frame frames m min mins minute minutes h hours cs us ns ticks pal ntsc ",
};
static const char telling_words[] =
    " start begin onset offset offsets end stop tmin tmax starttime "
    "endtime started ended begins stops debut début fin anfang beginn ende inicio início fim ";
static const char telling_names[] = " time times timestamp timestamps timecode timerange timespan "
                                    "span range interval seek t t0 t1 t2 in out inpoint "
                                    "outpoint timein timeout tcin tcout st et ts te s e ";

static bool is_listed(const char *list, const char *word, size_t size)
{
    for (const char *at = list; size && (at = memmem(at, strlen(at), word, size)); at++) {
        if (at[-1] == ' ' && at[size] == ' ') return true;
    }
    return false;
}

static bool take(const char **text, const char *word)
{
    if (*word && *word != **text) return false;
    size_t size = strlen(word);
    bool found = strncmp(*text, word, size) == 0;
    if (found) *text += size;
    return found;
}

static bool read_unit(const char *rest, TimeUnit *unit)
{
    if (!take(&rest, "timestamp")) take(&rest, "time");
    *unit = IN_UNSTATED;
    if (!*rest) return true;
    take(&rest, "in");
    for (*unit = IN_SECONDS; *unit <= IN_OTHER; ++*unit) {
        if (is_listed(units[*unit], rest, strlen(rest))) return true;
    }
    return false;
}

static TimeName read_role(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        const char *rest = text;
        TimeName name = roles[i].meaning;
        if (!take(&rest, roles[i].word) || !read_unit(rest, &name.unit)) continue;
        name.is_vague &= !*rest;
        if (name.unit == IN_OTHER && name.role != ROLE_DURATION) name.role = ROLE_UNKNOWN;
        return name;
    }
    return (TimeName){0};
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Joins the name's words in small letters. Returns whether any of them tells of a time. */
static bool join_words(TextSpan name, char plain[LONGEST_NAME + 1])
{
    bool tells = false;
    size_t size = 0, word = 0;
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        bool no_break = span_starts_with((TextSpan){name.data + i, name.size - i}, "\u00a0");
        bool kept = is_small(c) || is_capital(c) || (c >= '0' && c <= '9') || (c & 0x80);
        if (no_break || !kept || (i && is_capital(c) && is_small(name.data[i - 1]))) {
            tells |= is_listed(telling_words, plain + word, size - word);
            word = size;
        }
        if (kept && !no_break) plain[size++] = (char)(is_capital(c) ? c + 'a' - 'A' : c);
        i += no_break;
    }
    plain[size] = '\0';
    return tells || is_listed(telling_words, plain + word, size - word);
}

TimeName time_named(TextSpan name)
{
    char plain[LONGEST_NAME + 1];
    if (name.size > LONGEST_NAME) return (TimeName){0};
    bool tells = join_words(name, plain);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *rest = plain;
        TimeName found = take(&rest, prefixes[i]) ? read_role(rest) : (TimeName){0};
        if (found.role) return found;
    }
    TimeUnit unit = IN_UNSTATED;
    tells |= is_listed(telling_names, plain, strlen(plain)) ||
             (strncmp(plain, "time", strlen("time")) == 0 && read_unit(plain, &unit));
    return (TimeName){.role = tells ? ROLE_UNKNOWN : ROLE_NONE};
}

bool time_is_known(TimeName name)
{
    return name.role != ROLE_NONE && name.role != ROLE_UNKNOWN && !name.is_vague;
}
