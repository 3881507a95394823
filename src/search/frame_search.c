#include "search/frame_search.h"

#include <math.h>
#include <string.h>

/* In bonuses: how far a phrase's token, or a whole path, may fall behind the best. */
#define TOKEN_MARGIN 3.0
#define PATH_MARGIN 4.0

enum { MOST_CHILDREN = MAX_FRAME_PATHS * MOST_FRAME_BRANCHES, SHARED_TOKENS = 2 };

typedef struct {
    int32_t token;
    int frame, previous;
    float probability;
} PathToken;

bool frame_search_start(FrameSearch *search, const FrameSearchSettings *settings)
{
    search->settings = *settings;
    buffer_truncate(&search->tokens, 0);
    buffer_truncate(&search->states, 0);
    /* A branch takes a state that no path has, so there are twice as many. */
    size_t size = settings->state_size * sizeof(float);
    float *states = buffer_extend(&search->states, (size_t)2 * MAX_FRAME_PATHS * size + 1);
    search->count = states != NULL;
    if (states) memset(states, 0, size);
    search->paths[0] =
        (FramePath){.last = -1, .symbol = settings->blank, .state = states, .unfed = true};
    return states;
}

static bool is_over(const FrameSearch *search, const FramePath *path)
{
    return path->frame >= search->settings.frames;
}

int frame_search_due(const FrameSearch *search)
{
    int due = 0;
    while (due < search->count && search->paths[due].frame == search->paths[0].frame &&
           !is_over(search, &search->paths[due]))
        due++;
    return due;
}

static const PathToken *token_at(const FrameSearch *search, int index)
{
    return (const PathToken *)search->tokens.data + index;
}

static bool writes(const FrameSearchSettings *settings, const FramePath *path, int32_t symbol)
{
    return symbol != settings->blank && !(settings->merges_repeats && symbol == path->symbol);
}

static FramePath extend(FrameSearch *search, const FramePath *parent, Candidate step, int duration)
{
    const FrameSearchSettings *settings = &search->settings;
    FramePath path = *parent;
    path.symbol = step.token;
    path.logprob += step.logprob;
    path.unfed = writes(settings, parent, step.token);
    if (path.unfed) {
        path.last = (int)(search->tokens.size / sizeof(PathToken));
        path.length++;
        buffer_append(&search->tokens,
                      &(PathToken){step.token, parent->frame, parent->last, expf(step.logprob)},
                      sizeof(PathToken));
        if (settings->phrases)
            path.favoured += phrase_tree_step(settings->phrases, &path.phrase_node, step.token);
    }
    if (!duration && (!path.unfed || ++path.stalled >= settings->most_in_a_frame)) duration = 1;
    if (duration) path.stalled = 0;
    path.frame = path.length == MAX_HYPOTHESIS_LENGTH
                     ? settings->frames
                     : MIN(path.frame + duration, settings->frames);
    return path;
}

static Candidate candidate_of(const FrameAnswer *answer, int32_t token)
{
    return (Candidate){token, answer->best.logprob + answer->logits[token] -
                                  answer->logits[answer->best.token]};
}

/* Adds the likeliest of some tokens that is within the margin, and is not there yet. */
static int add_likeliest(const FrameAnswer *answer, Boost among, double margin, Candidate *steps,
                         int count)
{
    int32_t best = -1;
    for (const int32_t *token = among.tokens; token < among.tokens + among.count; token++) {
        if (best >= 0 && answer->logits[*token] <= answer->logits[best]) continue;
        bool is_new = true;
        for (int i = 0; i < count; i++) is_new &= steps[i].token != *token;
        if (is_new) best = *token;
    }
    if (best < 0 || !(answer->logits[answer->best.token] - answer->logits[best] <= margin))
        return count;
    steps[count] = candidate_of(answer, best);
    return count + 1;
}

/* A phrase begins only where the model would write something, so it cannot fill a silence. */
static int choose_steps(const FrameSearchSettings *settings, const FramePath *path,
                        const FrameAnswer *answer, Candidate *steps)
{
    int count = 1;
    steps[0] = answer->best;
    if (!settings->phrases) return count;
    Boost next[MAX_BOOSTS] = {0};
    phrase_tree_boosts(settings->phrases, path->phrase_node, 0, next);
    double margin = TOKEN_MARGIN * settings->phrase_bonus;
    for (int i = 0; i < 2; i++) count = add_likeliest(answer, next[1], margin, steps, count);
    if (!writes(settings, path, answer->best.token)) return count;
    count = add_likeliest(answer, next[0], margin, steps, count);
    /* A phrase may have fewer tokens than what the model would write in its place. */
    Boost blank = {.tokens = &settings->blank,
                   .count = path->phrase_node && settings->merges_repeats};
    return add_likeliest(answer, blank, margin, steps, count);
}

