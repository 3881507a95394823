#include "score/input/transcripts.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/manifest/readers.h"
#include "score/input/guess.h"

typedef struct {
    Builder builder;
    Lines lines;
    TranscriptForm form;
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

/* Reads the input if its form is known and has ids. */
static bool read_with_ids(ScoredFile *input, Error *error)
{
    if (input->done || input->form == FORM_AUTO || input->form == FORM_LINES) return true;
    input->done = true;
    if (!input->last_filled) return true;
    if (input->form == FORM_TRN) return read_trn(&input->builder, input->lines, error);
    if (input->form == FORM_KALDI) return kaldi_read_text(&input->builder, input->lines, error);
    return manifest_parse(&input->builder, input->lines, error);
}

static bool read_folder(Builder *builder, const char *path, Error *error)
{
    char *text = text_format(error, "%s/text", path);
    if (!text) return false;
    bool is_kaldi = path_exists(text) && !path_is_folder(text);
    free(text);
    return (is_kaldi ? kaldi_read_folder : text_folder_read)(builder, path, error);
}

static bool open_input(ScoredFile *input, const char *path, Error *error)
{
    if (path_is_folder(path)) {
        input->form = FORM_TABLE;
        input->done = true;
        return read_folder(&input->builder, path, error);
    }
    if (!builder_load(&input->builder, path, &input->lines, error)) return false;
    Lines ahead = input->lines;
    for (TextSpan line; lines_next_filled(&ahead, &line);) input->last_filled = ahead.number;
    if (input->form == FORM_AUTO && input->last_filled &&
        !guess_alone(input->lines, &input->form, error))
        return false;
    return read_with_ids(input, error);
}

/* Decides the forms that no file shows by itself. */
static bool settle_forms(ScoredFile *inputs, size_t count, Error *error)
{
    Lines *open = allocate(count, sizeof *open, error);
    if (!open) return false;
    const ScoredFile *known = NULL;
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!known && inputs[i].builder.manifest.count) known = &inputs[i];
        if (inputs[i].form == FORM_AUTO && inputs[i].last_filled)
            open[open_count++] = inputs[i].lines;
    }
    TranscriptForm shared = known ? known->form : FORM_LINES;
    bool ok = known || !open_count || guess_together(open, open_count, &shared, error);
    for (ScoredFile *input = inputs; ok && input < inputs + count; input++) {
        if (input->form != FORM_AUTO) continue;
        input->form = shared;
        if (known && input->last_filled)
            ok = guess_from_ids(input->lines, &known->builder.ids, &input->form, error);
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
        if (!input->done && !read_plain(&input->builder, input->lines, longest, error))
            return false;
    }
    return true;
}

bool transcripts_read(const char *const *paths, size_t count, const TranscriptForm *forms,
                      Manifest *out, TranscriptForm *found, Error *error)
{
    memset(out, 0, count * sizeof *out);
    ScoredFile *inputs = allocate(count, sizeof *inputs, error);
    if (!inputs) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        inputs[i].builder = (Builder){.needs = NEED_TEXT, .reference = i == 0, .hypothesis = i > 0};
        inputs[i].form = forms ? forms[i] : FORM_AUTO;
        ok = open_input(&inputs[i], paths[i], error);
    }
    ok = ok && settle_forms(inputs, count, error) && read_rest(inputs, count, error);
    for (size_t i = 0; i < count; i++) {
        builder_finish(&inputs[i].builder, ok, &out[i]);
        if (found) found[i] = inputs[i].form;
    }
    free(inputs);
    return ok;
}
