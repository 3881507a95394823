/* The input is a reference, a line break and a hypothesis. */
#include <string.h>

#include "base/text/utf8.h"
#include "score/bleu.h"
#include "score/errors.h"
#include "tests/fuzz/input.h"
#include "text/normalize/normalize.h"

static void require(bool holds)
{
    if (!holds) abort();
}

static void require_words(const char *text)
{
    size_t size = strlen(text);
    require(utf8_valid(text, size) && !strstr(text, "  "));
    require(!size || (text[0] != ' ' && text[size - 1] != ' '));
}

static void check_alignment(const char *said, const char *heard, Unit unit)
{
    Error error;
    char *edits = errors_align(said, heard, unit, &error);
    WordAlignment rest = {said, heard, edits, unit};
    for (AlignedStep step; errors_next_step(&rest, &step);) {
        require((step.edit == EDIT_MATCH) == (token_compare(step.said, step.heard) == 0));
    }
    require(!*rest.reference && !*rest.hypothesis);
    ErrorCounts forward = {0}, backward = {0};
    errors_add_edits(&forward, edits);
    require(errors_count(heard, said, unit, &backward, &error));
    require(errors_total(forward) == errors_total(backward));
    free(edits);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    char *first = strndup((const char *)data, size), *second = strchrnul(first, '\n');
    if (*second) *second++ = '\0';
    for (Normalizer normalizer = NORMALIZE_NONE; normalizer <= NORMALIZE_ENGLISH; normalizer++) {
        char *said = text_normalize(normalizer, first, &error);
        char *heard = text_normalize(normalizer, second, &error);
        if (said && heard) {
            require_words(said);
            require_words(heard);
            check_alignment(said, heard,
                            normalizer == NORMALIZE_BASIC ? UNIT_CHARACTER : UNIT_WORD);
            uint64_t counts[BLEU_COUNTS] = {0};
            require(bleu_count(said, heard, counts, &error));
            require(bleu_score(counts) >= 0 && bleu_score(counts) <= 100);
        }
        free(said);
        free(heard);
    }
    free(first);
    return 0;
}
