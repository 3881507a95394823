#include "score/speakers/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "score/input/partners.h"
#include "score/speakers/cast.h"
#include "transcript/transcript.h"

static const Cues *turns_of(const Document *document)
{
    return document->turns.count ? &document->turns : &document->texts;
}

/* A channel stands for its speaker. */
static bool name_channels(Cues *cues, Error *error)
{
    for (size_t k = 0; k < cues->count; k++) {
        Cue *cue = &cues->items[k];
        if (!cue->speaker && cue->channel &&
            !(cue->speaker = text_format(error, CHANNEL_NAME, cue->channel)))
            return false;
    }
    return true;
}

typedef struct {
    bool has_times, has_text, has_speech, has_names;
} SpeakerEvidence;

static bool survey_file(Documents *file, const char *path, SpeakerEvidence *evidence, Error *error)
{
    *evidence = (SpeakerEvidence){.has_times = true, .has_text = true};
    for (size_t k = 0; k < file->count; k++) {
        Document *document = &file->items[k];
        if (!name_channels(&document->texts, error)) return false;
        const Cues *turns = turns_of(document);
        evidence->has_text &= !document->lacks_text;
        for (size_t i = 0; i < turns->count; i++) {
            const Cue *turn = &turns->items[i];
            evidence->has_times &= !isnan(turn->start);
            evidence->has_speech |= !turn->text || *turn->text;
            evidence->has_names |= turn->speaker != NULL;
        }
    }
    return evidence->has_names || !evidence->has_speech ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: does not say who speaks; give it names or a 'speaker' column, or transcribe "
                "with --speakers",
                path);
}

static void add_errors(ErrorCounts *total, ErrorCounts more)
{
    total->length += more.length;
    total->substitutions += more.substitutions;
    total->deletions += more.deletions;
    total->insertions += more.insertions;
}

static void add_figures(SpeakerSystem *system, const SpeakerFigures *more)
{
    SpeakerFigures *total = &system->total;
    total->times.speech += more->times.speech;
    total->times.missed += more->times.missed;
    total->times.false_alarm += more->times.false_alarm;
    total->times.confusion += more->times.confusion;
    add_errors(&total->words.plain, more->words.plain);
    add_errors(&total->words.permuted, more->words.permuted);
    total->words.aligned += more->words.aligned;
    total->words.misattributed += more->words.misattributed;
    total->said_speakers += more->said_speakers;
    total->heard_speakers += more->heard_speakers;
    system->miscounted += more->said_speakers != more->heard_speakers;
}

static bool count_speakers(const Document *document, size_t *count, Error *error)
{
    Cast cast = {0};
    bool ok = cast_number(turns_of(document), &cast, error);
    *count = cast.count;
    free(cast.numbers);
    return ok;
}

static bool measure_recording(const SpeakerReport *report, const SpeakerSystem *system,
                              const Document *said, const Document *heard, const Document *uem,
                              SpeakerFigures *figures, Error *error)
{
    const ScoreOptions *options = report->options;
    DerRules rules = {report->collar, options->skip_overlap, uem ? &uem->turns : NULL};
    bool ok =
        count_speakers(said, &figures->said_speakers, error) &&
        count_speakers(heard, &figures->heard_speakers, error) &&
        (!system->has_der ||
         der_count(turns_of(said), turns_of(heard), rules, &figures->times, error)) &&
        (!system->has_words || attribution_count(&said->texts, &heard->texts, options->normalize,
                                                 report->unit, &figures->words, error));
    if (!ok) error_prefix(error, "%s:%zu", said->path, said->line);
    return ok;
}

/* Returns the document of `file` for each reference, or NULL where it has none. */
static const Document **find_documents(const Documents *reference, const Documents *file,
                                       NameMatching how, Error *error)
{
    size_t *partners = partners_find(reference, file, how, error);
    const Document **found =
        partners ? allocate(reference->count, sizeof(const Document *), error) : NULL;
    for (size_t i = 0; found && i < file->count; i++) {
        if (partners[i] != NO_PARTNER) found[partners[i]] = &file->items[i];
    }
    free(partners);
    return found;
}

static bool check_pairs(const SpeakerReport *report, const Documents *file,
                        const Document *const *heard, SpeakerSystem *system, Error *error)
{
    const Documents *reference = report->reference;
    const Document *lacking = NULL;
    for (size_t i = reference->count; i--;) {
        if (!heard[i]) lacking = &reference->items[i];
        system->missing += !heard[i];
    }
    system->extra = file->count - (reference->count - system->missing);
    if (lacking && system->missing == reference->count && system->extra) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: shares no recording with %s: its first is '%s', against '%s'; give both "
                    "the same names",
                    system->path, lacking->path, file->items->id, lacking->id);
    }
    return !lacking || report->options->allow_missing ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s:%zu: '%s' has no hypothesis in %s (%zu missing in all); add it, or pass "
                "--allow-missing to score it as empty",
                lacking->path, lacking->line, lacking->id, system->path, system->missing);
}

