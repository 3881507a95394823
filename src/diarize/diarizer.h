/* The stage of a job that says who spoke. It hears the audio as that is read, and holds the
 * segments back as drafts, since nobody's label is sure until the whole recording has been heard.
 *
 *     audio > analysis > clustering > each word's speaker > segments split at each change */
#ifndef ASR_DIARIZE_DIARIZER_H
#define ASR_DIARIZE_DIARIZER_H

#include "diarize/analysis.h"
#include "diarize/label.h"
#include "diarize/voices.h"

typedef struct {
    SpeakerCount wanted;
    double offset; /* the time of the first sample */
    SplitRules split;
    bool drops_words;         /* they were timed only for this */
    const KnownVoice *voices; /* borrowed, or NULL */
} DiarizerSettings;

typedef struct {
    DiarizerSettings settings;
    VoiceAnalysis analysis;
    KnownVoice *own_voices;
    SegmentQueue drafts;
    Segment *shown; /* the last draft that its caller has seen */
    bool finished;
    Buffer turns; /* of asr_turn, once it has finished */
    char *labels[MAX_SPEAKERS];
} Diarizer;

Diarizer *diarizer_create(SpeakerNetworks *networks, DiarizerSettings settings, Error *error);

/* Accepts NULL. */
void diarizer_free(Diarizer *diarizer);

/* The next draft that has not been shown, or NULL. It lasts until the diarizer finishes. */
const asr_segment *diarizer_show_draft(Diarizer *diarizer);

/* Adds a copy of a draft that was shown in an earlier run. */
bool diarizer_restore_draft(Diarizer *diarizer, const asr_segment *draft, Error *error);

/* Labels the drafts, and moves them to `out`. If the analysis has not finished, it goes on only as
 * far as they do. */
bool diarizer_finish(Diarizer *diarizer, SegmentQueue *out, Error *error);

#endif
