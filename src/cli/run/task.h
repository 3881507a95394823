/* One input on its way through the recogniser, with a writer for each format it needs. */
#ifndef ASR_CLI_RUN_TASK_H
#define ASR_CLI_RUN_TASK_H

#include "cli/files/journal.h"
#include "cli/files/output.h"
#include "cli/run/plan.h"

typedef struct {
    const asr_options *options;
    bool language_given; /* then a manifest's languages are ignored */
    bool channel_given, separate_channels;
    asr_script *script;     /* if set, it is timed by what is heard, and written in its place */
    const Journal *journal; /* of an output file that is not in a folder, or NULL */
    const char *channel_names, *channel_speakers; /* as typed for separate channels, or NULL */
} JobOptions;

/* What may be speech, and has no text. */
typedef struct {
    size_t count;
    double seconds;
    asr_range first[4];
} LeftOutNote;

typedef struct Task {
    struct Task *next;
    const Plan *plan;
    const Input *input;
    const JobOptions *options;
    asr_recording *recording; /* NULL once the task has ended */
    asr_transcript *heard;    /* for a script */
    uint64_t key;             /* in the journal */
    bool has_text;
    bool away;            /* another rank has it */
    bool complete;        /* it ended with all its audio transcribed */
    bool unwritten;       /* an output failed */
    bool damaged;         /* its audio is, so that another run would get no further */
    LeftOutNote left_out; /* once it has ended */
    bool silent;          /* it is complete, and has no words */
    bool is_resumable;    /* a journal keeps its segments */
    Journal journal;      /* of its outputs in a folder */
    double seconds;       /* of audio transcribed, once it has ended */
    size_t count;
    struct {
        const asr_format *format;
        asr_writer *writer;
        Buffer text;   /* that is ready; it has failed if the writer has */
        Output output; /* zeroed if the destination is not a folder, or after a failed write */
    } parts[];
} Task;

/* For the plan's input at `index`. */
Task *task_create(const Plan *plan, size_t index, const JobOptions *options, Error *error);

/* After a failure, end the task. */
bool task_submit(Task *task, asr_recognizer *recognizer, Error *error);

/* How many jobs it has open. */
size_t task_job_count(const Task *task);

/* Renders the segments that have finished. */
void task_poll(Task *task);

/* Finishes the transcripts and frees the jobs. `fault` is NULL if all went well. A task that ends
 * in a fault with nothing transcribed gives no text at all, unless `always_write` is set. */
void task_end(Task *task, const Error *fault, bool always_write);

/* Puts the manifest's file and line, if the task has one, before the message. */
void task_locate(const Task *task, Error *error);

void task_free(Task *task);

#endif