static bool measure_system(const SpeakerReport *report, const Documents *file,
                           const Document *const *uems, SpeakerSystem *system, Error *error)
{
    static const Document silence;
    const Documents *reference = report->reference;
    const Document **heard = find_documents(reference, file, NAMES_EXACT, error);
    system->recordings = allocate(reference->count, sizeof *system->recordings, error);
    bool ok = heard && system->recordings && check_pairs(report, file, heard, system, error);
    for (size_t i = 0; ok && i < reference->count; i++) {
        const Document *said = &reference->items[i];
        ok = (uems[i] || !report->options->uem ||
              FAIL(error, ASR_ERROR_FORMAT, "%s: has no line for '%s'; add one",
                   report->options->uem, said->id)) &&
             measure_recording(report, system, said, heard[i] ? heard[i] : &silence, uems[i],
                               &system->recordings[i], error);
        add_figures(system, &system->recordings[i]);
    }
    free(heard);
    return ok;
}

static bool choose_figures(SpeakerReport *report, const char *const *paths, Error *error)
{
    const ScoreOptions *options = report->options;
    SpeakerEvidence said, heard;
    if (!survey_file(&report->files[0], paths[0], &said, error)) return false;
    if (!report->reference->count)
        return FAIL(error, ASR_ERROR_FORMAT, "%s: holds no references; give a file that does",
                    *paths);
    for (size_t i = 1; i <= report->system_count; i++) {
        if (!survey_file(&report->files[i], paths[i], &heard, error)) return false;
        SpeakerSystem *system = &report->systems[i - 1];
        *system = (SpeakerSystem){paths[i], said.has_times && heard.has_times,
                                  .has_words = said.has_text && heard.has_text};
        const char *untimed = paths[said.has_times ? i : 0];
        if (!system->has_der && !system->has_words) {
            return FAIL(error, ASR_ERROR_FORMAT,
                        "%s: lacks times, and %s lacks words; give both either, as JSON has",
                        untimed, paths[said.has_text ? i : 0]);
        }
        if (!system->has_der &&
            (!isnan(options->collar) || options->skip_overlap || options->uem)) {
            return FAIL(error, ASR_ERROR_USAGE,
                        "%s: lacks times, so there is no DER; leave out --collar, --skip-overlap "
                        "and --uem",
                        untimed);
        }
    }
    return true;
}

static Unit choose_unit(const SpeakerReport *report)
{
    ScriptTally tally = {0};
    for (size_t i = 0; i < report->reference->count; i++) {
        const Cues *texts = &report->reference->items[i].texts;
        for (size_t k = 0; k < texts->count && texts->items[k].text; k++)
            tally_add(&tally, texts->items[k].text);
    }
    return score_unit(report->options, tally);
}

static bool read_uem(SpeakerReport *report, const char *path, Error *error)
{
    char *text = document_load(path, CUES_MAX_FILE_BYTES, error);
    bool ok =
        text && documents_parse(text, path, DOCUMENT_UEM, (ScriptRules){0}, &report->uem, error);
    free(text);
    return ok;
}

bool speaker_report_make(SpeakerReport *report, const ScoreOptions *options,
                         const char *const *paths, size_t count, Notes notes, Error *error)
{
    *report = (SpeakerReport){options, .reference = &report->files[0],
                              .collar = isnan(options->collar) ? 0 : options->collar,
                              .system_count = count - 1};
    TranscriptForm forms[1 + MAX_SYSTEMS];
    if (!transcripts_read_recordings(score_paths(options, paths, count, forms, notes),
                                     report->files, error) ||
        !choose_figures(report, paths, error) ||
        (options->uem && !read_uem(report, options->uem, error)))
        return false;
    report->unit = choose_unit(report);
    const Document **uems = find_documents(report->reference, &report->uem, NAMES_BY_PATH, error);
    bool ok = uems != NULL;
    if (ok && report->reference->count == 1 && report->uem.count == 1) *uems = report->uem.items;
    for (size_t i = 1; ok && i < count; i++)
        ok = measure_system(report, &report->files[i], uems, &report->systems[i - 1], error);
    free(uems);
    return ok;
}

void speaker_report_free(SpeakerReport *report)
{
    for (size_t i = 0; i < COUNT_OF(report->files); i++) documents_free(&report->files[i]);
    for (size_t i = 0; i < MAX_SYSTEMS; i++) free(report->systems[i].recordings);
    documents_free(&report->uem);
}
