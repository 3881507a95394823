#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/status.h"
#include "base/options/options.h"
#include "score/print/print.h"

struct asr_scorer {
    ScoreOptions score;
    bool json, speakers;
};

#define FORM_CHOICES "auto|table|trn|kaldi|lines|prose"
#define RESAMPLES 1000
#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)
#define FIELD(kind, name) .type = (kind), .offset = offsetof(asr_scorer, score.name)

static const Option options[] = {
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
     .offset = offsetof(asr_scorer, speakers)},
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
     .offset = offsetof(asr_scorer, json)},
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

static const OptionTable table = {options, COUNT_OF(options), sizeof(asr_scorer)};

const asr_option_info *asr_scorer_option_at(size_t index)
{
    return index < table.count ? &options[index].info : NULL;
}

asr_status asr_scorer_create(asr_scorer **scorer, asr_error *error)
{
    Error cause;
    *scorer = allocate(1, sizeof **scorer, &cause);
    if (*scorer && !options_init(&table, *scorer, &cause)) {
        asr_scorer_free(*scorer);
        *scorer = NULL;
    }
    return api_status(*scorer, &cause, error);
}

asr_status asr_scorer_set(asr_scorer *scorer, const char *name, const char *value, asr_error *error)
{
    Error cause;
    return api_status(options_set(&table, scorer, name, value, &cause), &cause, error);
}

void asr_scorer_free(asr_scorer *scorer)
{
    if (scorer) options_free(&table, scorer);
    free(scorer);
}

static bool check_flags(const asr_scorer *flags, Error *error)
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

static bool check_paths(const char *const *paths, size_t count, Error *error)
{
    if (count < 2 || count > 1 + MAX_SYSTEMS) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "score takes a file of references and one or two of hypotheses; see 'asr score "
                    "--help'");
    }
    int piped = 0;
    for (size_t i = 0; i < count; i++) piped += strcmp(paths[i], "-") == 0;
    return piped <= 1 || FAIL(error, ASR_ERROR_USAGE, "only one of the files can be -");
}

static void warn_of_extras(const ScoreReport *report, const ScoredSystem *system, Notes notes)
{
    if (!system->extra) return;
    const Utterance *row = system->first_extra;
    Error warning;
    error_set(&warning, ASR_OK,
              "warning: %s:%zu: '%s' is not in %s, so it is not scored (%zu such in all)",
              row->file, row->line, row->id, report->path, system->extra);
    notes_report(notes, &warning);
}

static bool print_words(Buffer *out, const asr_scorer *scorer, const ScoreReport *report,
                        Error *error)
{
    if (scorer->json) return score_print_json(out, report, error);
    score_print_text(out, report);
    return true;
}

static bool score_words(Buffer *out, const asr_scorer *scorer, const char *const *paths,
                        size_t count, Notes notes, Error *error)
{
    ScoreReport report;
    bool ok = score_files(&report, &scorer->score, paths, count, notes, error);
    for (size_t i = 0; ok && i < report.system_count; i++)
        warn_of_extras(&report, &report.systems[i], notes);
    ok = ok && print_words(out, scorer, &report, error);
    score_free(&report);
    return ok;
}

static bool score_speakers(Buffer *out, const asr_scorer *scorer, const char *const *paths,
                           size_t count, Notes notes, Error *error)
{
    SpeakerReport report;
    bool ok = speaker_report_make(&report, &scorer->score, paths, count, notes, error);
    if (ok && scorer->json) {
        ok = speaker_print_json(out, &report, error);
    } else if (ok) {
        speaker_print_text(out, &report);
    }
    speaker_report_free(&report);
    return ok;
}

asr_status asr_score_files(const asr_scorer *scorer, const char *const *paths, size_t count,
                           asr_notify *notify, void *user, char **report, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Buffer out = {0};
    Notes notes = {notifier_report, &(Notifier){notify, user}};
    bool ok = check_paths(paths, count, &cause) && check_flags(scorer, &cause) &&
              (scorer->speakers ? score_speakers : score_words)(&out, scorer, paths, count, notes,
                                                                &cause);
    *report = ok ? buffer_take(&out, &cause) : NULL;
    buffer_free(&out);
    return api_status(*report, &cause, error);
}

static bool check_flags_for_texts(const asr_scorer *scorer, Error *error)
{
    const ScoreOptions *score = &scorer->score;
    return !(scorer->speakers || score->form || score->hyp_form || score->against) ||
           FAIL(error, ASR_ERROR_USAGE, "speakers, form, hyp-form and against are for files");
}

asr_status asr_score_texts(const asr_scorer *scorer, const char *const *references,
                           const char *const *hypotheses, size_t count, char **report,
                           asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Buffer out = {0};
    ScoreReport scored;
    bool ok = check_flags(scorer, &cause) && check_flags_for_texts(scorer, &cause);
    if (ok) {
        ok = score_texts(&scored, &scorer->score, references, hypotheses, count, &cause) &&
             print_words(&out, scorer, &scored, &cause);
        score_free(&scored);
    }
    *report = ok ? buffer_take(&out, &cause) : NULL;
    buffer_free(&out);
    return api_status(*report, &cause, error);
}
