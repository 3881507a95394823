/* Takes Markdown's marks off a transcript, and keeps its lines where they are. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "text/words.h"
#include "transcript/documents/parsers.h"
#include "transcript/formats/paragraphs.h"
#include "transcript/readers/cue_markup.h"

/* In bytes. A link is searched no further for its end, so the time stays linear. */
enum { LONGEST_LINK = 400 };

/* Where the target of "[text](target)" begins, or NULL. */
static const char *find_target(const char *text, const char *end)
{
    size_t room = end - text < LONGEST_LINK ? (size_t)(end - text) : LONGEST_LINK;
    const char *close = memchr(text, ']', room);
    bool is_link = close && close[1] == '(' && memchr(close, ')', room - (size_t)(close - text));
    return is_link ? close : NULL;
}

/* As in snake_case, 2 * 3 or a = b. */
static bool is_plain_mark(const char *at, const char *start)
{
    size_t size = strspn(at, (const char[]){*at, '\0'});
    bool after_space = at == start || at[-1] == ' ', before_space = strchr(" \n", at[size]);
    if (after_space && before_space) return true;
    if (*at == '_')
        return !after_space && isalnum((unsigned char)at[-1]) && word_character_size(at + size);
    return (*at == '=' || *at == '~') && size != 2;
}

/* What is escaped becomes a character reference, so that strip_markup leaves it as text. */
static void append_inline(Buffer *out, TextSpan line)
{
    const char *end = line.data + line.size, *target = NULL;
    for (const char *at = line.data; at < end;) {
        if (*at == '\\' && ispunct((unsigned char)at[1])) {
            buffer_printf(out, "&#%d;", at[1]);
            at += 2;
        } else if (*at == '[' && !target && (target = find_target(at, end))) {
            at++;
        } else if (target && at >= target) {
            at = strchr(target, ')') + 1;
            target = NULL;
        } else if (strchr("*_`=~", *at)) {
            size_t size = strspn(at, (const char[]){*at, '\0'});
            if (is_plain_mark(at, line.data)) buffer_append(out, at, size);
            at += size;
        } else if (*at == '{' || *at == '\\') {
            buffer_printf(out, "&#%d;", *at++);
        } else {
            buffer_append(out, at++, 1);
        }
    }
}

static bool is_rule(TextSpan line)
{
    return line.size >= 3 && strspn(line.data, "-=*_ ") >= line.size;
}

char *markdown_to_text(const char *text, Error *error)
{
    Buffer marked = {0}, plain = {0}, voices = {0};
    Lines lines = {.rest = (char *)text};
    for (TextSpan line; lines_next(&lines, &line);) {
        line = span_trim(line);
        if (span_starts_with(line, "> " LEFT_OUT_NOTE) ||
            span_starts_with(line, "> " INCOMPLETE_NOTE))
            buffer_append_text(&marked, "# ");
        if (span_starts_with(line, "> ") || span_starts_with(line, "* ")) span_take_word(&line);
        if (!is_rule(line)) append_inline(&marked, line);
        buffer_append_text(&marked, "\n");
    }
    const char *doubt = NULL;
    strip_markup(buffer_text(&marked), &plain, &voices, &doubt);
    char *taken = buffer_check(&marked, error) ? buffer_take(&plain, error) : NULL;
    buffer_free(&marked);
    buffer_free(&plain);
    buffer_free(&voices);
    return taken;
}
