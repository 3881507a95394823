/* Takes a recording as a stream, and gathers the evidence of who speaks. Each second is segmented
 * twice and embedded once. The result depends on neither the threads nor how the audio arrives. */
#ifndef ASR_DIARIZE_ANALYSIS_H
#define ASR_DIARIZE_ANALYSIS_H

#include "diarize/activity.h"
#include "diarize/networks.h"

typedef struct {
    SpeakerNetworks *networks;
    Buffer samples;       /* floats, which the caller appends */
    int64_t first_sample; /* the number of the first of them */
    Activity activity;
    Evidence evidence;
    bool finished, failed;
} VoiceAnalysis;

VoiceAnalysis analysis_start(SpeakerNetworks *networks);

/* Whether a step can be taken. `ended` says that no more samples will come. */
bool analysis_ready(const VoiceAnalysis *analysis, bool ended);

/* Deals with up to a minute of audio. */
bool analysis_step(VoiceAnalysis *analysis, bool ended, Error *error);

/* Leaves out the samples that lie well beyond this time, and have not been used yet. */
void analysis_stop_at(VoiceAnalysis *analysis, double seconds);

void analysis_free(VoiceAnalysis *analysis);

#endif
