#include "align/align.h"

#include <math.h>

bool align_set_options(asr_options *options, bool chose_task, Error *error)
{
    return asr_options_set(options, "word-times", "true", error) == ASR_OK &&
           (chose_task || asr_options_set(options, "task", "transcribe", error) == ASR_OK);
}

bool align_recognize(asr_recognizer *recognizer, asr_job *job, Reference *reference,
                     AlignProgress progress, Error *error)
{
    while (asr_job_running(job)) {
        if (asr_recognizer_step(recognizer, error) != ASR_OK) return false;
        for (const asr_segment *segment; (segment = asr_job_poll(job));)
            reference_add_hypothesis(reference, segment);
        if (progress.report) progress.report(progress.user, asr_job_position(job));
    }
    return true;
}

/* Of the words that are linked to `*next`, which then points past them. */
static bool add_segment(Transcript *transcript, const asr_word **next, Error *error)
{
    asr_segment segment = {.start = (*next)->start,
                           .words = *next,
                           .temperature = NAN,
                           .avg_logprob = NAN,
                           .compression_ratio = NAN,
                           .no_speech_prob = NAN};
    Buffer text = {0};
    for (const asr_word *word = segment.words; word; word = word->next) {
        buffer_append_text(&text, word->text);
        segment.end = word->end;
        *next = word + 1;
    }
    segment.text = buffer_text(&text);
    bool ok = buffer_check(&text, error) && transcript_add(transcript, &segment, 0, error);
    buffer_free(&text);
    return ok;
}

bool align_transcript(Reference *reference, const TranscriptSummary *summary,
                      Transcript *transcript, Error *error)
{
    bool ok = reference_time(reference, summary->duration, error);
    const asr_word *next = reference->words, *end = next + reference->word_count;
    while (ok && next < end) ok = add_segment(transcript, &next, error);
    return ok && transcript_end(transcript, summary, error);
}
