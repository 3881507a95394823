#include "score/input/recordings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/manifest/builder.h"
#include "score/input/partners.h"
#include "score/input/prose.h"
#include "score/input/row_labels.h"
#include "text/words.h"

static bool add_turns(Document *document, const Utterance *row, const Interner *names, Error *error)
{
    bool is_timed = !isnan(row->end) && !names->count;
    Cue cue = {is_timed ? row->start : NAN, is_timed ? row->end : NAN, (char *)row->text,
               (char *)row->speaker,        (char *)row->translation,  .line = row->line};
    document->lacks_text |= !row->text;
    if (!names->count || !row->text) return cues_add(&document->texts, cue, error);
    TextSpan text = {cue.text, strlen(cue.text)};
    bool ok = true;
    for (SpeakerLabel turn; ok && row_labels_next(names, &text, &turn);) {
        cue.speaker = text_format(error, "%.*s", (int)turn.name.size, turn.name.data);
        cue.text = text_format(error, "%.*s", (int)turn.rest.size, turn.rest.data);
        ok = cue.speaker && cue.text && cues_add(&document->texts, cue, error);
        free(cue.speaker);
        free(cue.text);
    }
    return ok;
}

/* Rows with no audio are one recording if they have no ids of their own, or are speakers' turns. */
static const char *recording_of(const ScoredSource *table, const Utterance *row, bool is_numbered)
{
    if (row->audio) return row->audio;
    return is_numbered || (table->wants_speakers && table->rows.rows->speaker) ? table->path
                                                                               : row->id;
}

static bool gather_rows(const ScoredSource *table, bool joins, Documents *documents, Error *error)
{
    Interner recordings = {0}, names = {0};
    bool is_numbered = rows_are_numbered(&table->rows);
    bool ok = !table->wants_speakers || row_labels_find(&table->rows, true, &names, error);
    for (size_t i = 0; ok && i < table->rows.count; i++) {
        const Utterance *row = &table->rows.rows[i];
        const char *name = joins ? recording_of(table, row, is_numbered) : row->id;
        int32_t number = interner_add(&recordings, name, strlen(name), error);
        bool is_new = (size_t)number >= documents->count;
        Document *document =
            number < 0 ? NULL
            : is_new   ? documents_add(documents, row->id, row->audio, row->file, row->line, error)
                       : &documents->items[number];
        ok = document && (is_new || document_set_id(document, name, strlen(name), error)) &&
             add_turns(document, row, &names, error);
    }
    for (size_t i = 0; ok && i < documents->count; i++) {
        Document *document = &documents->items[i];
        cues_sort_by_start(&document->texts);
        /* It may be our `-f tsv`, as a spreadsheet has saved it. */
        if (!document->audio && !document->lacks_text) cues_settle_unit(&document->texts);
    }
    interner_free(&recordings);
    interner_free(&names);
    return ok;
}

/* Sets how many recordings of either side would be left over. */
static bool count_unpaired(const Documents *references, const Documents *hypotheses,
                           NameMatching how, size_t *missing, size_t *extra, Error *error)
{
    size_t *partners = partners_find(references, hypotheses, how, error);
    if (!partners) return false;
    *extra = 0;
    for (size_t i = 0; i < hypotheses->count; i++) *extra += partners[i] == NO_PARTNER;
    *missing = references->count - (hypotheses->count - *extra);
    free(partners);
    return true;
}

/* `transcribe --manifest -o FOLDER` writes a file for each row, and `transcribe FOLDER` one for
 * each recording. */
static bool gather_reference(ScoredSource *reference, const ScoredSource *hypothesis, Error *error)
{
    Documents rows = {0}, *joined = &reference->documents;
    if (!gather_rows(reference, true, joined, error)) return false;
    if (joined->count == reference->rows.count || reference->wants_speakers) return true;
    const Documents *heard = &hypothesis->documents;
    size_t missing[2] = {0}, extra[2] = {0};
    bool ok = gather_rows(reference, false, &rows, error) &&
              count_unpaired(joined, heard, NAMES_BY_PATH, &missing[0], &extra[0], error) &&
              count_unpaired(&rows, heard, NAMES_FLATTENED, &missing[1], &extra[1], error);
    if (ok && extra[1] < heard->count &&
        (extra[1] != extra[0] ? extra[1] < extra[0] : missing[1] <= missing[0])) {
        Documents other = *joined;
        *joined = rows;
        rows = other;
    }
    documents_free(&rows);
    return ok;
}

static bool take_reference_ids(const ScoredSource *reference, ScoredSource *hypothesis,
                               Error *error)
{
    const Documents *said = &reference->documents;
    Documents *heard = &hypothesis->documents;
    NameMatching how = reference->is_folder && hypothesis->is_folder ? NAMES_EXACT : NAMES_BY_PATH;
    size_t *partners = partners_find(said, heard, how, error);
    bool ok = partners != NULL;
    /* Two files of one recording each may be called anything. */
    if (ok && said->count == 1 && heard->count == 1 && !reference->is_folder &&
        !hypothesis->is_folder)
        *partners = 0;
    for (size_t i = 0; ok && i < heard->count; i++) {
        const char *id = partners[i] != NO_PARTNER ? said->items[partners[i]].id : NULL;
        ok = !id || document_set_id(&heard->items[i], id, strlen(id), error);
    }
    free(partners);
    return ok;
}

