#include "transcript/readers/read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/text/text_file.h"
#include "base/text/utf8.h"
#include "text/one_line.h"
#include "text/unspaced.h"
#include "transcript/fit_words.h"
#include "transcript/readers/cues.h"
#include "transcript/readers/sources.h"

/* 0 if the label is not a channel's. */
static int channel_named(const char *label)
{
    for (int channel = 1; label && *label == *CHANNEL_NAME && channel <= TRANSCRIPT_MAX_CHANNELS;
         channel++) {
        char name[32];
        snprintf(name, sizeof name, CHANNEL_NAME, channel);
        if (strcmp(label, name) == 0) return channel;
    }
    return 0;
}

bool transcript_add_labelled(Transcript *transcript, asr_range span, const char *text,
                             const char *label, const asr_word *words, size_t count, Error *error)
{
    if (one_line_is_blank(text)) return true;
    int32_t first = 0;
    utf8_next(text, strlen(text), &first);
    char *spaced = text_format(error, "%s%s", is_unspaced_script(first) ? "" : " ", text);
    int channel = channel_named(label);
    asr_segment segment = {.start = fmax(0, span.start),
                           .end = fmax(0, span.end),
                           .text = spaced,
                           .speaker = channel || !label || one_line_is_blank(label) ? NULL : label};
    bool ok = spaced && transcript_add(transcript, &segment, channel, error) &&
              (!count || segment_fit_words(transcript->segments.last, words, count, error));
    free(spaced);
    return ok;
}

static int compare_starts(const void *first, const void *second)
{
    const asr_segment *a = &(*(Segment *const *)first)->public;
    const asr_segment *b = &(*(Segment *const *)second)->public;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->id - b->id;
}

static bool put_in_order(Transcript *transcript, Error *error)
{
    size_t count = 0;
    for (Segment *segment = transcript->segments.first; segment; segment = segment->next)
        segment->public.id = (int)count++;
    Segment **list = allocate(count, sizeof(Segment *), error);
    if (!list) return false;
    for (size_t i = 0; i < count; i++) list[i] = segments_pop(&transcript->segments);
    qsort(list, count, sizeof(Segment *), compare_starts);
    double reached = 0;
    for (size_t i = 0; i < count; i++) {
        list[i]->public.id = (int)i;
        reached = fmax(reached, list[i]->public.end);
        segments_push(&transcript->segments, list[i]);
    }
    if (!transcript->summary.duration) transcript->summary.duration = reached;
    free(list);
    return true;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool parse_json(const char *text, const char **at, const char *name, Transcript *transcript,
                       Error *error)
{
    return transcript_from_json(text, at, name, transcript, error) &&
           put_in_order(transcript, error);
}

static bool parse_text(const char *text, const char *name, Transcript *transcript, Error *error)
{
    const char *start = skip_spaces(text);
    if (*start == '{') {
        return parse_json(text, &start, name, transcript, error) &&
               (!*start || FAIL(error, ASR_ERROR_FORMAT, "%s: %s", name,
                                *start == '{' ? "holds several recordings; give each a file with "
                                                "'asr convert -f json -o FOLDER/'"
                                              : "text follows the JSON; remove it"));
    }
    if (strncmp(start, "[Script Info]", strlen("[Script Info]")) == 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: ASS is read only by 'asr align' and 'asr score'; save it as SubRip first",
                    name);
    }
    bool is_grid = memmem(start, strcspn(start, "\r\n"), "\"ooTextFile", strlen("\"ooTextFile"));
    if (!is_grid && !strstr(text, "WEBVTT") && !strstr(text, "->") && !strstr(text, "→")) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: %s; give JSON, SubRip, WebVTT or a TextGrid, or time a plain text with "
                    "'asr align'",
                    name, *start ? "not a transcript with times" : "the file is empty");
    }
    char *clean = cues_clean_text(text, error);
    bool ok = clean &&
              (is_grid ? transcript_from_textgrid : transcript_from_subtitles)(clean, name,
                                                                               transcript, error) &&
              put_in_order(transcript, error);
    free(clean);
    return ok;
}

bool transcript_parse(const char *bytes, size_t size, const char *name, Transcript *transcript,
                      Error *error)
{
    Buffer text = {0};
    bool ok = text_file_parse(bytes, size, name, CUES_MAX_FILE_BYTES, &text, error) &&
              parse_text(text.data, name, transcript, error);
    buffer_free(&text);
    return ok;
}

/* Returns what errors call the file, or NULL. */
static const char *load(const char *path, Buffer *text, Error *error)
{
    bool is_input = strcmp(path, "-") == 0;
    if (strcasecmp(path_extension(path), "docx") == 0) {
        error_set(error, ASR_ERROR_FORMAT,
                  "%s: a Word document has no exact times; find them with 'asr align'", path);
        return NULL;
    }
    if (!text_file_read(is_input ? "/dev/stdin" : path, CUES_MAX_FILE_BYTES, text, error))
        return NULL;
    return is_input ? "standard input" : path;
}

bool transcript_read(const char *path, Transcript *transcript, Error *error)
{
    Buffer text = {0};
    const char *name = load(path, &text, error);
    bool ok = name && parse_text(text.data, name, transcript, error);
    buffer_free(&text);
    return ok;
}

bool transcript_list_read(const char *path, TranscriptList *list, Error *error)
{
    Buffer text = {0};
    const char *name = load(path, &text, error), *at = skip_spaces(buffer_text(&text));
    bool ok = name != NULL, is_json = *at == '{';
    while (ok && (!list->count || (is_json && *at))) {
        ok = array_reserve(&list->items, &list->capacity, list->count + 1, sizeof(Transcript),
                           error);
        if (!ok) break;
        Transcript *next = &list->items[list->count++];
        *next = (Transcript){0};
        ok = is_json ? parse_json(text.data, &at, name, next, error)
                     : parse_text(text.data, name, next, error);
    }
    buffer_free(&text);
    return ok;
}

void transcript_list_free(TranscriptList *list)
{
    for (size_t i = 0; i < list->count; i++) transcript_free(&list->items[i]);
    free(list->items);
    *list = (TranscriptList){0};
}
