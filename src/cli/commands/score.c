/* asr score */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/score/print.h"

typedef struct {
    ScoreOptions score;
    bool json, speakers;
} ScoreFlags;

#define FORM_CHOICES "auto|table|trn|kaldi|lines|prose"
#define RESAMPLES 1000
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)
#define FIELD(kind, name) .type = (kind), .offset = offsetof(ScoreFlags, score.name)

static const Option option_list[] = {
    {{"normalize", 0, NORMALIZER_CHOICES, "basic", "which differences in writing are no error"},
     FIELD(OPTION_CHOICE, normalize)},
    {{"cer", 0, NULL, NULL, "count characters, as by default in Chinese, Japanese and Thai"},
     FIELD(OPTION_SWITCH, cer)},
    {{"wer", 0, NULL, NULL, "count words, whatever the script"}, FIELD(OPTION_SWITCH, wer)},
    {{"ignore-spaces", 0, NULL, NULL, "with --cer, leave spaces out"},
     FIELD(OPTION_SWITCH, ignore_spaces)},
    {{"bleu", 0, NULL, NULL, "add corpus BLEU and chrF, for translations"},
     FIELD(OPTION_SWITCH, bleu)},
    {{"against", 0, "auto|text|translation", "auto",
      "REF's column; auto is any translation with --bleu"},
     FIELD(OPTION_CHOICE, against)},
    {{"speakers", 0, NULL, NULL, "score who spoke: DER from times, WDER and cpWER from words"},
     OPTION_SWITCH,
     .offset = offsetof(ScoreFlags, speakers)},
    {{"collar", 0, "SECONDS", NULL, "DER leaves this out on each side of a boundary (default 0)"},
     FIELD(OPTION_REAL, collar),
     .most = 10},
    {{"skip-overlap", 0, NULL, NULL, "DER leaves out where several speak at once"},
     FIELD(OPTION_SWITCH, skip_overlap)},
    {{"uem", 0, "FILE", NULL, "the stretches that DER covers"}, FIELD(OPTION_TEXT, uem)},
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
    {{"resamples", 0, "N", TEXT_OF(RESAMPLES), "rounds for intervals and tests; 0 skips them"},
     FIELD(OPTION_INT, resamples),
     .most = 1e6},
    {{"seed", 0, "N", "0", "for resampling"}, FIELD(OPTION_INT, seed), .most = INT_MAX},
};

static bool check_flags(const ScoreFlags *flags, Error *error)
{
    const ScoreOptions *score = &flags->score;
    const char *conflict = NULL;
    if (score->ignore_spaces && !score->cer) {
        conflict = "--ignore-spaces works only with --cer";
    } else if (score->cer && score->wer) {
        conflict = "give either --cer or --wer";
    } else if (!flags->speakers && (!isnan(score->collar) || score->skip_overlap || score->uem)) {
        conflict = "--collar, --skip-overlap and --uem work only with --speakers";
    } else if (flags->speakers && (score->bleu || score->against == AGAINST_TRANSLATION)) {
        conflict = "--speakers scores no translations; leave out --bleu and --against";
    } else if (flags->speakers &&
               (score->seed || (score->resamples && score->resamples != RESAMPLES))) {
        conflict = "--speakers gives no intervals; leave out --resamples and --seed";
    }
    return !conflict || FAIL(error, ASR_ERROR_USAGE, "%s", conflict);
}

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
    return check_flags(flags, error);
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

static bool score_words(const ScoreFlags *flags, const char *const *paths, size_t count,
                        Error *error)
{
    ScoreReport report;
    bool ok = score_files(&report, &flags->score, paths, count, printed_notes, error);
    for (size_t i = 0; ok && i < report.system_count; i++)
        warn_of_extras(&report, &report.systems[i]);
    if (ok && flags->json) {
        ok = score_print_json(&report, error);
    } else if (ok) {
        score_print_text(&report);
    }
    score_free(&report);
    return ok;
}

static bool score_speakers(const ScoreFlags *flags, const char *const *paths, size_t count,
                           Error *error)
{
    SpeakerReport report;
    bool ok = speaker_report_make(&report, &flags->score, paths, count, printed_notes, error);
    if (ok && flags->json) {
        ok = speaker_print_json(&report, error);
    } else if (ok) {
        speaker_print_text(&report);
    }
    speaker_report_free(&report);
    return ok;
}

static int run(const Arguments *arguments)
{
    Error error;
    const ScoreFlags *flags = arguments->values;
    bool ok = check_usage(arguments, &error) && (flags->speakers ? score_speakers : score_words)(
                                                    flags, (const char *const *)arguments->operands,
                                                    (size_t)arguments->operand_count, &error);
    return ok ? EXIT_SUCCESS : report_error(&error);
}

const Command score_command = {
    .name = "score",
    .operands = "REF HYP [HYP2]",
    .summary = "Measure transcripts against references, or compare two systems",
    .details =
        "Each is a transcript in any format that asr writes, a folder of them, a manifest or\n"
        "other table, sclite trn, Kaldi text or plain lines, and one may be - for standard\n"
        "input. Rows are paired by id, and recordings by name.\n\n"
        "Examples:\n"
        "  asr transcribe --manifest test.tsv > heard.tsv\n"
        "  asr score --normalize english --details test.tsv heard.tsv\n"
        "  asr score corrected.txt talk.srt\n"
        "  asr score --speakers --collar 0.25 truth.rttm talk.rttm",
    .options = {option_list, COUNT_OF(option_list), sizeof(ScoreFlags)},
    .run = run,
};
