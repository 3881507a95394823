/* The report for programs. Jansson's setters take NULL for a value that could not be made and then
 * fail, so `failed` gathers their results and is checked once. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/utf8.h"
#include "cli/score/print.h"
#include "text/normalize/normalize.h"

typedef struct {
    const ScoreReport *report;
    const char *rate, *length; /* the keys that depend on --cer */
    int failed;
} JsonPrinter;

static void put(JsonPrinter *writer, json_t *object, const char *key, json_t *value)
{
    writer->failed |= json_object_set_new(object, key, value);
}

static void put_count(JsonPrinter *writer, json_t *object, const char *key, size_t count)
{
    put(writer, object, key, json_integer((json_int_t)count));
}

/* Rounded by printf, so that it agrees with the report for people. */
static json_t *two_decimals(double value)
{
    if (isnan(value)) return json_null();
    char text[32];
    snprintf(text, sizeof text, "%.2f", value);
    return json_real(strtod(text, NULL));
}

static json_t *interval_of(Estimate estimate)
{
    if (isnan(estimate.low)) return json_null();
    return json_pack("[oo]", two_decimals(estimate.low), two_decimals(estimate.high));
}

/* A file's name need not be UTF-8. */
static json_t *path_of(const char *path)
{
    Buffer text = {0};
    utf8_append_repaired(&text, path, strlen(path));
    json_t *value = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_free(&text);
    return value;
}

static void put_counts(JsonPrinter *writer, json_t *object, ErrorCounts counts)
{
    put(writer, object, writer->rate, two_decimals(errors_rate(counts)));
    put_count(writer, object, writer->length, counts.length);
    put_count(writer, object, "substitutions", counts.substitutions);
    put_count(writer, object, "deletions", counts.deletions);
    put_count(writer, object, "insertions", counts.insertions);
}

static json_t *list_speakers(JsonPrinter *writer, const ScoredSystem *system)
{
    json_t *list = json_array();
    for (size_t i = 0; i < system->speaker_count; i++) {
        json_t *item = json_pack("{ss}", "speaker", system->speakers[i].name);
        put_count(writer, item, "utterances", system->speakers[i].utterances);
        put_counts(writer, item, system->speakers[i].counts);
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
        put_count(writer, item, "count", confusions->items[i].count);
        writer->failed |= json_array_append_new(list, item);
    }
    return list;
}

static json_t *list_differences(JsonPrinter *writer, const ScoredSystem *system)
{
    const ScoreReport *report = writer->report;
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

static json_t *describe_system(JsonPrinter *writer, const ScoredSystem *system)
{
    const ScoreReport *report = writer->report;
    json_t *object = json_object();
    put(writer, object, "file", path_of(system->path));
    put_counts(writer, object, system->counts);
    put(writer, object, "interval", interval_of(system->rate));
    put_count(writer, object, "utterances", report->reference->count);
    put_count(writer, object, "wrong_utterances", system->wrong_utterances);
    put_count(writer, object, "missing", system->missing);
    put_count(writer, object, "extra", system->extra);
    if (report->options->bleu) {
        put(writer, object, "bleu", two_decimals(system->bleu.value));
        put(writer, object, "bleu_interval", interval_of(system->bleu));
        put(writer, object, "chrf", two_decimals(system->chrf.value));
        put(writer, object, "chrf_interval", interval_of(system->chrf));
    }
    if (report->options->details) {
        put(writer, object, "speakers", list_speakers(writer, system));
        put(writer, object, "confusions", list_confusions(writer, &system->confusions));
        put(writer, object, "differences", list_differences(writer, system));
    }
    return object;
}

static json_t *describe_difference(Difference difference)
{
    bool tested = !isnan(difference.p_value);
    return json_pack("{sosososo}", "difference", two_decimals(difference.estimate.value),
                     "interval", interval_of(difference.estimate), "p_value",
                     tested ? json_real(difference.p_value) : json_null(), "significant",
                     tested ? json_boolean(difference.p_value < SIGNIFICANCE) : json_null());
}

bool score_print_json(const ScoreReport *report, Error *error)
{
    const ScoreOptions *options = report->options;
    JsonPrinter writer = {report, options->cer ? "cer" : "wer",
                          options->cer ? "characters" : "words", 0};
    json_t *object = describe_system(&writer, &report->systems[0]);
    put(&writer, object, "normalizer", json_string(normalizer_name(options->normalize)));
    put(&writer, object, "against", json_string(report->uses_translation ? "translation" : "text"));
    if (options->cer) put(&writer, object, "ignore_spaces", json_boolean(options->ignore_spaces));
    if (report->system_count > 1) {
        json_t *comparison = json_object();
        put(&writer, comparison, writer.rate, describe_difference(report->rate_difference));
        if (options->bleu) {
            put(&writer, comparison, "bleu", describe_difference(report->bleu_difference));
            put(&writer, comparison, "chrf", describe_difference(report->chrf_difference));
        }
        put(&writer, object, "second", describe_system(&writer, &report->systems[1]));
        put(&writer, object, "comparison", comparison);
    }
    char *text =
        writer.failed ? NULL : json_to_text(object, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    json_decref(object);
    if (!text) return FAIL_MEMORY(error);
    puts(text);
    free(text);
    return true;
}
