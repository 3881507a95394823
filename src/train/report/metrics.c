#include "train/report/metrics.h"

#include <math.h>
#include <string.h>

#include "base/file.h"

static void format_table(const History *history, Buffer *table)
{
    buffer_append_text(table, "epoch");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        MetricKey key = metric_key(history->measures, metric);
        if (*key.text) buffer_printf(table, "\t%s", key.text);
    }
    for (int epoch = 1; epoch <= history->count; epoch++) {
        buffer_printf(table, "\n%d", epoch);
        for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
            if (!*metric_key(history->measures, metric).text) continue;
            double value = history_metric(history, epoch, metric);
            buffer_append_text(table, "\t");
            if (!isnan(value)) buffer_printf(table, "%.*g", value >= 1e5 ? 10 : 5, value);
        }
    }
    buffer_append_text(table, "\n");
}

/* Not synced: the checkpoint has the same figures, and the next update mends a torn row. */
static bool append(const char *path, const char *text, Error *error)
{
    if (!*text) return true;
    FILE *stream = fopen(path, "ae");
    if (!stream) return FAIL_ERRNO(error, path, "write");
    bool written = fputs(text, stream) >= 0;
    return (fclose(stream) == 0 && written) || FAIL_ERRNO(error, path, "write");
}

bool metrics_update(const char *path, const History *history, Error *error)
{
    Buffer table = {0}, present = {0};
    format_table(history, &table);
    bool ok = buffer_check(&table, error);
    if (ok && file_read(path, table.size, &present, error) &&
        memcmp(table.data, buffer_text(&present), present.size) == 0) {
        ok = append(path, table.data + present.size, error);
    } else if (ok) {
        ok = file_write(path, table.data, table.size, error);
    }
    buffer_free(&present);
    buffer_free(&table);
    return ok;
}
