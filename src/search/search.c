#include "search/search.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/random.h"

/* Texts whose last so many tokens are the same have the same future, near enough. */
enum { REJOINING_TOKENS = 3 };

typedef struct {
    int parent;
    int32_t token;
    double logprob;
    int phrase_node, favoured;
    double merit; /* with the phrases' bonus and the language model's score */
} Extension;

/* Only the tokens in use, which are few beside the room for them. */
static void copy_hypothesis(Hypothesis *to, const Hypothesis *from)
{
    memcpy(to, from, offsetof(Hypothesis, tokens) + from->length * sizeof *from->tokens);
}

void search_start(Search *search, const SearchSettings *settings)
{
    assert(settings->width >= 1 && settings->width <= MAX_HYPOTHESES);
    assert(settings->max_length >= 1 && settings->max_length <= MAX_HYPOTHESIS_LENGTH);
    assert(settings->proven <= settings->width);
    search->settings = *settings;
    if (!settings->phrases)
        search->settings.phrase_bonus = 0; /* it may be NAN, for no default yet */
    assert(!settings->ctc || (settings->proven && settings->temperature == 0));
    int unearned = settings->phrases ? settings->phrases->nodes[settings->phrase_node].unearned : 0;
    search->live[0] = (Hypothesis){
        .phrase_node = settings->phrase_node, .favoured = unearned, .fused = fusion_start()};
    search->live_count = 1;
    search->finished_count = 0;
    search->ended_merit = -INFINITY;
}

static bool sampling(const Search *search)
{
    return search->settings.temperature > 0;
}

static bool proving(const Search *search)
{
    return search->settings.proven && !sampling(search);
}

static int candidates_wanted(const Search *search)
{
    const SearchSettings *settings = &search->settings;
    if (proving(search) && search->live[0].length == settings->max_length) return 0;
    /* These can prefer a token that the decoder ranks low, and scoring one costs little. */
    if (settings->ctc || (settings->fusion.model && !sampling(search))) return MAX_CANDIDATES;
    /* A beam may need one more than its width, since one of them can be the end token. */
    return sampling(search) || settings->width == 1 ? 1 : settings->width + 1;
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
    int wanted = candidates_wanted(search);
    *query =
        (Query){.wanted = wanted,
                .temperature = settings->temperature,
                .uniform = random_uniform(random_mix(settings->seed, hypothesis->length), index),
                .watching = settings->ctc || !wanted,
                .watched = settings->end_token};
    if (settings->filter.apply) {
        settings->filter.apply(settings->filter.rules, hypothesis->tokens, hypothesis->length,
                               &query->bans);
    }
    if (settings->phrases) {
        phrase_tree_boosts(settings->phrases, hypothesis->phrase_node,
                           (float)settings->phrase_bonus, query->boosts);
    }
    return parent;
}

/* The penalty is that of Wu et al., 2016. */
static double rank(const Search *search, double logprob, double length)
{
    double penalty = search->settings.length_penalty;
    return logprob / (isnan(penalty) ? fmax(length, 1) : pow((5 + length) / 6, penalty));
}

static bool has_twin(const Search *search, const Hypothesis *hypothesis, const Hypothesis *others,
                     int count)
{
    int32_t alike = search->settings.alike_from;
    for (const Hypothesis *other = others; alike > 0 && !sampling(search) && other < others + count;
         other++) {
        bool same = other->length == hypothesis->length;
        for (int i = hypothesis->length - 1; same && i >= 0; i--)
            same = MIN(other->tokens[i], alike) == MIN(hypothesis->tokens[i], alike);
        if (same) return true;
    }
    return false;
}

/* Moves a state past the token, and returns its score; 0 with no language model. */
static double fuse(const SearchSettings *settings, FusionState *state, int32_t token)
{
    if (!settings->fusion.model) return 0;
    if (token == settings->end_token) {
        fusion_end(&settings->fusion, state);
    } else if (token < settings->text_end) {
        fusion_feed(&settings->fusion, state, token);
    }
    return fusion_score(&settings->fusion, state);
}

