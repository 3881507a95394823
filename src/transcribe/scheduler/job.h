/* One recording: it offers windows, and puts their segments back in order.
 *
 * By default the speech is cut at pauses into spans, which are independent and so can be decoded
 * together. With `reference`, there is one span at a time: it starts where the last result ended
 * and is prompted with the text so far. A live job has one span at a time too, for each round. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_JOB_H
#define ASR_TRANSCRIBE_SCHEDULER_JOB_H

#include "diarize/diarizer.h"
#include "transcribe/language/follow.h"
#include "transcribe/live/live.h"
#include "transcribe/scheduler/job_model.h"
#include "transcribe/windows/span.h"
#include "transcribe/windows/vad_filter.h"

typedef struct asr_job {
    struct asr_job *next;
    struct asr_recognizer *scheduler;
    JobModel own; /* cuts the spans */
    /* It then only identifies their languages, and other models write their text. */
    bool hands_over;
    JobModel helpers[2];     /* the main one and the other, once they are needed */
    const Model *writers[2]; /* those of them that have written */
    Buffer model_names;
    Frames frames;
    VadFilter vad_filter; /* between the frames and the spans, unless `no_vad` */
    Live live;            /* in its place, for live text */
    TextSource source;    /* in place of all three, for a text model */
    AudioSpan *spans;
    const ModelLanguage *language;         /* NULL until it is known */
    bool language_settled;                 /* else each window detects its own */
    bool follows_language;                 /* from one passage to the next */
    const ModelLanguage *current_language; /* of the last speech, if it does */
    LanguageScores first_languages;        /* of the first speech, if they were detected */
    bool has_heard_speech;                 /* else those are of the latest sound */
    int64_t frames_done;                   /* when it failed */
    int64_t resume_frame;                  /* an earlier job has delivered what lies before it */
    Buffer left_out;                       /* of asr_range, in order and apart */
    Diarizer *diarizer;                    /* NULL unless speakers are labelled */
    SegmentQueue finished;
    Segment *polled;
    int polled_count;
    Error error;
} Job;

/* With neither, audio will be pushed. */
typedef struct {
    const char *path, *text;
    const char *language;           /* optional: picks the track, if the settings name none */
    const atomic_bool *interrupted; /* optional */
    bool hands_over;
    bool needs_attention; /* for a plot */
} JobInput;

/* `settings` is NULL for the defaults. */
Job *job_create(const Model *model, const Settings *settings, JobInput input, Error *error);
void job_free(Job *job);

/* What a job borrows from its scheduler to find the speech. */
typedef struct {
    Prober *prober;
    const Transformer *vad;
} JobTools;

/* The span that the next window will come from, unless a new one must be cut. */
AudioSpan *job_waiting_span(const Job *job);

/* Which model decodes a span, or cuts the next if that is NULL. */
static inline const JobModel *job_model_of(const Job *job, const AudioSpan *span)
{
    return span && span->owner ? span->owner : &job->own;
}

/* Reads on, and returns the span of the next window, or NULL if none is ready. */
AudioSpan *job_next_window(Job *job, JobTools tools, bool may_wait, Window *window);

/* Notes a detected language. False if the window was only for detecting it, and is given back. */
bool job_learn_language(Job *job, AudioSpan *span, const ModelLanguage *language, bool like_speech);

/* The same in a job that follows the language. False if the span had to be divided, or failed. */
bool job_assign_languages(Job *job, AudioSpan *span, const LanguageRuns *runs, bool like_speech);

/* Notes that the speech among these frames, which have marks, has no text. */
void job_leave_out(Job *job, MelFrames mel);

void job_note_model(Job *job, const Model *model);

/* Takes over the segments. */
void job_finish_window(Job *job, AudioSpan *span, const DecodeResult *result, Coverage coverage,
                       bool failed, SegmentQueue *segments);

/* Drops the work that is left. None of it may be in a slot. */
void job_fail(Job *job, const Error *error);

/* Every segment that starts before this frame of the recording has finished. */
int64_t job_frames_done(const Job *job);

/* A job that labels speakers runs on a little after it has stopped recognising. */
bool job_recognizing(const Job *job);
bool job_running(const Job *job);
bool job_succeeded(const Job *job, Error *error);

/* Both strings are NULL while it is unknown. */
Language job_language(const Job *job);

/* Whether it will have another window soon, without waiting for its caller or for a result. */
bool job_has_more_windows(const Job *job);

bool job_wants_audio(const Job *job);
const asr_segment *job_poll(Job *job);

#endif
