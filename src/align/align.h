/* Finds the times of a transcript that already exists, by matching it with a recogniser's.
 *
 *     reference_read(&reference, "talk.txt", &error);
 *     align_set_options(options, false, &error);
 *     asr_job_submit_file(recognizer, options, "talk.flac", &job, &error);
 *     align_recognize(recognizer, job, &reference, (AlignProgress){0}, &error);
 *     align_transcript(&reference, &summary, &transcript, &error);
 *
 * A caller that steps the recogniser itself uses reference_add_hypothesis in place of
 * align_recognize. */
#ifndef ASR_ALIGN_ALIGN_H
#define ASR_ALIGN_ALIGN_H

#include "align/reference.h"
#include "transcript/formats/writer.h"

/* Asks for word times and, unless the caller `chose_task`, for the language that is spoken. */
bool align_set_options(asr_options *options, bool chose_task, Error *error);

typedef struct {
    void (*report)(void *user, double seconds); /* of the job's audio that are done; may be NULL */
    void *user;
} AlignProgress;

/* Runs the job to its end. Fails only if the recogniser does, so ask asr_job_status afterwards. */
bool align_recognize(asr_recognizer *recognizer, asr_job *job, Reference *reference,
                     AlignProgress progress, Error *error);

/* Times the reference, and fills an empty transcript with its segments and the job's summary. What
 * the transcript has as left out is the speech that is not in the text. */
bool align_transcript(Reference *reference, const TranscriptSummary *summary,
                      Transcript *transcript, Error *error);

/* The format of the subtitles that the reference was read from, or NULL. */
const Format *align_own_format(const Reference *reference);

#endif
