/* How well one or two systems tell who spoke, on a set of recordings. */
#ifndef ASR_SCORE_SPEAKERS_REPORT_H
#define ASR_SCORE_SPEAKERS_REPORT_H

#include "score/report/report.h"
#include "score/speakers/attribution.h"
#include "score/speakers/der.h"

typedef struct {
    DerTimes times;
    AttributionCounts words;
    size_t said_speakers, heard_speakers;
} SpeakerFigures;

typedef struct {
    const char *path;
    bool has_der, has_words;    /* both sides have times; both have text */
    SpeakerFigures *recordings; /* for each of the reference's */
    SpeakerFigures total;
    size_t miscounted; /* recordings with another number of speakers */
    size_t missing, extra;
} SpeakerSystem;

typedef struct {
    const ScoreOptions *options;
    Documents files[1 + MAX_SYSTEMS], uem;
    const Documents *reference;
    Unit unit;
    double collar;
    SpeakerSystem systems[MAX_SYSTEMS];
    size_t system_count;
} SpeakerReport;

/* As score_files. Call speaker_report_free even if it fails. */
bool speaker_report_make(SpeakerReport *report, const ScoreOptions *options,
                         const char *const *paths, size_t count, Notes notes, Error *error);
void speaker_report_free(SpeakerReport *report);

#endif
