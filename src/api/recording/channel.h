/* The segments of one job: first those in the checkpoints of earlier runs, then the rest, which go
 * into new checkpoints as they finish. Of a job that labels speakers the checkpoints have the
 * drafts, and the job is given them back. */
#ifndef ASR_API_RECORDING_CHANNEL_H
#define ASR_API_RECORDING_CHANNEL_H

#include "base/json.h"
#include "transcript/segment.h"

/* Start from {job, number}. */
typedef struct {
    asr_job *job;
    int number;     /* from 1, or 0 for the mix */
    asr_save *save; /* or NULL */
    void *user;
    double resumed;     /* seconds that earlier runs had done */
    json_t *end;        /* what an earlier run found, if it finished; the job is then freed */
    SegmentQueue queue; /* what has not been taken yet */
    size_t count;       /* of the segments since the recording began */
    Segment *current;   /* the last that was taken */
    Buffer left_out;    /* of asr_range: what is in the checkpoints */
    bool out_of_memory;
} Channel;

/* For a job that has just been submitted. The array has the checkpoints of every channel. */
void channel_resume(Channel *channel, const json_t *checkpoints);

/* Takes over what the job has finished. */
void channel_collect(Channel *channel);

/* The next of those, or NULL. It lasts until the next call. */
Segment *channel_take(Channel *channel);

/* These are like asr_job's. */
bool channel_running(const Channel *channel);
bool channel_check(const Channel *channel, Error *error);
double channel_position(const Channel *channel);
double channel_duration(const Channel *channel);
const char *channel_language_name(const Channel *channel);
const char *channel_model(const Channel *channel);
const char *channel_task(const Channel *channel);
bool channel_labels_speakers(const Channel *channel);
const asr_turn *channel_turns(const Channel *channel, size_t *count);

/* Adds to a list of asr_range. */
void channel_add_left_out(const Channel *channel, Buffer *ranges);

void channel_free(Channel *channel);

#endif
