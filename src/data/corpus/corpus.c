#include "data/corpus/corpus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cores.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/text/lines.h"
#include "data/corpus/excerpt.h"
#include "text/tokenizer/spaced_words.h"

enum {
    ROUND_ROWS = 32, /* checked at once, between reports of progress */
    THOROUGH_SECONDS = 2 * 3600,
};

typedef struct {
    size_t samples;
    Error error; /* ASR_OK for a good row */
} RowVerdict;

typedef struct {
    const CorpusRules *rules;
    Corpus *corpus;
    Buffer malformed; /* for each such row, the number of rows before it, then its message */
    size_t malformed_at;
    size_t good, bad;
    double seconds; /* of the good rows */
    size_t first;   /* of this round */
    RowVerdict verdicts[ROUND_ROWS];
} Check;

static void report(Check *check, const Error *bad_row)
{
    check->bad++;
    if (check->rules->report) check->rules->report(check->rules->user, bad_row);
}

/* These wait their turn, so that all the reports come in the file's order. */
static void keep_malformed(void *user, size_t rows_before, const Error *bad_row)
{
    Check *check = user;
    buffer_append(&check->malformed, &rows_before, sizeof rows_before);
    buffer_append(&check->malformed, bad_row->message, strlen(bad_row->message) + 1);
}

static void report_malformed_before(Check *check, size_t row)
{
    while (!check->malformed.failed && check->malformed_at < check->malformed.size) {
        const char *entry = check->malformed.data + check->malformed_at;
        size_t rows_before = 0;
        memcpy(&rows_before, entry, sizeof rows_before);
        if (rows_before > row) return;
        Error bad_row;
        error_set(&bad_row, ASR_ERROR_FORMAT, "%s", entry + sizeof rows_before);
        report(check, &bad_row);
        check->malformed_at += sizeof rows_before + strlen(entry + sizeof rows_before) + 1;
    }
}

bool corpus_encode(const Tokenizer *tokenizer, const Utterance *row, Buffer *tokens, Error *error)
{
    char *spaced = text_format(error, " %s", row->text);
    bool ok = spaced && tokenizer_encode(tokenizer, spaced, tokens, error);
    free(spaced);
    if (!ok) error_prefix(error, "%s:%zu", row->file, row->line);
    return ok;
}

static bool check_tokens(const Utterance *row, const CorpusRules *rules, Error *error)
{
    if (!rules->tokenizer) return true;
    Buffer tokens = {0};
    bool ok = corpus_encode(rules->tokenizer, row, &tokens, error);
    size_t count = tokens.size / sizeof(int32_t);
    buffer_free(&tokens);
    return ok && (count <= (size_t)rules->longest_tokens ||
                  FAIL_LINE(error, row->file, row->line,
                            "the text has %zu tokens, over the limit of %d; split the row into "
                            "several, with 'start' and 'end'",
                            count, rules->longest_tokens));
}

static bool check_text(Utterance *row, const CorpusRules *rules, Error *error)
{
    if (rules->translate) {
        if (!row->translation || !*row->translation)
            return FAIL_LINE(
                error, row->file, row->line,
                "there is no translation; add it in a 'translation' column, or remove the row");
        row->text = row->translation;
    }
    size_t characters = 0;
    if (!spaced_words_length(row->text, &characters, error)) return false;
    if (!characters) {
        return FAIL_LINE(error, row->file, row->line,
                         "the text is empty; add the transcript, or remove the row");
    }
    return characters <= (size_t)rules->longest_text ||
           FAIL_LINE(error, row->file, row->line,
                     "the text has %zu characters, over the limit of %d; %s", characters,
                     rules->longest_text,
                     row->source ? "raise longest_characters, or shorten it"
                                 : "split the row into several, with 'start' and 'end'");
}

static bool check_audio(const Utterance *row, const Check *check, size_t *samples, Error *error)
{
    size_t most = (size_t)llround(check->rules->longest_seconds * ASR_SAMPLE_RATE);
    if (!excerpt_measure(row, most, check->seconds < THOROUGH_SECONDS, samples, error))
        return false;
    if (*samples > most) {
        return FAIL_LINE(error, row->file, row->line,
                         "%s: longer than the limit of %g s; split the row into several, with "
                         "'start' and 'end'",
                         row->audio, check->rules->longest_seconds);
    }
    double seconds = (double)*samples / ASR_SAMPLE_RATE;
    return seconds >= CORPUS_SHORTEST_SECONDS ||
           FAIL_LINE(error, row->file, row->line,
                     "%s: lasts %.3f s, under the limit of %g s; lengthen or remove the row",
                     row->audio, seconds, CORPUS_SHORTEST_SECONDS);
}

static bool check_source(const Utterance *row, const CorpusRules *rules, size_t *samples,
                         Error *error)
{
    size_t read = 0, written = 0;
    if (!spaced_words_length(row->source, &read, error) ||
        !spaced_words_length(row->text, &written, error))
        return false;
    *samples = (size_t)((double)(read + written) / CHARACTERS_A_SECOND * ASR_SAMPLE_RATE);
    if (!read)
        return FAIL_LINE(error, row->file, row->line,
                         "the source is empty; add it, or remove the row");
    return read <= (size_t)rules->longest_text ||
           FAIL_LINE(error, row->file, row->line,
                     "the source has %zu characters, over the limit of %d; raise "
                     "longest_characters, or shorten it",
                     read, rules->longest_text);
}

