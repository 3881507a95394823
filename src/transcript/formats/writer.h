/* Renders one recording's segments in one format, as they arrive. Whatever the names and segments
 * hold, the result is valid UTF-8 and well-formed. */
#ifndef ASR_TRANSCRIPT_FORMATS_WRITER_H
#define ASR_TRANSCRIPT_FORMATS_WRITER_H

#include "text/interner.h"
#include "transcript/formats/paragraphs.h"
#include "transcript/subtitles/subtitler.h"

/* Part of a transcript that its format places after something that is not yet known. */
typedef struct {
    Buffer text;
    size_t count;
    int64_t end; /* in milliseconds */
} DeferredText;

/* What is kept of one channel. */
typedef struct {
    DeferredText segments, words;
    bool listed_window; /* the window at `listed_seek` was given as its alternatives */
    int64_t listed_seek;
} WriterChannel;

/* Start from the first five fields. The strings are borrowed. */
struct TranscriptWriter {
    const Format *format;
    const char *audio; /* the recording's path */
    const char *id;    /* its id, as manifest_read gives it, or NULL */
    Layout layout;
    int channel_count; /* 0 unless they are labelled */

    Buffer out;           /* what is ready; the caller may consume it at any time */
    size_t segment_count; /* before the one being added */
    int channel;          /* of that one */
    const char *label;    /* its speaker, else its channel's name, else NULL */
    bool is_new_voice;    /* its label or channel is not that of the one before it */
    bool has_speakers;    /* as far as is known at the beginning */
    Buffer last_label;
    Interner voices;         /* for a format that keeps something for each label */
    Buffer kept_voices;      /* of WriterChannel, by their numbers */
    WriterChannel *channels; /* one, or one for each channel */
    Subtitler subtitler;
    Paragraph paragraph;
    /* Set before the end if a later run will go on from here. What the rest of the recording could
     * still change is then left out, so that the finished document begins as this one does. */
    bool will_resume;
};

/* How many there are, and that of the segment being added. */
int writer_channel_count(const TranscriptWriter *writer);
WriterChannel *writer_channel(TranscriptWriter *writer);

/* What is kept for a label, which may be NULL. It lasts until the next call, and is NULL if memory
 * ran out. */
WriterChannel *writer_voice(TranscriptWriter *writer, const char *label);

/* `channel` counts from 1, and is 0 if they are not labelled. Segments come in order of their
 * starts. */
void writer_add(TranscriptWriter *writer, const asr_segment *segment, int channel);
void writer_end(TranscriptWriter *writer, const TranscriptSummary *summary);

/* In place of those two, for a writer that has had nothing. It sets `channel_count`. */
void writer_write(TranscriptWriter *writer, const Transcript *transcript);

/* Fails if memory ran out at any point. */
bool writer_check(const TranscriptWriter *writer, Error *error);
void writer_free(TranscriptWriter *writer);

/* Appends a whole document. Without a layout it has the default one, and subtitles that were read
 * keep their cues. */
bool transcript_write(const Transcript *transcript, const Format *format, const Layout *layout,
                      Buffer *out, Error *error);

#endif
