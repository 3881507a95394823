/* What `asr score` works out, between reading the files and printing the report. */
#ifndef ASR_CLI_COMMANDS_SCORE_H
#define ASR_CLI_COMMANDS_SCORE_H

#include "data/transcripts/transcripts.h"
#include "score/confusions.h"
#include "score/resample.h"

enum { MAX_SYSTEMS = 2, SHOWN_CONFUSIONS = 20 };
enum { AGAINST_AUTO, AGAINST_TEXT, AGAINST_TRANSLATION };
#define SIGNIFICANCE 0.05

typedef struct {
    int normalize, against, form, hyp_form, resamples, seed;
    bool cer, ignore_spaces, bleu, details, json, allow_missing;
} ScoreOptions;

typedef struct {
    const char *name; /* "" for the utterances that have none */
    size_t utterances;
    ErrorCounts counts;
} Speaker;

/* One file of hypotheses. `rows`, `texts` and `edits` have an item for each reference row. */
typedef struct {
    const char *path;
    const Utterance **rows; /* NULL where the hypothesis is missing */
    size_t missing, extra;
    const Utterance *first_extra;
    char **texts, **edits; /* normalised; EDIT_ codes */
    ErrorCounts counts;
    size_t wrong_utterances;
    Tally rate_tally, bleu_tally, chrf_tally;
    Estimate rate, bleu, chrf;
    Confusions confusions; /* with --details, as are the speakers */
    Speaker *speakers;
    size_t speaker_count;
} System;

typedef struct {
    Estimate estimate; /* the second system's figure minus the first's */
    double p_value;
} Difference;

typedef struct {
    const ScoreOptions *options;
    Unit unit;
    const char *path; /* of the reference, as are the next four */
    const Manifest *reference;
    TranscriptForm form;
    bool uses_translation;
    char **texts; /* normalised */
    System systems[MAX_SYSTEMS];
    size_t system_count;
    Difference rate_difference, bleu_difference, chrf_difference;
} Report;

/* Fills in the system's rows and what is missing or extra. */
bool score_pair(const Report *report, const Manifest *hypotheses, TranscriptForm form,
                System *system, Error *error);

/* Fills in everything else, once the systems are paired. */
bool score_measure(Report *report, Error *error);

WordAlignment score_alignment(const Report *report, const System *system, size_t row);
bool score_is_wrong(const System *system, size_t row);
void score_free(Report *report);

/* Both write to standard output. */
void score_print_text(const Report *report);
bool score_print_json(const Report *report, Error *error);

#endif
