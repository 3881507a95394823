#include "score/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "data/manifest/builder.h"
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

static ScoreReport empty_report(ScoreReport *report, const ScoreOptions *options,
                                const char *const *paths, size_t count)
{
    return (ScoreReport){.options = options,
                         .path = paths[0],
                         .reference = &report->files[0],
                         .system_count = count - 1};
}

static bool score_rows(ScoreReport *report, const char *const *paths, size_t count,
                       const TranscriptForm *forms, Error *error)
{
    report->form = forms[0];
    bool ok = choose_column(report, error);
    if (ok) report->unit = choose_unit(report);
    for (size_t i = 1; ok && i < count; i++) {
        report->systems[i - 1].path = paths[i];
        ok = score_pair(report, &report->files[i], forms[i], &report->systems[i - 1], error);
    }
    return ok && score_measure(report, error);
}

bool score_files(ScoreReport *report, const ScoreOptions *options, const char *const *paths,
                 size_t count, Notes notes, Error *error)
{
    *report = empty_report(report, options, paths, count);
    TranscriptForm named[1 + MAX_SYSTEMS], found[1 + MAX_SYSTEMS];
    return transcripts_read(score_paths(options, paths, count, named, notes), report->files, found,
                            error) &&
           score_rows(report, paths, count, found, error);
}

static bool make_rows(const char *const *texts, size_t count, const char *name, Manifest *rows,
                      Error *error)
{
    Builder builder = {.needs = NEED_TEXT};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        Row row = {.cells = {[COLUMN_TEXT] = builder_join(&builder, texts[i], "", error)}};
        ok = row.cells[COLUMN_TEXT].data &&
             (utf8_valid(texts[i], strlen(texts[i])) ||
              FAIL_LINE(error, name, i + 1, "not valid UTF-8")) &&
             builder_add(&builder, &row, name, i + 1, error);
    }
    return builder_finish(&builder, ok, rows);
}

bool score_texts(ScoreReport *report, const ScoreOptions *options, const char *const *references,
                 const char *const *hypotheses, size_t count, Error *error)
{
    static const char *const names[1 + MAX_SYSTEMS] = {"references", "hypotheses"};
    static const TranscriptForm forms[1 + MAX_SYSTEMS] = {FORM_LINES, FORM_LINES};
    *report = empty_report(report, options, names, 2);
    return (count || FAIL(error, ASR_ERROR_USAGE, "there are no texts to score")) &&
           make_rows(references, count, names[0], &report->files[0], error) &&
           make_rows(hypotheses, count, names[1], &report->files[1], error) &&
           score_rows(report, names, 2, forms, error);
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
