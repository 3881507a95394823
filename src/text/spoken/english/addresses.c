#include "text/spoken/english/addresses.h"

#include <string.h>

#include "text/spoken/english/shortenings.h"

/* Those that are no word, since a space may be missing after a sentence. */
#define DOMAINS " com org net edu gov io uk de fr eu "
#define MARKS "./@_-"

static const char *const mark_names[] = {"dot", "slash", "at", "underscore", "dash"};

static bool names_a_domain(const char *at, const char *end)
{
    for (bool is_mail = false; at < end; at++) {
        is_mail |= *at == '@';
        if (*at == '.' && (is_mail || scan_is_listed(DOMAINS, scan_word(at + 1)))) return true;
    }
    return false;
}

static const char *say_part(NumberSpeller *speller, const char *at, Buffer *out)
{
    ScannedWord word = {at, strspn(at, LETTERS)};
    if (word.size) {
        if (strcspn(at, "aeiouyAEIOUY") >= word.size || scan_is_listed(" edu io uk de eu ", word)) {
            shortenings_spell(at, at + word.size, out);
        } else {
            buffer_printf(out, " %.*s", (int)word.size, at);
        }
    } else if (scan_is_one_of(*at, MARKS)) {
        buffer_printf(out, " %s", mark_names[strchr(MARKS, *at) - MARKS]);
    } else {
        numbers_say(speller, *at - '0', NUMBER_CARDINAL, out);
    }
    return at + (word.size ? word.size : 1);
}

const char *addresses_say(NumberSpeller *speller, const char *at, Buffer *out)
{
    const char *begin = scan_past_pattern(at, "https://");
    if (!begin) begin = scan_past_pattern(at, "http://");
    bool is_marked = begin || strncmp(at, "www.", 4) == 0;
    if (!begin) begin = at;
    const char *end = begin + strspn(begin, LETTERS DIGITS MARKS);
    while (scan_follows(begin, end, MARKS)) end--;
    if (end == begin || !(is_marked || names_a_domain(begin, end)) || !numbers_ready(speller))
        return at;
    while (begin < end) begin = say_part(speller, begin, out);
    buffer_append_text(out, " ");
    return end + (*end == '/');
}
