#include "transcript/readers/cue_markup.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "text/words.h"

/* In bytes. Nothing is searched further for its end, so the time stays linear. */
enum { LONGEST_MARK = 400 };

static bool begins(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* The place after `closer`, or NULL. */
static const char *find_after(const char *text, const char *closer)
{
    const char *found = memmem(text, strnlen(text, LONGEST_MARK), closer, strlen(closer));
    return found ? found + strlen(closer) : NULL;
}

/* Like the other take_ functions, returns the place after what it took, or NULL if it took none. */
static const char *take_reference(const char *text, Buffer *out, const char **doubt)
{
    static const char *const named[][2] = {{"&amp;", "&"},   {"&lt;", "<"},   {"&gt;", ">"},
                                           {"&quot;", "\""}, {"&apos;", "'"}, {"&nbsp;", " "},
                                           {"&lrm;", ""},    {"&rlm;", ""}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (!begins(text, named[i][0])) continue;
        buffer_append_text(out, named[i][1]);
        return text + strlen(named[i][0]);
    }
    const char *end = text + 1 + (text[1] == '#');
    while (isalnum((unsigned char)*end)) end++;
    if (*end != ';' || end < text + 3) return NULL;
    bool is_hex = begins(text, "&#x");
    char *digits_end = NULL;
    long code = text[1] == '#' ? strtol(text + 2 + is_hex, &digits_end, is_hex ? 16 : 10) : 0;
    if (digits_end != end || code < 1 || code > 0x10ffff ||
        !utf8proc_codepoint_valid((int32_t)code)) {
        *doubt = "it has an HTML entity that is not known";
        return NULL;
    }
    utf8proc_uint8_t bytes[4];
    buffer_append(out, bytes, (size_t)utf8proc_encode_char((int32_t)code, bytes));
    return end + 1;
}

static void add_voice(const char *name, const char *end, Buffer *voices)
{
    const char *ignored = NULL;
    while (name < end) {
        const char *after = *name == '&' ? take_reference(name, voices, &ignored) : NULL;
        if (!after) buffer_append(voices, *name == '\n' ? " " : name, 1);
        name = after ? after : name + 1;
    }
    buffer_append_text(voices, "\n");
}

static const char *take_tag(const char *text, Buffer *out, Buffer *voices)
{
    const char *name = text + 1 + (text[1] == '/'), *end = find_after(text, ">");
    if (!end) return NULL;
    bool is_time = isdigit((unsigned char)*name) && name + strspn(name, "0123456789:.") == end - 1;
    if (!is_time && !isalpha((unsigned char)*name)) return NULL;
    if (begins(text, "<br")) buffer_append_text(out, "\n");
    if (begins(text, "<v ") || begins(text, "<v.")) {
        const char *space = memchr(text, ' ', (size_t)(end - text));
        if (space) add_voice(space + 1, end - 1, voices);
    }
    if (!begins(text, "<rt>") && !begins(text, "<rt.")) return end;
    /* Ruby text repeats the pronunciation of what it stands over. */
    const char *closing = find_after(end, "</r");
    return closing ? closing - strlen("</r") : end;
}

/* SubStation Alpha's codes survive conversion to SubRip. */
static const char *take_style(const char *text, Buffer *out)
{
    /* We write a word joiner after a brace that is text. */
    if (*text == '{') return begins(text + 1, "\u2060") ? NULL : find_after(text, "}");
    if (text[1] != 'N' && text[1] != 'h') return NULL;
    buffer_append_text(out, text[1] == 'N' ? "\n" : " ");
    return text + 2;
}

void strip_markup(const char *text, Buffer *out, Buffer *voices, const char **doubt)
{
    while (*text) {
        const char *after = NULL;
        if (*text == '<') after = take_tag(text, out, voices);
        if (*text == '&') after = take_reference(text, out, doubt);
        if (*text == '{' || *text == '\\') after = take_style(text, out);
        if (!after) buffer_append(out, text, 1);
        text = after ? after : text + 1;
    }
}

bool markup_has_styling(const char *text)
{
    static const char *const openers[] = {"<i>", "<i.", "<b>",    "<b.",   "<u>", "<u.",
                                          "<s>", "<c.", "<font ", "<ruby", "{\\"};
    for (; (text = strpbrk(text, "<{")); text++) {
        for (size_t i = 0; i < COUNT_OF(openers); i++) {
            if (begins(text, openers[i])) return true;
        }
    }
    return false;
}

static bool marks_missing_speech(const char *note, const char *end)
{
    static const char *const signs[] = {"inaudible", "unintelligible", "indistinct", "unclear",
                                        "crosstalk", "unk>",           "xxx",        "?"};
    for (; note < end; note++) {
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (begins(note, signs[i])) return true;
        }
    }
    return false;
}

/* The place after the note that begins here, or NULL. */
static const char *find_note(const char *text, bool begins_word, bool is_subtitle,
                             const char **doubt)
{
    /* In subtitles, what is left of < and { is text. */
    static const struct {
        const char *opener, *closer;
        bool in_subtitles, elsewhere, may_stand_alone;
    } kinds[] = {
        {"[", "]", true, true, false},  {"【", "】", true, true, false},
        {"(", ")", true, false, false}, {"（", "）", true, false, false},
        {"{", "}", false, true, true},  {"<", ">", false, true, true},
        {"*", "*", true, false, true},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!(is_subtitle ? kinds[i].in_subtitles : kinds[i].elsewhere)) continue;
        if (*text != *kinds[i].opener || !begins(text, kinds[i].opener)) continue;
        const char *inside = text + strlen(kinds[i].opener);
        if (kinds[i].may_stand_alone && !word_character_size(inside)) return NULL;
        if (*text == '*' && !begins_word) return NULL;
        const char *after = find_after(inside, kinds[i].closer);
        if (!after && !kinds[i].may_stand_alone) *doubt = "a bracket is not closed";
        if (after && marks_missing_speech(inside, after))
            *doubt = "a note says that some speech was not written down";
        return after;
    }
    return NULL;
}

static bool is_music_sign(const char *text)
{
    return *text == *"♪" && (begins(text, "♪") || begins(text, "♫") || begins(text, "♬"));
}

void strip_notes(const char *text, bool is_subtitle, Buffer *out, const char **doubt)
{
    for (const char *at = text; *at;) {
        bool begins_word = at == text || isspace((unsigned char)at[-1]) || at[-1] == '-';
        const char *after = find_note(at, begins_word, is_subtitle, doubt);
        if (is_music_sign(at)) {
            *doubt = "it is sung";
            after = at + strlen("♪");
        }
        if (!after) buffer_append(out, at, 1);
        /* "Well [laughs], no" leaves no space before its comma. */
        if (after && *after && strchr(",.;!?", *after) && out->size &&
            out->data[out->size - 1] == ' ')
            buffer_truncate(out, out->size - 1);
        at = after ? after : at + 1;
    }
}
