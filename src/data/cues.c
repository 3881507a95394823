#include "data/cues.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/utf8.h"
#include "data/lines.h"

static bool copy_text(char **copy, const char *text, Error *error)
{
    *copy = text ? text_format(error, "%s", text) : NULL;
    return *copy || !text;
}

bool cues_add(Cues *cues, Cue cue, Error *error)
{
    if (cues->count >= CUES_MAX_COUNT) {
        return FAIL(error, ASR_ERROR_FORMAT, "over the limit of %zu pieces of text; use fewer",
                    CUES_MAX_COUNT);
    }
    if (!array_reserve(&cues->items, &cues->capacity, cues->count + 1, sizeof cue, error))
        return false;
    Cue copy = {.start = cue.start, .end = cue.end, .doubt = cue.doubt, .line = cue.line};
    if (!copy_text(&copy.text, cue.text, error) || !copy_text(&copy.speaker, cue.speaker, error) ||
        !copy_text(&copy.translation, cue.translation, error)) {
        cue_free(&copy);
        return false;
    }
    cues->items[cues->count++] = copy;
    return true;
}

void cue_free(Cue *cue)
{
    free(cue->text);
    free(cue->speaker);
    free(cue->translation);
}

void cues_free(Cues *cues)
{
    for (size_t i = 0; i < cues->count; i++) cue_free(&cues->items[i]);
    free(cues->items);
    *cues = (Cues){0};
}

static bool convert_utf16(const char *path, Buffer *content, Error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) return FAIL_ERRNO(error, path, "convert from UTF-16");
    Buffer converted = {0};
    size_t left = content->size, room = 2 * left;
    char *from = content->data, *to = buffer_extend(&converted, room);
    if (to) iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    buffer_free(content);
    *content = converted;
    if (!buffer_check(content, error)) return false;
    buffer_truncate(content, content->size - room);
    return !left ||
           FAIL(error, ASR_ERROR_FORMAT, "%s: damaged UTF-16; save the file again, as UTF-8", path);
}

/* Pasting leaves no-break spaces, where the formats expect plain ones. */
static void append_line(Buffer *text, Span line)
{
    const char *at = line.data, *end = at + line.size;
    for (const char *space; (space = memmem(at, (size_t)(end - at), "\u00a0", 2)); at = space + 2) {
        buffer_append(text, at, (size_t)(space - at));
        buffer_append_text(text, " ");
    }
    buffer_append(text, at, (size_t)(end - at));
}

static bool copy_lines(const char *path, const Buffer *content, Buffer *text, Error *error)
{
    Lines lines = {.path = path, .rest = content->data};
    size_t bad_line = 0;
    for (Span line; !bad_line && lines_next(&lines, &line);) {
        if (!utf8_valid(line.data, line.size)) bad_line = lines.number;
        append_line(text, line);
        buffer_append_text(text, "\n");
    }
    if (!bad_line && lines.rest == content->data + content->size) return true;
    if (!bad_line) bad_line = lines.number ? lines.number : 1;
    return FAIL_LINE(error, path, bad_line,
                     "not UTF-8 text; save it as a text file in UTF-8, or convert it with iconv");
}

char *cues_load_text(const char *path, Error *error)
{
    Buffer content = {0}, text = {0};
    bool ok = file_read(path, CUES_MAX_FILE_BYTES, &content, error);
    if (ok && (!strncmp(content.data, "\xff\xfe", 2) || !strncmp(content.data, "\xfe\xff", 2)))
        ok = convert_utf16(path, &content, error);
    char *loaded =
        ok && copy_lines(path, &content, &text, error) ? buffer_take(&text, error) : NULL;
    buffer_free(&content);
    buffer_free(&text);
    return loaded;
}

bool cues_read_plain(const char *path, Cues *cues, Error *error)
{
    char *content = cues_load_text(path, error);
    Lines lines = {.path = path, .rest = content};
    bool ok = content != NULL;
    for (Span line; ok && lines_next_filled(&lines, &line);) {
        ok = cues_add(cues, (Cue){NAN, NAN, span_text(line), .line = lines.number}, error);
        if (!ok) error_prefix(error, "%s:%zu", path, lines.number);
    }
    free(content);
    return ok;
}
