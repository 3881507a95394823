#include "score/input/transcripts.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/manifest/readers.h"
#include "score/input/folder.h"
#include "score/input/guess.h"
#include "score/input/prose.h"
#include "score/input/recordings.h"
#include "transcript/documents/parsers.h"

typedef struct {
    Builder builder;
    Lines lines;
    const char *original; /* the text of plain lines, which may yet prove to be prose */
    TranscriptForm form;
    bool is_named;      /* the form was not guessed */
    ScoredSource whole; /* its documents, if the form is FORM_PROSE */
    size_t last_filled; /* line; 0 for an empty file */
    bool done;
} ScoredFile;

/* Sphinx puts these round every sentence, and nobody says them. */
static TextSpan drop_sentence_marks(TextSpan text)
{
    static const char opening[] = "<s>", closing[] = "</s>";
    size_t first = strlen(opening), last = strlen(closing);
    if (span_starts_with(text, opening)) text = (TextSpan){text.data + first, text.size - first};
    if (text.size >= last && memcmp(text.data + text.size - last, closing, last) == 0)
        text.size -= last;
    return span_trim(text);
}

static bool read_trn(Builder *builder, Lines lines, Error *error)
{
    for (TextSpan line; trn_next_line(&lines, &line);) {
        TextSpan id = trn_take_id(&line);
        if (!id.data) {
            return FAIL_LINE(error, lines.path, lines.number,
                             "no (id) ends this line of a trn file; add one, or name another form "
                             "with --form");
        }
        Row row = {.cells = {[COLUMN_ID] = id, [COLUMN_TEXT] = drop_sentence_marks(line)}};
        size_t speaker_size = strcspn(span_text(id), "-_");
        if (speaker_size < id.size) {
            TextSpan copy = builder_join(builder, id.data, "", error);
            if (!copy.data) return false;
            row.cells[COLUMN_SPEAKER] = (TextSpan){copy.data, speaker_size};
        }
        if (!builder_add(builder, &row, lines.path, lines.number, error)) return false;
    }
    return true;
}

static bool read_plain(Builder *builder, Lines lines, size_t most, Error *error)
{
    for (TextSpan line; lines.number < most && lines_next(&lines, &line);) {
        Row row = {.cells = {[COLUMN_TEXT] = span_trim(line)}};
        if (!builder_add(builder, &row, lines.path, lines.number, error)) return false;
    }
    return true;
}

static bool read_documents(ScoredFile *input, const char *text, DocumentKind kind, Error *error)
{
    input->form = FORM_PROSE;
    input->done = true;
    input->whole.names_recordings = kind == DOCUMENT_CTM || kind == DOCUMENT_STM;
    return documents_read_file(text, input->whole.path, kind, input->whole.wants_speakers,
                               &input->whole.documents, error);
}

/* Reads the input if its form is known, and is not plain lines. */
static bool read_with_ids(ScoredFile *input, Error *error)
{
    if (input->done || input->form == FORM_AUTO || input->form == FORM_LINES) return true;
    if (input->form == FORM_PROSE)
        return read_documents(input, input->lines.rest, DOCUMENT_TEXT, error);
    input->done = true;
    if (!input->last_filled) return true;
    if (input->form == FORM_TRN) return read_trn(&input->builder, input->lines, error);
    if (input->form == FORM_KALDI) return kaldi_read_text(&input->builder, input->lines, error);
    return manifest_parse(&input->builder, input->lines, error);
}

static bool read_folder(ScoredFile *input, const char *path, Error *error)
{
    char *text = text_format(error, "%s/text", path);
    if (!text) return false;
    bool is_kaldi = path_exists(text) && !path_is_folder(text);
    free(text);
    input->form = is_kaldi ? FORM_TABLE : FORM_PROSE;
    input->done = true;
    input->whole.is_folder = !is_kaldi;
    return is_kaldi ? kaldi_read_folder(&input->builder, path, error)
                    : documents_read_folder(path, input->whole.wants_speakers,
                                            &input->whole.documents, error);
}

