#include "diarize/attribute.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "transcript/subtitles/punctuation.h"

/* What a change of speaker costs, in units of log-probability. See cluster.h for the data. */
#define AFTER_SENTENCE 0.5
#define AFTER_CLAUSE 2.0
#define WITHIN_PHRASE 6.0

/* The chance that a word's time gives the wrong speaker. */
#define MISTIMED 0.03

/* In seconds. */
#define HALVING_PAUSE 0.3 /* of the cost of a change */
#define TOUCH_WORTH 0.05  /* a claim that touches a word counts as sharing so much more of it, */
#define SLACK 0.2         /* which falls by e over this distance, */
#define FARTHEST 3.0      /* and is nothing beyond this */
#define FAINT 0.002       /* less support than this says little */

static double change_cost(const SpokenWord *before, const SpokenWord *word)
{
    Closure closure = punctuation_after(before->text);
    double cost = closure == ENDS_SENTENCE ? AFTER_SENTENCE
                  : closure == ENDS_CLAUSE ? AFTER_CLAUSE
                                           : WITHIN_PHRASE;
    return cost / (1 + fmax(word->start - before->end, 0) / HALVING_PAUSE);
}

typedef struct {
    const SpeakerClaim *claims;
    double *reaches; /* the latest end among the claims up to each */
    size_t count;
    int speaker_count;
} ClaimIndex;

/* The first claim that reaches beyond this time. */
static size_t first_after(const ClaimIndex *index, double time)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (index->reaches[middle] > time) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

/* Adds what it costs to give the word to each speaker. */
static void add_word_costs(const ClaimIndex *index, const SpokenWord *word, double *costs)
{
    double support[UINT8_MAX + 1], total = 0;
    memset(support, 0, index->speaker_count * sizeof *support);
    for (size_t i = first_after(index, word->start - FARTHEST);
         i < index->count && index->claims[i].start < word->end + FARTHEST; i++) {
        const SpeakerClaim *claim = &index->claims[i];
        double shared = fmin(claim->end, word->end) - fmax(claim->start, word->start);
        double near = fmax(shared, 0) + TOUCH_WORTH * exp(fmin(shared, 0) / SLACK);
        support[claim->speaker] += claim->weight * near;
        total += claim->weight * near;
    }
    /* Where nobody was heard, its neighbours decide. */
    double floor = MISTIMED * total + FAINT;
    for (int s = 0; s < index->speaker_count; s++)
        costs[s] -= log((support[s] + floor) / (total + floor));
}

static int cheapest(const double *costs, int count)
{
    int best = 0;
    for (int s = 1; s < count; s++) best = costs[s] < costs[best] ? s : best;
    return best;
}

static void find_path(const ClaimIndex *index, SpokenWord *words, size_t count, uint8_t *origins)
{
    int speakers = index->speaker_count;
    double costs[UINT8_MAX + 1] = {0};
    for (size_t w = 0; w < count; w++) {
        int best = cheapest(costs, speakers);
        double changed = costs[best] + (w ? change_cost(&words[w - 1], &words[w]) : 0);
        for (int s = 0; s < speakers; s++) {
            origins[w * speakers + s] = (uint8_t)(costs[s] <= changed ? s : best);
            costs[s] = fmin(costs[s], changed);
        }
        add_word_costs(index, &words[w], costs);
    }
    int speaker = cheapest(costs, speakers);
    for (size_t w = count; w-- > 0; speaker = origins[w * speakers + speaker])
        words[w].speaker = speaker;
}

bool attribute_words(SpokenWord *words, size_t count, const SpeakerClaim *claims,
                     size_t claim_count, int speaker_count, Error *error)
{
    ClaimIndex index = {claims, allocate(claim_count, sizeof(double), error), claim_count,
                        speaker_count};
    uint8_t *origins = allocate(count, speaker_count, error);
    bool ok = index.reaches && origins;
    for (size_t i = 0; ok && i < claim_count; i++)
        index.reaches[i] = fmax(claims[i].end, i ? index.reaches[i - 1] : 0);
    if (ok) find_path(&index, words, count, origins);
    free(index.reaches);
    free(origins);
    return ok;
}

/* Takes the words in its time, except a speaker's last, and returns how many. */
static size_t take_words(SpokenWord *words, size_t count, const SpeakerClaim *claim, size_t *held)
{
    size_t taken = 0;
    for (size_t w = 0; w < count; w++) {
        SpokenWord *word = &words[w];
        double middle = (word->start + word->end) / 2;
        if (middle < claim->start || middle > claim->end || held[word->speaker] == 1) continue;
        held[word->speaker]--;
        word->speaker = claim->speaker;
        taken++;
    }
    return held[claim->speaker] = taken;
}

static double strength(const SpeakerClaim *claim)
{
    return claim->weight * (claim->end - claim->start);
}

void attribute_ensure_speakers(SpokenWord *words, size_t count, const SpeakerClaim *claims,
                               size_t claim_count, int least)
{
    size_t held[UINT8_MAX + 1] = {0};
    const SpeakerClaim *strongest[UINT8_MAX + 1] = {0};
    int speaking = 0;
    for (size_t w = 0; w < count; w++) speaking += !held[words[w].speaker]++;
    for (const SpeakerClaim *claim = claims; claim < claims + claim_count; claim++) {
        const SpeakerClaim **own = &strongest[claim->speaker];
        if (!*own || strength(claim) > strength(*own)) *own = claim;
    }
    for (int s = 0; s <= UINT8_MAX && speaking < least; s++)
        speaking += !held[s] && strongest[s] && take_words(words, count, strongest[s], held);
}
