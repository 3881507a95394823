/* The error rates of one or two systems on a set of references, with all that a report shows. */
#ifndef ASR_SCORE_REPORT_REPORT_H
#define ASR_SCORE_REPORT_REPORT_H

#include "score/confusions.h"
#include "score/input/transcripts.h"
#include "score/resample.h"
#include "text/normalize/normalize.h"

enum { MAX_SYSTEMS = 2, SHOWN_CONFUSIONS = 20 };
enum { AGAINST_AUTO, AGAINST_TEXT, AGAINST_TRANSLATION };
#define SIGNIFICANCE 0.05

/* As the flags of `asr score`. */
typedef struct {
    int normalize;      /* a Normalizer */
    int against;        /* an AGAINST_ code */
    int form, hyp_form; /* a TranscriptForm; for the second, 1 more than that, or 0 for the same */
    int resamples, seed;
    bool wer, cer, ignore_spaces, bleu, details, allow_missing;
    double collar; /* for speakers, as are the next two; NAN if it was not given */
    bool skip_overlap;
    char *uem;
} ScoreOptions;

typedef struct {
    const char *name; /* "" for the utterances that have none */
    size_t utterances;
    ErrorCounts counts;
} SpeakerErrors;

/* One file of hypotheses. `rows`, `texts` and `edits` have an item for each reference row. */
typedef struct {
    const char *path;
    const Utterance **rows; /* NULL where the hypothesis is missing */
    size_t missing, extra;
    const Utterance *first_extra;
    char **texts, **edits; /* normalised; EDIT_ codes */
    ErrorCounts counts;
    size_t wrong_utterances;
    CountTable rate_table, bleu_table, chrf_table;
    Estimate rate, bleu, chrf;
    Confusions confusions; /* with --details, as are the speakers */
    SpeakerErrors *speakers;
    size_t speaker_count;
} ScoredSystem;

typedef struct {
    Estimate estimate; /* the second system's figure minus the first's */
    double p_value;
} Difference;

typedef struct {
    const ScoreOptions *options;
    Manifest files[1 + MAX_SYSTEMS];
    Unit unit;
    const char *path; /* of the reference, as are the next four */
    const Manifest *reference;
    TranscriptForm form;
    bool uses_translation;
    char **texts; /* normalised */
    ScoredSystem systems[MAX_SYSTEMS];
    size_t system_count;
    Difference rate_difference, bleu_difference, chrf_difference;
} ScoreReport;

/* Reads the file of references and then from 1 to MAX_SYSTEMS of hypotheses, and works out every
 * figure. It borrows the options and the paths. Call score_free even if it fails. */
bool score_files(ScoreReport *report, const ScoreOptions *options, const char *const *paths,
                 size_t count, Notes notes, Error *error);

/* The same for one system's texts in memory, which are numbered from 1. */
bool score_texts(ScoreReport *report, const ScoreOptions *options, const char *const *references,
                 const char *const *hypotheses, size_t count, Error *error);

/* What the options say of the files. `forms` has room for 1 + MAX_SYSTEMS, and is borrowed. */
ScoredPaths score_paths(const ScoreOptions *options, const char *const *paths, size_t count,
                        TranscriptForm *forms, Notes notes);

/* What they ask to count, or else what suits the references. */
Unit score_unit(const ScoreOptions *options, ScriptTally references);

WordAlignment score_alignment(const ScoreReport *report, const ScoredSystem *system, size_t row);
bool score_is_wrong(const ScoredSystem *system, size_t row);
void score_free(ScoreReport *report);

#endif
