/* Greedy search, beam search and sampling, one token at a time. It knows no model: the caller
 * answers a Query for each live hypothesis, and moves its own state along each `parent`. */
#ifndef ASR_SEARCH_SEARCH_H
#define ASR_SEARCH_SEARCH_H

#include "search/ctc_prefix.h"
#include "search/fusion.h"
#include "search/phrases.h"

enum { MAX_HYPOTHESIS_LENGTH = 1024 };

/* Two spellings of the same speech seldom differ by more tokens than this. */
enum { MOST_LAG = 3 };

typedef struct {
    int length;
    int parent;     /* its place among the live hypotheses one step ago */
    double logprob; /* of the end token too, once it has one; with CTC's share in a joint search */
    double earlier[MOST_LAG];  /* that, one token ago and so on */
    int phrase_node, favoured; /* its place in the phrases, and the tokens that earn their bonus */
    FusionState fused;         /* with a language model */
    double score;              /* what finished hypotheses are ranked by */
    int32_t tokens[MAX_HYPOTHESIS_LENGTH]; /* without the prompt or the end token */
} Hypothesis;

/* Declares what may not follow a hypothesis. */
typedef struct {
    void (*apply)(const void *rules, const int32_t *tokens, int length, Bans *bans);
    const void *rules;
} Filter;

typedef struct {
    int width; /* beams; above temperature 0, independent samples */
    float temperature;
    uint64_t seed;
    double length_penalty; /* NAN ranks by log-probability per token */
    int32_t end_token;
    int max_length;
    Filter filter; /* `apply` may be NULL */

    /* If above 0, tokens from here up count as one, and a beam keeps only the best of the
     * hypotheses that are then the same. Otherwise timestamps fill it with copies of one text. */
    int32_t alike_from;

    /* At 0, the search stops once `width` hypotheses have finished, as Whisper's does. Above 0, a
     * beam search goes on until no live one can displace so many of the best, and one that reaches
     * `max_length` pays for its end token. */
    int proven;

    /* If above 0, a beam is wide only where the model is in doubt. It drops what is less likely
     * than its leader by so many nats, and the worse of two texts that have come to agree again. */
    double margin;

    /* Optional, for a joint beam search with `proven` above 0: a token then scores
     * (1 - ctc_weight) log p + ctc_weight (its change to the CTC prefix score). The prefixes must
     * have just been started, with room for `width`, and then follow the live hypotheses. */
    CtcPrefixes *ctc;
    double ctc_weight; /* above 0 */

    /* Optional. Tokens from `text_end` up, such as timestamps, do not interrupt a phrase. */
    const PhraseTree *phrases;
    double phrase_bonus;
    int phrase_node; /* where a forced text has left off in them */
    int32_t text_end;
    Fusion fusion; /* optional; it too leaves the log-probabilities alone */
} SearchSettings;

typedef struct {
    SearchSettings settings;
    Hypothesis live[MAX_HYPOTHESES];
    Hypothesis finished[MAX_HYPOTHESES]; /* best first, once the search is over */
    int live_count, finished_count;      /* the search is over when none is live */
    double ended_merit;                  /* for the margin */
} Search;

/* Starts with one live hypothesis, which is empty. */
void search_start(Search *search, const SearchSettings *settings);

/* How many queries the next step needs. Samples all start from the one empty hypothesis, so the
 * first step may need more than `live_count`. */
int search_query_count(const Search *search);

/* Fills in a query, and returns the live hypothesis whose logits must answer it. */
int search_query(const Search *search, int index, Query *query);

void search_advance(Search *search, const Query *answers);

#endif
