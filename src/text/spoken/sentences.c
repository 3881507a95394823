#include "text/spoken/sentences.h"

#include <string.h>
#include <utf8proc.h>

#include "base/buffer.h"
#include "base/text/utf8.h"
#include "text/spoken/english/shortenings.h"

#define SPACES " \t\r\n"

typedef enum { BOUNDARY_NONE, BOUNDARY_FOUND, BOUNDARY_UNDECIDED } BoundaryVerdict;

static size_t code_at(const char *text, int32_t *code)
{
    *code = 0;
    return *text ? utf8_next(text, strnlen(text, 4), code) : 0;
}

/* The Chinese, Indic, Arabic, Armenian and Ethiopic marks, which need no space after them. */
static bool is_sure_end(int32_t code)
{
    static const int32_t ends[] = {0x3002, 0xff01, 0xff1f, 0x964, 0x61f, 0x6d4, 0x589, 0x1362};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (code == ends[i]) return true;
    }
    return false;
}

static bool closes(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return code == '"' || code == '\'' || category == UTF8PROC_CATEGORY_PE ||
           category == UTF8PROC_CATEGORY_PF;
}

/* `*end` is after a mark at `mark`, and moves past any quotes and brackets. */
static BoundaryVerdict judge_mark(const char *text, const char *mark, const char **end, bool ended,
                                  bool english)
{
    int32_t code = 0;
    for (size_t size = 0; (size = code_at(*end, &code)) && closes(code);) *end += size;
    if (!code) return BOUNDARY_UNDECIDED;
    if (!strchr(SPACES, **end)) return BOUNDARY_NONE;
    /* A line that ends so is not kept waiting for the next. */
    const char *next = *end + strspn(*end, " \t");
    if (!code_at(next, &code)) return BOUNDARY_UNDECIDED;
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_LL) return BOUNDARY_NONE;
    if (*mark != '.') return BOUNDARY_FOUND;
    ScannedWord word = {mark, 0}, following = scan_word(next);
    for (; word.at > text && !strchr(SPACES "(\"", word.at[-1]); word.at--) word.size++;
    bool initial = code_at(word.at, &code) == word.size && code != 'I' &&
                   utf8proc_category(code) == UTF8PROC_CATEGORY_LU;
    if (!english || (initial && word.size > 1)) return initial ? BOUNDARY_NONE : BOUNDARY_FOUND;
    if (!ended && shortenings_may_own_stop(word) && !next[following.size])
        return BOUNDARY_UNDECIDED;
    return shortenings_own_stop(word, following) ? BOUNDARY_NONE : BOUNDARY_FOUND;
}

/* A bullet, a heading's mark or an item's number, at the start of a line. */
static bool begins_item(const char *at)
{
    at += strspn(at, " \t");
    size_t digits = strspn(at, DIGITS), size = strspn(at, "#");
    if (digits && digits <= 2 && scan_is_one_of(at[digits], ".)")) size = digits + 1;
    if (scan_is_one_of(*at, "-*")) size = 1;
    if (strncmp(at, "•", strlen("•")) == 0) size = strlen("•");
    return size && scan_is_one_of(at[size], " \t");
}

static bool begins_blank_line(const char *at)
{
    if (*at != '\n' && *at != '\r') return false;
    at += 1 + (at[0] == '\r' && at[1] == '\n');
    at += strspn(at, " \t");
    return *at == '\n' || *at == '\r';
}

size_t sentence_size(const char *text, bool ended, bool english)
{
    /* The view is limited, so that no run of spaces or quotes can make this slow. */
    char view[2 * SENTENCE_MAX_BYTES + 1];
    size_t length = strnlen(text, sizeof view - 1), cut = 0, fitting = 0;
    memcpy(view, text, length);
    view[length] = '\0';
    bool whole = ended || text[length];
    int32_t code = 0;
    for (const char *at = view, *end = NULL; *at; at = end) {
        end = at + code_at(at, &code);
        if (end - view > SENTENCE_MAX_BYTES) return cut ? cut : fitting;
        if (is_sure_end(code)) return (size_t)(end - view);
        if (begins_blank_line(at)) return (size_t)(end - view) + (*at == '\r' && *end == '\n');
        if (code == '\n' && begins_item(end)) return (size_t)(end - view);
        fitting = (size_t)(end - view);
        if (strchr(SPACES, *at)) cut = fitting;
        if (code != '.' && code != '!' && code != '?' && code != 0x2026) continue;
        const char *closed = end;
        BoundaryVerdict verdict = judge_mark(view, at, &closed, whole, english);
        if (verdict == BOUNDARY_FOUND) return (size_t)(closed - view);
        if (verdict == BOUNDARY_UNDECIDED && !whole) return 0;
    }
    return ended ? length : 0;
}
