#include "align/align.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "align/retime.h"
#include "align/unspoken.h"
#include "transcript/fit_words.h"
#include "transcript/ranges.h"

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

static const asr_segment undecoded = {
    .temperature = NAN, .avg_logprob = NAN, .compression_ratio = NAN, .no_speech_prob = NAN};

/* "Well (laughs), no" keeps its comma. */
static const char *punctuation_left(const char *aside)
{
    const char *end = aside + strlen(aside), *left = end;
    while (left > aside && strchr(",.;:!?", left[-1])) left--;
    return left > aside && strchr(")]}>*", left[-1]) ? left : end;
}

/* Fills `kept` from the words from `first` to before `end`, with texts that lie in `texts`, and
 * returns how many there are. */
static size_t keep_words(const Reference *reference, size_t first, size_t end, asr_word *kept,
                         Buffer *texts)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        const char *text = reference->words[i].text;
        if (reference_keeps(reference, i)) {
            if (count) buffer_append(texts, "", 1);
            kept[count++] = reference->words[i];
            buffer_append_text(texts, text);
        } else if (texts->size && !strchr(",.;:!?", texts->data[texts->size - 1])) {
            buffer_append_text(texts, punctuation_left(text));
        }
    }
    const char *text = texts->data;
    for (size_t i = 0; !texts->failed && i < count; text += strlen(text) + 1, i++) {
        kept[i].text = text;
        kept[i].next = i + 1 < count ? &kept[i + 1] : NULL;
    }
    return texts->failed ? 0 : count;
}

static bool add_segment(const Reference *reference, size_t first, size_t end, asr_word *kept,
                        Transcript *transcript, Error *error)
{
    Buffer texts = {0}, text = {0};
    size_t count = keep_words(reference, first, end, kept, &texts);
    for (size_t i = 0; i < count; i++) buffer_append_text(&text, kept[i].text);
    bool ok = buffer_check(&texts, error) && buffer_check(&text, error);
    if (ok && count) {
        const Cue *source = reference->origins[first].source;
        asr_segment segment = undecoded;
        segment.start = kept->start;
        segment.end = kept[count - 1].end;
        segment.text = text.data;
        segment.words = kept;
        segment.speaker = source ? source->speaker : NULL;
        ok = transcript_add(transcript, &segment, source ? source->channel : 0, error);
    }
    buffer_free(&texts);
    buffer_free(&text);
    return ok;
}

static bool add_lines(const Reference *reference, asr_word *kept, Transcript *transcript,
                      Error *error)
{
    bool ok = true;
    for (size_t first = 0, last = 0; ok && last < reference->word_count; last++) {
        if (reference->words[last].next) continue;
        ok = add_segment(reference, first, last + 1, kept, transcript, error);
        first = last + 1;
    }
    return ok;
}

/* `words` are those that were timed within the cue. Its notes and names are not among them. */
static bool add_cue(const Cue *cue, const asr_word *words, size_t count, Transcript *transcript,
                    Error *error)
{
    if (!cue->text[strspn(cue->text, " \n")]) return true;
    asr_segment segment = undecoded;
    segment.start = cue->start;
    segment.end = cue->end;
    segment.speaker = cue->speaker;
    segment.text = text_format(error, " %s", cue->text + (*cue->text == ' '));
    bool ok = segment.text && transcript_add(transcript, &segment, cue->channel, error) &&
              segment_fit_words(transcript->segments.last, words, count, error);
    free((char *)segment.text);
    const asr_word *fitted = ok ? transcript->segments.last->public.words : NULL;
    for (asr_word *word = (asr_word *)fitted; word; word = (asr_word *)word->next) {
        word->start = fmax(cue->start, fmin(cue->end, word->start));
        word->end = fmax(word->start, fmin(cue->end, word->end));
        if (isnan(word->probability)) word->probability = 0;
    }
    return ok;
}

static bool add_cues(Reference *reference, asr_word *kept, Transcript *transcript, Error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < reference->word_count; i++) {
        if (reference_keeps(reference, i)) kept[count++] = reference->words[i];
    }
    asr_range *times = retime_cues(reference, error);
    reference->retimed = times ? retime_text(reference, times, error) : NULL;
    free(times);
    Documents documents = {0};
    bool ok =
        reference->retimed && documents_parse(reference->retimed, "the retimed subtitles",
                                              reference->kind, (ScriptRules){0}, &documents, error);
    for (size_t i = 0, first = 0; ok && i < documents.items->texts.count; i++) {
        const Cue *cue = &documents.items->texts.items[i];
        while (first < count && kept[first].end <= cue->start) first++;
        size_t end = first;
        while (end < count && kept[end].start < cue->end) end++;
        ok = add_cue(cue, kept + first, end - first, transcript, error);
    }
    documents_free(&documents);
    transcript->is_subtitles = true;
    return ok;
}

static bool end_transcript(const Reference *reference, TranscriptSummary summary,
                           Transcript *transcript, Error *error)
{
    Buffer unscripted = {0};
    asr_range span;
    for (TextGap gap = {0}; text_gap_next(reference, INFINITY, &gap);) {
        if (unscripted_speech(reference, &gap, &span)) ranges_add(&unscripted, span);
    }
    summary.left_out = (const asr_range *)unscripted.data;
    summary.left_out_count = ranges_count(&unscripted);
    bool ok = buffer_check(&unscripted, error) && transcript_end(transcript, &summary, error);
    buffer_free(&unscripted);
    return ok;
}

bool align_transcript(Reference *reference, const TranscriptSummary *summary,
                      Transcript *transcript, Error *error)
{
    for (size_t i = 0; i < summary->left_out_count; i++)
        ranges_add(&reference->missed, summary->left_out[i]);
    asr_word *kept = allocate(reference->word_count, sizeof *kept, error);
    bool ok =
        kept && buffer_check(&reference->missed, error) &&
        reference_time(reference, summary->duration, error) &&
        (document_has_cues(reference->kind) ? add_cues(reference, kept, transcript, error)
                                            : add_lines(reference, kept, transcript, error)) &&
        end_transcript(reference, *summary, transcript, error);
    free(kept);
    return ok;
}

const Format *align_own_format(const Reference *reference)
{
    if (reference->kind == DOCUMENT_SUBRIP) return &format_srt;
    if (reference->kind == DOCUMENT_WEBVTT) return &format_vtt;
    return reference->kind == DOCUMENT_ASS ? &format_ass : NULL;
}
