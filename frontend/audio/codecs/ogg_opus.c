#include "frontend/audio/codecs/ogg_opus.h"

#include <opusfile.h>
#include <stdlib.h>

#include "frontend/audio/codecs/ogg_link.h"

enum { OPUS_RATE = 48000, LOOK_AHEAD = 1 << 13 };

typedef struct {
    AudioDecoder decoder;
    Source *source;
    OggLink link;
    OggOpusFile *file;
    int64_t start, position; /* in the source */
} OggOpus;

static int read_bytes(void *user, unsigned char *bytes, int size)
{
    OggOpus *opus = user;
    if (opus->file) source_release(opus->source, opus->position);
    size_t got = ogg_link_read(&opus->link, opus->source, opus->position, bytes, (size_t)size);
    opus->position += (int64_t)got;
    return (int)got;
}

static int seek_bytes(void *user, opus_int64 offset, int whence)
{
    OggOpus *opus = user;
    offset += whence == SEEK_SET   ? opus->start
              : whence == SEEK_CUR ? opus->position
                                   : opus->link.end;
    if (opus->source->is_pipe || offset < opus->start) return -1;
    opus->position = offset;
    return 0;
}

static opus_int64 tell_bytes(void *user)
{
    OggOpus *opus = user;
    return opus->position - opus->start;
}

static Decoded opus_read(AudioDecoder *decoder, float *frames, size_t wanted, size_t *count,
                         Error *error)
{
    OggOpus *opus = (OggOpus *)decoder;
    int got = 0;
    for (*count = 0; *count < wanted; *count += (size_t)got) {
        got = op_read_float(opus->file, frames + *count * (size_t)decoder->channels,
                            (int)(wanted - *count) * decoder->channels, NULL);
        if (got == OP_HOLE) {
            got = 0; /* a broadcast that was joined late skips page numbers after its headers */
        } else if (got <= 0) {
            break;
        }
    }
    if (*count == wanted) return DECODED_MORE;
    bool ok = got == 0 ? ogg_link_finish(&opus->link, opus->source, &decoder->next, error)
                       : FAIL(error, ASR_ERROR_FORMAT, "the Opus data is damaged");
    return source_check(opus->source, error) && ok ? DECODED_END : DECODED_BREAK;
}

static bool opus_seek(AudioDecoder *decoder, int64_t *frame, Error *error)
{
    OggOpus *opus = (OggOpus *)decoder;
    int64_t total = op_pcm_total(opus->file, -1);
    if (*frame >= total) *frame = total > 0 ? total - 1 : 0;
    if (*frame == 0 || op_pcm_seek(opus->file, *frame) == 0) return true;
    *frame = 0;
    return op_raw_seek(opus->file, 0) == 0 ||
           FAIL(error, ASR_ERROR_FORMAT, "cannot seek: the Opus data is damaged");
}

static bool opus_ready(AudioDecoder *decoder, size_t wanted)
{
    (void)wanted;
    OggOpus *opus = (OggOpus *)decoder;
    return source_ready(opus->source, opus->link.end + LOOK_AHEAD);
}

static void opus_close(AudioDecoder *decoder)
{
    op_free(((OggOpus *)decoder)->file);
    free(decoder);
}

AudioDecoder *ogg_opus_open(Source *source, const Container *container, Error *error)
{
    OggOpus *opus = allocate(1, sizeof *opus, error);
    if (!opus) return NULL;
    *opus = (OggOpus){
        .decoder = {.read = opus_read, .seek = opus_seek, .ready = opus_ready, .close = opus_close},
        .source = source,
        .link = ogg_link_start(source, container->start),
        .start = container->start,
        .position = container->start,
    };
    OpusFileCallbacks callbacks = {read_bytes, seek_bytes, tell_bytes, NULL};
    opus->file = op_open_callbacks(opus, &callbacks, NULL, 0, NULL);
    if (!opus->file) {
        if (source_check(source, error))
            error_set(error, ASR_ERROR_FORMAT, "the Opus header is cut short or damaged");
        free(opus);
        return NULL;
    }
    opus->decoder.rate = OPUS_RATE;
    opus->decoder.channels = op_channel_count(opus->file, -1);
    opus->decoder.layout = layout_of_vorbis(opus->decoder.channels);
    if (opus->link.state == OGG_ENDED && !source->is_pipe)
        opus->decoder.duration = (double)op_pcm_total(opus->file, -1) / OPUS_RATE;
    return &opus->decoder;
}