static double score_of(const FrameSearch *search, const FramePath *path)
{
    const FrameSearchSettings *settings = &search->settings;
    int unearned = settings->phrases && is_over(search, path)
                       ? settings->phrases->nodes[path->phrase_node].unearned
                       : 0;
    return path->logprob + settings->phrase_bonus * (path->favoured - unearned);
}

/* Whether the two will go on alike, so that only the better need be kept. */
static bool have_met(const FrameSearch *search, const FramePath *a, const FramePath *b)
{
    if (a->frame != b->frame || is_over(search, a)) return a->frame == b->frame;
    if (a->phrase_node != b->phrase_node ||
        (search->settings.merges_repeats && a->symbol != b->symbol))
        return false;
    for (int i = 0, x = a->last, y = b->last; i < SHARED_TOKENS && x != y; i++) {
        if (x < 0 || y < 0 || token_at(search, x)->token != token_at(search, y)->token)
            return false;
        x = token_at(search, x)->previous;
        y = token_at(search, y)->previous;
    }
    return true;
}

static bool has_state(const FramePath *paths, int count, const float *state)
{
    for (int i = 0; i < count; i++) {
        if (paths[i].state == state) return true;
    }
    return false;
}

/* A state that no path of this step or the last has, with a copy of another. */
static float *copy_state(const FrameSearch *search, const FramePath *kept, int count,
                         const float *from)
{
    size_t size = search->settings.state_size;
    float *state = (float *)search->states.data;
    while (has_state(search->paths, search->count, state) || has_state(kept, count, state))
        state += size;
    return memcpy(state, from, size * sizeof *state);
}

/* Keeps the best, in the order of their frames. */
static void prune(FrameSearch *search, FramePath *children, int left)
{
    FramePath kept[MAX_FRAME_PATHS];
    int count = 0;
    for (double least = -INFINITY; left && count < MAX_FRAME_PATHS;) {
        int best = 0;
        for (int i = 1; i < left; i++) {
            if (score_of(search, &children[i]) > score_of(search, &children[best])) best = i;
        }
        FramePath path = children[best];
        children[best] = children[--left];
        if (!count) least = score_of(search, &path) - PATH_MARGIN * search->settings.phrase_bonus;
        bool redundant = score_of(search, &path) < least;
        for (int i = 0; i < count; i++) redundant |= have_met(search, &kept[i], &path);
        if (redundant) continue;
        if (search->settings.state_size && has_state(kept, count, path.state))
            path.state = copy_state(search, kept, count, path.state);
        int at = count++;
        for (; at && kept[at - 1].frame > path.frame; at--) kept[at] = kept[at - 1];
        kept[at] = path;
    }
    memcpy(search->paths, kept, count * sizeof *kept);
    search->count = count;
}

bool frame_search_advance(FrameSearch *search, const FrameAnswer *answers)
{
    FramePath children[MOST_CHILDREN];
    int due = frame_search_due(search), count = 0;
    for (int i = 0; i < due; i++) {
        Candidate steps[MOST_FRAME_BRANCHES];
        int branches = choose_steps(&search->settings, &search->paths[i], &answers[i], steps);
        for (int b = 0; b < branches; b++)
            children[count++] = extend(search, &search->paths[i], steps[b], answers[i].duration);
    }
    for (int i = due; i < search->count; i++) children[count++] = search->paths[i];
    if (search->tokens.failed) return false;
    prune(search, children, count);
    return true;
}

void frame_search_finish(const FrameSearch *search, Hypothesis *found, Emissions *emissions)
{
    const FramePath *path = &search->paths[0];
    *found = (Hypothesis){path->length, .logprob = path->logprob, .favoured = path->favoured,
                          .score = score_of(search, path)};
    for (int i = path->length - 1, at = path->last; i >= 0;
         i--, at = token_at(search, at)->previous) {
        const PathToken *token = token_at(search, at);
        found->tokens[i] = token->token;
        emissions->frames[i] = token->frame;
        emissions->probabilities[i] = token->probability;
    }
}

void frame_search_free(FrameSearch *search)
{
    buffer_free(&search->tokens);
    buffer_free(&search->states);
}