static void check_row(void *job, int task, int worker)
{
    (void)worker;
    Check *check = job;
    Utterance *row = &check->corpus->manifest.rows[check->first + (size_t)task];
    RowVerdict *verdict = &check->verdicts[task];
    if (check_text(row, check->rules, &verdict->error) &&
        check_tokens(row, check->rules, &verdict->error) &&
        (row->source ? check_source(row, check->rules, &verdict->samples, &verdict->error)
                     : check_audio(row, check, &verdict->samples, &verdict->error)))
        verdict->error.status = ASR_OK;
}

static bool take_verdict(Check *check, size_t row, const RowVerdict *verdict, Error *error)
{
    asr_status status = verdict->error.status;
    if (status == ASR_ERROR_MEMORY || status == ASR_ERROR_CANCELLED) {
        *error = verdict->error;
        return false;
    }
    report_malformed_before(check, row);
    if (status) {
        report(check, &verdict->error);
        return true;
    }
    Corpus *corpus = check->corpus;
    corpus->manifest.rows[check->good] = corpus->manifest.rows[row];
    corpus->seconds[check->good] = (double)verdict->samples / ASR_SAMPLE_RATE;
    check->seconds += corpus->seconds[check->good++];
    return true;
}

static bool check_rows(Check *check, Error *error)
{
    Corpus *corpus = check->corpus;
    size_t total = corpus->manifest.count;
    int threads = check->rules->threads ? check->rules->threads : cores_available();
    corpus->seconds = allocate(total, sizeof *corpus->seconds, error);
    Pool *pool =
        corpus->seconds ? pool_create(threads < ROUND_ROWS ? threads : ROUND_ROWS, error) : NULL;
    bool ok = pool != NULL;
    for (; ok && check->first < total; check->first += ROUND_ROWS) {
        size_t count = total - check->first < ROUND_ROWS ? total - check->first : ROUND_ROWS;
        pool_run(pool, check_row, check, (int)count);
        /* Before the verdicts, since Ctrl-C may also have ended a decoder's process. */
        ok = progress_report(check->rules->progress, "checking rows", check->first + count, total,
                             error);
        for (size_t i = 0; ok && i < count; i++)
            ok = take_verdict(check, check->first + i, &check->verdicts[i], error);
    }
    pool_free(pool);
    corpus->manifest.count = check->good;
    return ok;
}

static bool check_totals(const Check *check, const char *path, Error *error)
{
    if (check->bad && !check->rules->skip_bad_rows) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s: %zu bad row%s; correct, remove or skip %s", path,
                    check->bad, check->bad == 1 ? "" : "s", check->bad == 1 ? "it" : "them");
    }
    return check->good || FAIL(error, ASR_ERROR_FORMAT,
                               "%s: no usable rows; list recordings with their transcripts", path);
}

bool corpus_open(Corpus *corpus, const char *manifest, const CorpusRules *rules, Error *error)
{
    *corpus = (Corpus){0};
    Check check = {.rules = rules, .corpus = corpus};
    bool ok =
        manifest_read_good_rows(manifest,
                                (rules->from_text ? NEED_SOURCE : NEED_AUDIO) |
                                    (rules->translate ? 0 : NEED_TEXT),
                                (BadRows){keep_malformed, &check}, &corpus->manifest, error) &&
        buffer_check(&check.malformed, error) && check_rows(&check, error);
    if (ok || error->status != ASR_ERROR_CANCELLED) report_malformed_before(&check, SIZE_MAX);
    buffer_free(&check.malformed);
    if (!ok || !check_totals(&check, manifest, error)) {
        corpus_free(corpus);
        return false;
    }
    corpus->fingerprint = corpus_fingerprint(corpus);
    return true;
}

size_t corpus_samples(const Corpus *corpus, size_t row)
{
    return (size_t)llround(corpus->seconds[row] * ASR_SAMPLE_RATE);
}

double corpus_minutes(const Corpus *corpus)
{
    double seconds = 0;
    for (size_t i = 0; i < corpus->manifest.count; i++) seconds += corpus->seconds[i];
    return seconds / 60;
}

uint64_t corpus_fingerprint(const Corpus *corpus)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < corpus->manifest.count; i++) {
        const Utterance *row = &corpus->manifest.rows[i];
        hash = random_mix_bytes(hash, row->id, strlen(row->id));
        hash = random_mix_bytes(hash, row->text, strlen(row->text));
        if (row->source) hash = random_mix_bytes(hash, row->source, strlen(row->source));
        hash = random_mix(hash, corpus_samples(corpus, i));
        if (row->channel > 0) hash = random_mix(hash, (uint64_t)row->channel);
        if (row->track) hash = random_mix_bytes(hash, row->track, strlen(row->track));
    }
    return hash;
}

void corpus_free(Corpus *corpus)
{
    manifest_free(&corpus->manifest);
    free(corpus->seconds);
    *corpus = (Corpus){0};
}
