#include "score/bleu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "score/tokens.h"

typedef struct {
    uint32_t symbols[BLEU_ORDER]; /* zero beyond the order being counted */
} Gram;

/* `to` is no longer than `from`. */
static void replace_all(char *text, const char *from, const char *to)
{
    size_t from_size = strlen(from);
    char *kept = text;
    while (*text) {
        if (*text == *from && strncmp(text, from, from_size) == 0) {
            kept = mempcpy(kept, to, strlen(to));
            text += from_size;
        } else {
            *kept++ = *text++;
        }
    }
    *kept = '\0';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_stop(char c)
{
    return c == '.' || c == ',';
}

/* The 13a rules set ASCII punctuation apart, except for apostrophes, hyphens that follow no digit,
 * and stops and commas between digits. */
static void set_apart(const char *text, Buffer *out)
{
    char before = ' ';
    bool paired = false;
    for (; *text; before = *text++) {
        /* The rules take characters two at a time. So of several stops before a digit, the last
         * stays on that digit if the one before it was already taken as the second of a pair. */
        paired = is_stop(*text) && !is_digit(before) && !paired;
        bool apart = paired || (is_stop(*text) && !is_digit(text[1])) ||
                     (*text == '-' && is_digit(before)) ||
                     strchr("!\"#$%&()*+/:;<=>?@[\\]^_`{|}~", *text);
        char spaced[] = {' ', *text, ' '};
        buffer_append(out, apart ? spaced : text, apart ? 3 : 1);
    }
}

static char *tokenize(const char *text, Error *error)
{
    static const char *const escapes[][2] = {
        {"<skipped>", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}};
    char *plain = text_format(error, "%s", text);
    if (!plain) return NULL;
    for (size_t i = 0; i < COUNT_OF(escapes); i++) replace_all(plain, escapes[i][0], escapes[i][1]);
    Buffer out = {0};
    set_apart(plain, &out);
    free(plain);
    return buffer_take(&out, error);
}

static int compare_grams(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Gram));
}

static size_t list_grams(Sequence sequence, size_t order, Gram *grams)
{
    size_t count = sequence.count < order ? 0 : sequence.count - order + 1;
    for (size_t i = 0; i < count; i++) {
        grams[i] = (Gram){0};
        memcpy(grams[i].symbols, sequence.symbols + i, order * sizeof *sequence.symbols);
    }
    qsort(grams, count, sizeof *grams, compare_grams);
    return count;
}

static bool count_grams(const SymbolPair *pair, uint64_t *counts, Error *error)
{
    Gram *wanted = allocate(pair->reference.count + pair->hypothesis.count, sizeof(Gram), error);
    if (!wanted) return false;
    Gram *proposed = wanted + pair->reference.count;
    counts[BLEU_REFERENCE_LENGTH] += pair->reference.count;
    for (size_t k = 0; k < BLEU_ORDER; k++) {
        size_t n = list_grams(pair->reference, k + 1, wanted);
        size_t m = list_grams(pair->hypothesis, k + 1, proposed);
        counts[BLEU_PROPOSED + k] += m;
        for (size_t i = 0, j = 0; i < n && j < m;) {
            int order = compare_grams(&wanted[i], &proposed[j]);
            counts[BLEU_MATCHED + k] += order == 0;
            i += order <= 0;
            j += order >= 0;
        }
    }
    free(wanted);
    return true;
}

bool bleu_count(const char *reference, const char *hypothesis, uint64_t *counts, Error *error)
{
    char *wanted = tokenize(reference, error), *proposed = tokenize(hypothesis, error);
    SymbolPair pair = {0};
    bool ok = wanted && proposed && tokens_number(wanted, proposed, UNIT_WORD, &pair, error) &&
              count_grams(&pair, counts, error);
    free(pair.storage);
    free(wanted);
    free(proposed);
    return ok;
}

double bleu_score(const uint64_t *counts)
{
    if (!counts[BLEU_MATCHED] || !counts[BLEU_PROPOSED + BLEU_ORDER - 1]) return 0;
    double log_precision = 0, stand_in = 1;
    for (size_t k = 0; k < BLEU_ORDER; k++) {
        double matched = (double)counts[BLEU_MATCHED + k];
        if (matched == 0) matched = stand_in /= 2;
        log_precision += log(matched / (double)counts[BLEU_PROPOSED + k]) / BLEU_ORDER;
    }
    double shortness = (double)counts[BLEU_REFERENCE_LENGTH] / (double)counts[BLEU_PROPOSED];
    return 100 * exp(log_precision + fmin(0, 1 - shortness));
}
