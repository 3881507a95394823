#include "score/bleu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "score/grams.h"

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

bool bleu_count(const char *reference, const char *hypothesis, uint64_t *counts, Error *error)
{
    char *wanted = tokenize(reference, error), *proposed = tokenize(hypothesis, error);
    GramCounts grams[BLEU_ORDER];
    bool ok =
        wanted && proposed && grams_count(wanted, proposed, UNIT_WORD, BLEU_ORDER, grams, error);
    if (ok) counts[BLEU_REFERENCE_LENGTH] += grams[0].wanted;
    for (size_t k = 0; ok && k < BLEU_ORDER; k++) {
        counts[BLEU_PROPOSED + k] += grams[k].proposed;
        counts[BLEU_MATCHED + k] += grams[k].matched;
    }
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
