#include "frontend/audio/codecs/mpeg.h"

#include <mpg123.h>
#include <stdlib.h>
#include <sys/param.h>

#include "frontend/audio/part.h"

enum { MAX_FRAME_BYTES = 2881, MAX_PADDING = 1 << 16, LONG_RUN_BYTES = 1 << 14 };

typedef struct {
    AudioDecoder decoder;
    Source *source;
    AudioPart part;
    mpg123_handle *handle;
    int64_t start, end, position; /* in bytes; `end` is 0 if the audio runs to the source's end */
    int64_t promised;             /* frames, from a Xing or Info header; else 0 */
} Mpeg;

/* Whether frames follow one another for that many frames and bytes, or to the end. */
static bool starts_run(Source *source, int64_t start, int frames, int64_t bytes)
{
    int64_t at = start;
    for (int seen = 0; seen < frames || at - start < bytes; seen++) {
        if (!source_reaches(source, at + 4)) return seen >= 2;
        int size = signature_frame(source, at, SIGNATURE_MP3).size;
        if (!size) return false;
        at += size;
    }
    return true;
}

bool mpeg_find_start(Source *source, int64_t *offset)
{
    int64_t start = *offset;
    while (start < *offset + MAX_PADDING && source_integer(source, start, 1, true) == 0) start++;
    /* A piece of a broadcast starts within a frame. So does the audio in a video's packets, but
     * that is soon interrupted. */
    for (int skipped = 0; skipped < MAX_FRAME_BYTES; skipped++) {
        if (starts_run(source, start + skipped, 3, skipped ? LONG_RUN_BYTES : 0)) {
            *offset = start + skipped;
            return true;
        }
    }
    return false;
}

static ssize_t read_bytes(void *user, void *bytes, size_t size)
{
    Mpeg *mpeg = user;
    int64_t left = mpeg->end > mpeg->position ? mpeg->end - mpeg->position : 0;
    if (mpeg->end && (int64_t)size > left) size = (size_t)left;
    source_release(mpeg->source, MIN(mpeg->position, mpeg->part.end));
    size_t got = part_read(&mpeg->part, mpeg->source, mpeg->position, bytes, size);
    mpeg->position += (int64_t)got;
    return (ssize_t)got;
}

static off_t seek_bytes(void *user, off_t offset, int whence)
{
    Mpeg *mpeg = user;
    if (mpeg->source->is_pipe) return -1;
    int64_t end = mpeg->end && mpeg->end < mpeg->source->size ? mpeg->end : mpeg->source->size;
    if (mpeg->part.next) end = mpeg->part.next;
    offset += whence == SEEK_SET ? mpeg->start : whence == SEEK_CUR ? mpeg->position : end;
    if (offset < mpeg->start) return -1;
    mpeg->position = offset;
    return offset - mpeg->start;
}

static bool update_format(Mpeg *mpeg)
{
    long rate = 0;
    int encoding = 0;
    int status = mpg123_getformat(mpeg->handle, &rate, &mpeg->decoder.channels, &encoding);
    mpeg->decoder.rate = (int)rate;
    return status == MPG123_OK;
}

static bool check_end(Mpeg *mpeg, int status, Error *error)
{
    /* Without a header's word for the length, a partial last frame is how a broadcast ends. */
    bool at_end = !source_reaches(mpeg->source, mpeg->position + 1) ||
                  mpeg->position == mpeg->end || mpeg->position == mpeg->part.next;
    if (status != MPG123_DONE && !at_end) {
        return FAIL(error, ASR_ERROR_FORMAT, "the MP3 data is damaged (%s)",
                    mpg123_strerror(mpeg->handle));
    }
    /* Encoders disagree on whether the header's own frame counts. */
    bool whole = mpg123_tell(mpeg->handle) + 1152 >= mpeg->promised &&
                 source_reaches(mpeg->source, mpeg->end);
    return whole || FAIL(error, ASR_ERROR_FORMAT, "the header promises more audio");
}

static Decoded mpeg_read(AudioDecoder *decoder, float *frames, size_t wanted, size_t *count,
                         Error *error)
{
    Mpeg *mpeg = (Mpeg *)decoder;
    size_t frame_size = (size_t)decoder->channels * sizeof *frames, bytes = 0;
    int status = mpg123_read(mpeg->handle, frames, wanted * frame_size, &bytes);
    *count = bytes / frame_size;
    if (status == MPG123_OK) return DECODED_MORE;
    if (status == MPG123_NEW_FORMAT && update_format(mpeg)) {
        mpeg->promised = 0;
        return DECODED_NEW_FORMAT;
    }
    bool whole = check_end(mpeg, status, error);
    if (whole) {
        decoder->next = mpeg->end ? part_after(mpeg->source, mpeg->end)
                                  : part_finish(&mpeg->part, mpeg->source);
    }
    return source_check(mpeg->source, error) && whole ? DECODED_END : DECODED_BREAK;
}

