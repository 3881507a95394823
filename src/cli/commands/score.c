#include "score/report/report.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "text/normalize/normalize.h"

#define FORM_CHOICES "auto|table|trn|kaldi|lines"
#define FIELD(kind, name) .type = (kind), .offset = offsetof(ScoreOptions, name)

static const Option option_list[] = {
    {{"normalize", 0, NORMALIZER_CHOICES, "basic", "which differences in writing are no error"},
     FIELD(OPTION_CHOICE, normalize)},
    {{"cer", 0, NULL, NULL, "count characters, not words"}, FIELD(OPTION_SWITCH, cer)},
    {{"ignore-spaces", 0, NULL, NULL, "with --cer, leave spaces out, as for Chinese or Japanese"},
     FIELD(OPTION_SWITCH, ignore_spaces)},
    {{"bleu", 0, NULL, NULL, "add corpus BLEU and chrF, for translations"},
     FIELD(OPTION_SWITCH, bleu)},
    {{"against", 0, "auto|text|translation", "auto",
      "REF's column; auto is any translation with --bleu"},
     FIELD(OPTION_CHOICE, against)},
    {{"details", 0, NULL, NULL, "add aligned differences, commonest errors and speakers"},
     FIELD(OPTION_SWITCH, details)},
    {{"json", 0, NULL, NULL, "print the report as JSON"}, FIELD(OPTION_SWITCH, json)},
    {{"allow-missing", 0, NULL, NULL, "score a missing hypothesis as an empty one"},
     FIELD(OPTION_SWITCH, allow_missing)},
    {{"form", 0, FORM_CHOICES, "auto", "the form of the files"}, FIELD(OPTION_CHOICE, form)},
    {{"hyp-form", 0, "same|" FORM_CHOICES, "same", "the form of HYP and HYP2, if it is another"},
     FIELD(OPTION_CHOICE, hyp_form)},
    {{"resamples", 0, "N", "1000", "rounds for intervals and tests; 0 skips them"},
     FIELD(OPTION_INT, resamples),
     .most = 1e6},
    {{"seed", 0, "N", "0", "for resampling"}, FIELD(OPTION_INT, seed), .most = INT_MAX},
};

static bool check_usage(const Arguments *arguments, Error *error)
{
    const ScoreOptions *options = arguments->values;
    int count = arguments->operand_count, piped = 0;
    if (count < 2 || count > 1 + MAX_SYSTEMS) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "score takes a file of references and one or two of hypotheses; see 'asr score "
                    "--help'");
    }
    for (int i = 0; i < count; i++) piped += strcmp(arguments->operands[i], "-") == 0;
    if (piped > 1) return FAIL(error, ASR_ERROR_USAGE, "only one of the files can be -");
    if (options->ignore_spaces && !options->cer) {
        return FAIL(error, ASR_ERROR_USAGE, "--ignore-spaces works only with --cer");
    }
    return true;
}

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

static void warn_of_extras(const ScoreReport *report, const ScoredSystem *system)
{
    if (!system->extra) return;
    const Utterance *row = system->first_extra;
    Error warning;
    error_set(&warning, ASR_OK,
              "warning: %s:%zu: '%s' is not in %s, so it is not scored (%zu such in all)",
              row->file, row->line, row->id, report->path, system->extra);
    report_error(&warning);
}

static bool score_files(const ScoreOptions *options, const char *const *paths, size_t count,
                        const Manifest *files, const TranscriptForm *forms, Error *error)
{
    Unit characters = options->ignore_spaces ? UNIT_NON_SPACE : UNIT_CHARACTER;
    ScoreReport report = {.options = options,
                          .unit = options->cer ? characters : UNIT_WORD,
                          .path = paths[0],
                          .reference = &files[0],
                          .form = forms[0],
                          .system_count = count - 1};
    bool ok = choose_column(&report, error);
    for (size_t i = 1; ok && i < count; i++) {
        report.systems[i - 1].path = paths[i];
        ok = score_pair(&report, &files[i], forms[i], &report.systems[i - 1], error);
    }
    ok = ok && score_measure(&report, error);
    for (size_t i = 1; ok && i < count; i++) warn_of_extras(&report, &report.systems[i - 1]);
    if (ok && options->json) {
        ok = score_print_json(&report, error);
    } else if (ok) {
        score_print_text(&report);
    }
    score_free(&report);
    return ok;
}

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_usage(arguments, &error)) return report_error(&error);
    const ScoreOptions *options = arguments->values;
    const char *const *paths = (const char *const *)arguments->operands;
    size_t count = (size_t)arguments->operand_count;
    TranscriptForm hyp_form = options->hyp_form ? options->hyp_form - 1 : options->form;
    TranscriptForm named[] = {options->form, hyp_form, hyp_form}, found[1 + MAX_SYSTEMS];
    Manifest files[1 + MAX_SYSTEMS];
    if (!transcripts_read(paths, count, named, files, found, &error)) return report_error(&error);
    bool ok = score_files(options, paths, count, files, found, &error);
    for (size_t i = 0; i < count; i++) manifest_free(&files[i]);
    return ok ? EXIT_SUCCESS : report_error(&error);
}

const Command score_command = {
    .name = "score",
    .operands = "REF HYP [HYP2]",
    .summary = "Measure transcripts against references, or compare two systems",
    .details = "Files are manifests or other tables with id and text, sclite trn, Kaldi text or\n"
               "plain lines, and one may be - for standard input. Rows are paired by id.\n"
               "Folders of .txt files are paired by the paths within them.\n\n"
               "Example:\n"
               "  asr transcribe --manifest test.tsv > heard.tsv\n"
               "  asr score --normalize english --details test.tsv heard.tsv",
    .options = {option_list, COUNT_OF(option_list), sizeof(ScoreOptions)},
    .run = run,
};
