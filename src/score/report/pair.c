#include "score/report/pair.h"

#include <string.h>

#include "data/manifest/ids.h"

static TextSpan id_of(const Utterance *row)
{
    return (TextSpan){(char *)row->id, strlen(row->id)};
}

static bool pair_by_id(const Manifest *reference, const Manifest *hypotheses, ScoredSystem *system,
                       Error *error)
{
    IdIndex ids = {0};
    bool ok = true;
    for (size_t i = 0, earlier = 0; ok && i < reference->count; i++) {
        ok = id_index_add(&ids, id_of(&reference->rows[i]), i, &earlier, error);
    }
    for (size_t i = 0; ok && i < hypotheses->count; i++) {
        const Utterance *row = &hypotheses->rows[i];
        size_t place = id_index_find(&ids, id_of(row));
        if (place != ID_ABSENT) {
            system->rows[place] = row;
        } else if (!system->extra++) {
            system->first_extra = row;
        }
    }
    id_index_free(&ids);
    system->missing = reference->count - (hypotheses->count - system->extra);
    return ok;
}

/* With no ids, one line too many or too few would shift all the rest. */
static bool pair_by_place(const ScoreReport *report, const Manifest *hypotheses,
                          ScoredSystem *system, Error *error)
{
    size_t wanted = report->reference->count, given = hypotheses->count;
    if (given > wanted || (given < wanted && !report->options->allow_missing)) {
        const Utterance *row =
            given > wanted ? &hypotheses->rows[wanted] : &report->reference->rows[given];
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s:%zu: nothing to pair this with, as %s has %zu transcripts and %s has %zu; "
                    "plain lines pair in order, so give each a line, blank if it is empty%s; for "
                    "running text, pass --form prose",
                    row->file, row->line, report->path, wanted, system->path, given,
                    given < wanted ? ", or pass --allow-missing" : "");
    }
    for (size_t i = 0; i < given; i++) system->rows[i] = &hypotheses->rows[i];
    system->missing = wanted - given;
    return true;
}

bool score_pair(const ScoreReport *report, const Manifest *hypotheses, TranscriptForm form,
                ScoredSystem *system, Error *error)
{
    const Manifest *reference = report->reference;
    system->rows = allocate(reference->count, sizeof(const Utterance *), error);
    if (!system->rows) return false;
    if (form == FORM_LINES && report->form == FORM_LINES) {
        return pair_by_place(report, hypotheses, system, error);
    }
    if (!pair_by_id(reference, hypotheses, system, error)) return false;
    if (system->missing == reference->count && system->extra) {
        bool plain = form == FORM_LINES || report->form == FORM_LINES;
        if (form == FORM_PROSE && hypotheses->count == 1) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s: read as the text of one recording, '%s', which %s does not have; name "
                        "it after its recording, or give its lines ids such as '%s'",
                        system->path, system->first_extra->id, report->path, reference->rows[0].id);
        }
        if (plain) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s: read as plain lines, which have no ids such as '%s' in %s; add the "
                        "ids, or name the form with --form and --hyp-form",
                        form == FORM_LINES ? system->path : report->path,
                        form == FORM_LINES ? reference->rows[0].id : system->first_extra->id,
                        form == FORM_LINES ? report->path : system->path);
        }
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: shares no id with %s: its first is '%s', against '%s'; give both the same "
                    "ids",
                    system->path, report->path, system->first_extra->id, reference->rows[0].id);
    }
    if (!system->missing || report->options->allow_missing) return true;
    size_t first = 0;
    while (system->rows[first]) first++;
    const Utterance *row = &reference->rows[first];
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s:%zu: '%s' has no hypothesis in %s (%zu missing in all); add it, or pass "
                "--allow-missing to score it as empty",
                row->file, row->line, row->id, system->path, system->missing);
}
