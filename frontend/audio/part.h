/* Finds where one recording ends in a file that may be several, joined with `cat`. It follows the
 * container's framing as far as that goes, and from there searches for the start of another. */
#ifndef ASR_FRONTEND_AUDIO_PART_H
#define ASR_FRONTEND_AUDIO_PART_H

#include "frontend/audio/codecs/signature.h"

typedef struct {
    int64_t start;
    int64_t end;   /* of the bytes that are known to be its own; may be beyond the source's */
    int64_t next;  /* once it is closed: the start of the next recording, or 0 */
    bool closed;   /* `end` is final */
    bool restarts; /* its timestamps jump, so they are of no use for seeking */

    Signature signature;
    bool lost; /* `end` is not known to lie between two units of the framing */
    bool has_setup, has_clock, past_first_pages;
    uint64_t setup;
    int clock_stream;
    int64_t clock; /* in 90,000ths of a second */
} AudioPart;

/* The recording that starts there. Nothing of it has been followed yet. */
AudioPart part_start(Source *source, int64_t start);

/* For bare samples from `start`, whose end nothing states. */
AudioPart part_of_samples(int64_t start);

/* Moves `end` on, or closes the part. It may wait for a pipe. */
void part_advance(AudioPart *part, Source *source);

/* Closes the part, and returns `next`. It releases the bytes that it passes. */
int64_t part_finish(AudioPart *part, Source *source);

/* As source_read, but stops at the part's end. */
size_t part_read(AudioPart *part, Source *source, int64_t offset, void *bytes, size_t size);

/* The start of a recording at or after `end`, where the audio of another is over; or 0. */
int64_t part_after(Source *source, int64_t end);

#endif