/* A file that is one recording's transcript cannot be meant to cover the others. */
static void narrow_reference(ScoredSource *sources, size_t count, Notes notes)
{
    Documents *said = &sources->documents;
    for (const ScoredSource *heard = sources + 1; heard < sources + count; heard++) {
        if (heard->is_folder || heard->rows.count || heard->documents.count != 1 ||
            strcmp(heard->documents.items->id, sources[1].documents.items->id) != 0)
            return;
    }
    const char *id = sources[1].documents.items->id;
    size_t place = 0;
    while (place < said->count && strcmp(said->items[place].id, id) != 0) place++;
    if (place == said->count || said->count == 1) return;
    Error note;
    error_set(&note, ASR_OK, "%s is of '%s' alone, so the other %zu in %s are not scored",
              sources[1].path, id, said->count - 1, sources->path);
    notes_report(notes, &note);
    for (size_t i = 0; i < said->count; i++) {
        if (i != place) document_free(&said->items[i]);
    }
    said->items[0] = said->items[place];
    said->count = 1;
}

bool recordings_gather(ScoredSource *sources, size_t count, Notes notes, Error *error)
{
    bool ok = true;
    for (size_t i = 1; ok && i < count; i++)
        ok = gather_rows(&sources[i], true, &sources[i].documents, error);
    ok = ok && (!sources->rows.count || gather_reference(sources, &sources[1], error));
    for (size_t i = 1; ok && i < count; i++) ok = take_reference_ids(sources, &sources[i], error);
    if (ok) narrow_reference(sources, count, notes);
    return ok;
}

/* `data` is NULL if no cue has such a text, or on failure, which sets `*ok`. */
static TextSpan join_cues(Builder *builder, const Cues *cues, bool translations, bool *ok,
                          Error *error)
{
    Buffer joined = {0};
    bool has_any = !translations && !cues->count;
    for (size_t k = 0; k < cues->count; k++) {
        const Cue *cue = &cues->items[k];
        const char *text = translations ? cue->translation : cue->text;
        if (text) words_add(&joined, text, strlen(text));
        has_any |= text != NULL;
    }
    TextSpan cell = {0};
    *ok = *ok && buffer_check(&joined, error) &&
          (!has_any || (cell = builder_join(builder, buffer_text(&joined), "", error)).data);
    buffer_free(&joined);
    return cell.data ? span_trim(cell) : cell;
}

static bool add_row(Builder *builder, const Document *document, Error *error)
{
    const Cues *cues = &document->texts;
    const char *speaker = cues->count ? cues->items->speaker : NULL;
    for (size_t i = 1; i < cues->count; i++) {
        if (!cues_share_voice(&cues->items[i], cues->items)) speaker = NULL;
    }
    TextSpan file = builder_join(builder, document->path, "", error);
    Row row = {
        .cells = {[COLUMN_ID] = builder_join(builder, document->id, "", error),
                  [COLUMN_SPEAKER] = builder_join(builder, speaker ? speaker : "", "", error)}};
    bool ok = file.data && row.cells[COLUMN_ID].data && row.cells[COLUMN_SPEAKER].data;
    row.cells[COLUMN_TEXT] = join_cues(builder, cues, false, &ok, error);
    row.cells[COLUMN_TRANSLATION] = join_cues(builder, cues, true, &ok, error);
    return ok && builder_add(builder, &row, file.data, document->line, error);
}

static bool replace_rows(ScoredSource *source, bool is_reference, Error *error)
{
    Builder builder = {.reference = is_reference, .hypothesis = !is_reference};
    bool ok = true;
    for (size_t i = 0; ok && i < source->documents.count; i++)
        ok = add_row(&builder, &source->documents.items[i], error);
    manifest_free(&source->rows);
    return builder_finish(&builder, ok, &source->rows);
}

/* Tables that share no id may still share recordings, as a table of turns does with our own. */
static bool needs_recordings(const ScoredSource *sources, bool *needs, Error *error)
{
    const Manifest *said = &sources->rows, *heard = &sources[1].rows;
    *needs = false;
    if (!said->count || !heard->count || !said->rows->audio) return true;
    Documents references = {0}, hypotheses = {0};
    IdIndex ids = {0};
    bool ok = true, shares_id = false;
    for (size_t i = 0, earlier = 0; ok && i < said->count; i++) {
        char *id = (char *)said->rows[i].id;
        ok = id_index_add(&ids, (TextSpan){id, strlen(id)}, i, &earlier, error);
    }
    for (size_t i = 0; ok && !shares_id && i < heard->count; i++) {
        char *id = (char *)heard->rows[i].id;
        shares_id = id_index_find(&ids, (TextSpan){id, strlen(id)}) != ID_ABSENT;
    }
    size_t missing = 0, extra = 0;
    if (ok && !shares_id) {
        ok = gather_rows(sources, true, &references, error) &&
             gather_rows(&sources[1], true, &hypotheses, error) &&
             count_unpaired(&references, &hypotheses, NAMES_BY_PATH, &missing, &extra, error);
        *needs = extra < hypotheses.count;
    }
    id_index_free(&ids);
    documents_free(&references);
    documents_free(&hypotheses);
    return ok;
}

bool recordings_as_rows(ScoredSource *sources, size_t count, Notes notes, bool *is_whole,
                        Error *error)
{
    bool ok = true;
    *is_whole = false;
    for (size_t i = 0; ok && i < count; i++) {
        *is_whole |= sources[i].documents.count > 0;
        ok = row_labels_remove(&sources[i].rows, error);
    }
    if (ok && !*is_whole && count > 1) ok = needs_recordings(sources, is_whole, error);
    if (!ok || !*is_whole) return ok;
    ok = recordings_gather(sources, count, notes, error);
    for (size_t i = 0; ok && i < count; i++) ok = replace_rows(&sources[i], i == 0, error);
    return ok;
}
