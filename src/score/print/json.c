/* The report for programs. */
#include <math.h>

#include "score/print/parts.h"
#include "score/print/print.h"

static json_t *interval_of(Estimate estimate)
{
    if (isnan(estimate.low)) return json_null();
    return json_pack("[oo]", score_two_decimals(estimate.low), score_two_decimals(estimate.high));
}

static json_t *list_speakers(JsonPrinter *writer, const ScoredSystem *system, Unit unit)
{
    json_t *list = json_array();
    for (size_t i = 0; i < system->speaker_count; i++) {
        json_t *item = json_pack("{ss}", "speaker", system->speakers[i].name);
        score_put_count(writer, item, "utterances", system->speakers[i].utterances);
        score_put_errors(writer, item, system->speakers[i].counts, unit);
        writer->failed |= json_array_append_new(list, item);
    }
    return list;
}

static json_t *list_confusions(JsonPrinter *writer, const Confusions *confusions)
{
    json_t *list = json_array();
    for (size_t i = 0; i < confusions->count; i++) {
        AlignedStep step = confusions->items[i].step;
        json_t *item = json_pack("{ss%ss%}", "reference", step.said.text, step.said.size,
                                 "hypothesis", step.heard.text, step.heard.size);
        score_put_count(writer, item, "count", confusions->items[i].count);
        writer->failed |= json_array_append_new(list, item);
    }
    return list;
}

static json_t *list_differences(JsonPrinter *writer, const ScoreReport *report,
                                const ScoredSystem *system)
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->reference->count; i++) {
        if (!score_is_wrong(system, i)) continue;
        json_t *item =
            json_pack("{ssssssss}", "id", report->reference->rows[i].id, "reference",
                      report->texts[i], "hypothesis", system->texts[i], "edits", system->edits[i]);
        writer->failed |= json_array_append_new(list, item);
    }
    return list;
}

static json_t *describe_system(JsonPrinter *writer, const ScoreReport *report,
                               const ScoredSystem *system)
{
    json_t *object = json_object();
    score_put(writer, object, "file", score_path_value(system->path));
    score_put_errors(writer, object, system->counts, report->unit);
    score_put(writer, object, "interval", interval_of(system->rate));
    score_put_count(writer, object, "utterances", report->reference->count);
    score_put_count(writer, object, "wrong_utterances", system->wrong_utterances);
    score_put_count(writer, object, "missing", system->missing);
    score_put_count(writer, object, "extra", system->extra);
    if (report->options->bleu) {
        score_put(writer, object, "bleu", score_two_decimals(system->bleu.value));
        score_put(writer, object, "bleu_interval", interval_of(system->bleu));
        score_put(writer, object, "chrf", score_two_decimals(system->chrf.value));
        score_put(writer, object, "chrf_interval", interval_of(system->chrf));
    }
    if (report->options->details) {
        score_put(writer, object, "speakers", list_speakers(writer, system, report->unit));
        score_put(writer, object, "confusions", list_confusions(writer, &system->confusions));
        score_put(writer, object, "differences", list_differences(writer, report, system));
    }
    return object;
}

static json_t *describe_difference(Difference difference)
{
    bool tested = !isnan(difference.p_value);
    return json_pack("{sosososo}", "difference", score_two_decimals(difference.estimate.value),
                     "interval", interval_of(difference.estimate), "p_value",
                     tested ? json_real(difference.p_value) : json_null(), "significant",
                     tested ? json_boolean(difference.p_value < SIGNIFICANCE) : json_null());
}

bool score_print_json(Buffer *out, const ScoreReport *report, Error *error)
{
    const ScoreOptions *options = report->options;
    JsonPrinter writer = {0};
    bool is_cer = report->unit != UNIT_WORD;
    json_t *object = describe_system(&writer, report, &report->systems[0]);
    score_put(&writer, object, "normalizer", json_string(normalizer_name(options->normalize)));
    score_put(&writer, object, "against",
              json_string(report->uses_translation ? "translation" : "text"));
    if (is_cer)
        score_put(&writer, object, "ignore_spaces", json_boolean(report->unit == UNIT_NON_SPACE));
    if (report->system_count > 1) {
        json_t *comparison = json_object();
        score_put(&writer, comparison, is_cer ? "cer" : "wer",
                  describe_difference(report->rate_difference));
        if (options->bleu) {
            score_put(&writer, comparison, "bleu", describe_difference(report->bleu_difference));
            score_put(&writer, comparison, "chrf", describe_difference(report->chrf_difference));
        }
        score_put(&writer, object, "second", describe_system(&writer, report, &report->systems[1]));
        score_put(&writer, object, "comparison", comparison);
    }
    return score_print_object(out, &writer, object, error);
}
