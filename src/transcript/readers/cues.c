#include "transcript/readers/cues.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/lines.h"
#include "base/text/text_file.h"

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
    Cue copy = cue;
    copy.text = copy.speaker = copy.translation = NULL;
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

bool cue_check_order(const Cue *cue, const char *path, Error *error)
{
    return cue->end >= cue->start ||
           FAIL_LINE(error, path, cue->line, "this text ends before it starts; correct its times");
}

/* Pasting leaves no-break spaces, where the formats expect plain ones. */
static void append_line(Buffer *text, TextSpan line)
{
    const char *at = line.data, *end = at + line.size;
    for (const char *space; (space = memmem(at, (size_t)(end - at), "\u00a0", 2)); at = space + 2) {
        buffer_append(text, at, (size_t)(space - at));
        buffer_append_text(text, " ");
    }
    buffer_append(text, at, (size_t)(end - at));
}

char *cues_clean_text(const char *content, Error *error)
{
    Buffer text = {0};
    Lines lines = {.rest = (char *)content};
    for (TextSpan line; lines_next(&lines, &line);) {
        append_line(&text, line);
        buffer_append_text(&text, "\n");
    }
    char *clean = buffer_take(&text, error);
    buffer_free(&text);
    return clean;
}

char *cues_load_text(const char *path, Error *error)
{
    Buffer content = {0};
    char *text = text_file_read(path, CUES_MAX_FILE_BYTES, &content, error)
                     ? cues_clean_text(content.data, error)
                     : NULL;
    buffer_free(&content);
    return text;
}

bool cues_read_plain(const char *path, Cues *cues, Error *error)
{
    char *content = cues_load_text(path, error);
    Lines lines = {.path = path, .rest = content};
    bool ok = content != NULL;
    for (TextSpan line; ok && lines_next_filled(&lines, &line);) {
        ok = cues_add(cues, (Cue){NAN, NAN, span_text(line), .line = lines.number}, error);
        if (!ok) error_prefix(error, "%s:%zu", path, lines.number);
    }
    free(content);
    return ok;
}
