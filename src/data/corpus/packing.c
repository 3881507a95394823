#include "data/corpus/packing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/random.h"
#include "data/corpus/epoch.h"
#include "frontend/features/augment.h"

enum { SITE_ORDER, SITE_SPEEDS, SITE_WINDOWS, SITE_SHUFFLE };
enum { DRAW_SINGLE, DRAW_TIMED, DRAW_PROMPTED, DRAW_SILENT, DRAW_LENGTH, DRAW_PAUSES };

/* A shorter beginning of a clip may hold no sound at all. */
enum { SHORTEST_CUT = ASR_SAMPLE_RATE / 5 };

bool packing_source_init(PackingSource *source, const Corpus *corpus, const Tokenizer *tokenizer,
                         Error *error)
{
    size_t rows = corpus->manifest.count;
    *source = (PackingSource){corpus, .token_offsets = allocate(rows + 1, sizeof(size_t), error)};
    bool ok = source->token_offsets;
    for (size_t i = 0; ok && i < rows; i++) {
        ok = corpus_encode(tokenizer, &corpus->manifest.rows[i], &source->tokens, error);
        source->token_offsets[i + 1] = source->tokens.size / sizeof(int32_t);
    }
    return ok;
}

void packing_source_free(PackingSource *source)
{
    buffer_free(&source->tokens);
    free(source->token_offsets);
    *source = (PackingSource){0};
}

static int compare_kinds(const Clip *a, const Clip *b)
{
    const char *first = a->source->corpus->manifest.rows[a->row].language;
    const char *second = b->source->corpus->manifest.rows[b->row].language;
    return strcmp(first ? first : "", second ? second : "");
}

/* Until they are placed, clips hold their shuffled order in `start`. */
static int compare_clips(const void *left, const void *right)
{
    const Clip *a = left, *b = right;
    int order = compare_kinds(a, b);
    return order ? order : (a->start > b->start) - (a->start < b->start);
}

/* Appends rows in random order, each at most once, until they last `seconds`, and groups them by
 * language. Returns how long they are. */
static double draw_clips(Buffer *clips, const PackingSource *source,
                         const PackingSettings *settings, double seconds, uint64_t key)
{
    const Corpus *corpus = source->corpus;
    size_t rows = corpus->manifest.count, first = clips->size, count = 0;
    size_t *order = calloc(rows, sizeof *order);
    clips->failed |= !order;
    if (order) random_permutation(random_mix(key, SITE_ORDER), order, rows);
    double taken = 0;
    for (; order && count < rows && taken < seconds; count++) {
        Speed speed = random_mix(random_mix(key, SITE_SPEEDS), count) % SPEED_COUNT;
        Clip clip = {source, order[count], speed_factor(speed, settings->speed), count, 0};
        size_t samples = corpus_samples(corpus, clip.row);
        if (augment_speed_length(samples, clip.speed) > settings->window_samples) clip.speed = 1;
        clip.length = augment_speed_length(samples, clip.speed);
        buffer_append(clips, &clip, sizeof clip);
        taken += corpus->seconds[clip.row];
    }
    if (count && !clips->failed) qsort(clips->data + first, count, sizeof(Clip), compare_clips);
    free(order);
    return taken;
}

static bool go_together(const Clip *a, const Clip *b)
{
    return a->source == b->source && compare_kinds(a, b) == 0;
}

/* Half of the windows that hold several clips are full, as in a long recording. */
static size_t draw_length(const PackingSettings *settings, uint64_t key)
{
    if (random_uniform(key, DRAW_SINGLE) < settings->single) return 0;
    return (size_t)((double)settings->window_samples *
                    fmin(2 * random_uniform(key, DRAW_LENGTH), 1));
}

