/* Sets part of a corpus aside for validation. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "data/corpus/corpus.h"
#include "data/manifest/builder.h"

#define SHARE 0.05
#define MOST_SHARE 0.2
#define MOST_SECONDS 3600.0
#define MOST_OVERSHOOT 3 /* times the target, which whole groups seldom meet exactly */

typedef enum { BY_SPEAKER, BY_RECORDING, BY_ROW } Grouping;

/* A group is known by its first row, and lies at that place in an array. */
typedef struct {
    double seconds; /* 0 where no group lies */
    bool held;
} Group;

typedef struct {
    const Corpus *corpus;
    size_t *group_of; /* by row */
    Group *groups;
    size_t *order;       /* a shuffle of the rows */
    double target, most; /* in seconds */
} Split;

static bool form_groups(Split *split, Grouping grouping, Error *error)
{
    const Manifest *manifest = &split->corpus->manifest;
    memset(split->groups, 0, manifest->count * sizeof *split->groups);
    IdIndex names = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        const char *name = grouping == BY_ROW ? row->id : row->source ? row->source : row->audio;
        if (grouping == BY_SPEAKER && row->speaker) name = row->speaker;
        size_t earlier = ID_ABSENT;
        ok = id_index_add(&names, (TextSpan){(char *)name, strlen(name)}, i, &earlier, error);
        split->group_of[i] = earlier == ID_ABSENT ? i : earlier;
        split->groups[split->group_of[i]].seconds += split->corpus->seconds[i];
    }
    id_index_free(&names);
    return ok;
}

/* Whether the groups that fit come near enough to the target. */
static bool choose_groups(Split *split)
{
    double held = 0;
    for (size_t i = 0; i < split->corpus->manifest.count && held < split->target; i++) {
        Group *group = &split->groups[split->order[i]];
        group->held = held + group->seconds <= split->most;
        if (group->held) held += group->seconds;
    }
    return held >= split->target / 2;
}

static bool choose_rows(Split *split, Error *error)
{
    for (Grouping grouping = BY_SPEAKER; grouping <= BY_ROW; grouping++) {
        if (!form_groups(split, grouping, error)) return false;
        if (choose_groups(split)) return true;
    }
    /* There are so few rows that each is a large share. */
    for (size_t i = 0; i < split->corpus->manifest.count; i++)
        split->groups[i].held = i == split->order[0];
    return true;
}

static bool is_held(const Split *split, size_t row)
{
    return split->groups[split->group_of[row]].held;
}

static bool copy_strings(Builder *builder, Utterance *row, Error *error)
{
    const char **strings[] = {&row->id,          &row->audio,       &row->text, &row->speaker,
                              &row->language,    &row->translation, &row->file, &row->source,
                              &row->time_column, &row->track};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (!*strings[i]) continue;
        *strings[i] = builder_join(builder, *strings[i], "", error).data;
        if (!*strings[i]) return false;
    }
    return true;
}

static bool copy_held_rows(const Split *split, Corpus *valid, Error *error)
{
    const Corpus *train = split->corpus;
    size_t count = 0;
    for (size_t i = 0; i < train->manifest.count; i++) count += is_held(split, i);
    Builder builder = {.manifest.rows = allocate(count, sizeof(Utterance), error)};
    Manifest *manifest = &builder.manifest;
    valid->seconds = allocate(count, sizeof *valid->seconds, error);
    bool ok = manifest->rows && valid->seconds;
    for (size_t i = 0; ok && i < train->manifest.count; i++) {
        if (!is_held(split, i)) continue;
        valid->seconds[manifest->count] = train->seconds[i];
        manifest->rows[manifest->count] = train->manifest.rows[i];
        ok = copy_strings(&builder, &manifest->rows[manifest->count++], error);
    }
    if (!builder_finish(&builder, ok, &valid->manifest)) corpus_free(valid);
    return ok;
}

static void drop_held_rows(const Split *split, Corpus *train)
{
    size_t kept = 0;
    for (size_t i = 0; i < train->manifest.count; i++) {
        if (is_held(split, i)) continue;
        train->manifest.rows[kept] = train->manifest.rows[i];
        train->seconds[kept++] = train->seconds[i];
    }
    train->manifest.count = kept;
}

static bool move_held_rows(const Split *split, Corpus *train, Corpus *valid, Error *error)
{
    if (!copy_held_rows(split, valid, error)) return false;
    drop_held_rows(split, train);
    train->fingerprint = corpus_fingerprint(train);
    valid->fingerprint = corpus_fingerprint(valid);
    return true;
}

bool corpus_hold_out(Corpus *train, Corpus *valid, uint64_t seed, Error *error)
{
    return corpus_hold_out_enough(train, valid, 0, seed, error);
}

bool corpus_hold_out_enough(Corpus *train, Corpus *valid, double seconds, uint64_t seed,
                            Error *error)
{
    *valid = (Corpus){0};
    size_t count = train->manifest.count;
    if (count < 2) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: one row is too few to hold any out; add rows, or give a validation "
                    "manifest",
                    train->manifest.rows[0].file);
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) total += train->seconds[i];
    Split split = {.corpus = train,
                   .group_of = allocate(count, sizeof *split.group_of, error),
                   .groups = allocate(count, sizeof *split.groups, error),
                   .order = allocate(count, sizeof *split.order, error),
                   .target =
                       fmax(fmin(SHARE * total, MOST_SECONDS), fmin(MOST_SHARE * total, seconds))};
    split.most = fmin(MOST_OVERSHOOT * split.target, total / 3);
    bool ok = split.group_of && split.groups && split.order;
    if (ok) random_permutation(seed, split.order, count);
    ok = ok && choose_rows(&split, error) && move_held_rows(&split, train, valid, error);
    free(split.group_of);
    free(split.groups);
    free(split.order);
    return ok;
}

bool corpus_write_held(const Corpus *valid, const char *path, Error *error)
{
    Buffer ids = {0};
    for (size_t i = 0; i < valid->manifest.count; i++)
        buffer_printf(&ids, "%s\n", valid->manifest.rows[i].id);
    bool ok = buffer_check(&ids, error) && file_write(path, ids.data, ids.size, error);
    buffer_free(&ids);
    return ok;
}

bool corpus_hold_out_again(Corpus *train, Corpus *valid, const char *path, Error *error)
{
    *valid = (Corpus){0};
    size_t count = train->manifest.count, held = 0;
    Split split = {train, allocate(count, sizeof *split.group_of, error),
                   .groups = allocate(count, sizeof *split.groups, error)};
    Buffer list = {0};
    IdIndex ids = {0};
    bool ok = split.group_of && split.groups && file_read(path, LINES_MAX_FILE_BYTES, &list, error);
    for (TextSpan rest = {list.data, list.size}; ok && rest.data;)
        ok = id_index_add(&ids, span_take_cell(&rest, '\n'), 0, &(size_t){0}, error);
    for (size_t i = 0; ok && i < count; i++) {
        const char *id = train->manifest.rows[i].id;
        split.group_of[i] = i;
        split.groups[i].held = id_index_find(&ids, (TextSpan){(char *)id, strlen(id)}) != ID_ABSENT;
        held += split.groups[i].held;
    }
    ok = ok && (!held || held == count || move_held_rows(&split, train, valid, error));
    id_index_free(&ids);
    buffer_free(&list);
    free(split.group_of);
    free(split.groups);
    return ok;
}
