#include "score/speakers/attribution.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "score/speakers/assignment.h"
#include "score/speakers/cast.h"
#include "text/words.h"

/* One side's normalised words. */
typedef struct {
    Cast cast;
    Buffer all;
    Buffer speakers; /* of size_t, for each token of `all` */
    Buffer *own;     /* for each speaker */
} SpokenWords;

static size_t count_tokens(const char *text, Unit unit)
{
    size_t count = 0;
    while (token_next(&text, unit).size) count++;
    return count;
}

static bool gather_words(const Cues *cues, Normalizer normalizer, Unit unit, SpokenWords *words,
                         Error *error)
{
    if (!cast_number(cues, &words->cast, error)) return false;
    words->own = allocate(words->cast.count, sizeof *words->own, error);
    bool ok = words->own != NULL;
    for (size_t i = 0; ok && i < cues->count; i++) {
        char *text = text_normalize(normalizer, cues->items[i].text, error);
        if (!text) return false;
        size_t speaker = words->cast.numbers[i], before = words->all.size;
        words_add(&words->all, text, strlen(text));
        words_add(&words->own[speaker], text, strlen(text));
        free(text);
        ok = buffer_check(&words->all, error) && buffer_check(&words->own[speaker], error);
        for (size_t left = ok ? count_tokens(buffer_text(&words->all) + before, unit) : 0; left--;)
            buffer_append(&words->speakers, &speaker, sizeof speaker);
    }
    return ok && buffer_check(&words->speakers, error);
}

static void free_words(SpokenWords *words)
{
    for (size_t i = 0; words->own && i < words->cast.count; i++) buffer_free(&words->own[i]);
    free(words->own);
    free(words->cast.numbers);
    buffer_free(&words->all);
    buffer_free(&words->speakers);
}

static bool count_misattributed(const SpokenWords *said, const SpokenWords *heard, Unit unit,
                                GainTable table, AttributionCounts *counts, Error *error)
{
    char *edits = errors_align(buffer_text(&said->all), buffer_text(&heard->all), unit, error);
    if (!edits) return false;
    errors_add_edits(&counts->plain, edits);
    const size_t *rows = (const size_t *)buffer_text(&said->speakers);
    const size_t *columns = (const size_t *)buffer_text(&heard->speakers);
    size_t aligned = 0;
    for (const char *edit = edits; *edit; edit++) {
        if (*edit == EDIT_MATCH || *edit == EDIT_SUBSTITUTE) {
            table.gains[*rows * table.columns + *columns]++;
            aligned++;
        }
        rows += *edit != EDIT_INSERT;
        columns += *edit != EDIT_DELETE;
    }
    free(edits);
    size_t *partners = assignment_solve(table, error);
    if (!partners) return false;
    counts->aligned += aligned;
    counts->misattributed += aligned;
    for (size_t i = 0; i < table.rows; i++) {
        if (partners[i] != UNASSIGNED)
            counts->misattributed -= (size_t)table.gains[i * table.columns + partners[i]];
    }
    free(partners);
    return true;
}

/* Pairing two speakers gains the errors that they would have alone, less those that they have
 * together. */
static bool weigh_pairs(const SpokenWords *said, const SpokenWords *heard, Unit unit,
                        GainTable table, Error *error)
{
    for (size_t i = 0; i < table.rows; i++) {
        for (size_t j = 0; j < table.columns; j++) {
            ErrorCounts pair = {0};
            if (!errors_count(buffer_text(&said->own[i]), buffer_text(&heard->own[j]), unit, &pair,
                              error))
                return false;
            size_t alone = 2 * pair.length - pair.deletions + pair.insertions;
            table.gains[i * table.columns + j] = (double)(alone - errors_total(pair));
        }
    }
    return true;
}

static bool count_permuted(const SpokenWords *said, const SpokenWords *heard, Unit unit,
                           GainTable table, ErrorCounts *counts, Error *error)
{
    size_t *partners =
        weigh_pairs(said, heard, unit, table, error) ? assignment_solve(table, error) : NULL;
    bool ok = partners != NULL, is_paired[MAX_SCORED_SPEAKERS] = {0};
    for (size_t i = 0; ok && i < table.rows; i++) {
        const char *other = partners[i] == UNASSIGNED ? "" : buffer_text(&heard->own[partners[i]]);
        if (partners[i] != UNASSIGNED) is_paired[partners[i]] = true;
        ok = errors_count(buffer_text(&said->own[i]), other, unit, counts, error);
    }
    for (size_t j = 0; ok && j < table.columns; j++) {
        if (!is_paired[j]) counts->insertions += count_tokens(buffer_text(&heard->own[j]), unit);
    }
    free(partners);
    return ok;
}

bool attribution_count(const Cues *reference, const Cues *hypothesis, Normalizer normalizer,
                       Unit unit, AttributionCounts *counts, Error *error)
{
    SpokenWords said = {0}, heard = {0};
    bool ok = gather_words(reference, normalizer, unit, &said, error) &&
              gather_words(hypothesis, normalizer, unit, &heard, error);
    GainTable table = {.rows = said.cast.count, .columns = heard.cast.count};
    if (ok) table.gains = allocate(table.rows * table.columns, sizeof *table.gains, error);
    ok = table.gains && count_misattributed(&said, &heard, unit, table, counts, error) &&
         count_permuted(&said, &heard, unit, table, &counts->permuted, error);
    free(table.gains);
    free_words(&said);
    free_words(&heard);
    return ok;
}

double attribution_wder(AttributionCounts counts)
{
    return counts.aligned ? 100.0 * (double)counts.misattributed / (double)counts.aligned : NAN;
}
