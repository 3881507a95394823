#include "transcript/documents/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "text/words.h"

/* The first two are in bytes. */
enum { LONGEST_NAME = 60, LONGEST_LABEL = 160, MOST_NAME_WORDS = 4, MOST_UNSPACED_LETTERS = 8 };

static TextSpan span_from(TextSpan span, size_t offset)
{
    return span_trim((TextSpan){span.data + offset, span.size - offset});
}

static size_t count_leading(TextSpan span, const char *set)
{
    size_t size = 0;
    while (size < span.size && strchr(set, span.data[size])) size++;
    return size;
}

static size_t count_category(TextSpan text, utf8proc_category_t category)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t code = 0;
        at += utf8_next(text.data + at, text.size - at, &code);
        count += utf8proc_category(code) == category;
    }
    return count;
}

bool span_is_in_capitals(TextSpan text)
{
    return count_category(text, UTF8PROC_CATEGORY_LU) &&
           !count_category(text, UTF8PROC_CATEGORY_LL);
}

/* Empty if it has none. */
static TextSpan first_letter(TextSpan text)
{
    for (size_t at = 0; at < text.size; at++) {
        size_t size = word_character_size(text.data + at);
        if (size) return (TextSpan){text.data + at, size};
    }
    return (TextSpan){0};
}

bool span_begins_small(TextSpan text)
{
    return count_category(first_letter(text), UTF8PROC_CATEGORY_LL);
}

bool span_has_word(TextSpan text)
{
    return first_letter(text).size;
}

/* Returns how many colons it had, or 0 if the text does not begin with one. */
static int take_clock(TextSpan *text)
{
    size_t at = count_leading(*text, "0123456789");
    int colons = 0;
    for (; at && at + 2 < text->size && text->data[at] == ':'; at += 3, colons++) {
        if (count_leading((TextSpan){text->data + at + 1, 2}, "0123456789") != 2) return 0;
    }
    if (colons && at + 1 < text->size && strchr(".,", text->data[at]) &&
        isdigit((unsigned char)text->data[at + 1]))
        at += 1 + count_leading((TextSpan){text->data + at + 1, text->size - at - 1}, "0123456789");
    if (colons) *text = span_from(*text, at);
    return colons;
}

bool label_take_time(TextSpan *line, bool is_expected)
{
    bool is_bracketed = count_leading(*line, "[(");
    TextSpan rest = span_from(*line, is_bracketed);
    int colons = take_clock(&rest);
    if (!colons) return false;
    TextSpan second = span_from(rest, count_leading(rest, "->–—"));
    if (second.data > rest.data && take_clock(&second)) rest = second;
    if (is_bracketed
            ? !count_leading(rest, "])")
            : rest.size && (isdigit((unsigned char)rest.data[-1]) || (colons < 2 && !is_expected)))
        return false;
    *line = span_from(rest, is_bracketed);
    return true;
}

/* Without Markdown's emphasis, as in **Ann:**, or a dash that begins a turn. */
static TextSpan drop_leading_marks(TextSpan text)
{
    return span_from(text, count_leading(text, "*_>- "));
}

static TextSpan drop_trailing_marks(TextSpan text)
{
    while (text.size && strchr("*_- \t", text.data[text.size - 1])) text.size--;
    return text;
}

/* Takes a time or a remark in brackets off the end of a name. Returns whether it took a time. */
static bool drop_remarks(TextSpan *name)
{
    bool has_time = false;
    for (size_t at = name->size; at-- > 1;) {
        TextSpan tail = {name->data + at, name->size - at};
        bool is_remark = strchr("([", *tail.data) && strchr(")]", tail.data[tail.size - 1]);
        bool is_time = strchr(" \t*", tail.data[-1]) && label_take_time(&tail, true) && !tail.size;
        if (!is_remark && !is_time) continue;
        has_time |= is_time;
        *name = drop_trailing_marks((TextSpan){name->data, at});
        at = name->size;
    }
    return has_time;
}

static bool could_be_name(TextSpan name)
{
    if (name.size > LONGEST_NAME || !span_has_word(name) || span_has_any(name, "!?\":;[]") ||
        memmem(name.data, name.size, "。", 3) || memmem(name.data, name.size, "，", 3))
        return false;
    size_t words = 0, unspaced = 0;
    for (TextSpan rest = name; rest.size; words++) span_take_word(&rest);
    for (size_t at = 0; at < name.size;) {
        int32_t code = 0;
        at += utf8_next(name.data + at, name.size - at, &code);
        unspaced += is_unspaced_script(code) && utf8proc_charwidth(code) == 2;
    }
    return words <= MOST_NAME_WORDS && unspaced <= MOST_UNSPACED_LETTERS;
}

