#include "score/report/report.h"

#include <stdlib.h>

#include "score/report/measure.h"
#include "score/report/pair.h"

static bool choose_column(ScoreReport *report, Error *error)
{
    const Manifest *reference = report->reference;
    if (!reference->count) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: holds no references; give a file that does",
                    report->path);
    }
    const Utterance *lacking = NULL, *textless = NULL;
    bool any = false;
    for (size_t i = reference->count; i--;) {
        const char *translation = reference->rows[i].translation;
        if (!translation) lacking = &reference->rows[i];
        if (!reference->rows[i].text) textless = &reference->rows[i];
        any = any || translation;
    }
    int against = report->options->against;
    report->uses_translation =
        against == AGAINST_AUTO ? report->options->bleu && any : against == AGAINST_TRANSLATION;
    if (!report->uses_translation && textless) {
        return FAIL(
            error, ASR_ERROR_FORMAT,
            "%s:%zu: '%s' has no text; add it in a 'text' column, or pass --against translation",
            textless->file, textless->line, textless->id);
    }
    if (!report->uses_translation || !lacking) return true;
    return FAIL(error, ASR_ERROR_FORMAT,
                "%s:%zu: '%s' has no translation; add it in a 'translation' column, or pass "
                "--against text",
                lacking->file, lacking->line, lacking->id);
}

ScoredPaths score_paths(const ScoreOptions *options, const char *const *paths, size_t count,
                        TranscriptForm *forms, Notes notes)
{
    for (size_t i = 0; i < count; i++)
        forms[i] = i && options->hyp_form ? options->hyp_form - 1 : options->form;
    return (ScoredPaths){paths, count, forms, options->allow_missing, notes};
}

Unit score_unit(const ScoreOptions *options, ScriptTally references)
{
    if (options->cer) return options->ignore_spaces ? UNIT_NON_SPACE : UNIT_CHARACTER;
    return options->wer ? UNIT_WORD : tally_unit(references);
}

static Unit choose_unit(const ScoreReport *report)
{
    ScriptTally tally = {0};
    for (size_t i = 0; i < report->reference->count; i++) {
        const Utterance *row = &report->reference->rows[i];
        tally_add(&tally, report->uses_translation ? row->translation : row->text);
    }
    return score_unit(report->options, tally);
}

bool score_files(ScoreReport *report, const ScoreOptions *options, const char *const *paths,
                 size_t count, Notes notes, Error *error)
{
    *report = (ScoreReport){.options = options,
                            .path = paths[0],
                            .reference = &report->files[0],
                            .system_count = count - 1};
    TranscriptForm named[1 + MAX_SYSTEMS], found[1 + MAX_SYSTEMS];
    if (!transcripts_read(score_paths(options, paths, count, named, notes), report->files, found,
                          error))
        return false;
    report->form = found[0];
    bool ok = choose_column(report, error);
    if (ok) report->unit = choose_unit(report);
    for (size_t i = 1; ok && i < count; i++) {
        report->systems[i - 1].path = paths[i];
        ok = score_pair(report, &report->files[i], found[i], &report->systems[i - 1], error);
    }
    return ok && score_measure(report, error);
}

static void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; texts && i < count; i++) free(texts[i]);
    free(texts);
}

void score_free(ScoreReport *report)
{
    free_texts(report->texts, report->reference->count);
    for (ScoredSystem *system = report->systems; system < report->systems + MAX_SYSTEMS; system++) {
        free(system->rows);
        free_texts(system->texts, report->reference->count);
        free_texts(system->edits, report->reference->count);
        free(system->rate_table.counts);
        free(system->bleu_table.counts);
        free(system->chrf_table.counts);
        free(system->confusions.items);
        free(system->speakers);
    }
    for (size_t i = 0; i < COUNT_OF(report->files); i++) manifest_free(&report->files[i]);
}