/* Keeps `finished` in order. */
static void finish(Search *search, const Hypothesis *hypothesis, double logprob)
{
    const PhraseTree *phrases = search->settings.phrases;
    int earned =
        phrases ? hypothesis->favoured - phrases->nodes[hypothesis->phrase_node].unearned : 0;
    FusionState fused = hypothesis->fused;
    double bonus = earned * search->settings.phrase_bonus +
                   fuse(&search->settings, &fused, search->settings.end_token);
    double score = rank(search, logprob + bonus, hypothesis->length);
    if (search->finished_count == search->settings.width) {
        if (!proving(search) || search->finished[search->finished_count - 1].score >= score) return;
        search->finished_count--;
    }
    Hypothesis *place = &search->finished[search->finished_count++];
    for (; place > search->finished && place[-1].score < score; place--)
        copy_hypothesis(place, place - 1);
    copy_hypothesis(place, hypothesis);
    place->logprob = logprob;
    place->score = score;
}

static double score_step(const Search *search, int parent, Candidate candidate)
{
    const SearchSettings *settings = &search->settings;
    if (!settings->ctc) return candidate.logprob;
    double after = candidate.token == settings->end_token
                       ? ctc_prefixes_score_end(settings->ctc, parent)
                       : ctc_prefixes_score(settings->ctc, parent, candidate.token);
    return (1 - settings->ctc_weight) * candidate.logprob +
           settings->ctc_weight * (after - settings->ctc->prefixes[parent].score);
}

/* Beams compete, so theirs are sorted, best first; samples keep their order. Returns the count. */
static int add_extension(const Search *search, int parent, Candidate candidate,
                         Extension *extensions, int count)
{
    double logprob = search->live[parent].logprob + score_step(search, parent, candidate);
    if (!(logprob > -INFINITY)) return count;
    const SearchSettings *settings = &search->settings;
    Extension made = {parent,
                      candidate.token,
                      logprob,
                      search->live[parent].phrase_node,
                      search->live[parent].favoured,
                      0};
    if (settings->phrases && (made.token < settings->text_end || made.token == settings->end_token))
        made.favoured += phrase_tree_step(settings->phrases, &made.phrase_node, made.token);
    FusionState fused = search->live[parent].fused;
    made.merit =
        logprob + made.favoured * settings->phrase_bonus + fuse(settings, &fused, made.token);
    int at = count;
    for (; !sampling(search) && at > 0 && extensions[at - 1].merit < made.merit; at--)
        extensions[at] = extensions[at - 1];
    extensions[at] = made;
    return count + 1;
}

static int list_extensions(const Search *search, const Query *answers, Extension *extensions)
{
    int count = 0;
    for (int index = 0; index < search_query_count(search); index++) {
        const Query *answer = &answers[index];
        int parent = parent_of_query(search, index);
        for (int i = 0; i < answer->count; i++) {
            if (answer->watching && answer->candidates[i].token == answer->watched) continue;
            count = add_extension(search, parent, answer->candidates[i], extensions, count);
        }
        Candidate end = {answer->watched, answer->watched_logprob};
        if (answer->watching) count = add_extension(search, parent, end, extensions, count);
    }
    return count;
}

/* Log-probabilities only fall, so a live hypothesis does best by growing to full length for free.
 * Phrases and word bonuses that are still to come are not waited for. */
static bool is_decided(const Search *search, const Hypothesis *best_live)
{
    const SearchSettings *settings = &search->settings;
    if (!proving(search)) return search->finished_count == settings->width;
    return search->finished_count >= settings->proven &&
           search->finished[settings->proven - 1].score >=
               rank(search,
                    best_live->logprob + best_live->favoured * settings->phrase_bonus +
                        best_live->fused.settled,
                    settings->max_length);
}

