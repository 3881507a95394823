#include "transcript/documents/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/text/text_file.h"
#include "transcript/documents/parsers.h"
#include "transcript/readers/read.h"

/* Subtitles show their first times within so many. */
enum { LINES_TO_SAMPLE = 10 };

static bool has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

char *document_load(const char *path, size_t limit, Error *error)
{
    if (has_extension(path, "docx")) return docx_load(path, error);
    Buffer text = {0};
    if (text_file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, limit, &text, error))
        return text.data;
    buffer_free(&text);
    return NULL;
}

static bool line_has(TextSpan line, const char *part)
{
    return memmem(line.data, line.size, part, strlen(part)) != NULL;
}

/* "[0:01 --> 0:03] Hello" and "0:01 --> 0:03 Hello" are lines of a text. */
static bool is_line_of_times(TextSpan line)
{
    size_t clock = strspn(line.data, "0123456789:.,- \t");
    return clock > strlen("0:0") && memchr(line.data, ':', clock) &&
           (line_has(line, "->") || line_has(line, "→") || line_has(line, "–>") ||
            line_has(line, "—>"));
}

static bool is_subrip(Lines lines)
{
    TextSpan line;
    for (int seen = 0; seen < LINES_TO_SAMPLE && lines_next_filled(&lines, &line); seen++) {
        if (!is_line_of_times(line)) continue;
        return !lines_next_filled(&lines, &line) || !is_line_of_times(line);
    }
    return false;
}

/* A manifest in JSON Lines has no segments. */
static bool is_json_transcript(const char *text, TextSpan first)
{
    if (*first.data != '{') return false;
    bool is_one_line = first.data[first.size - 1] == '}';
    return is_one_line ? line_has(first, "\"segments\"") : strstr(text, "\"segments\"") != NULL;
}

DocumentKind document_kind(const char *text, const char *path)
{
    Lines lines = {.rest = (char *)text}, ahead = lines;
    TextSpan first;
    if (has_extension(path, "md")) return DOCUMENT_MARKDOWN;
    if (has_extension(path, "docx")) return DOCUMENT_DOCX;
    if (has_extension(path, "rttm")) return DOCUMENT_RTTM;
    if (has_extension(path, "ctm")) return DOCUMENT_CTM;
    if (has_extension(path, "stm")) return DOCUMENT_STM;
    if (!lines_next_filled(&ahead, &first)) return DOCUMENT_TEXT;
    if (is_json_transcript(text, first)) return DOCUMENT_JSON;
    if (span_starts_with(first, "WEBVTT")) return DOCUMENT_WEBVTT;
    if (span_starts_with(first, "[Script Info]")) return DOCUMENT_ASS;
    if (line_has(first, "\"ooTextFile")) return DOCUMENT_TEXTGRID;
    if (tsv_recognise(first)) return DOCUMENT_TSV;
    if (is_subrip(lines) || has_extension(path, "srt")) return DOCUMENT_SUBRIP;
    return nist_recognise(lines);
}

bool document_has_cues(DocumentKind kind)
{
    return kind == DOCUMENT_SUBRIP || kind == DOCUMENT_WEBVTT || kind == DOCUMENT_ASS;
}

static bool copy_text(char **copy, const char *text, Error *error)
{
    *copy = text ? text_format(error, "%s", text) : NULL;
    return *copy || !text;
}

Document *documents_add(Documents *documents, const char *id, const char *audio, const char *path,
                        size_t line, Error *error)
{
    if (!array_reserve(&documents->items, &documents->capacity, documents->count + 1,
                       sizeof *documents->items, error))
        return NULL;
    Document *document = &documents->items[documents->count++];
    *document = (Document){.line = line};
    bool ok = copy_text(&document->id, id, error) && copy_text(&document->audio, audio, error) &&
              copy_text(&document->path, path, error);
    return ok ? document : NULL;
}

bool document_set_id(Document *document, const char *name, size_t size, Error *error)
{
    char *id = text_format(error, "%.*s", (int)size, name);
    if (!id) return false;
    free(document->id);
    document->id = id;
    return true;
}

static bool add_transcript(const Transcript *transcript, const char *path, size_t line,
                           Documents *documents, Error *error)
{
    Document *document =
        documents_add(documents, transcript->id, transcript->audio, path, line, error);
    bool ok = document != NULL;
    for (const Segment *next = transcript->segments.first; ok && next; next = next->next) {
        const asr_segment *segment = &next->public;
        Cue cue = {segment->start,           segment->end, (char *)segment->text,
                   (char *)segment->speaker, .line = line, .channel = segment->channel};
        ok = cues_add(&document->texts, cue, error);
    }
    for (size_t i = 0; ok && i < transcript->summary.turn_count; i++) {
        asr_turn turn = transcript->summary.turns[i];
        Cue cue = {turn.start, turn.end, .speaker = (char *)turn.speaker, .line = line};
        ok = cues_add(&document->turns, cue, error);
    }
    return ok;
}