static bool read_word_document(ScoredFile *input, const char *path, Error *error)
{
    char *text = docx_load(path, error);
    bool ok = text && read_documents(input, text, DOCUMENT_DOCX, error);
    free(text);
    return ok;
}

/* Leaves FORM_AUTO if it takes the other files to tell. */
static bool guess_form(ScoredFile *input, Error *error)
{
    const char *text = input->lines.rest;
    bool is_prose = text_has_ranks(text);
    if (!is_prose && !guess_alone(input->lines, &input->form, error)) return false;
    if (input->form != FORM_AUTO) return true;
    if (!is_prose && !script_is_dialogue(text, &is_prose, error)) return false;
    if (is_prose || input->whole.wants_speakers) input->form = FORM_PROSE;
    return true;
}

static bool open_input(ScoredFile *input, const char *path, Error *error)
{
    if (path_is_folder(path)) return read_folder(input, path, error);
    if (document_kind("", path) == DOCUMENT_DOCX) return read_word_document(input, path, error);
    if (!builder_load(&input->builder, path, &input->lines, error)) return false;
    DocumentKind kind = document_kind(input->lines.rest, path);
    bool could_be_rows = kind == DOCUMENT_TSV || kind == DOCUMENT_MARKDOWN;
    if (kind != DOCUMENT_TEXT && !(could_be_rows && input->is_named && input->form != FORM_PROSE))
        return read_documents(input, input->lines.rest, kind, error);
    Lines ahead = input->lines;
    for (TextSpan line; lines_next_filled(&ahead, &line);) input->last_filled = ahead.number;
    if (input->form == FORM_AUTO && input->last_filled && !guess_form(input, error)) return false;
    return read_with_ids(input, error);
}

static bool guess_from_known(ScoredFile *input, const ScoredFile *known, Error *error)
{
    if (known->form != FORM_PROSE)
        return guess_from_ids(input->lines, &known->builder.ids, &input->form, error);
    const Documents *documents = &known->whole.documents;
    IdIndex ids = {0};
    bool ok = true;
    for (size_t i = 0, earlier = 0; ok && i < documents->count; i++) {
        char *id = documents->items[i].id;
        ok = id_index_add(&ids, (TextSpan){id, strlen(id)}, i, &earlier, error);
    }
    ok = ok && guess_from_ids(input->lines, &ids, &input->form, error);
    id_index_free(&ids);
    /* Beside one recording, a first word is a word. */
    if (documents->count == 1 && !known->whole.is_folder && !known->whole.names_recordings)
        input->form = FORM_PROSE;
    return ok;
}

/* Decides the forms that no file shows by itself. */
static bool settle_forms(ScoredFile *inputs, size_t count, Error *error)
{
    Lines *open = allocate(count, sizeof *open, error);
    if (!open) return false;
    const ScoredFile *known = NULL;
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!known && (inputs[i].builder.manifest.count || inputs[i].whole.documents.count))
            known = &inputs[i];
        if (inputs[i].form == FORM_AUTO && inputs[i].last_filled)
            open[open_count++] = inputs[i].lines;
    }
    TranscriptForm shared = known ? known->form : FORM_LINES;
    bool ok = known || !open_count || guess_together(open, open_count, &shared, error);
    for (ScoredFile *input = inputs; ok && input < inputs + count; input++) {
        if (input->form != FORM_AUTO) continue;
        input->form = shared;
        if (known && input->last_filled) ok = guess_from_known(input, known, error);
    }
    free(open);
    return ok;
}

