#include "train/tasks/material.h"

#include <string.h>

#include "train/report/validation.h"

/* Not the run's seed, so that runs with different seeds can be compared. */
enum { HOLD_OUT_SEED = 0 };

static bool open_both(Material *material, const char *train, const char *valid,
                      const CorpusRules *rules, Error *error)
{
    if (corpus_open(&material->train, train, rules, error)) {
        return valid ? corpus_open(&material->valid, valid, rules, error)
                     : corpus_hold_out(&material->train, &material->valid, HOLD_OUT_SEED, error);
    }
    Error second;
    if (valid && error->status != ASR_ERROR_CANCELLED &&
        !corpus_open(&material->valid, valid, rules, &second)) {
        rules->report(rules->user, error);
        *error = second;
    }
    return false;
}

static double minutes_of(const Corpus *corpus)
{
    double seconds = 0;
    for (size_t i = 0; i < corpus->manifest.count; i++) seconds += corpus->seconds[i];
    return seconds / 60;
}

bool material_open(Material *material, const char *train, const char *valid, CorpusRules rules,
                   const Observer *observer, Error *error)
{
    *material = (Material){0};
    rules.report = observer->note;
    rules.user = observer->user;
    rules.progress = observer->progress;
    if (!open_both(material, train, valid, &rules, error) ||
        !validation_check_rows(&material->valid.manifest, error)) {
        return false;
    }
    if (rules.from_text) {
        NOTE(observer, "training on %zu rows, validating on %zu%s", material->train.manifest.count,
             material->valid.manifest.count, valid ? "" : " held out");
        return true;
    }
    NOTE(observer, "training on %zu utterances (%.1f minutes), validating on %zu%s (%.1f minutes)",
         material->train.manifest.count, minutes_of(&material->train),
         material->valid.manifest.count, valid ? "" : " held out", minutes_of(&material->valid));
    return true;
}

void material_free(Material *material)
{
    corpus_free(&material->train);
    corpus_free(&material->valid);
}

const char *material_language(const Material *material)
{
    const Manifest *manifest = &material->train.manifest;
    const char *first = manifest->rows[0].language;
    for (size_t i = 1; first && i < manifest->count; i++) {
        const char *language = manifest->rows[i].language;
        if (!language || strcmp(language, first) != 0) return NULL;
    }
    return first && *first ? first : NULL;
}
