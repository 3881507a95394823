/* Joins a job to its diarizer. All but the first do nothing to a job that has none. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_SPEAKERS_H
#define ASR_TRANSCRIBE_SCHEDULER_SPEAKERS_H

#include "diarize/tools.h"
#include "transcribe/scheduler/job.h"

/* Gives a new job a diarizer, if its settings ask for one. */
bool speakers_attach(Job *job, SpeakerTools *tools, Progress progress, Error *error);

/* Does a little of the diarizer's work. False while it is behind the audio that has been read. */
bool speakers_keep_up(Job *job);

/* Labels what there is, if the job has been stopped. */
void speakers_salvage(Job *job);

#endif
