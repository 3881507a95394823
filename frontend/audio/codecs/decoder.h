/* What every decoder offers: interleaved floats at the recording's own rate. A decoder borrows
 * its source, and its errors leave the file's name to the caller. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_DECODER_H
#define ASR_FRONTEND_AUDIO_CODECS_DECODER_H

#include "frontend/audio/audio.h"
#include "frontend/audio/channels/layout.h"
#include "frontend/audio/codecs/container.h"
#include "frontend/audio/tracks.h"

/* What comes after the frames of a read. */
typedef enum {
    DECODED_MORE,       /* the read was filled */
    DECODED_NEW_FORMAT, /* frames of the rate and channels that the decoder now shows */
    DECODED_END,
    DECODED_BREAK, /* the error has the cause */
} Decoded;

typedef struct AudioDecoder AudioDecoder;

struct AudioDecoder {
    int rate, channels;
    ChannelLayout layout;
    double duration; /* as the header claims, or 0 */
    int64_t next;    /* after DECODED_END, the offset of a recording joined to this one, or 0 */

    Decoded (*read)(AudioDecoder *decoder, float *frames, size_t wanted, size_t *count,
                    Error *error);

    /* On a file, before any read. Moves to `*frame` or to an earlier one, which it stores there.
     * Beyond the end of the last recording, reads may give nothing. */
    bool (*seek)(AudioDecoder *decoder, int64_t *frame, Error *error);

    /* NULL for the formats that hold one track and do not name its language. A decoder that has
     * them is of no use until a track is selected. That starts from the beginning, and may be done
     * again after a trial, which on a pipe ends early. */
    const Tracks *tracks;
    bool (*select)(AudioDecoder *decoder, int track, bool is_trial, Error *error);

    /* Whether a read of that many frames would probably not wait. */
    bool (*ready)(AudioDecoder *decoder, size_t wanted);
    void (*close)(AudioDecoder *decoder);
};

static inline bool decoder_check_format(int rate, int channels, Error *error)
{
    if (rate < AUDIO_MIN_RATE || rate > AUDIO_MAX_RATE) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "a sample rate of %d Hz is outside the limits of %d to %d", rate,
                    AUDIO_MIN_RATE, AUDIO_MAX_RATE);
    }
    return (channels >= 1 && channels <= AUDIO_MAX_CHANNELS) ||
           FAIL(error, ASR_ERROR_FORMAT, "%d channels are outside the limits of 1 to %d", channels,
                AUDIO_MAX_CHANNELS);
}

#endif
