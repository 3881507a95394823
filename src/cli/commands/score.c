/* asr score */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/score/print.h"
#include "text/normalize/normalize.h"

typedef struct {
    ScoreOptions score;
    bool json;
} ScoreFlags;

#define FORM_CHOICES "auto|table|trn|kaldi|lines"
#define FIELD(kind, name) .type = (kind), .offset = offsetof(ScoreFlags, score.name)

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
    {{"json", 0, NULL, NULL, "print the report as JSON"},
     OPTION_SWITCH,
     .offset = offsetof(ScoreFlags, json)},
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
    const ScoreFlags *flags = arguments->values;
    int count = arguments->operand_count, piped = 0;
    if (count < 2 || count > 1 + MAX_SYSTEMS) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "score takes a file of references and one or two of hypotheses; see 'asr score "
                    "--help'");
    }
    for (int i = 0; i < count; i++) piped += strcmp(arguments->operands[i], "-") == 0;
    if (piped > 1) return FAIL(error, ASR_ERROR_USAGE, "only one of the files can be -");
    if (flags->score.ignore_spaces && !flags->score.cer) {
        return FAIL(error, ASR_ERROR_USAGE, "--ignore-spaces works only with --cer");
    }
    return true;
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

static int run(const Arguments *arguments)
{
    Error error;
    if (!check_usage(arguments, &error)) return report_error(&error);
    const ScoreFlags *flags = arguments->values;
    ScoreReport report;
    bool ok = score_files(&report, &flags->score, (const char *const *)arguments->operands,
                          (size_t)arguments->operand_count, &error);
    for (size_t i = 0; ok && i < report.system_count; i++)
        warn_of_extras(&report, &report.systems[i]);
    if (ok && flags->json) {
        ok = score_print_json(&report, &error);
    } else if (ok) {
        score_print_text(&report);
    }
    score_free(&report);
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
    .options = {option_list, COUNT_OF(option_list), sizeof(ScoreFlags)},
    .run = run,
};
