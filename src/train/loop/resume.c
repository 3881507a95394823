#include "train/loop/resume.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/safetensors_write.h"
#include "train/loop/stored.h"

#define FORMAT_VERSION "1"

/* What json_pack and json_unpack both take. */
#define HISTORY_FORMAT "{sI si si sf sf sb si sf sb so so}"

/* With the keys that version 1 has for `targets` and `skipped`, whatever the task. */
#define COUNTS_FORMAT "{sI sI sI}"
#define TARGETS_KEY "tokens"
#define SKIPPED_KEY "ctc_skipped"

static json_t *pack_epochs(const History *history)
{
    json_t *epochs = json_array();
    bool ok = epochs;
    for (int epoch = 1; ok && epoch <= history->count; epoch++) {
        json_t *row = json_object();
        ok = json_array_append_new(epochs, row) == 0;
        for (Metric metric = 0; ok && metric < METRIC_COUNT; metric++) {
            double value = history_metric(history, epoch, metric);
            MetricKey key = metric_key(history->measures, metric);
            ok = isnan(value) || !*key.text ||
                 json_object_set_new(row, key.text, json_real(value)) == 0;
        }
    }
    if (ok) return epochs;
    json_decref(epochs);
    return NULL;
}

static json_t *pack_losses(const Measures *measures, const Losses *sums)
{
    json_t *packed = json_pack("{sf}", "total", sums->total);
    int status = 0;
    for (int part = 0; part < LOSS_PARTS && measures->parts[part].key; part++)
        status |=
            json_object_set_new(packed, measures->parts[part].key, json_real(sums->parts[part]));
    status |= json_object_update_new(
        packed, json_pack(COUNTS_FORMAT, TARGETS_KEY, (json_int_t)sums->targets, "correct",
                          (json_int_t)sums->correct, SKIPPED_KEY, (json_int_t)sums->skipped));
    if (status == 0) return packed;
    json_decref(packed);
    return NULL;
}

static json_t *pack_history(const History *history, json_int_t updates)
{
    json_t *losses = pack_losses(history->measures, &history->losses);
    return json_pack(HISTORY_FORMAT, "updates", updates, "batch", history->batch, "skipped",
                     history->skipped, "seconds", history->seconds, "learning_rate",
                     history->learning_rate, "finished", history->finished, "averaged",
                     history->averaged, figure_key(history->measures, "average").text,
                     history->average_figure, "average_kept", history->average_kept, "losses",
                     losses, "epochs", pack_epochs(history));
}

bool resume_save(const char *path, const Trainer *trainer, const History *history, Error *error)
{
    json_t *packed = pack_history(history, trainer->updates);
    if (history->has_original)
        json_object_set_new(packed, figure_key(history->measures, "original").text,
                            json_real(history->original_figure));
    if (history->ranks_by_loss) json_object_set_new(packed, "ranks_by_loss", json_true());
    if (history->original_kept) json_object_set_new(packed, "original_kept", json_true());
    if (history->has_interval)
        json_object_set_new(packed, "change",
                            json_pack("[ff]", history->change_low, history->change_high));
    char *text = json_dumps(packed, JSON_COMPACT);
    json_t *metadata = json_pack("{ss ss}", "format_version", FORMAT_VERSION, "history", text);
    bool ok = metadata ? stored_write(trainer, STORED_OPTIMISER, metadata, path, error)
                       : FAIL_MEMORY(error);
    json_decref(metadata);
    free(text);
    json_decref(packed);
    return ok;
}

static bool unpack_losses(json_t *packed, const Measures *measures, Losses *sums)
{
    json_int_t targets = 0, correct = 0, skipped = 0;
    int status = json_unpack(packed, "{sf}", "total", &sums->total) |
                 json_unpack(packed, COUNTS_FORMAT, TARGETS_KEY, &targets, "correct", &correct,
                             SKIPPED_KEY, &skipped);
    for (int part = 0; part < LOSS_PARTS && measures->parts[part].key; part++)
        status |= json_unpack(packed, "{sf}", measures->parts[part].key, &sums->parts[part]);
    sums->targets = targets;
    sums->correct = correct;
    sums->skipped = skipped;
    return status == 0;
}

static bool unpack_history(json_t *packed, History *history, int64_t *updates, const char *path,
                           Error *error)
{
    json_t *losses = NULL, *epochs = NULL;
    json_int_t done = 0;
    int finished = 0, kept = 0;
    if (json_unpack(packed, HISTORY_FORMAT, "updates", &done, "batch", &history->batch, "skipped",
                    &history->skipped, "seconds", &history->seconds, "learning_rate",
                    &history->learning_rate, "finished", &finished, "averaged", &history->averaged,
                    figure_key(history->measures, "average").text, &history->average_figure,
                    "average_kept", &kept, "losses", &losses, "epochs", &epochs) != 0 ||
        !unpack_losses(losses, history->measures, &history->losses) || done < 0 ||
        history->batch < 0 || !json_is_array(epochs) || json_array_size(epochs) > MAX_EPOCHS) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: its history is damaged; delete it to start again",
                    path);
    }
    *updates = done;
    history->finished = finished;
    history->average_kept = kept;
    const json_t *original =
        json_object_get(packed, figure_key(history->measures, "original").text);
    history->has_original = json_is_number(original);
    history->original_figure = json_number_value(original);
    /* A run keeps its first rule, since it has stored only the epochs that were best by that. */
    history->ranks_by_loss = json_is_true(json_object_get(packed, "ranks_by_loss"));
    history->original_kept = json_is_true(json_object_get(packed, "original_kept"));
    history->has_interval =
        json_unpack(packed, "{s[FF]}", "change", &history->change_low, &history->change_high) == 0;
    for (size_t i = 0; i < json_array_size(epochs); i++) {
        EpochMetrics metrics;
        for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
            json_t *value = json_object_get(json_array_get(epochs, i),
                                            metric_key(history->measures, metric).text);
            metrics.values[metric] = json_is_number(value) ? json_number_value(value) : NAN;
        }
        if (!history_add(history, &metrics, error)) return false;
    }
    return true;
}

static bool read_history(const SafetensorsFile *file, History *history, int64_t *updates,
                         Error *error)
{
    const char *version = "", *text = "";
    json_unpack(file->header, "{s{s?s s?s}}", "__metadata__", "format_version", &version, "history",
                &text);
    if (strcmp(version, FORMAT_VERSION) != 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: has format version '%s', not " FORMAT_VERSION
                    "; resume with the asr that wrote it",
                    file->path, version);
    }
    json_t *packed = json_parse_object(text, strlen(text), file->path, error);
    bool ok = packed && unpack_history(packed, history, updates, file->path, error);
    json_decref(packed);
    return ok;
}

bool resume_load(const char *path, Trainer *trainer, History *history, Error *error)
{
    SafetensorsFile file;
    if (!safetensors_verify(path, error) || !safetensors_open(&file, path, error)) return false;
    bool ok = read_history(&file, history, &trainer->updates, error) &&
              stored_read(trainer, STORED_OPTIMISER, &file, error);
    safetensors_close(&file);
    return ok;
}
