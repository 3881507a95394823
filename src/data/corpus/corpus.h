/* A manifest whose rows have been checked for training. docs/training-data.md lists the checks. Any
 * number of threads may read a Corpus. */
#ifndef ASR_DATA_CORPUS_CORPUS_H
#define ASR_DATA_CORPUS_CORPUS_H

#include "base/progress.h"
#include "data/manifest/manifest.h"
#include "text/tokenizer/tokenizer.h"

#define CORPUS_SHORTEST_SECONDS 0.1

/* A row of text is batched and held out as if its source and text were read aloud at this rate. */
#define CHARACTERS_A_SECOND 15.0

typedef struct {
    Manifest manifest;    /* good rows only, and at least one */
    double *seconds;      /* of each */
    uint64_t fingerprint; /* of ids, texts and lengths, not of the manifest's path */
} Corpus;

/* The callbacks run on the caller's thread. */
typedef struct {
    double longest_seconds;
    int longest_text; /* in characters */
    bool skip_bad_rows;
    void (*report)(void *user, const Error *bad_row); /* may be NULL */
    void *user;
    Progress progress;          /* in rows */
    int threads;                /* 0 for every core */
    bool translate;             /* each row's translation becomes its text */
    const Tokenizer *tokenizer; /* optional: for a limit on a text's tokens too */
    int longest_tokens;
    bool from_text;        /* rows have a source, of up to `longest_text`, in place of audio */
    double held_seconds;   /* for corpus_hold_out_enough, if any are held out */
    const char *held_list; /* optional: for corpus_hold_out_again, in place of that */
} CorpusRules;

/* Reports every bad row by file and line, then fails with their number unless they are skipped.
 * Failure leaves the corpus zeroed. */
bool corpus_open(Corpus *corpus, const char *manifest, const CorpusRules *rules, Error *error);

/* Moves about a twentieth of `train` to a new corpus: whole speakers if possible, else whole
 * recordings, else rows. Free the two in any order. Failure changes nothing but to zero `valid`. */
bool corpus_hold_out(Corpus *train, Corpus *valid, uint64_t seed, Error *error);

/* The same, and up to a fifth if a twentieth is less than `seconds`. */
bool corpus_hold_out_enough(Corpus *train, Corpus *valid, double seconds, uint64_t seed,
                            Error *error);

/* Writes the ids of the rows that were held out, one on each line. */
bool corpus_write_held(const Corpus *valid, const char *path, Error *error);

/* Holds out the rows of such a list, whatever others have come or gone. If that would be none of
 * them or all, it leaves `valid` empty. */
bool corpus_hold_out_again(Corpus *train, Corpus *valid, const char *path, Error *error);

/* Appends the tokens of a row's text after a space, as it would follow other text. */
bool corpus_encode(const Tokenizer *tokenizer, const Utterance *row, Buffer *tokens, Error *error);

/* A row's length at 16 kHz. */
size_t corpus_samples(const Corpus *corpus, size_t row);

double corpus_minutes(const Corpus *corpus);

/* Computes what `fingerprint` holds. */
uint64_t corpus_fingerprint(const Corpus *corpus);

/* Does nothing to a zeroed corpus. */
void corpus_free(Corpus *corpus);

#endif