static bool read_rest(ScoredFile *inputs, size_t count, Error *error)
{
    /* Blank lines at the end count only as far as some file has something to pair them with. */
    size_t longest = 0;
    for (ScoredFile *input = inputs; input < inputs + count; input++) {
        if (!read_with_ids(input, error)) return false;
        size_t length = input->done ? input->builder.manifest.count : input->last_filled;
        if (length > longest) longest = length;
    }
    for (ScoredFile *input = inputs; input < inputs + count; input++) {
        if (input->done) continue;
        input->original = builder_join(&input->builder, input->lines.rest, "", error).data;
        if (!input->original || !read_plain(&input->builder, input->lines, longest, error))
            return false;
    }
    return true;
}

static bool settle_prose(ScoredFile *inputs, ScoredPaths files, Error *error)
{
    const Manifest *reference = &inputs->builder.manifest;
    bool is_prose = false, ok = true;
    for (ScoredFile *input = inputs; ok && input < inputs + files.count; input++) {
        is_prose |= input->form == FORM_PROSE;
        bool is_open = input > inputs && !inputs->is_named && !input->is_named &&
                       (input->form == FORM_LINES || inputs->form == FORM_LINES) &&
                       rows_are_numbered(reference) && rows_are_numbered(&input->builder.manifest);
        if (is_open && !is_prose) {
            ok = lines_are_prose(reference, &input->builder.manifest, files.allows_missing,
                                 &is_prose, error);
        }
    }
    for (ScoredFile *input = inputs; ok && is_prose && input < inputs + files.count; input++) {
        if (input->form == FORM_LINES && !input->is_named)
            ok = read_documents(input, input->original, DOCUMENT_TEXT, error);
    }
    return ok;
}

/* Fills `sources`, whose rows and documents the caller frees even after a failure. */
static bool read_sources(ScoredPaths files, bool wants_speakers, ScoredSource *sources,
                         TranscriptForm *found, Error *error)
{
    ScoredFile *inputs = allocate(files.count, sizeof *inputs, error);
    if (!inputs) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < files.count; i++) {
        TranscriptForm form = files.forms ? files.forms[i] : FORM_AUTO;
        inputs[i] = (ScoredFile){
            {.needs = wants_speakers ? 0 : NEED_TEXT, .reference = i == 0, .hypothesis = i > 0},
            .form = form,
            .is_named = form != FORM_AUTO,
            .whole = {files.paths[i], .wants_speakers = wants_speakers}};
        ok = open_input(&inputs[i], files.paths[i], error);
    }
    ok = ok && settle_forms(inputs, files.count, error) && read_rest(inputs, files.count, error) &&
         settle_prose(inputs, files, error);
    for (size_t i = 0; i < files.count; i++) {
        sources[i] = inputs[i].whole;
        builder_finish(&inputs[i].builder, ok && inputs[i].form != FORM_PROSE, &sources[i].rows);
        if (found) found[i] = inputs[i].form;
    }
    free(inputs);
    return ok;
}

bool transcripts_read(ScoredPaths files, Manifest *out, TranscriptForm *found, Error *error)
{
    memset(out, 0, files.count * sizeof *out);
    ScoredSource *sources = allocate(files.count, sizeof *sources, error);
    if (!sources) return false;
    bool is_whole = false;
    bool ok = read_sources(files, false, sources, found, error) &&
              recordings_as_rows(sources, files.count, files.notes, &is_whole, error);
    for (size_t i = 0; i < files.count; i++) {
        documents_free(&sources[i].documents);
        if (!ok) manifest_free(&sources[i].rows);
        out[i] = sources[i].rows;
        if (found && is_whole) found[i] = FORM_PROSE;
    }
    free(sources);
    return ok;
}

bool transcripts_read_recordings(ScoredPaths files, Documents *out, Error *error)
{
    ScoredSource *sources = allocate(files.count, sizeof *sources, error);
    if (!sources) return false;
    bool ok = read_sources(files, true, sources, NULL, error) &&
              recordings_gather(sources, files.count, files.notes, error);
    for (size_t i = 0; i < files.count; i++) {
        manifest_free(&sources[i].rows);
        out[i] = sources[i].documents;
    }
    free(sources);
    return ok;
}
