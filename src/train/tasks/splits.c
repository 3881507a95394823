#include "train/tasks/splits.h"

#include <string.h>

#include "train/tasks/wer.h"

/* Not the run's seed, so that runs with different seeds can be compared. */
enum { HOLD_OUT_SEED = 0 };

static bool hold_out(Splits *splits, const CorpusRules *rules, Error *error)
{
    if (rules->held_list) {
        if (!corpus_hold_out_again(&splits->train, &splits->valid, rules->held_list, error))
            return false;
        if (splits->valid.manifest.count) return true;
        Error line;
        error_set(&line, ASR_OK,
                  "warning: the rows of %s cannot be held out again, so validation may have rows "
                  "that were learned",
                  rules->held_list);
        rules->report(rules->user, &line);
    }
    return corpus_hold_out_enough(&splits->train, &splits->valid, rules->held_seconds,
                                  HOLD_OUT_SEED, error);
}

static bool open_both(Splits *splits, const char *train, const char *valid,
                      const CorpusRules *rules, Error *error)
{
    if (corpus_open(&splits->train, train, rules, error)) {
        return valid ? corpus_open(&splits->valid, valid, rules, error)
                     : hold_out(splits, rules, error);
    }
    Error second;
    if (valid && error->status != ASR_ERROR_CANCELLED &&
        !corpus_open(&splits->valid, valid, rules, &second)) {
        rules->report(rules->user, error);
        *error = second;
    }
    return false;
}

bool splits_open(Splits *splits, const char *train, const char *valid, CorpusRules rules,
                 const Observer *observer, Error *error)
{
    *splits = (Splits){0};
    rules.report = observer->note;
    rules.user = observer->user;
    rules.progress = observer->progress;
    if (!open_both(splits, train, valid, &rules, error) ||
        !wer_check_rows(&splits->valid.manifest, error)) {
        return false;
    }
    if (rules.from_text) {
        NOTE(observer, "training on %zu rows, validating on %zu%s", splits->train.manifest.count,
             splits->valid.manifest.count, valid ? "" : " held out");
        return true;
    }
    NOTE(observer, "training on %zu utterances (%.1f minutes), validating on %zu%s (%.1f minutes)",
         splits->train.manifest.count, corpus_minutes(&splits->train), splits->valid.manifest.count,
         valid ? "" : " held out", corpus_minutes(&splits->valid));
    return true;
}

void splits_free(Splits *splits)
{
    corpus_free(&splits->train);
    corpus_free(&splits->valid);
}

const char *splits_language(const Splits *splits)
{
    const Manifest *manifest = &splits->train.manifest;
    const char *first = manifest->rows[0].language;
    for (size_t i = 1; first && i < manifest->count; i++) {
        const char *language = manifest->rows[i].language;
        if (!language || strcmp(language, first) != 0) return NULL;
    }
    return first && *first ? first : NULL;
}
