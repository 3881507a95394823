/* The report of `asr score --speakers`, for people and for programs. */
#include <math.h>

#include "score/print/parts.h"
#include "score/print/print.h"

static const char *permuted_name(const SpeakerReport *report)
{
    return report->unit == UNIT_WORD ? "cpWER" : "cpCER";
}

static void print_cell(Buffer *out, bool is_shown, double rate)
{
    if (is_shown && isnan(rate)) buffer_printf(out, " %7s", "-");
    if (is_shown && !isnan(rate)) buffer_printf(out, " %7.2f", rate);
}

static void print_recordings(Buffer *out, const SpeakerReport *report, const SpeakerSystem *system)
{
    buffer_printf(out, "speakers  found%s", system->has_der ? "     DER" : "");
    if (system->has_words)
        buffer_printf(out, "    WDER %7s %7s", permuted_name(report),
                      score_rate_name(report->unit));
    buffer_append_text(out, "  recording\n");
    for (size_t i = 0; i < report->reference->count; i++) {
        const SpeakerFigures *figures = &system->recordings[i];
        buffer_printf(out, "%8zu %6zu", figures->said_speakers, figures->heard_speakers);
        print_cell(out, system->has_der, der_rate(figures->times));
        print_cell(out, system->has_words, attribution_wder(figures->words));
        print_cell(out, system->has_words, errors_rate(figures->words.permuted));
        print_cell(out, system->has_words, errors_rate(figures->words.plain));
        buffer_append_text(out, "  ");
        score_print_name(out, report->reference->items[i].id);
        buffer_append_text(out, "\n");
    }
    buffer_append_text(out, "\n");
}

static void print_rate(Buffer *out, const char *name, double rate)
{
    if (isnan(rate)) buffer_printf(out, "  no %s: ", name);
    if (!isnan(rate)) buffer_printf(out, "  %s %.2f%%: ", name, rate);
}

static void print_errors(Buffer *out, const char *name, ErrorCounts counts, Unit unit,
                         const char *after)
{
    print_rate(out, name, errors_rate(counts));
    score_print_count(out, errors_total(counts), "error", " in ");
    score_print_count(out, counts.length, score_unit_name(unit), after);
}

static void print_system(Buffer *out, const SpeakerReport *report, const SpeakerSystem *system)
{
    DerTimes times = system->total.times;
    AttributionCounts words = system->total.words;
    score_print_name(out, system->path);
    buffer_append_text(out, "\n");
    if (system->has_der) {
        print_rate(out, "DER", der_rate(times));
        buffer_printf(
            out, "%.2f s missed, %.2f s false alarm and %.2f s confused, in %.2f s of speech\n",
            times.missed, times.false_alarm, times.confusion, times.speech);
    }
    if (system->has_words) {
        print_rate(out, "WDER", attribution_wder(words));
        buffer_printf(out, "the wrong speaker for %zu of ", words.misattributed);
        score_print_count(out, words.aligned, score_unit_name(report->unit), " that align\n");
        print_errors(out, permuted_name(report), words.permuted, report->unit,
                     ", speaker by speaker\n");
        print_errors(out, score_rate_name(report->unit), words.plain, report->unit,
                     ", whoever said them\n");
    }
    buffer_printf(out, "  the wrong number of speakers in %zu of ", system->miscounted);
    score_print_count(out, report->reference->count, "recording", "\n");
    if (system->missing)
        buffer_printf(out, "  %zu missing, and scored as empty\n", system->missing);
    if (system->extra)
        buffer_printf(out, "  %zu with no reference, and not scored\n", system->extra);
}

void speaker_print_text(Buffer *out, const SpeakerReport *report)
{
    const ScoreOptions *options = report->options;
    bool has_der = false, has_words = false;
    for (const SpeakerSystem *system = report->systems;
         system < report->systems + report->system_count; system++) {
        if (options->details) print_recordings(out, report, system);
        print_system(out, report, system);
        has_der |= system->has_der;
        has_words |= system->has_words;
    }
    if (has_der) {
        buffer_printf(out, "Collar: %g s on each side; overlap is %sscored%s\n", report->collar,
                      options->skip_overlap ? "not " : "", options->uem ? "; within the UEM" : "");
    }
    if (has_words) buffer_printf(out, "Normaliser: %s\n", normalizer_name(options->normalize));
}

static json_t *milliseconds(double seconds)
{
    return json_real(round(1000 * seconds) / 1000);
}

static void put_figures(JsonPrinter *printer, json_t *object, const SpeakerSystem *system,
                        const SpeakerFigures *figures, Unit unit)
{
    score_put_count(printer, object, "reference_speakers", figures->said_speakers);
    score_put_count(printer, object, "hypothesis_speakers", figures->heard_speakers);
    if (system->has_der) {
        score_put(printer, object, "der", score_two_decimals(der_rate(figures->times)));
        score_put(printer, object, "speech", milliseconds(figures->times.speech));
        score_put(printer, object, "missed", milliseconds(figures->times.missed));
        score_put(printer, object, "false_alarm", milliseconds(figures->times.false_alarm));
        score_put(printer, object, "confusion", milliseconds(figures->times.confusion));
    }
    if (!system->has_words) return;
    AttributionCounts words = figures->words;
    score_put(printer, object, "wder", score_two_decimals(attribution_wder(words)));
    score_put_count(printer, object, "aligned", words.aligned);
    score_put_count(printer, object, "wrong_speaker", words.misattributed);
    score_put(printer, object, unit == UNIT_WORD ? "cpwer" : "cpcer",
              score_two_decimals(errors_rate(words.permuted)));
    score_put_count(printer, object, "cp_errors", errors_total(words.permuted));
    score_put_errors(printer, object, words.plain, unit);
}

static json_t *describe_system(JsonPrinter *printer, const SpeakerReport *report,
                               const SpeakerSystem *system)
{
    json_t *object = json_object();
    score_put(printer, object, "file", score_path_value(system->path));
    put_figures(printer, object, system, &system->total, report->unit);
    score_put_count(printer, object, "recordings", report->reference->count);
    score_put_count(printer, object, "miscounted", system->miscounted);
    score_put_count(printer, object, "missing", system->missing);
    score_put_count(printer, object, "extra", system->extra);
    if (!report->options->details) return object;
    json_t *list = json_array();
    for (size_t i = 0; i < report->reference->count; i++) {
        json_t *item = json_object();
        score_put(printer, item, "id", score_path_value(report->reference->items[i].id));
        put_figures(printer, item, system, &system->recordings[i], report->unit);
        printer->failed |= json_array_append_new(list, item);
    }
    score_put(printer, object, "by_recording", list);
    return object;
}

bool speaker_print_json(Buffer *out, const SpeakerReport *report, Error *error)
{
    const ScoreOptions *options = report->options;
    JsonPrinter printer = {0};
    json_t *object = describe_system(&printer, report, &report->systems[0]);
    score_put(&printer, object, "collar", json_real(report->collar));
    score_put(&printer, object, "skip_overlap", json_boolean(options->skip_overlap));
    score_put(&printer, object, "normalizer", json_string(normalizer_name(options->normalize)));
    if (report->system_count > 1)
        score_put(&printer, object, "second",
                  describe_system(&printer, report, &report->systems[1]));
    return score_print_object(out, &printer, object, error);
}