static void extend_prefixes(const Search *search)
{
    int parents[MAX_HYPOTHESES];
    int32_t tokens[MAX_HYPOTHESES];
    for (int i = 0; i < search->live_count; i++) {
        parents[i] = search->live[i].parent;
        tokens[i] = search->live[i].tokens[search->live[i].length - 1];
    }
    ctc_prefixes_extend(search->settings.ctc, parents, tokens, search->live_count);
}

static bool narrowing(const Search *search)
{
    return search->settings.margin > 0 && !sampling(search);
}

/* A text that led when it ended stays the one to beat, or a rival that loops would have no check.
 * One that ended from behind does not, since the leader's later words would all count against it.
 */
static double least_merit(Search *search, const Extension *best)
{
    if (best->token == search->settings.end_token)
        search->ended_merit = fmax(search->ended_merit, best->merit);
    return fmax(best->merit, search->ended_merit) - search->settings.margin;
}

/* Whether `behind` has just written what `ahead` wrote `lag` tokens ago, after the two parted.
 * Otherwise it is repeating words that both began with. */
static bool has_rejoined(const Hypothesis *behind, const Hypothesis *ahead, int lag)
{
    int first = behind->length - REJOINING_TOKENS;
    return first >= lag &&
           !memcmp(behind->tokens + first, ahead->tokens + first - lag,
                   REJOINING_TOKENS * sizeof *behind->tokens) &&
           memcmp(behind->tokens, ahead->tokens, (first - lag + 1) * sizeof *behind->tokens) != 0;
}

/* Two texts that differed in a word, and then agree again, would go on side by side to the end.
 * Viterbi's rule keeps the one that was better where they met. Returns how many are left. */
static int recombine(Hypothesis *live, int count)
{
    bool beaten[MAX_HYPOTHESES] = {0};
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            for (int lag = 0; i != j && !beaten[i] && !beaten[j] && lag <= MOST_LAG; lag++) {
                if (!has_rejoined(&live[j], &live[i], lag)) continue;
                double then = lag ? live[i].earlier[lag - 1] : live[i].logprob;
                beaten[live[j].logprob > then ? i : j] = true;
            }
        }
    }
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (!beaten[i] && kept++ != i) copy_hypothesis(&live[kept - 1], &live[i]);
    }
    return kept;
}

void search_advance(Search *search, const Query *answers)
{
    const SearchSettings *settings = &search->settings;
    Extension extensions[MAX_HYPOTHESES * (MAX_CANDIDATES + 1)];
    int count = list_extensions(search, answers, extensions), live = 0;

    Hypothesis next[MAX_HYPOTHESES];
    double least = count && narrowing(search) ? least_merit(search, extensions) : -INFINITY;
    for (int i = 0; i < count && live < settings->width && extensions[i].merit >= least; i++) {
        const Hypothesis *parent = &search->live[extensions[i].parent];
        if (extensions[i].token == settings->end_token) {
            finish(search, parent, extensions[i].logprob);
            continue;
        }
        Hypothesis *child = &next[live++];
        copy_hypothesis(child, parent);
        child->tokens[child->length++] = extensions[i].token;
        child->parent = extensions[i].parent;
        memcpy(child->earlier + 1, parent->earlier, (MOST_LAG - 1) * sizeof *child->earlier);
        child->earlier[0] = parent->logprob;
        child->logprob = extensions[i].logprob;
        child->phrase_node = extensions[i].phrase_node;
        child->favoured = extensions[i].favoured;
        fuse(settings, &child->fused, extensions[i].token);
        if (has_twin(search, child, next, live - 1)) live--;
    }
    if (narrowing(search)) live = recombine(next, live);
    if (live && !proving(search) && next[0].length == settings->max_length) {
        for (int i = 0; i < live; i++) finish(search, &next[i], next[i].logprob);
        live = 0;
    }
    search->live_count = live && !is_decided(search, &next[0]) ? live : 0;
    for (int i = 0; i < search->live_count; i++) copy_hypothesis(&search->live[i], &next[i]);
    if (settings->ctc) extend_prefixes(search);
}
