/* Reads the user's file into a reference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "align/reference.h"
#include "transcript/documents/parsers.h"
#include "transcript/documents/spoken_text.h"

static bool read_subtitles(Reference *reference, const char *path, Error *error)
{
    char *clean = cues_clean_text(reference->content, error);
    Cues *cues = &reference->cues;
    bool ok = clean && (reference->kind == DOCUMENT_ASS
                            ? ass_parse((Lines){.path = path, .rest = clean}, cues, error)
                            : cues_parse_subtitles(clean, path, cues, error));
    free(clean);
    for (size_t i = 0; ok && i < cues->count; i++)
        ok = cues_add(&reference->lines, cues->items[i], error);
    Cleaning cleaning = {.is_subtitle = true, .verbatim = !reference->is_script};
    return ok && cues_keep_spoken(&reference->lines, cleaning, error);
}

static bool read_verbatim(Reference *reference, Error *error)
{
    char *clean = cues_clean_text(reference->content, error);
    Lines lines = {.rest = clean};
    bool ok = clean != NULL;
    for (TextSpan line; ok && lines_next_filled(&lines, &line);) {
        ok = cues_add(&reference->lines, (Cue){NAN, NAN, span_text(line), .line = lines.number},
                      error);
    }
    free(clean);
    return ok;
}

static bool read_document(Reference *reference, const char *path, Error *error)
{
    Documents documents = {0};
    bool ok =
        documents_parse(reference->content, path, reference->kind, (ScriptRules){0}, &documents,
                        error) &&
        (documents.count == 1 ||
         FAIL(error, ASR_ERROR_FORMAT, "%s: holds the text of %zu recordings; give that of one",
              path, documents.count));
    if (ok) {
        reference->lines = documents.items->texts;
        documents.items->texts = (Cues){0};
    }
    documents_free(&documents);
    return ok;
}

static bool has_speech(const Reference *reference)
{
    for (size_t i = 0; i < reference->word_count; i++) {
        if (reference->given.words[i].letters && reference->origins[i].role != WORD_NOTE)
            return true;
    }
    return false;
}

bool reference_read(Reference *reference, const char *path, Error *error)
{
    char *content = document_load(path, CUES_MAX_FILE_BYTES, error);
    return content && reference_parse(reference, content, path, error);
}

bool reference_parse(Reference *reference, char *content, const char *path, Error *error)
{
    reference->content = content;
    DocumentKind kind = reference->kind = document_kind(reference->content, path);
    if (strcmp(path, "-") == 0) path = "standard input";
    bool ok = document_has_cues(kind) ? read_subtitles(reference, path, error)
              : !reference->is_script && (kind == DOCUMENT_TEXT || kind == DOCUMENT_MARKDOWN)
                  ? read_verbatim(reference, error)
                  : read_document(reference, path, error);
    for (size_t i = 0; ok && i < reference->lines.count; i++) {
        const Cue *line = &reference->lines.items[i];
        ok = reference_add_cue(reference, line, error);
        if (!ok) error_prefix(error, "%s:%zu", path, line->line);
    }
    if (!ok) return false;
    reference_finish(reference);
    return has_speech(reference) ||
           FAIL(error, ASR_ERROR_FORMAT, "%s: holds no words; give the recording's transcript",
                path);
}
