#include "data/corpus/diagonal.h"

#include <math.h>

/* The token after the word that begins at `first`. */
static int word_end(const RowTokens *all, Phrase text, int first)
{
    int end = first + 1;
    for (; end < text.length; end++) {
        size_t size = 0;
        const char *bytes = tokenizer_bytes(all->tokenizer, text.tokens[end], &size);
        if (size && *bytes == ' ') break;
    }
    return end;
}

static int word_count(const RowTokens *all, Phrase text)
{
    int count = 0;
    for (int first = 0; first < text.length; first = word_end(all, text, first)) count++;
    return count;
}

/* The fit has a constant too, for the silence around the speech. */
SpeechPace diagonal_fit(const RowTokens *all, const double *seconds)
{
    enum { TOKENS, WORDS, SECONDS, VALUES };
    double sums[VALUES] = {0}, products[VALUES][VALUES] = {0};
    for (size_t row = 0; row < all->rows; row++) {
        Phrase text = token_row(&all->texts, row);
        double values[VALUES] = {text.length, word_count(all, text), seconds[row]};
        for (int i = 0; i < VALUES; i++) {
            sums[i] += values[i];
            for (int j = 0; j < VALUES; j++) products[i][j] += values[i] * values[j];
        }
    }
    for (int i = 0; i < VALUES; i++) {
        for (int j = 0; j < VALUES; j++) products[i][j] -= sums[i] * sums[j] / (double)all->rows;
    }
    const double *tokens = products[TOKENS], *words = products[WORDS];
    /* Cramer's rule, without the divisor that both share. */
    SpeechPace pace = {fmax(tokens[SECONDS] * words[WORDS] - words[SECONDS] * words[TOKENS], 0),
                       words[SECONDS] * tokens[TOKENS] - tokens[SECONDS] * words[TOKENS]};
    return pace.word > 0 ? pace : (SpeechPace){.token = 1};
}

void diagonal_place(const RowTokens *all, size_t row, SpeechPace pace, FrameRange speech,
                    float least_scale, Buffer *places)
{
    Phrase text = token_row(&all->texts, row);
    double length = speech.end - speech.begin, at = speech.begin;
    double whole = pace.token * text.length + pace.word * word_count(all, text);
    for (int first = 0; first < text.length;) {
        int end = word_end(all, text, first);
        double each = length / whole * (pace.token + pace.word / (end - first));
        for (; first < end; first++) {
            TokenPlace place = {(float)(at + each / 2), fmaxf((float)length, least_scale)};
            buffer_append(places, &place, sizeof place);
            at += each;
        }
    }
}
