#include "search/transducer_search.h"

#include <string.h>

#include "base/random.h"
#include "kernels/scalar/log_add.h"

/* Paths share their pasts, which lie in the scratch buffer. */
typedef struct {
    int before; /* -1 for the first */
    int32_t token;
    int frame;
    float logprob;
} Link;

typedef struct {
    double logprob;
    uint64_t text; /* a hash of its tokens */
    int length;
    int32_t history[TRANSDUCER_HISTORY];
    Link last;
    bool moved_on; /* by a blank, to the next frame */
} Path;

typedef struct {
    Path paths[MAX_HYPOTHESES + 1]; /* best first */
    int count;
} Beam;

/* Two alignments of one text pool their probability, and keep the likelier's times. */
static void offer(Beam *beam, int width, Path path)
{
    int at = 0;
    while (at < beam->count &&
           (beam->paths[at].text != path.text || beam->paths[at].moved_on != path.moved_on))
        at++;
    if (at < beam->count) {
        double pooled = log_add(path.logprob, beam->paths[at].logprob);
        if (beam->paths[at].logprob > path.logprob) path = beam->paths[at];
        path.logprob = pooled;
    } else if (beam->count < width) {
        beam->count++;
    }
    for (; at && beam->paths[at - 1].logprob < path.logprob; at--)
        beam->paths[at] = beam->paths[at - 1];
    beam->paths[at] = path;
}

static void offer_labels(const TransducerSearch *search, Buffer *links, int frame, const Path *path,
                         const Query *answer, Beam *next)
{
    int before = path->length ? (int)(links->size / sizeof(Link)) : -1;
    if (path->length) buffer_append(links, &path->last, sizeof(Link));
    for (const Candidate *one = answer->candidates; one < answer->candidates + answer->count;
         one++) {
        if (one->token == search->blank) continue;
        offer(next, search->width,
              (Path){path->logprob + one->logprob,
                     random_mix(path->text, (uint64_t)one->token),
                     path->length + 1,
                     {path->history[1], one->token},
                     {before, one->token, frame, one->logprob},
                     false});
    }
}

/* Gives one more symbol to each path that is still in the frame, and returns how many there were,
 * or -1 after a failure. */
static int expand(const TransducerSearch *search, Buffer *links, int frame, bool only_blanks,
                  Beam *beam)
{
    const Path *staying[MAX_HYPOTHESES];
    int32_t histories[MAX_HYPOTHESES][TRANSDUCER_HISTORY];
    Query queries[MAX_HYPOTHESES];
    Beam next = {.count = 0};
    int count = 0;
    for (const Path *path = beam->paths; path < beam->paths + beam->count; path++) {
        if (path->moved_on) {
            offer(&next, search->width, *path);
            continue;
        }
        memcpy(histories[count], path->history, sizeof path->history);
        queries[count] = (Query){search->bans, .wanted = search->width + 1, .watching = true,
                                 .watched = search->blank};
        staying[count++] = path;
    }
    if (!count) return 0;
    if (!search->ask(search->user, frame, histories[0], queries, count)) return -1;
    /* Blanks go first, so that they are pooled before a label can push their twins out. */
    for (int i = 0; i < count; i++) {
        if (!queries[i].count) return -1;
        Path path = *staying[i];
        path.logprob += queries[i].watched_logprob;
        path.moved_on = true;
        offer(&next, search->width, path);
    }
    for (int i = 0; !only_blanks && i < count; i++) {
        if (staying[i]->length < search->max_length)
            offer_labels(search, links, frame, staying[i], &queries[i], &next);
    }
    *beam = next;
    return links->failed ? -1 : count;
}

static void spell(const Path *path, const Link *links, Hypothesis *out, Emissions *emissions)
{
    out->length = path->length;
    out->score = out->logprob = path->logprob;
    const Link *link = &path->last;
    for (int i = path->length - 1; i >= 0; i--) {
        out->tokens[i] = link->token;
        if (emissions) {
            emissions->frames[i] = link->frame;
            emissions->probabilities[i] = expf(link->logprob);
        }
        if (i) link = &links[link->before];
    }
}

int transducer_search(const TransducerSearch *search, Buffer *scratch, Hypothesis *found,
                      Emissions *emissions)
{
    buffer_truncate(scratch, 0);
    Beam beam = {{{.history = {search->history[0], search->history[1]}}}, 1};
    for (int frame = search->first_frame; frame < search->frames; frame++) {
        for (int i = 0; i < beam.count; i++) beam.paths[i].moved_on = false;
        for (int labels = 0, staying = 1; staying; labels++) {
            staying = expand(search, scratch, frame, labels == MOST_LABELS_IN_A_FRAME, &beam);
            if (staying < 0) return 0;
        }
    }
    for (int i = 0; i < beam.count; i++)
        spell(&beam.paths[i], (const Link *)scratch->data, &found[i], i ? NULL : emissions);
    return beam.count;
}