/* Places the clips that fit, of which the first always does. */
static PackedWindow fill_window(Clip *clips, size_t left, const PackingSettings *settings,
                                uint64_t key)
{
    PackedWindow window = {clips, .timed = random_uniform(key, DRAW_TIMED) < settings->timed,
                           .key = key};
    size_t wanted = draw_length(settings, key), whole = settings->window_samples;
    int tokens = 1; /* the start of a clip that is cut off */
    for (Clip *clip = clips; clip < clips + left && go_together(clips, clip); clip++) {
        int more = 0;
        clip_tokens(clip, &more);
        tokens += more + 2 * window.timed;
        double pause = settings->pause * random_uniform(key, DRAW_PAUSES + window.count);
        size_t start = window.samples + (size_t)(pause * ASR_SAMPLE_RATE);
        if (!window.count) {
            start = MIN(start, whole - MIN(clip->length, whole));
        } else if (start + clip->length > wanted) {
            /* Decoding by timestamps relies on the model to leave such a clip for the next window.
             */
            if (window.timed && wanted == whole && start + SHORTEST_CUT <= whole) {
                window.cut_start = start;
                window.samples = whole;
            }
            break;
        } else if (tokens > settings->window_tokens) {
            break;
        }
        clip->start = start;
        window.samples = start + clip->length;
        window.count++;
    }
    return window;
}

static void fill_windows(Packing *packing, const PackingSettings *settings, uint64_t key)
{
    Clip *clips = (Clip *)packing->clips.data;
    size_t count = packing->clips.size / sizeof *clips;
    for (size_t at = 0, group = 0; at < count;) {
        uint64_t own = random_mix(key, at);
        if (!go_together(&clips[group], &clips[at])) group = at;
        PackedWindow window = fill_window(clips + at, count - at, settings, own);
        if (random_uniform(own, DRAW_PROMPTED) < settings->prompted) window.earlier = at - group;
        buffer_append(&packing->windows, &window, sizeof window);
        at += window.count;
        if (random_uniform(own, DRAW_SILENT) >= settings->silent) continue;
        PackedWindow quiet = {window.clips, .samples = window.clips->length, .timed = window.timed,
                              .key = random_mix(own, 0)};
        buffer_append(&packing->windows, &quiet, sizeof quiet);
    }
}

/* Shuffles the windows. Each batch takes those that bring it nearest to its length. */
static void cut_batches(Packing *packing, const PackingSettings *settings, uint64_t key)
{
    PackedWindow *windows = (PackedWindow *)packing->windows.data;
    size_t count = packing->windows.size / sizeof *windows, at = 0;
    for (size_t i = 1; i < count; i++) {
        PackedWindow *other = &windows[random_mix(key, i) % (i + 1)], moved = *other;
        *other = windows[i];
        windows[i] = moved;
    }
    size_t wanted = (size_t)(settings->batch_seconds * ASR_SAMPLE_RATE);
    buffer_append(&packing->cuts, &at, sizeof at);
    for (packing->batch_count = 0; at < count; packing->batch_count++) {
        size_t taken = 0;
        do {
            taken += windows[at++].samples;
        } while (at < count && taken + windows[at].samples / 2 < wanted);
        buffer_append(&packing->cuts, &at, sizeof at);
    }
}

bool packing_plan(Packing *packing, const PackingSource *source, const PackingSource *replay,
                  const PackingSettings *settings, int epoch, Error *error)
{
    uint64_t key = random_mix(settings->seed, (uint64_t)epoch);
    buffer_truncate(&packing->clips, 0);
    buffer_truncate(&packing->windows, 0);
    buffer_truncate(&packing->cuts, 0);
    double seconds = draw_clips(&packing->clips, source, settings, INFINITY, random_mix(key, 0));
    if (replay)
        draw_clips(&packing->clips, replay, settings, seconds * settings->replay,
                   random_mix(key, 1));
    if (!buffer_check(&packing->clips, error)) return false;
    fill_windows(packing, settings, random_mix(key, SITE_WINDOWS));
    if (!buffer_check(&packing->windows, error)) return false;
    cut_batches(packing, settings, random_mix(key, SITE_SHUFFLE));
    return buffer_check(&packing->cuts, error);
}

const PackedWindow *packing_batch(const Packing *packing, int batch, size_t *count)
{
    const size_t *cut = (const size_t *)packing->cuts.data + batch;
    *count = cut[1] - cut[0];
    return (const PackedWindow *)packing->windows.data + cut[0];
}

void packing_free(Packing *packing)
{
    buffer_free(&packing->clips);
    buffer_free(&packing->windows);
    buffer_free(&packing->cuts);
}