/* The size of what ends a name at this place in that style, or 0. */
static size_t measure_separator(TextSpan text, LabelStyle style)
{
    size_t marked = 1 + count_leading((TextSpan){text.data + 1, text.size - 1}, "*_");
    bool ends_word = marked == text.size || strchr(" \t", text.data[marked]);
    TextSpan rest = text;
    switch (style) {
    case LABEL_COLON:
        if (span_starts_with(text, "：")) return strlen("：");
        return *text.data == ':' && ends_word ? marked : 0;
    case LABEL_TIME:
        if (!strchr("[(", *text.data) || !label_take_time(&rest, true)) return 0;
        return (size_t)(rest.data - text.data) + count_leading(rest, "*_");
    case LABEL_TAB:
        return *text.data == '\t';
    case LABEL_BRACKETS:
        return *text.data == ']' && ends_word;
    case LABEL_STOP:
        return *text.data == '.' && ends_word ? marked : 0;
    case LABEL_NONE:
    case LABEL_ALONE:
    case LABEL_STYLES:
        break;
    }
    return 0;
}

static bool is_title(TextSpan word)
{
    static const char *const titles[] = {"MR", "MRS", "MS", "DR", "PROF", "ST", "MME", "SGT"};
    for (size_t i = 0; i < COUNT_OF(titles); i++) {
        if (span_equals(word, (TextSpan){(char *)titles[i], strlen(titles[i])})) return true;
    }
    return false;
}

/* The whole line is the name if nothing divides it. */
static SpeakerLabel divide(TextSpan line, LabelStyle style, bool *is_divided)
{
    for (size_t at = 1; at < line.size && at < LONGEST_LABEL; at++) {
        TextSpan name = {line.data, at};
        size_t size = measure_separator((TextSpan){line.data + at, line.size - at}, style);
        *is_divided = size && !(style == LABEL_STOP && is_title(name));
        if (*is_divided) return (SpeakerLabel){name, span_from(line, at + size)};
    }
    return (SpeakerLabel){line, {line.data + line.size, 0}};
}

SpeakerLabel label_find(TextSpan line, LabelStyle style)
{
    bool is_divided = false;
    SpeakerLabel label = divide(drop_leading_marks(line), style, &is_divided),
                 none = {.rest = line};
    if (style == LABEL_NONE || label.name.size > LONGEST_LABEL) return none;
    TextSpan *name = &label.name;
    *name = drop_trailing_marks(*name);
    bool is_bracketed = span_starts_with(*name, "[");
    if (is_bracketed) *name = span_from(*name, 1);
    if (is_bracketed && name->size && name->data[name->size - 1] == ']') name->size--;
    bool has_time = drop_remarks(name);
    if (!could_be_name(*name) || (is_bracketed && style != LABEL_COLON && style != LABEL_BRACKETS))
        return none;
    if (is_divided) label_take_time(&label.rest, false);
    if (style == LABEL_BRACKETS) return is_bracketed && label.rest.size ? label : none;
    if (style == LABEL_TIME) return is_divided || has_time ? label : none;
    if (style == LABEL_STOP) return is_divided && span_is_in_capitals(*name) ? label : none;
    if (style != LABEL_ALONE) return is_divided ? label : none;
    bool is_bare = !strchr(".,", name->data[name->size - 1]) && !span_begins_small(*name);
    return is_bare && !has_time ? label : none;
}

bool label_is_like_name(TextSpan name)
{
    TextSpan first = span_take_word(&name), last = first;
    while (name.size) last = span_take_word(&name);
    return last.data == first.data || (!span_begins_small(first) && !span_begins_small(last));
}

/* What follows the word and a space or an underscore; empty if the name does not begin so. */
static TextSpan after_word(TextSpan name, const char *word)
{
    size_t size = strlen(word);
    bool begins = name.size > size + 1 && strncasecmp(name.data, word, size) == 0 &&
                  strchr(" _", name.data[size]);
    return begins ? span_from(name, size + 1) : (TextSpan){0};
}

int label_channel(TextSpan name)
{
    TextSpan number = after_word(name, "Channel");
    bool is_number =
        number.size && number.size <= 2 && count_leading(number, "0123456789") == number.size;
    return is_number ? (int)strtol(number.data, NULL, 10) : 0;
}

bool label_is_generic(TextSpan name)
{
    TextSpan number = after_word(name, "Speaker");
    return label_channel(name) || number.size == 1 ||
           (number.size && count_leading(number, "0123456789") == number.size);
}
