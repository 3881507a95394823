#include "data/corpus/epoch.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "frontend/features/augment.h"

/* Batches have no padding to save, so lengths may mix: a rank is a length times up to this. */
#define BLUR 3.0

enum { SITE_ROWS, SITE_SPEEDS, SITE_JOINS, SITE_RANKS, SITE_MASKS, SITE_BATCHES };

bool epoch_init(Epoch *epoch, const Corpus *corpus, const LoaderSettings *settings,
                const size_t *token_offsets, Error *error)
{
    size_t rows = corpus->manifest.count;
    double seconds = 0;
    for (size_t i = 0; i < rows; i++) seconds += corpus->seconds[i];
    size_t batches = (size_t)fmax(1, fmin(ceil(seconds / settings->batch_seconds), (double)rows));
    *epoch = (Epoch){.corpus = corpus,
                     .settings = settings,
                     .token_offsets = token_offsets,
                     .batch_count = batches,
                     .pieces = allocate(rows, sizeof *epoch->pieces, error),
                     .chains = allocate(rows, sizeof *epoch->chains, error),
                     .cuts = allocate(batches + 1, sizeof *epoch->cuts, error),
                     .order = allocate(rows, sizeof *epoch->order, error)};
    return epoch->pieces && epoch->chains && epoch->cuts && epoch->order;
}

void epoch_free(Epoch *epoch)
{
    free(epoch->pieces);
    free(epoch->chains);
    free(epoch->cuts);
    free(epoch->order);
    *epoch = (Epoch){0};
}

static size_t piece_samples(const Epoch *epoch, ChainLink piece)
{
    return augment_speed_length(corpus_samples(epoch->corpus, piece.row),
                                speed_factor(piece.speed, epoch->settings->speed));
}

static bool fits(const Epoch *epoch, size_t samples)
{
    return (double)samples <= epoch->settings->longest_seconds * ASR_SAMPLE_RATE;
}

static void arrange(Epoch *epoch, size_t count, uint64_t key)
{
    for (size_t i = 0; i < count; i++) epoch->order[i] = i;
    if (epoch->settings->augment) random_permutation(key, epoch->order, count);
}

static void choose_pieces(Epoch *epoch, uint64_t key)
{
    size_t rows = epoch->corpus->manifest.count;
    bool varied = epoch->settings->augment && epoch->settings->speed > 0;
    arrange(epoch, rows, random_mix(key, SITE_ROWS));
    for (size_t i = 0; i < rows; i++) {
        ChainLink piece = {epoch->order[i], SPEED_NORMAL};
        if (varied) piece.speed = random_mix(random_mix(key, SITE_SPEEDS), i) % SPEED_COUNT;
        if (!fits(epoch, piece_samples(epoch, piece))) piece.speed = SPEED_NORMAL;
        epoch->pieces[i] = piece;
    }
}

/* Leaves at least one chain for every batch. Returns their number. */
static size_t join_pieces(Epoch *epoch, uint64_t key)
{
    const LoaderSettings *settings = epoch->settings;
    size_t rows = epoch->corpus->manifest.count, count = 0, tokens = 0;
    for (size_t i = 0; i < rows; i++) {
        const ChainLink *piece = &epoch->pieces[i];
        size_t samples = piece_samples(epoch, *piece);
        size_t more = epoch->token_offsets[piece->row + 1] - epoch->token_offsets[piece->row];
        bool joins = count && settings->augment && count + rows - i > epoch->batch_count &&
                     random_uniform(random_mix(key, SITE_JOINS), i) < settings->join &&
                     fits(epoch, epoch->chains[count - 1].samples + samples) &&
                     tokens + more <= (size_t)settings->longest_tokens;
        if (!joins) {
            uint64_t masks = random_mix(random_mix(key, SITE_MASKS), i);
            epoch->chains[count++] = (Chain){.pieces = piece, .key = masks};
            tokens = 0;
        }
        epoch->chains[count - 1].count++;
        epoch->chains[count - 1].samples += samples;
        tokens += more;
    }
    return count;
}

static int compare_ranks(const void *left, const void *right)
{
    const Chain *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->pieces > b->pieces) - (a->pieces < b->pieces);
}

static void sort_loosely(Chain *chains, size_t count, uint64_t key)
{
    for (size_t i = 0; i < count; i++)
        chains[i].rank = (double)chains[i].samples * (1 + (BLUR - 1) * random_uniform(key, i));
    qsort(chains, count, sizeof *chains, compare_ranks);
}

/* Each batch takes the chains that bring it nearest to an even share of what is left. */
static void cut_batches(Epoch *epoch, size_t count)
{
    const Chain *chains = epoch->chains;
    size_t left = 0, at = 0;
    for (size_t i = 0; i < count; i++) left += chains[i].samples;
    for (size_t batch = 0; batch < epoch->batch_count; batch++) {
        size_t later = epoch->batch_count - batch - 1, share = left / (later + 1), taken = 0;
        do {
            taken += chains[at++].samples;
        } while (at + later < count && taken + chains[at].samples / 2 < share);
        left -= taken;
        epoch->cuts[batch + 1] = at;
    }
}

static int compare_batches(const void *left, const void *right, void *user)
{
    const Epoch *epoch = user;
    size_t batches[] = {*(const size_t *)left, *(const size_t *)right}, samples[2] = {0};
    for (int i = 0; i < 2; i++) {
        for (size_t at = epoch->cuts[batches[i]]; at < epoch->cuts[batches[i] + 1]; at++)
            samples[i] += epoch->chains[at].samples;
    }
    if (samples[0] != samples[1]) return samples[0] < samples[1] ? -1 : 1;
    return (batches[0] > batches[1]) - (batches[0] < batches[1]);
}

/* Ranks take batches in turn and wait for the slowest, so neighbours should be of one size. */
static void level_neighbours(Epoch *epoch)
{
    enum { GROUP = 16 };
    for (size_t first = 0; first + GROUP <= epoch->batch_count; first += GROUP)
        qsort_r(epoch->order + first, GROUP, sizeof *epoch->order, compare_batches, epoch);
}

void epoch_plan(Epoch *epoch, int number)
{
    uint64_t key = random_mix(epoch->settings->seed, (uint64_t)number);
    choose_pieces(epoch, key);
    size_t count = join_pieces(epoch, key);
    if (epoch->settings->augment) sort_loosely(epoch->chains, count, random_mix(key, SITE_RANKS));
    cut_batches(epoch, count);
    arrange(epoch, epoch->batch_count, random_mix(key, SITE_BATCHES));
    if (epoch->settings->augment) level_neighbours(epoch);
}

const Chain *epoch_batch(const Epoch *epoch, size_t batch, size_t *count)
{
    const size_t *cut = &epoch->cuts[epoch->order[batch]];
    *count = cut[1] - cut[0];
    return epoch->chains + cut[0];
}