/* The library counts frames as if joined files all had the first one's format. */
static bool seek_in_format(Mpeg *mpeg, int64_t frame, int rate, int channels)
{
    if (mpg123_seek(mpeg->handle, frame, SEEK_SET) != frame) return false;
    /* Only a read, even of nothing, completes the move. */
    mpg123_read(mpeg->handle, &(float){0}, 0, NULL);
    return update_format(mpeg) && mpeg->decoder.rate == rate && mpeg->decoder.channels == channels;
}

/* There, the length is not known that the next recording's times depend on. */
static bool is_past_end(const Mpeg *mpeg)
{
    return (mpeg->promised && mpg123_tell(mpeg->handle) >= mpeg->promised &&
            (mpeg->part.next || mpeg->end)) ||
           mpeg->position == mpeg->part.next || mpeg->position == mpeg->end;
}

static bool mpeg_seek(AudioDecoder *decoder, int64_t *frame, Error *error)
{
    Mpeg *mpeg = (Mpeg *)decoder;
    int rate = decoder->rate, channels = decoder->channels;
    if (seek_in_format(mpeg, *frame, rate, channels) && !is_past_end(mpeg)) return true;
    *frame = 0;
    return seek_in_format(mpeg, 0, rate, channels) ||
           FAIL(error, ASR_ERROR_FORMAT, "cannot seek: the MP3 data is damaged");
}

static bool mpeg_ready(AudioDecoder *decoder, size_t wanted)
{
    Mpeg *mpeg = (Mpeg *)decoder;
    struct mpg123_frameinfo frame = {0};
    mpg123_info(mpeg->handle, &frame);
    int64_t frames = (int64_t)wanted / 576 + 2;
    return source_ready(mpeg->source, mpeg->position + frames * frame.framesize);
}

static void mpeg_close(AudioDecoder *decoder)
{
    mpg123_delete(((Mpeg *)decoder)->handle);
    free(decoder);
}

static bool open_handle(Mpeg *mpeg)
{
    mpg123_handle *handle = mpeg->handle;
    mpg123_param(handle, MPG123_ADD_FLAGS,
                 MPG123_QUIET | MPG123_GAPLESS | MPG123_SEEKBUFFER | MPG123_SKIP_ID3V2, 0);
    mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0); /* tags of any size may follow the audio */
    mpg123_param(handle, MPG123_PREFRAMES, 32, 0);    /* a frame borrows bits from earlier ones */
    mpg123_format_none(handle);
    return mpg123_format2(handle, 0, MPG123_MONO | MPG123_STEREO, MPG123_ENC_FLOAT_32) ==
               MPG123_OK &&
           mpg123_replace_reader_handle(handle, read_bytes, seek_bytes, NULL) == MPG123_OK &&
           mpg123_open_handle(handle, mpeg) == MPG123_OK && update_format(mpeg);
}

AudioDecoder *mpeg_open(Source *source, const Container *container, Error *error)
{
    Mpeg *mpeg = allocate(1, sizeof *mpeg, error);
    if (!mpeg) return NULL;
    *mpeg = (Mpeg){
        .decoder = {.read = mpeg_read, .seek = mpeg_seek, .ready = mpeg_ready, .close = mpeg_close},
        .source = source,
        .handle = mpg123_new(NULL, NULL),
        .start = container->start,
        .end = container->end,
        .position = container->start,
    };
    mpeg->part = container->end ? (AudioPart){.end = container->end, .closed = true}
                                : part_start(source, container->start);
    if (!source->is_pipe) part_finish(&mpeg->part, source);
    if (!mpeg->handle || !open_handle(mpeg)) {
        if (source_check(source, error))
            error_set(error, ASR_ERROR_FORMAT, "the MP3 data is cut short or damaged");
        mpeg_close(&mpeg->decoder);
        return NULL;
    }
    /* Given the size of the file, the library would guess at a length that no header states. */
    mpg123_set_filesize(mpeg->handle, 0);
    off_t length = mpg123_length(mpeg->handle);
    mpeg->promised = length > 0 ? length : 0;
    if (!mpeg->part.next) mpeg->decoder.duration = (double)mpeg->promised / mpeg->decoder.rate;
    return &mpeg->decoder;
}