static bool parse_transcript(TextSpan text, const char *path, size_t line, Documents *documents,
                             Error *error)
{
    Transcript transcript = {0};
    bool ok = transcript_parse(text.data, text.size, path, &transcript, error) &&
              add_transcript(&transcript, path, line, documents, error);
    transcript_free(&transcript);
    return ok;
}

/* Several recordings have a line each. */
static bool parse_json(Lines lines, Documents *documents, Error *error)
{
    TextSpan whole = {lines.rest, strlen(lines.rest)}, line;
    if (lines_next_filled(&lines, &line) && line.data[line.size - 1] != '}')
        return parse_transcript(whole, lines.path, 1, documents, error);
    bool ok = true;
    do {
        ok = parse_transcript(line, lines.path, lines.number, documents, error);
    } while (ok && lines_next_filled(&lines, &line));
    return ok;
}

static bool parse_script(const char *text, DocumentKind kind, ScriptRules rules, Cues *cues,
                         Error *error)
{
    char *plain =
        (kind == DOCUMENT_MARKDOWN ? markdown_to_text : text_without_runners_up)(text, error);
    rules.drops_headings &= kind != DOCUMENT_TEXT;
    bool ok = plain && script_parse(plain, rules, cues, error);
    free(plain);
    return ok;
}

static bool parse_clean(Lines lines, DocumentKind kind, ScriptRules rules, Documents *documents,
                        Error *error)
{
    Document *only = NULL;
    switch (kind) {
    case DOCUMENT_JSON:
        return parse_json(lines, documents, error);
    case DOCUMENT_SUBRIP:
    case DOCUMENT_WEBVTT:
    case DOCUMENT_TEXTGRID:
        return parse_transcript((TextSpan){lines.rest, strlen(lines.rest)}, lines.path, 1,
                                documents, error);
    case DOCUMENT_CTM:
    case DOCUMENT_STM:
    case DOCUMENT_RTTM:
    case DOCUMENT_UEM:
        return nist_parse(lines, kind, documents, error);
    case DOCUMENT_ASS:
        return (only = documents_add(documents, NULL, NULL, lines.path, 1, error)) &&
               ass_parse(lines, &only->texts, error) && ass_keep_text(&only->texts, error);
    case DOCUMENT_TSV:
        return (only = documents_add(documents, NULL, NULL, lines.path, 1, error)) &&
               tsv_parse(lines, &only->texts, error);
    case DOCUMENT_TEXT:
    case DOCUMENT_MARKDOWN:
    case DOCUMENT_DOCX:
        return (only = documents_add(documents, NULL, NULL, lines.path, 1, error)) &&
               parse_script(lines.rest, kind, rules, &only->texts, error);
    }
    return FAIL(error, ASR_ERROR_FORMAT, "%s: of an unknown kind", lines.path);
}

bool documents_parse(const char *text, const char *path, DocumentKind kind, ScriptRules rules,
                     Documents *documents, Error *error)
{
    char *clean = cues_clean_text(text, error);
    bool ok =
        clean && parse_clean((Lines){.path = path, .rest = clean}, kind, rules, documents, error);
    free(clean);
    return ok;
}

void document_free(Document *document)
{
    free(document->id);
    free(document->audio);
    free(document->path);
    cues_free(&document->texts);
    cues_free(&document->turns);
}

void documents_free(Documents *documents)
{
    for (size_t i = 0; i < documents->count; i++) document_free(&documents->items[i]);
    free(documents->items);
    *documents = (Documents){0};
}

bool cues_share_voice(const Cue *a, const Cue *b)
{
    return a->channel == b->channel &&
           strcmp(a->speaker ? a->speaker : "", b->speaker ? b->speaker : "") == 0;
}

static int by_start(const void *first, const void *second)
{
    const Cue *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

void cues_sort_by_start(Cues *cues)
{
    bool is_sorted = true;
    for (size_t i = 0; i < cues->count; i++) {
        if (isnan(cues->items[i].start)) return;
        is_sorted &= !i || cues->items[i - 1].start <= cues->items[i].start;
    }
    if (!is_sorted) qsort(cues->items, cues->count, sizeof *cues->items, by_start);
}
