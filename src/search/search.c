#include "search/search.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/random.h"

typedef struct {
    int parent;
    int32_t token;
    double logprob;
} Extension;

void search_start(Search *search, const SearchSettings *settings)
{
    assert(settings->width >= 1 && settings->width <= MAX_HYPOTHESES);
    assert(settings->max_length >= 1 && settings->max_length <= MAX_HYPOTHESIS_LENGTH);
    search->settings = *settings;
    search->live[0] = (Hypothesis){0};
    search->live_count = 1;
    search->finished_count = 0;
}

static bool sampling(const Search *search)
{
    return search->settings.temperature > 0;
}

static int parent_of_query(const Search *search, int index)
{
    return search->live[0].length ? index : 0;
}

int search_query_count(const Search *search)
{
    bool first_draws = sampling(search) && search->live_count && !search->live[0].length;
    return first_draws ? search->settings.width : search->live_count;
}

int search_query(const Search *search, int index, Query *query)
{
    const SearchSettings *settings = &search->settings;
    int parent = parent_of_query(search, index);
    const Hypothesis *hypothesis = &search->live[parent];
    /* A beam may need one more than its width, since one of them can be the end token. */
    *query =
        (Query){.wanted = sampling(search) || settings->width == 1 ? 1 : settings->width + 1,
                .temperature = settings->temperature,
                .uniform = random_uniform(random_mix(settings->seed, hypothesis->length), index)};
    if (settings->filter.apply) {
        settings->filter.apply(settings->filter.rules, hypothesis->tokens, hypothesis->length,
                               &query->bans);
    }
    return parent;
}

/* Keeps `finished` in order. The penalty is that of Wu et al., 2016. */
static void finish(Search *search, const Hypothesis *hypothesis, double logprob)
{
    if (search->finished_count == search->settings.width) return;
    double penalty = search->settings.length_penalty, length = hypothesis->length;
    double score = logprob / (isnan(penalty) ? fmax(length, 1) : pow((5 + length) / 6, penalty));
    Hypothesis *place = &search->finished[search->finished_count++];
    for (; place > search->finished && place[-1].score < score; place--) *place = place[-1];
    *place = *hypothesis;
    place->logprob = logprob;
    place->score = score;
}

/* Beams compete, so theirs are sorted, best first; samples keep their order. */
static int list_extensions(const Search *search, const Query *answers, Extension *extensions)
{
    int count = 0;
    for (int index = 0; index < search_query_count(search); index++) {
        int parent = parent_of_query(search, index);
        for (int i = 0; i < answers[index].count; i++) {
            Candidate candidate = answers[index].candidates[i];
            double logprob = search->live[parent].logprob + candidate.logprob;
            int at = count++;
            for (; !sampling(search) && at > 0 && extensions[at - 1].logprob < logprob; at--) {
                extensions[at] = extensions[at - 1];
            }
            extensions[at] = (Extension){parent, candidate.token, logprob};
        }
    }
    return count;
}

void search_advance(Search *search, const Query *answers)
{
    const SearchSettings *settings = &search->settings;
    Extension extensions[MAX_HYPOTHESES * MAX_CANDIDATES];
    int count = list_extensions(search, answers, extensions), live = 0;

    Hypothesis next[MAX_HYPOTHESES];
    for (int i = 0; i < count && live < settings->width; i++) {
        const Hypothesis *parent = &search->live[extensions[i].parent];
        if (extensions[i].token == settings->end_token) {
            finish(search, parent, extensions[i].logprob);
            continue;
        }
        Hypothesis *child = &next[live++];
        *child = *parent;
        child->tokens[child->length++] = extensions[i].token;
        child->parent = extensions[i].parent;
        child->logprob = extensions[i].logprob;
    }
    if (live && next[0].length == settings->max_length) {
        for (int i = 0; i < live; i++) finish(search, &next[i], next[i].logprob);
        live = 0;
    }
    search->live_count = search->finished_count == settings->width ? 0 : live;
    memcpy(search->live, next, search->live_count * sizeof next[0]);
}
