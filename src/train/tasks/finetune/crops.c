#include "train/tasks/finetune/crops.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "data/manifest/builder.h"
#include "train/tasks/decoding.h"

/* In seconds. A piece's length is uniform in its logarithm. */
#define SHORTEST 1.0
#define LONGEST 12.0

/* A piece stops this far before its row's end, which a compressed file may place less exactly. */
#define SLACK 0.05

enum { LABELLED_AT_ONCE = 128 };

static void cut_row(const Utterance *row, double seconds, uint64_t key, Buffer *pieces)
{
    double at = 0;
    for (uint64_t draw = 0; at < seconds - SLACK; draw++) {
        double end =
            at + round(100 * SHORTEST * pow(LONGEST / SHORTEST, random_uniform(key, draw))) / 100;
        if (end > seconds - SHORTEST) end = seconds - SLACK;
        Utterance piece = *row;
        piece.start = row->start + at;
        piece.end = row->start + end;
        buffer_append(pieces, &piece, sizeof piece);
        at = end;
    }
}

static bool keep_piece(Builder *builder, Corpus *crops, Utterance piece, const char *text,
                       const CorpusRules *rules, Error *error)
{
    Buffer tokens = {0};
    piece.text = builder_join(builder, text, "", error).data;
    bool ok = piece.text && corpus_encode(rules->tokenizer, &piece, &tokens, error);
    if (ok && *text && tokens.size / sizeof(int32_t) <= (size_t)rules->longest_tokens) {
        /* Rounded down, so that reading it never runs beyond its end. */
        crops->seconds[builder->manifest.count] =
            (floor((piece.end - piece.start) * ASR_SAMPLE_RATE) - 1) / ASR_SAMPLE_RATE;
        builder->manifest.rows[builder->manifest.count++] = piece;
    }
    buffer_free(&tokens);
    return ok;
}

bool crops_make(Corpus *crops, const Corpus *whole, const CorpusRules *rules, Offline *labeller,
                Error *error)
{
    Buffer cut = {0};
    for (size_t i = 0; i < whole->manifest.count; i++)
        cut_row(&whole->manifest.rows[i], whole->seconds[i], i, &cut);
    const Utterance *pieces = (const Utterance *)cut.data;
    size_t count = cut.size / sizeof *pieces;
    Builder builder = {.manifest.rows = allocate(count, sizeof *pieces, error)};
    *crops = (Corpus){.seconds = allocate(count, sizeof *crops->seconds, error)};
    bool ok = builder.manifest.rows && crops->seconds && buffer_check(&cut, error);
    for (size_t first = 0; ok && first < count; first += LABELLED_AT_ONCE) {
        char *texts[LABELLED_AT_ONCE] = {0};
        size_t some = MIN(count - first, LABELLED_AT_ONCE);
        ok = progress_report(rules->progress, "labelling short pieces", first, count, error) &&
             decode_rows(labeller, pieces + first, some, texts, error);
        for (size_t i = 0; i < some; i++) {
            ok = ok && keep_piece(&builder, crops, pieces[first + i], texts[i], rules, error);
            free(texts[i]);
        }
    }
    buffer_free(&cut);
    ok = ok && (builder.manifest.count ||
                FAIL(error, ASR_ERROR_FORMAT, "%s: the model hears no speech in it",
                     whole->manifest.rows[0].file));
    return builder_finish(&builder, ok, &crops->manifest);
}
